//! JSON that a tool has exported. It may be very large, so values stay text until they are needed.

use super::json::Json;
use super::within_limit;
use permadiff_hcl::text::Problem;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// An object of an export. What is absent, null or of another type reads as empty.
#[derive(Default)]
pub(super) struct Export<'a> {
    text: &'a str,
    members: BTreeMap<String, &'a RawValue>,
}

impl<'a> Export<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { text, members: serde_json::from_str(text).unwrap_or_default() }
    }

    fn text_of(&self, key: &str) -> Option<&'a str> {
        let (_, value) = self.members.iter().find(|(own, _)| own.eq_ignore_ascii_case(key))?;
        Some(value.get()).filter(|text| *text != "null")
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.text_of(key).is_some()
    }

    pub(super) fn get<T: Deserialize<'a> + Default>(&self, key: &str) -> T {
        self.text_of(key).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub(super) fn string(&self, key: &str) -> String {
        self.get(key)
    }

    pub(super) fn object(&self, key: &str) -> Self {
        self.text_of(key).map(Self::of).unwrap_or_default()
    }

    /// The elements of the list under `key`.
    pub(super) fn items(&self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get::<Vec<&RawValue>>(key).into_iter().map(|item| Self::of(item.get()))
    }

    /// The values of all its members.
    pub(super) fn objects(&self) -> impl Iterator<Item = Self> {
        self.members.values().map(|&value| Self::of(value.get()))
    }

    /// The whole value under `key`; null if there is none.
    pub(super) fn value(&self, key: &str) -> Result<Value, Problem> {
        let whole = |text| Json::parse(text)?.root().value();
        // A place would count from the start of this value, and not from that of the file.
        self.text_of(key).map_or(Ok(Value::Null), whole).map_err(|it| Problem { place: None, ..it })
    }

    /// Refuses an object that is too large to be one definition.
    pub(super) fn within_limit(&self) -> Result<(), Problem> {
        within_limit(self.text).map_err(Problem::new)
    }
}
