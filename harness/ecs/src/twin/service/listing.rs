//! Listing revisions and families, a page at a time.

use super::store::{Status, Store, arn};
use super::{Call, invalid};
use crate::twin::Refusal;
use crate::twin::task::text;
use serde_json::{Value, json};

const PAGE_LIMIT: i64 = 100;

pub(super) fn definitions(store: &mut Store, call: Call, query: &Value) -> Result<Value, Refusal> {
    let status = choice(query, "status", &Status::ALL.map(Status::name))?;
    let is_descending = choice(query, "sort", &["ASC", "DESC"])? == "DESC";
    // Despite its name, this operation's filter is a whole family name.
    let only = text(&query["familyPrefix"]);
    let mut entries = Vec::new();
    for (family, revisions) in store.families(call.region, only) {
        if only.is_empty() || family == only {
            let numbered = (1..).zip(revisions).filter(|(_, it)| it.status.name() == status);
            entries.extend(numbered.map(|(number, _)| (family, number)));
        }
    }
    let show = |(family, number): Entry| arn(call.region, family, number);
    page(query, "taskDefinitionArns", entries, is_descending, show)
}

pub(super) fn families(store: &mut Store, call: Call, query: &Value) -> Result<Value, Refusal> {
    let status = choice(query, "status", &["ALL", "ACTIVE", "INACTIVE"])?;
    let entries = store
        .families(call.region, text(&query["familyPrefix"]))
        .filter(|(_, revisions)| {
            let is_active = revisions.iter().any(|revision| revision.status == Status::Active);
            status == "ALL" || is_active == (status == "ACTIVE")
        })
        .map(|(family, _)| (family, 0));
    page(query, "families", entries.collect(), false, |(family, _)| family.to_owned())
}

/// The value of a parameter that takes one of `words`, the first by default.
fn choice<'a>(query: &'a Value, key: &str, words: &[&'a str]) -> Result<&'a str, Refusal> {
    let word = query[key].as_str().or(words.first().copied());
    word.filter(|word| words.contains(word))
        .ok_or_else(|| invalid(format!("{key} must be one of {}.", words.join(", "))))
}

type Entry<'a> = (&'a str, usize);

/// One page of the ascending `entries`. A token names the last entry given, not an offset, so that
/// a caller who deregisters as it pages misses nothing.
fn page(
    query: &Value,
    key: &str,
    mut entries: Vec<Entry>,
    is_descending: bool,
    show: impl Fn(Entry) -> String,
) -> Result<Value, Refusal> {
    let size = query["maxResults"].as_i64().unwrap_or(PAGE_LIMIT);
    if !(1..=PAGE_LIMIT).contains(&size) {
        return Err(invalid(format!("maxResults must be from 1 to {PAGE_LIMIT}.")));
    }
    if is_descending {
        entries.reverse();
    }
    if let Some(token) = query["nextToken"].as_str().filter(|token| !token.is_empty()) {
        let last: Entry = token
            .rsplit_once(':')
            .and_then(|(family, number)| Some((family, number.parse().ok()?)))
            .ok_or_else(|| invalid("Invalid nextToken."))?;
        entries.retain(|&entry| if is_descending { entry < last } else { entry > last });
    }
    let (shown, rest) = entries.split_at(entries.len().min(size as usize));
    let mut answer = json!({key: shown.iter().copied().map(show).collect::<Vec<_>>()});
    if !rest.is_empty()
        && let Some((family, number)) = shown.last()
    {
        answer["nextToken"] = format!("{family}:{number}").into();
    }
    Ok(answer)
}
