//! Has the real `tofu` or `terraform` reproduce a run's findings from their saved folders.

use crate::format::{Report, ReportedEvidence};
use crate::run::{Run, Scenario};
use crate::targets::Targets;
use crate::tofu::Program;
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Result};
use permadiff_engine::finding::Finding;
use permadiff_engine::law::Law;
use permadiff_engine::probe::Presence;
use std::path::Path;

pub(crate) struct Confirmer<'a> {
    pub(crate) program: &'a Program,
    pub(crate) targets: &'a Targets,
}

impl Confirmer<'_> {
    /// Notes the program's verdict in each finding of `report`. One that it does not reproduce is a
    /// fault of the harness, and so fails no run.
    pub(crate) fn confirm(&self, findings: &[Finding], report: &mut Report) -> Result<()> {
        let count = report.findings.len();
        for (index, mut reported) in report.findings.clone().into_iter().enumerate() {
            let finding = findings.iter().find(|it| it.id == reported.id);
            let Some((finding, folder)) = finding.zip(reported.scenario.as_ref()) else { continue };
            let objection = self.objection(finding, Path::new(folder))?;
            let verdict = objection.as_ref().map_or("reproduces", |_| "does NOT reproduce");
            terminal::note(format_args!(
                "{} {verdict} {} ({} of {count})",
                self.program.name(),
                reported.id,
                index + 1
            ));
            reported.confirmed = Some(objection.is_none());
            if let Some(objection) = objection {
                terminal::note(format_args!("  {}", inert(&objection)));
                reported.evidence = ReportedEvidence::Unsure;
            }
            report.insert(reported);
        }
        Ok(())
    }

    fn objection(&self, finding: &Finding, folder: &Path) -> Result<Option<String>> {
        let scenario = &Scenario::load(folder)?;
        let run = Run { targets: self.targets, scenario, program: Some(self.program), laws: &[] };
        let examined = match run.examine(true).map_err(|error| run.redact_error(error)) {
            Err(Error::Usage(reason)) => return Ok(Some(reason)),
            examined => examined?,
        };
        let mut own = examined.instances.iter().filter(|(_, it)| it.0 == finding.resource_type);
        let address = own.next_back().map_or("", |(address, _)| address);
        Ok(match examined.reproduction(address, finding) {
            Presence::Has(seen)
                if finding.law == Law::Converges && seen.symptom != finding.symptom =>
            {
                Some(format!("it shows the diff, but as {:?}", seen.symptom))
            }
            Presence::Has(_) => None,
            Presence::HasNot => Some(format!("it finds nothing under {}", finding.law)),
            Presence::CannotTell(reason) => Some(run.redact(&reason)),
        })
    }
}
