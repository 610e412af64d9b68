//! The group and the rank of a finding, from its own values. No provider or attribute is known here.

mod behaviour;
mod spelling;
mod values;

pub use behaviour::Behaviour;
pub use spelling::Spelling;

use super::{ReportedFinding, symptom};
use permadiff_engine::FailureKind;
use permadiff_engine::violation::Symptom;
use serde_json::Value;

/// The name that `finding` shares with those that have the same cause and do the same harm.
pub(super) fn name(finding: &ReportedFinding) -> String {
    let resource_type = &finding.resource_type;
    let (replaces, is_one_off) = match &finding.symptom {
        Symptom::PerpetualDiff { replaces } => (*replaces, false),
        Symptom::OneOffDiff { replaces } => (*replaces, true),
        Symptom::Failure(failure) => {
            let (kind, site) = (failure.kind.name(), &failure.site);
            return match failure.kind {
                // The site of the others is a call that every type has.
                FailureKind::Crash if !site.is_empty() => format!("{kind} in {site}"),
                FailureKind::ErrorAfterWrite if !site.is_empty() => format!("{kind}: {site}"),
                FailureKind::Lost => format!("{resource_type} is lost"),
                _ => format!("{kind} of {resource_type} {site}").trim_end().to_owned(),
            };
        }
        other => return format!("{}: {}", symptom::summary(other).0, subject(finding)),
    };
    let is_edited = *finding.last() != finding.task;
    let mut name = match Behaviour::of(finding) {
        Behaviour::Unexplained if is_edited => {
            format!("{} differs after an edit", subject(finding))
        }
        Behaviour::Unexplained => format!("{} differs", subject(finding)),
        lost if lost.is_lost_edit() => {
            format!("{} to {resource_type}", words(lost))
        }
        other if is_edited => format!("{} after an edit of {resource_type}", words(other)),
        other => words(other).to_owned(),
    };
    name += match (replaces, is_one_off) {
        (false, false) => "",
        (true, false) => " (replacement)",
        (false, true) => " (one-off)",
        (true, true) => " (one-off replacement)",
    };
    name
}

/// The group of an edit of a task definition that plans nothing. A comparison that overlooks a block
/// overlooks all that is in it, so the group is the block: that of a container or of a volume.
pub(super) fn of_overlooked_block(finding: &ReportedFinding) -> Option<String> {
    if finding.symptom != Symptom::MissedChange {
        return None;
    }
    let block = Vec::from_iter(finding.causes.first()?.path.split('.').take(2)).join(".");
    Some(format!("an edit of {} plans nothing", block.trim_end_matches("[]")))
}

fn subject(finding: &ReportedFinding) -> String {
    let mut paths = Vec::from_iter(finding.causes.iter().map(|cause| cause.path.as_str()));
    paths.sort_unstable();
    paths.dedup();
    format!("{} {}", finding.resource_type, paths.join(", ")).trim_end().to_owned()
}

fn words(behaviour: Behaviour) -> &'static str {
    match behaviour {
        Behaviour::EditNotApplied => "an edit is not applied",
        Behaviour::RemovalNotApplied => "a removal is not applied",
        Behaviour::NeverReturned => "a value never comes back",
        Behaviour::DefaultFilledIn => "a default is filled in",
        Behaviour::ZeroReplaced => "a default replaces zero or false",
        Behaviour::Respelled(Spelling::Trimmed) => "whitespace is trimmed",
        Behaviour::Respelled(Spelling::LetterCase) => "letter case is changed",
        Behaviour::Respelled(Spelling::Json) => "JSON is reformatted",
        Behaviour::Respelled(Spelling::Whitespace) => "whitespace is changed",
        Behaviour::Respelled(Spelling::Slashes) => "slashes are added or dropped",
        Behaviour::Respelled(Spelling::Commas) => "a string is split on commas",
        Behaviour::Respelled(Spelling::Number) => "a number is respelled",
        Behaviour::Respelled(Spelling::Units) => "units are converted",
        Behaviour::Respelled(Spelling::Date) => "a date is respelled",
        Behaviour::Reordered => "a list is reordered",
        Behaviour::RepeatDropped => "repeats are dropped",
        Behaviour::EmptyDropped => "an empty value or block is dropped",
        Behaviour::EmptyReplaced => "a default replaces an empty value",
        Behaviour::EmptyAdded => "an empty value or block is added",
        Behaviour::HugeNumberChanged => "a huge number is rounded or overflows",
        Behaviour::NegativeNumberChanged => "a negative number is not kept",
        Behaviour::Unexplained => "a value differs",
    }
}

/// How likely it is that someone writes such a configuration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Input {
    #[default]
    Plain,
    OtherSpelling,
    Odd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    #[default]
    Replacement,
    LostEdit,
    Failure,
    Update,
    /// A law other than `converges` and `survives` is broken.
    Other,
}

/// The place of a finding in a report. The least comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    needs_extreme_number: bool,
    is_one_off: bool,
    harm: Harm,
    input: Input,
    /// One attribute is easier to read about than a whole block, and likelier to be met.
    is_whole_block: bool,
}

pub(super) fn rank(finding: &ReportedFinding) -> Rank {
    let is_failure = matches!(finding.symptom, Symptom::Failure(_));
    // The causes of a failure lead to the configuration, and those of a diff lead away from it.
    let written = (finding.causes.iter())
        .filter_map(|cause| if is_failure { cause.after.as_ref() } else { cause.before.as_ref() });
    let written = values::texts(written);
    let behaviour = if is_failure { Behaviour::Unexplained } else { Behaviour::of(finding) };
    let harm = match finding.symptom {
        Symptom::PerpetualDiff { replaces } | Symptom::OneOffDiff { replaces } => {
            match (replaces, behaviour.is_lost_edit()) {
                (true, _) => Harm::Replacement,
                (false, true) => Harm::LostEdit,
                (false, false) => Harm::Update,
            }
        }
        Symptom::Failure(_) => Harm::Failure,
        _ => Harm::Other,
    };
    let input = match behaviour {
        Behaviour::Respelled(Spelling::Slashes | Spelling::Commas)
        | Behaviour::RepeatDropped
        | Behaviour::EmptyDropped
        | Behaviour::EmptyReplaced => Input::Odd,
        Behaviour::Respelled(_) | Behaviour::Reordered => Input::OtherSpelling,
        Behaviour::Unexplained if written.iter().all(String::is_empty) && is_failure => Input::Odd,
        _ => Input::Plain,
    };
    Rank {
        needs_extreme_number: written
            .iter()
            .any(|it| values::is_huge(it) || values::is_negative(it)),
        is_one_off: matches!(finding.symptom, Symptom::OneOffDiff { .. }),
        harm,
        input,
        is_whole_block: (finding.causes.iter())
            .flat_map(|cause| cause.before.iter().chain(&cause.after))
            .any(Value::is_object),
    }
}

#[cfg(test)]
mod tests;
