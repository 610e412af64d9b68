//! Whether a target has one particular finding, as against any other.

use crate::case::Case;
use crate::examine::{Examination, examine};
use crate::finding::Finding;
use crate::generate::from_schema::Library;
use crate::law::Law;
use crate::path::related;
use crate::violation::{Signature, Symptom, Violation};
use crate::{Fault, Skip, Target, unless_failed};

#[derive(Clone, Debug, PartialEq)]
pub enum Presence {
    /// It shows the finding, in this violation.
    Has(Box<Violation>),
    HasNot,
    /// The reason may quote the provider.
    CannotTell(String),
}

pub fn probe(target: Target, finding: &Finding) -> Result<Presence, Fault> {
    let examination = examine(target, &finding.case, &[finding.law])?;
    // Functions are renamed between releases, so a failure in another place is the same finding if
    // it is of the same kind and goes with the finding's causes.
    if let (Symptom::Failure(own), [(_, violation)]) =
        (&finding.symptom, &examination.violations[..])
        && let Symptom::Failure(other) = &violation.symptom
        && other.kind == own.kind
        && !other.is_like(own)
    {
        let mut control = finding.case.configuration.clone();
        if finding.case.edit.is_none() {
            for cause in finding.causes.iter().rev() {
                cause.at.remove(&mut control);
            }
        }
        if examine(target, &finding.case.with(control, None), &[Law::Survives])?
            .violations
            .is_empty()
        {
            return Ok(Presence::Has(Box::new(violation.clone())));
        }
    }
    Ok(examination.presence(finding))
}

/// Whether `target` goes through all of `case` without anything wrong where `signature` lies.
pub fn is_free_of(target: Target, case: &Case, signature: &Signature) -> Result<bool, Fault> {
    let law = signature.law();
    let Some(examination) = unless_failed(examine(target, case, &[law]))? else { return Ok(false) };
    let is_near = |violation: &Violation| match (signature, &violation.symptom) {
        (_, Symptom::Failure(_)) => true,
        // The backend has not made up an inherited value, so another diff there is another bug.
        (Signature::Cause(_, own), _) if Library::is_inherited(case, &own.path) => {
            violation.shows(signature)
        }
        (Signature::Cause(_, own), _) => {
            violation.causes.iter().any(|it| related(&it.path, &own.path))
        }
        (Signature::Failure(_), _) => false,
    };
    let needs_edit_applied = law == Law::Converges && case.edit.is_some();
    Ok(examination.refusal.is_none()
        && examination.checked.contains(&law)
        && (examination.applied_edit || !needs_edit_applied)
        && !examination.violations.iter().any(|(_, violation)| is_near(violation)))
}

impl Examination {
    /// What this examination of the case of `finding` says of it.
    pub fn presence(&self, finding: &Finding) -> Presence {
        let signatures = finding.signatures();
        let violations = || self.violations.iter().map(|(_, violation)| violation);
        if let Some(same) = violations().find(|it| signatures.iter().any(|own| it.shows(own))) {
            return Presence::Has(Box::new(same.clone()));
        }
        let cannot_tell = |what: &str, text: &str| {
            Presence::CannotTell(format!("{what}: {}", text.lines().next().unwrap_or_default()))
        };
        for violation in violations() {
            match (&violation.symptom, violation.law) {
                (Symptom::Failure(other), _) => {
                    return cannot_tell("it fails in another way", &other.message);
                }
                (_, Law::Converges)
                    if violation.patched.is_none() || finding.law != Law::Converges =>
                {
                    return Presence::CannotTell("another diff may hide it there".into());
                }
                _ => {}
            }
        }
        let needs_edit_applied = finding.law == Law::Converges && finding.case.edit.is_some();
        match (&self.refusal, self.checked.contains(&finding.law)) {
            // Refusing an input is one way to survive it.
            (Some(_), _) if finding.law == Law::Survives => Presence::HasNot,
            (Some(reason), _) => cannot_tell("it refuses the case", reason),
            (None, true) if needs_edit_applied && !self.applied_edit => {
                Presence::CannotTell("the edit was not applied there".into())
            }
            (None, true) => Presence::HasNot,
            (None, false) => {
                let reason = self.skipped.get(&finding.law).unwrap_or(&Skip::NotSampled);
                cannot_tell(
                    &format!("the law {} is skipped there", finding.law),
                    &reason.to_string(),
                )
            }
        }
    }
}
