//! Has the real `tofu` or `terraform` take every step of the law that a finding breaks.

use super::ReproBuilder;
use crate::driver::{ThroughTofu, without_prefixes};
use crate::format::{Confirmation, ReportedFinding};
use crate::report::wording;
use crate::run::{Found, is_same_diff};
use crate::targets::BackendChoice;
use crate::tofu::{Program, Transcript, Workspace};
use permadiff_backends::Spec;
use permadiff_common::Result;
use permadiff_ecs::compare::anonymous_text;
use permadiff_engine::finding::Finding;
use permadiff_engine::investigate::Investigator;
use permadiff_engine::law::Law;
use permadiff_engine::probe::Presence;
use permadiff_engine::violation::Violation;

impl ReproBuilder<'_> {
    pub(super) fn confirm(&self, found: &Found, program: &Program) -> Result<Confirmation> {
        let (finding, (recording, transcript)) = (&found.finding, program.recording());
        // An emulator cannot delete all that it can create, and a scenario keeps its names.
        let is_emulated = matches!(self.cases.backend, BackendChoice::Aws(Spec::Container(_), _));
        let needs_fresh = is_emulated && found.within.is_some();
        let fresh = needs_fresh.then(|| self.cases.start(self.spec)).transpose()?;
        let targets = fresh.as_ref().unwrap_or(self.targets);
        let presence = self.cases.probe(targets, found, Some(&recording))?;
        let mut output = decisive(finding, &transcript);
        let objection = match presence {
            Presence::Has(violation) => {
                output = two_passes(&violation).unwrap_or(output);
                self.objection(found, *violation, program)?
            }
            Presence::HasNot => {
                Some(format!("it does not show this finding under {}", finding.law))
            }
            Presence::CannotTell(reason) => {
                output = transcript.last_error().unwrap_or(output);
                Some(reason)
            }
        };
        // A run on AWS prints the user's account, and a provider may quote a secret in an error.
        output = anonymous_text(&without_prefixes(&output));
        if self.cases.scenario.is_some() {
            let redactor = targets.redactor(&finding.resource_type, finding.case.configurations());
            output = redactor.text(&self.cases.redact(targets, &output));
        }
        let version = Workspace::bare(program, Vec::new())?.version()?;
        Ok(Confirmation { program: program.name(), version, objection, output })
    }

    /// What keeps `violation`, which the program has shown, from being the finding.
    fn objection(
        &self,
        found: &Found,
        mut violation: Violation,
        program: &Program,
    ) -> Result<Option<String>> {
        let finding = &found.finding;
        if !finding.signatures().iter().all(|signature| violation.shows(signature))
            && finding.law != Law::Survives
            && !is_same_diff(finding, &violation)
        {
            let paths: Vec<_> = violation.causes.iter().map(|cause| cause.path.as_str()).collect();
            return Ok(Some(format!(
                "the law is broken, but by another cause ({})",
                paths.join(", ")
            )));
        }
        // The life of a whole scenario has already applied its diff.
        if let (None, Some(resource_type)) =
            (&found.within, self.targets.resource_type(&finding.resource_type))
        {
            let through = ThroughTofu { resource_type, program };
            let told = Investigator::new(through.target())
                .tell_if_perpetual(&finding.case, &mut violation);
            told.map_err(|fault| self.cases.error(&fault))?;
        }
        if finding.law == Law::Survives || violation.symptom == finding.symptom {
            return Ok(None);
        }
        let seen = ReportedFinding { symptom: violation.symptom, ..found.reported.clone() };
        Ok(Some(format!("it shows instead that {}", wording::headline(&seen).1)))
    }
}

/// The output that shows `finding`, or that fails to. Later plans only isolate the cause.
fn decisive(finding: &Finding, transcript: &Transcript) -> String {
    let plans = transcript.plans();
    let changing = plans.iter().find(|plan| !plan.starts_with("No changes."));
    let plan = match finding.law {
        Law::Sensitive => plans.last(),
        _ => changing.or(plans.last()),
    };
    match transcript.last_error() {
        Some(error) if finding.law == Law::Survives => error,
        _ => plan.cloned().unwrap_or_default(),
    }
}

/// For the laws that no one plan shows: how the second pass differs from the first.
fn two_passes(violation: &Violation) -> Option<String> {
    let (Law::Fixpoint | Law::Idempotent, Some(sides)) = (violation.law, &violation.sides) else {
        return None;
    };
    let (first, second) = (format!("{:#}\n", sides.sent), format!("{:#}\n", sides.returned));
    let lines = similar::TextDiff::from_lines(&first, &second);
    Some(lines.unified_diff().header("first pass", "second pass").to_string())
}
