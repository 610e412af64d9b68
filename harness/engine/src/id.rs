//! The ids of findings. Known lists store them, so nothing here may ever change.
//!
//! An id is a few words for people, then a hash. The first release's short ids have 24 bits, name
//! no resource type, and give all failures without a cause one id. Long ids mend all three.

use crate::diff::{Change, Difference, DifferenceKind, Form, diff};
use crate::law::Law;
use crate::model::Model;
use crate::path::{related, within};
use crate::schema::Schema;
use crate::violation::{Symptom, Violation};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// The cause of a plan in which no attribute can be seen to change.
pub const NO_VISIBLE_CAUSE: &str = "(computed attributes)";

/// How the first release reported a finding, so that its known lists and scenarios still match.
#[derive(Clone, Debug, PartialEq)]
pub struct FirstRelease {
    pub id: String,
    pub causes: Vec<DifferenceKind>,
}

/// The id of the finding that `violation` is, and what the first release made of it.
pub fn identify(model: &dyn Model, violation: &Violation) -> (String, Option<FirstRelease>) {
    let Violation { law, symptom, causes, .. } = violation;
    let (resource_type, is_failure) = (model.resource_type(), *law == Law::Survives);
    if model.has_short_ids() && !(is_failure && causes.is_empty()) {
        return (short(*law, resource_type, symptom, causes), None);
    }
    let released = if is_failure { Vec::new() } else { causes_without_schema(model, violation) };
    let first_release = FirstRelease {
        id: short(*law, resource_type, symptom, &released),
        causes: kinds(symptom, &released),
    };
    (long(*law, resource_type, symptom, causes), Some(first_release))
}

/// Such as `converges-user-added-484194`.
pub fn short(law: Law, resource_type: &str, symptom: &Symptom, causes: &[Difference]) -> String {
    let kinds = kinds(symptom, causes);
    format!("{law}-{}-{}", words(symptom, &kinds), digits(law, resource_type, &lines(&kinds), 3))
}

/// Such as `converges-shop-order-size-changed-0123456789ab`. A failure is known by its site, since
/// its causes depend on how far its case was shrunk.
fn long(law: Law, resource_type: &str, symptom: &Symptom, causes: &[Difference]) -> String {
    let kinds = kinds(symptom, causes);
    let (words, hashed) = match symptom {
        Symptom::Failure(failure) => {
            (failure.kind.name().to_owned(), format!("{} {}\n", failure.kind.name(), failure.site))
        }
        _ => (words(symptom, &kinds), lines(&kinds)),
    };
    format!("{law}-{}-{words}-{}", word(resource_type, 0), digits(law, resource_type, &hashed, 6))
}

/// Whether `text` has the letters of an id, and so is safe as the name of a folder.
pub fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn kinds(symptom: &Symptom, causes: &[Difference]) -> Vec<DifferenceKind> {
    if *symptom == Symptom::EchoedDefaults {
        return Vec::new();
    }
    let mut kinds: Vec<_> = causes.iter().map(Difference::kind).collect();
    kinds.sort();
    kinds.dedup();
    kinds
}

fn lines(kinds: &[DifferenceKind]) -> String {
    kinds.iter().map(|it| format!("{} {} {}\n", it.path, it.change, it.form)).collect()
}

fn digits(law: Law, resource_type: &str, rest: &str, bytes: usize) -> String {
    let hash = Sha256::digest(format!("{law}\n{resource_type}\n{rest}"));
    hash[..bytes].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn words(symptom: &Symptom, kinds: &[DifferenceKind]) -> String {
    match kinds {
        [] if symptom.is_advisory() => "defaults".to_owned(),
        [] => "any".to_owned(),
        [only] if only.form == Form::Plain => format!("{}-{}", word(&only.path, 0), only.change),
        [only] => format!("{}-{}", word(&only.path, 0), only.form),
        [first, ..] => format!("{}-{}", word(&first.path, 1), first.change),
    }
}

/// The name `up` steps from the end of a path, or else its first, as part of a folder's name.
fn word(path: &str, up: usize) -> String {
    let name = path.rsplit('.').take(up + 1).last().unwrap_or(path);
    let mut word = String::new();
    for letter in name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40) {
        if letter == '_' || letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('-');
        }
        if letter != '_' {
            word.push(letter.to_ascii_lowercase());
        }
    }
    word
}

/// The causes as the first release measured them. It had no schema, so its paths held map keys,
/// and it saw neither the empty nor the computed attributes of a state.
fn causes_without_schema(model: &dyn Model, violation: &Violation) -> Vec<Difference> {
    let Some(sides) = &violation.sides else { return violation.causes.clone() };
    let schema = model.schema();
    let visible = |value: &Value| schema.settable(value, true);
    let mut causes = match &violation.patched {
        Some(patched) => diff(&sides.sent, patched, &Schema::Any),
        None => diff(&visible(&sides.sent), &visible(&sides.returned), &Schema::Any),
    };
    causes.retain(|old| {
        let was_unseen = old.change == Change::Added && old.form == Form::Empty;
        !was_unseen && violation.causes.iter().any(|new| related(&old.path, &new.path))
    });
    if !causes.is_empty() {
        return causes;
    }
    let is_forced = matches!(
        violation.symptom,
        Symptom::PerpetualDiff { replaces: true } | Symptom::OneOffDiff { replaces: true }
    );
    let mut names: Vec<&str> = schema.attributes().iter().map(|it| it.name.as_str()).collect();
    names.retain(|name| violation.causes.iter().any(|cause| within(&cause.path, name)));
    let names = if is_forced { names } else { vec![NO_VISIBLE_CAUSE] };
    names.into_iter().map(|name| Difference::at_pattern(name, Change::Changed)).collect()
}
