//! A broken law with its smallest case, its cause and the evidence behind it.

use crate::breach::{Sides, Symptom};
use crate::case::Case;
use crate::diff::{Difference, Form, Signature};
use crate::law::Law;
use crate::scenario::Cause;
use crate::twin::Confidence;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::fmt;

/// A broken law, explained. This is also its form in `--json` and in report.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The same for one fault across seeds, runs and versions.
    pub id: String,
    /// The law.
    pub law: Law,
    /// The Terraform type of the resource.
    pub resource_type: String,
    /// How the law was broken.
    pub symptom: Symptom,
    /// Whether it is worth knowing but no defect.
    pub advisory: bool,
    /// The differences that break the law.
    pub causes: Vec<Difference>,
    /// Causes of other findings, which this case cannot do without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bystanders: Vec<Cause>,
    /// How many other differences the plan prints.
    pub noise: usize,
    /// The weakest thing that it rests on.
    pub evidence: Evidence,
    /// The twin's rules without which it disappears.
    pub rules: Vec<String>,
    /// The open questions that have a plausible answer under which it disappears.
    pub open_questions: Vec<String>,
    /// The definition; for ECS, a RegisterTaskDefinition object.
    pub task: Value,
    /// The whole definition after the edit, where the finding needs one.
    pub edit: Option<Value>,
    /// The definition changed so that it settles, if one was found and checked.
    pub fix: Option<Value>,
    /// How the reference normalizer fares on the same case, where it knows the resource.
    pub reference: Option<Comparison>,
    /// The path of its scenario folder, once written.
    pub scenario: Option<String>,
    /// When a fuzzing run first met it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sighting: Option<Sighting>,
    /// What was sent and what came back, where the law compared them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sides: Option<Box<Sides>>,
    /// Why it fails no run, if it has been accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Acceptance>,
}

/// Why a finding is accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acceptance {
    /// The reason, in someone's own words.
    pub reason: String,
    /// Where it is tracked.
    pub link: Option<String>,
}

/// What a finding rests on. The order is by strength, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// A rule of the twin that is hearsay, or a guess at an open question.
    Unsure,
    /// The behaviour of an emulator other than the twin.
    Emulator,
    /// A rule that only AWS's documentation supports.
    Documented,
    /// Rules that real answers of ECS show.
    Recorded,
    /// No rule of the twin.
    ProviderOnly,
    /// AWS itself.
    Aws,
}

impl From<Confidence> for Evidence {
    fn from(confidence: Confidence) -> Self {
        match confidence {
            Confidence::Unsure => Self::Unsure,
            Confidence::Documented => Self::Documented,
            Confidence::Recorded => Self::Recorded,
        }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Unsure => "unsure",
            Self::Emulator => "emulator",
            Self::Documented => "documented",
            Self::Recorded => "recorded",
            Self::ProviderOnly => "provider-only",
            Self::Aws => "aws",
        })
    }
}

/// The reference normalizer's result on a finding's case, against the twin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// Whether it keeps the law.
    pub passes: bool,
    /// Its rules without which it would show the same fault: the fix to propose.
    pub rules: Vec<String>,
}

/// Where in a run a finding first turned up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// The index of the case that it was shrunk from.
    pub case: u64,
    /// The time into the run at which it was explained.
    pub seconds: f64,
}

impl Finding {
    /// Its case, to replay.
    pub fn case(&self) -> Case {
        Case { definition: self.task.clone(), edit: self.edit.clone() }
    }

    /// Whether it fails a run that is not strict.
    pub fn is_firm(&self) -> bool {
        !self.advisory && self.evidence != Evidence::Unsure
    }

    /// Whether it makes a run exit 1.
    pub fn fails(&self, strict: bool) -> bool {
        self.known.is_none() && (strict || self.is_firm())
    }

    /// The key by which findings are listed: firm ones first, and among those the most harmful.
    pub fn harm(&self) -> impl Ord + use<> {
        let path = self.causes.first().map(|cause| cause.path.clone());
        (self.evidence == Evidence::Unsure, self.advisory, self.law, path, self.id.clone())
    }
}

/// The id of a finding: a few words for people, then a hash of the law, the resource type and each
/// cause's path, change and form. Known lists store it, so this must never change.
pub fn id(law: Law, resource_type: &str, symptom: &Symptom, causes: &[Difference]) -> String {
    let mut signatures: Vec<Signature> = causes.iter().map(Difference::signature).collect();
    signatures.sort();
    signatures.dedup();
    if *symptom == Symptom::EchoedDefaults {
        signatures.clear();
    }
    let mut hash = Sha256::new_with_prefix(format!("{law}\n{resource_type}\n"));
    for Signature { path, change, form } in &signatures {
        hash.update(format!("{path} {change} {form}\n"));
    }
    let digits: String = hash.finalize()[..3].iter().map(|byte| format!("{byte:02x}")).collect();
    let words = match &signatures[..] {
        [] if symptom.is_advisory() => "defaults".to_owned(),
        [] => "any".to_owned(),
        [Signature { path, change, form: Form::Plain }] => format!("{}-{change}", word(path, 0)),
        [Signature { path, form, .. }] => format!("{}-{form}", word(path, 0)),
        [Signature { path, change, .. }, ..] => format!("{}-{change}", word(path, 1)),
    };
    format!("{law}-{words}-{digits}")
}

/// Whether `text` has the letters of an id, and so is safe as the name of a folder.
pub fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// The name `up` steps from the end of a path, or else its first, as part of a folder's name.
fn word(path: &str, up: usize) -> String {
    let name = path.rsplit('.').take(up + 1).last().unwrap_or(path);
    let mut word = String::new();
    for letter in name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40) {
        if letter == '_' || letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('-');
        }
        word.extend((letter != '_').then_some(letter.to_ascii_lowercase()));
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::diff;
    use crate::ecs::TASK;
    use serde_json::json;

    fn id_of(before: Value, after: Value) -> String {
        let task = |container| json!({"containerDefinitions": [container]});
        let causes = diff(&task(before), &task(after), &TASK);
        id(
            Law::Converges,
            "aws_ecs_task_definition",
            &Symptom::PerpetualDiff { replaces: true },
            &causes,
        )
    }

    #[test]
    fn an_id_is_fixed_and_ignores_values() {
        let one = id_of(json!({"name": "a"}), json!({"name": "a", "user": "0"}));
        assert_eq!(one, id_of(json!({"name": "b"}), json!({"name": "b", "user": "1"})));
        assert_eq!(one, "converges-user-added-484194");
    }

    #[test]
    fn two_forms_at_one_path_have_two_ids() {
        let kept = json!({"name": "A", "value": "1"});
        let beside =
            |other| id_of(json!({"environment": [kept, other]}), json!({"environment": [kept]}));
        assert_ne!(beside(kept.clone()), beside(json!({"name": "B"})));
    }
}
