//! One of several equal parts of a run.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Part `index` of `count`, counted from 1. It takes every `count`-th case of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    count: u16,
    index: u16,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// This shard's part of the whole run's `cases`.
    pub fn select<T>(self, cases: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        cases.skip(usize::from(self.index - 1)).step_by(self.count.into())
    }

    /// How many of the whole run's `cases` fall to this shard.
    pub fn share(self, cases: u64) -> u64 {
        cases.saturating_sub(u64::from(self.index - 1)).div_ceil(self.count.into())
    }

    /// Its index counted from 0, and how many shards there are.
    pub fn position(self) -> (u64, u64) {
        (u64::from(self.index - 1), self.count.into())
    }

    pub fn siblings(self) -> impl Iterator<Item = Self> {
        (1..=self.count).map(move |index| Self { index, ..self })
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse);
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected a shard I/N with I from 1 to N, such as 1/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_case_falls_to_exactly_one_shard() {
        for total in 0..12 {
            let mut taken = Vec::new();
            for shard in "2/5".parse::<Shard>().unwrap().siblings() {
                let own: Vec<u64> = shard.select(0..total).collect();
                assert_eq!(own.len() as u64, shard.share(total));
                taken.extend(own);
            }
            taken.sort_unstable();
            assert_eq!(taken, Vec::from_iter(0..total));
        }
    }

    #[test]
    fn shards_count_from_one() {
        for text in ["0/4", "5/4", "0/0", "1", "1/", "-1/4", "1/2/3"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
