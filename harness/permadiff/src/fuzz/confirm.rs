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
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

pub(crate) struct Confirmer<'a> {
    pub(crate) program: &'a Program,
    /// Each takes one finding at a time.
    pub(crate) targets: &'a [Targets],
}

impl Confirmer<'_> {
    /// Notes the program's verdict in each finding of `report`. One that it does not reproduce is a
    /// fault of the harness, and so fails no run.
    pub(crate) fn confirm(&self, findings: &[Finding], report: &mut Report) -> Result<()> {
        let (all, taken) = (report.findings.clone(), AtomicUsize::new(0));
        let report = Mutex::new(report);
        let work = |targets| loop {
            let index = taken.fetch_add(1, Ordering::Relaxed);
            let Some(mut reported) = all.get(index).cloned() else { return Ok(()) };
            let finding = findings.iter().find(|it| it.id == reported.id);
            let Some((finding, folder)) = finding.zip(reported.scenario.as_ref()) else { continue };
            let objection = self.objection(targets, finding, Path::new(folder))?;
            let (name, id, count) = (self.program.name(), &reported.id, all.len());
            terminal::note(match &objection {
                None => format!("{name} reproduces {id} ({} of {count})", index + 1),
                Some(objection) => format!(
                    "{name} does NOT reproduce {id} ({} of {count})\n  {}",
                    index + 1,
                    inert(objection)
                ),
            });
            reported.confirmed = Some(objection.is_none());
            if objection.is_some() {
                reported.evidence = ReportedEvidence::Unsure;
            }
            report.lock().unwrap_or_else(PoisonError::into_inner).insert(reported);
        };
        std::thread::scope(|scope| {
            let workers = Vec::from_iter(self.targets.iter().map(|it| scope.spawn(|| work(it))));
            workers.into_iter().try_for_each(|it| it.join().unwrap_or_else(|it| resume_unwind(it)))
        })
    }

    fn objection(
        &self,
        targets: &Targets,
        finding: &Finding,
        folder: &Path,
    ) -> Result<Option<String>> {
        let scenario = &Scenario::load(folder)?;
        let run = Run { targets, scenario, program: Some(self.program), laws: &[] };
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
