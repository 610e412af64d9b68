//! A request and a backend's answer to it, as a file.

use super::Outcome;
use super::privacy::anonymous;
use crate::json::remove;
use serde_json::{Value, json};

/// The version of the recordings that are written. Those without one are read too.
pub const FORMAT_VERSION: u64 = 1;

const LATER_LISTS_YEAR: u64 = 2024;

/// The name of each list, with the JSON pointer to the object in a container that holds it.
const LATER_LISTS: [(&str, &str); 3] = [
    ("systemControls", ""),
    ("add", "/linuxParameters/capabilities"),
    ("drop", "/linuxParameters/capabilities"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recording {
    pub request: Value,
    pub outcome: Outcome,
    pub year: Option<u64>,
    /// Whether the answer is known to be whole. One that was pieced together from elsewhere may
    /// lack its tags, and its `compatibilities` may be from any time.
    pub is_whole: bool,
}

impl Recording {
    /// The file's contents, with account ids replaced. `source` names the backend.
    pub fn to_json(&self, source: &str) -> Value {
        let (kind, answer) = match &self.outcome {
            Outcome::Stored(definition) => ("response", definition.clone()),
            Outcome::Refused(message) => ("refusal", message.as_str().into()),
            Outcome::Failed(message) => ("failure", message.as_str().into()),
        };
        let mut file = json!({
            "format_version": FORMAT_VERSION,
            "source": source,
            "kind": format!("request+{kind}"),
            "year": self.year,
            "request": self.request,
            "response": null,
        });
        file[kind] = answer;
        anonymous(file)
    }

    /// `live` and the recorded outcome, without the parts that the recording is too old or too
    /// incomplete to show.
    pub(super) fn comparable(&self, mut live: Outcome) -> (Outcome, Outcome) {
        let mut recorded = self.outcome.clone();
        if let (Outcome::Stored(live), Outcome::Stored(recorded)) = (&mut live, &mut recorded) {
            if !self.is_whole {
                remove(live, "compatibilities");
                remove(recorded, "compatibilities");
                if recorded.get("tags").is_none() {
                    remove(live, "tags");
                }
            }
            if self.year.is_some_and(|year| year < LATER_LISTS_YEAR) {
                forget_later_lists(live);
                forget_later_lists(recorded);
            }
        }
        (live, recorded)
    }
}

fn forget_later_lists(definition: &mut Value) {
    let containers = definition.get_mut("containerDefinitions").and_then(Value::as_array_mut);
    for container in containers.into_iter().flatten() {
        for (key, holder) in LATER_LISTS {
            if let Some(holder) = container.pointer_mut(holder).filter(|it| it[key] == json!([])) {
                remove(holder, key);
            }
        }
    }
}
