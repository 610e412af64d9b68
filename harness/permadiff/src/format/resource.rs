//! The `resources` in the JSON of `check`.

use super::{Acceptance, ReportedEvidence};
use permadiff_engine::diff::Difference;
use serde::Serialize;

/// What `check` makes of one resource. Every value in it is masked.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CheckedResource {
    /// The file or folder that was checked.
    pub file: String,
    /// Its address, or the name of a file that holds one task definition.
    pub address: String,
    pub resource_type: String,
    /// `FILE:LINE` of its block.
    pub location: Option<String>,
    /// What the plan does with it, if it comes from a plan.
    pub action: Option<Action>,
    pub status: Status,
    /// Why it is undecided, or why it changes if no attribute is the cause.
    pub reason: Option<String>,
    /// The provider that has judged it, if one has.
    pub provider: Option<String>,
    pub evidence: Option<ReportedEvidence>,
    pub causes: Vec<Cause>,
    /// The differences that the plan prints to no effect.
    pub noise: Vec<Difference>,
    /// The changes to the configuration after which the provider has planned nothing.
    pub fix: Vec<Difference>,
    /// The places at which the fix gives up what the configuration asks for.
    pub fix_drops: Vec<String>,
    /// Anything else to say, a sentence each.
    pub remarks: Vec<String>,
    /// Why it fails no run, if all that recurs has been accepted.
    pub known: Option<Acceptance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The change comes back after every apply.
    Unsettled,
    #[default]
    Undecided,
    /// An edit or drift, as far as can be told.
    Changes,
    /// After apply, the plan is empty.
    Settles,
}

/// A difference that makes the plan, from the configuration's side to the state's.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    #[serde(flatten)]
    pub difference: Difference,
    /// Whether a provider has said that it matters. If not, the plan merely shows it.
    pub checked: bool,
    pub forces_replacement: bool,
    /// Whether it is known to come back after an apply.
    pub recurs: bool,
    pub origin: Option<Origin>,
    /// `FILE:LINE`.
    pub location: Option<String>,
    /// The id of its finding, if it was found by applying a task definition.
    pub finding: Option<String>,
    pub known: Option<Acceptance>,
}

/// Where a difference comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Origin {
    /// A function that gives a new value on every run. A plan alone does not say which.
    Function { function: Option<String>, location: Option<String> },
    /// A value of another resource that the plan changes.
    Follows { address: String },
    /// A data source that is read at apply, because the plan changes what it `waits_for`.
    ReadAtApply { address: String, waits_for: Option<String> },
    /// Another resource manages the same setting.
    Fight { address: String },
    /// The value has changed since the last apply.
    Drift,
    /// The state holds the value under another attribute.
    OtherAttribute { place: String },
    /// The provider plans it from settings of its own, such as `default_tags`.
    Provider,
    /// Both values are time stamps, and nothing says where they come from.
    TimeStamp,
}

impl Cause {
    /// A cause of which nothing more is known yet.
    pub fn new(difference: Difference, checked: bool) -> Self {
        Self {
            difference,
            checked,
            forces_replacement: false,
            recurs: false,
            origin: None,
            location: None,
            finding: None,
            known: None,
        }
    }
}

impl Origin {
    /// Whether no apply can end a difference of this origin.
    pub fn must_recur(&self) -> bool {
        matches!(self, Self::Function { .. } | Self::Fight { .. })
    }

    /// The resource whose change brings this one about.
    pub fn leader(&self) -> Option<&str> {
        match self {
            Self::Follows { address } => Some(address),
            Self::ReadAtApply { waits_for, .. } => waits_for.as_deref(),
            _ => None,
        }
    }
}

impl CheckedResource {
    /// An undecided resource, until more is known.
    pub fn new(file: &str, address: &str, resource_type: &str) -> Self {
        Self {
            file: file.to_owned(),
            address: address.to_owned(),
            resource_type: resource_type.to_owned(),
            ..Self::default()
        }
    }

    /// Whether it makes `check` exit 1.
    pub fn fails(&self, strict: bool) -> bool {
        self.known.is_none()
            && (self.status == Status::Unsettled || (strict && self.status == Status::Undecided))
    }
}

/// `address` without its instance keys, which leaves the address of the block.
pub fn block_address(address: &str) -> String {
    let (mut in_key, mut in_quotes, mut is_escaped) = (false, false, false);
    let mut block = String::with_capacity(address.len());
    for character in address.chars() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' if in_quotes => is_escaped = true,
            '"' if in_key => in_quotes = !in_quotes,
            '[' if !in_key => in_key = true,
            ']' if !in_quotes => in_key = false,
            _ if !in_key => block.push(character),
            _ => {}
        }
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_key_may_hold_brackets_and_quotes() {
        assert_eq!(block_address(r#"module.a["x]\".y"].aws_b.c[0]"#), "module.a.aws_b.c");
    }
}
