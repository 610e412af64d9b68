//! The findings in the task definitions of one file, each with its smallest case.

use super::Presence;
use crate::check::mask::Mask;
use crate::check::uncover;
use crate::error::{Error, Result};
use crate::input::{self, Loaded};
use crate::terminal::{self, inert};
use permadiff_core::breach::{Breach, Lead, Symptom};
use permadiff_core::case::Case;
use permadiff_core::finding::Finding;
use permadiff_core::investigate::Investigator;
use permadiff_core::lab::{Failure, Fault, Lab};
use permadiff_core::law::Law;
use permadiff_core::laws::{Trial, Verdict, failed};
use permadiff_core::twin::Rules;
use semver::Version;
use std::path::Path;

/// Task definitions, each with its edit if it has one.
#[derive(Default)]
pub(crate) struct Tasks {
    /// Each case, with what to call it.
    cases: Vec<(String, Case)>,
    /// The version of the provider that the file pins.
    pub(super) pinned: Option<Version>,
    /// What must not be shown of them.
    pub(super) mask: Mask,
}

/// What is followed of `finding` from one case or version to the next.
pub(crate) fn leads_of(finding: &Finding) -> Vec<Lead> {
    Breach::new(finding.law, finding.symptom.clone(), finding.causes.clone()).leads()
}

impl Tasks {
    /// Adds the definitions at `path`, with what they become in the file `edit`.
    pub(super) fn add(
        &mut self,
        path: &Path,
        edit: Option<&Path>,
        mode: Option<&str>,
    ) -> Result<()> {
        let (file, edit) = (input::load(path)?, edit.map(input::load).transpose()?);
        for note in [&file].into_iter().chain(&edit).flat_map(|it| &it.input.notes) {
            terminal::note(format_args!("note: {}", inert(note)));
        }
        let Loaded { name, input, .. } = &file;
        if input.definitions.is_empty() {
            return Err(Error::Usage(format!("{name} is {} with no task definition", input.kind)));
        }
        let (mut cases, mut mask) = (Vec::new(), std::mem::take(&mut self.mask));
        for definition in &input.definitions {
            let edited = edit.as_ref().and_then(|edit| Some((edit, edit.counterpart(definition)?)));
            let task = input.kind.complete(&definition.task, edited.map(|(_, it)| &it.task), mode);
            mask = mask.and(definition, &task);
            let mut case = Case::new(task);
            if let Some((edit, edited)) = edited {
                let task = edit.input.kind.complete(&edited.task, Some(&definition.task), mode);
                mask = mask.and(edited, &task);
                case.edit = Some(task);
            }
            let label =
                definition.name.as_ref().map_or(name.clone(), |own| format!("{name}: {own}"));
            cases.push((label, case));
        }
        if let Some(edit) = edit.filter(|_| cases.iter().all(|(_, case)| case.edit.is_none())) {
            return Err(Error::Usage(format!("{} holds no task definition of {name}", edit.name)));
        }
        self.cases.extend(cases);
        (self.pinned, self.mask) = (input.provider_version.clone(), mask);
        Ok(())
    }

    /// Each finding under `laws`, shrunk. If every definition is refused, that is an error.
    pub(super) fn findings(&self, lab: &dyn Lab, laws: &[Law]) -> Result<Vec<Finding>> {
        let (mut found, mut refusals) = (Vec::new(), Vec::new());
        for (label, case) in &self.cases {
            match breaches(lab, case, laws).and_then(|all| follow(lab, &all, laws, &mut found)) {
                Err(Fault::Refused(reason)) => {
                    refusals.push(format!("{label} would be refused: {}", self.mask.text(&reason)));
                }
                other => other.map_err(|fault| self.error(&fault))?,
            }
        }
        if refusals.len() == self.cases.len() {
            return Err(Error::Usage(refusals.join("\n")));
        }
        refusals.iter().for_each(|text| terminal::note(format_args!("note: {}", inert(text))));
        Ok(found)
    }

    /// Replays the smallest case of `finding`, which holds nothing else that could fail.
    pub(super) fn probe(&self, lab: &dyn Lab, finding: &Finding) -> Result<Presence> {
        let skipped = |what: &str, text: &str| {
            let line = text.lines().next().unwrap_or_default();
            Ok(Presence::Skipped(format!("{what}: {}", self.mask.text(line))))
        };
        match presence(lab, finding) {
            Ok(presence) => Ok(presence),
            // Refusing an input is one way to survive it.
            Err(Fault::Refused(_)) if finding.law == Law::Survives => Ok(Presence::Without),
            Err(Fault::Refused(reason)) => skipped("it refuses the case", &reason),
            Err(Fault::Broke(failure)) => skipped("it fails in another way", &failure.message),
            Err(fault) => Err(self.error(&fault)),
        }
    }

    pub(super) fn error(&self, fault: &Fault) -> Error {
        Error::Environment(self.mask.text(&fault.to_string()))
    }
}

fn check(lab: &dyn Lab, law: Law, case: &Case) -> Result<Verdict, Fault> {
    Trial::open(lab, &Rules::default(), &[])?.check(law, case)
}

/// What `case` breaks. The other laws get it with its diffs fixed, so that those hide nothing.
fn breaches(lab: &dyn Lab, case: &Case, laws: &[Law]) -> Result<Vec<(Case, Breach)>, Fault> {
    let (mut found, mut settled) = (Vec::new(), case.clone());
    if let Some(breach) = check(lab, Law::Survives, case)?.breach() {
        return Ok(vec![(case.clone(), breach)]);
    }
    for definition in settled.documents_mut() {
        if let Some(breach) = check(lab, Law::Converges, &Case::new(definition.clone()))?.breach() {
            found.extend(uncover(lab, definition, breach)?);
            if let Some(fixed) = Trial::open(lab, &Rules::default(), &[])?.fix(definition)? {
                *definition = fixed;
            }
        }
    }
    for &law in laws.iter().filter(|law| **law != Law::Survives) {
        let breach = match check(lab, law, &settled) {
            Err(Fault::Broke(failure)) => Some(failed(*failure)),
            other => other?.breach(),
        };
        found.extend(breach.map(|breach| (settled.clone(), breach)));
    }
    Ok(found)
}

/// Adds a finding for each lead in `breaches` that none in `found` accounts for.
fn follow(
    lab: &dyn Lab,
    breaches: &[(Case, Breach)],
    laws: &[Law],
    found: &mut Vec<Finding>,
) -> Result<(), Fault> {
    for (case, breach) in breaches.iter().filter(|(_, breach)| laws.contains(&breach.law)) {
        for lead in breach.leads() {
            let accounts = |known: Vec<Lead>| {
                known.iter().any(|it| it.is_like(&lead)) && known.iter().all(|it| breach.shows(it))
            };
            if found.iter().map(leads_of).any(accounts) {
                continue;
            }
            let finding = Investigator::new(lab).investigate(case, &lead)?;
            found.extend(finding.filter(|new| found.iter().all(|old| old.id != new.id)));
        }
    }
    Ok(())
}

fn presence(lab: &dyn Lab, finding: &Finding) -> Result<Presence, Fault> {
    let leads = leads_of(finding);
    let verdict =
        Trial::open(lab, &Rules::default(), &leads)?.check(finding.law, &finding.case())?;
    let skipped = |reason: &str| Ok(Presence::Skipped(reason.to_owned()));
    match (verdict, &finding.symptom) {
        (Verdict::Holds, _) => Ok(Presence::Without),
        (Verdict::Silent, _) => skipped("the law says nothing of the case there"),
        (Verdict::Broken(breach), _) if leads.iter().any(|lead| breach.shows(lead)) => {
            Ok(Presence::With)
        }
        (
            Verdict::Broken(Breach { symptom: Symptom::Failure(other), .. }),
            Symptom::Failure(own),
        ) => match is_moved(lab, finding, own, &other)? {
            true => Ok(Presence::With),
            false => Err(Fault::Broke(Box::new(other))),
        },
        (Verdict::Broken(Breach { law: Law::Converges, patched: None, .. }), _) => {
            skipped("another diff, which nothing mends, may hide it there")
        }
        (Verdict::Broken(_), _) => Ok(Presence::Without),
    }
}

/// Functions are renamed between releases, so a failure in another place is the same finding if
/// it is of the same kind and goes with the finding's causes.
fn is_moved(
    lab: &dyn Lab,
    finding: &Finding,
    own: &Failure,
    other: &Failure,
) -> Result<bool, Fault> {
    let mut control = finding.task.clone();
    for cause in finding.causes.iter().rev().filter(|_| finding.edit.is_none()) {
        cause.at.remove(&mut control);
    }
    match check(lab, Law::Survives, &Case::new(control)) {
        Ok(Verdict::Broken(_)) => Ok(false),
        Ok(_) | Err(Fault::Refused(_)) => Ok(own.kind == other.kind),
        Err(fault) => Err(fault),
    }
}
