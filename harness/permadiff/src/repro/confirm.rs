//! Has the real `tofu` or `terraform` take every step of the law that a finding breaks.

use crate::error::{Error, Result};
use crate::providers::Installed;
use crate::run::{Engine, Runner, Scenario};
use crate::specimen::{Presence, Specimen, leads_of};
use crate::subject::{ProviderLab, Witness};
use crate::tofu::{Program, Transcript, Workspace};
use permadiff_core::breach::{Breach, Symptom};
use permadiff_core::ecs::TASK;
use permadiff_core::finding::Finding;
use permadiff_core::lab::Fault;
use permadiff_core::law::Law;
use permadiff_core::laws::{Trial, Verdict};
use permadiff_core::twin::ACCOUNT;
use serde::Serialize;
use std::sync::Arc;

/// What the real program made of a finding.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Confirmation {
    /// `tofu` or `terraform`.
    pub(crate) program: &'static str,
    /// Its name and version, as it gives them.
    pub(crate) version: String,
    /// Why it does not confirm the finding; nothing if it does.
    pub(crate) objection: Option<String>,
    /// Its own words: the plan or the error that decides.
    pub(crate) output: String,
}

impl Confirmation {
    /// The verdict on a task definition's `finding`, by the same law as in the harness.
    pub(super) fn of_task(finding: &Finding, lab: &ProviderLab, program: &Program) -> Result<Self> {
        let (recording, transcript) = program.recording();
        let mut trial = Trial::of(Box::new(Witness::open(lab, &recording)?), &TASK);
        let verdict = trial.check(finding.law, &finding.case());
        let mut output = decisive(finding, &transcript);
        let objection = match verdict {
            Ok(Verdict::Holds) => Some(format!("the law {} holds", finding.law)),
            Ok(Verdict::Silent) => Some("the configuration does not get as far as the law".into()),
            Ok(Verdict::Broken(breach)) => {
                output = two_passes(&breach).unwrap_or(output);
                against(finding, breach, &mut trial)?
            }
            Err(Fault::Refused(_) | Fault::Broke(_)) => {
                output = transcript.last_error().unwrap_or(output);
                Some("a step failed in another way".to_owned())
            }
            Err(fault) => return Err(Error::Environment(fault.to_string())),
        };
        Self::new(program, objection, &output)
    }

    /// The verdict on the `finding` of a whole scenario.
    pub(super) fn of_scenario(
        finding: &Finding,
        (specimen, scenario): (&Specimen, Scenario),
        provider: &Installed,
        program: &Program,
    ) -> Result<Self> {
        let (recording, transcript) = program.recording();
        let runner = Runner::new(specimen.settings().clone()).using(recording);
        let objection = match specimen.run(&runner, &Arc::new(scenario), provider, Engine::Cli) {
            Ok(stand) => match stand.probe(finding)? {
                Presence::With => None,
                Presence::Without => Some("it does not show this finding".to_owned()),
                Presence::Skipped(reason) => Some(reason),
            },
            Err(Error::Usage(reason)) => Some(reason),
            Err(error) => return Err(error),
        };
        Self::new(program, objection, &decisive(finding, &transcript))
    }

    fn new(program: &Program, objection: Option<String>, output: &str) -> Result<Self> {
        let version = Workspace::bare(program, Vec::new())?.version()?;
        Ok(Self { program: program.name(), version, objection, output: without_account(output) })
    }
}

/// What keeps `breach`, which the program has shown, from being `finding`.
fn against(
    finding: &Finding,
    mut breach: Breach,
    trial: &mut Trial,
) -> Result<Option<String>, Fault> {
    if !leads_of(finding).iter().all(|lead| breach.shows(lead)) {
        let paths: Vec<_> = breach.causes.iter().map(|cause| cause.path.as_str()).collect();
        return Ok(Some(format!("the law is broken, but by another cause ({})", paths.join(", "))));
    }
    if let Symptom::PerpetualDiff { replaces } = breach.symptom {
        match trial.settles_second_time(&finding.case()) {
            Ok(true) => breach.symptom = Symptom::OneOffDiff { replaces },
            Ok(false) | Err(Fault::Refused(_) | Fault::Broke(_)) => {}
            Err(fault) => return Err(fault),
        }
    }
    let is_same = finding.law == Law::Survives || breach.symptom == finding.symptom;
    Ok((!is_same).then(|| {
        let seen = Finding { symptom: breach.symptom, ..finding.clone() };
        format!("it shows instead that {}", crate::report::wording::headline(&seen).1)
    }))
}

/// The output that shows `finding`, or that fails to. Later plans only isolate the cause.
fn decisive(finding: &Finding, transcript: &Transcript) -> String {
    let plans = transcript.plans();
    let changing = plans.iter().find(|plan| !plan.starts_with("No changes."));
    let plan = match finding.law {
        Law::Sensitive => plans.last(),
        _ => changing.or(plans.last()),
    };
    let error = transcript.last_error().filter(|_| finding.law == Law::Survives);
    error.or(plan.cloned()).unwrap_or_default()
}

/// For the laws that no one plan shows: how the second pass differs from the first.
fn two_passes(breach: &Breach) -> Option<String> {
    let sides =
        breach.sides.as_ref().filter(|_| [Law::Fixpoint, Law::Idempotent].contains(&breach.law))?;
    let (first, second) = (format!("{:#}\n", sides.sent), format!("{:#}\n", sides.returned));
    let lines = similar::TextDiff::from_lines(&first, &second);
    Some(lines.unified_diff().header("first pass", "second pass").to_string())
}

/// `text` with the twin's account in each ARN, since a run on AWS prints the user's.
fn without_account(text: &str) -> String {
    let is_account =
        |part: &str| part.len() == ACCOUNT.len() && part.bytes().all(|it| it.is_ascii_digit());
    let parts = text.split(':').map(|part| if is_account(part) { ACCOUNT } else { part });
    parts.collect::<Vec<_>>().join(":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_account_does_not_reach_the_draft() {
        assert_eq!(
            without_account("arn:aws:ecs:eu-west-1:987654321098:task-definition/a:12"),
            "arn:aws:ecs:eu-west-1:123456789012:task-definition/a:12"
        );
    }
}
