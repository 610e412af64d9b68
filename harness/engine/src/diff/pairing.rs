//! Which element of one list stands for which element of another.

use crate::schema::Schema;
use serde_json::Value;
use std::collections::HashMap;

/// Above this many comparisons, elements pair by position, which keeps the time linear.
const MOST_COMPARISONS: usize = 4096;

/// For each element of `before`, the index of its counterpart in `after`.
pub fn pair(before: &[Value], after: &[Value], schema: &Schema) -> Vec<Option<usize>> {
    let mut groups: HashMap<&Value, (Vec<usize>, Vec<usize>)> = HashMap::new();
    for (index, item) in before.iter().enumerate() {
        groups.entry(identity(item, schema)).or_default().0.push(index);
    }
    for (index, item) in after.iter().enumerate() {
        groups.entry(identity(item, schema)).or_default().1.push(index);
    }
    let mut pairs = Pairs { before, after, schema, found: vec![None; before.len()] };
    let mut claimed = vec![false; after.len()];
    for (olds, news) in groups.values() {
        pairs.join(olds, news, 0, &mut claimed);
    }
    // What is left was edited in its key, or really added or removed.
    let olds: Vec<_> = (0..before.len()).filter(|&old| pairs.found[old].is_none()).collect();
    let news: Vec<_> = (0..after.len()).filter(|&new| !claimed[new]).collect();
    pairs.join(&olds, &news, usize::from(olds.len() != news.len()), &mut claimed);
    pairs.found
}

/// What tells an element apart: its key member, or else all of it.
pub fn identity<'a>(item: &'a Value, schema: &Schema) -> &'a Value {
    schema.key_of(item).unwrap_or(item)
}

struct Pairs<'a> {
    before: &'a [Value],
    after: &'a [Value],
    schema: &'a Schema,
    found: Vec<Option<usize>>,
}

impl Pairs<'_> {
    /// Pairs the most alike first, among those that share at least `least` members.
    fn join(&mut self, olds: &[usize], news: &[usize], least: usize, claimed: &mut [bool]) {
        let comparisons = olds.len().saturating_mul(news.len());
        let mut offers: Vec<(usize, usize, usize)> = Vec::new();
        if (comparisons == 1 && least == 0) || comparisons > MOST_COMPARISONS {
            offers.extend(olds.iter().zip(news).map(|(&old, &new)| (least, old, new)));
        } else {
            for &old in olds {
                offers.extend(news.iter().map(|&new| (self.likeness(old, new), old, new)));
            }
            offers.sort_by_key(|&(likeness, ..)| std::cmp::Reverse(likeness));
        }
        for (likeness, old, new) in offers {
            if likeness >= least && self.found[old].is_none() && !claimed[new] {
                self.found[old] = Some(new);
                claimed[new] = true;
            }
        }
    }

    fn likeness(&self, old: usize, new: usize) -> usize {
        let (Value::Object(members), new) = (&self.before[old], &self.after[new]) else {
            return 0;
        };
        let counterpart =
            |key: &str| self.schema.attribute(key).map_or(new.get(key), |f| f.of(new));
        members.iter().filter(|(key, value)| counterpart(key) == Some(value)).count()
    }
}
