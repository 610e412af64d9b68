//! The smallest scenario that still shows a finding.

use super::observe::{Play, Sighting};
use super::{direct_engine, explain};
use crate::error::{Error, Result};
use crate::interrupt;
use crate::report::OutputFolder;
use permadiff_core::case::Case;
use permadiff_core::ecs::terraform::RESOURCE_TYPE;
use permadiff_core::finding::Finding;
use permadiff_core::hcl::{Module, Outline, Source};
use permadiff_core::investigate::Investigator;
use permadiff_core::lab::Fault;
use permadiff_core::scenario::{EDIT, MAIN};
use permadiff_core::shape::Shape;
use permadiff_core::shrink::shrink;
use std::collections::BTreeSet;

/// Shrinks what `seen` shows, and writes it as scenarios: one for each cause that can stand alone.
pub(super) fn save_smallest(
    play: &Play,
    seen: &Sighting,
    finding: &Finding,
    out: &OutputFolder,
) -> Result<Vec<Finding>> {
    let mut small = task_definitions(play, seen)?;
    for finding in &mut small {
        out.save_scenario(finding, &play.stage.origin)?;
    }
    if small.is_empty() {
        small.push(configuration(play, seen, out)?.unwrap_or_else(|| finding.clone()));
    }
    Ok(small)
}

/// A task definition is shrunk as a document, however the configuration builds it.
fn task_definitions(play: &Play, seen: &Sighting) -> Result<Vec<Finding>> {
    let mut small: Vec<Finding> = Vec::new();
    for lead in seen.breach.leads().iter().filter(|_| seen.resource_type == RESOURCE_TYPE) {
        let investigator = Investigator::new(play.stage.lab(RESOURCE_TYPE));
        for case in &seen.cases {
            let found = investigator.investigate(case, lead);
            let found = found.map_err(|fault| Error::Environment(fault.to_string()))?;
            let is_new = |found: &Finding| small.iter().all(|other| other.id != found.id);
            small.extend(found.filter(is_new));
        }
    }
    Ok(small)
}

/// Cuts parts out of the text, and replays the whole configuration for each cut.
fn configuration(play: &Play, seen: &Sighting, out: &OutputFolder) -> Result<Option<Finding>> {
    let main = Outline::of(&play.scenario.main)?;
    let edit = play.scenario.edit.as_ref().map(Outline::of).transpose()?;
    let sources = |case: &Case| {
        let edited = edit.as_ref().zip(case.edit.as_ref());
        let edited = edited.map(|(outline, tree)| Source::new(EDIT, &outline.text(tree)));
        (Source::new(MAIN, &main.text(&case.definition)), edited)
    };
    let (leads, laws) = (seen.breach.leads(), BTreeSet::from([seen.breach.law]));
    let is_alike = |other: &Sighting| {
        other.resource_type == seen.resource_type && leads.iter().all(|it| other.breach.shows(it))
    };
    let mut last = None;
    let whole = Case { definition: main.tree(), edit: edit.as_ref().map(Outline::tree) };
    let small = shrink(&whole, &Shape::Any, |case| {
        // A scenario on Docker defers Ctrl-C, but only to the end of the replay that is under way.
        if interrupt::received() {
            return Err(Error::Environment(Fault::Interrupted.to_string()));
        }
        let (main, edit) = sources(case);
        if !is_worth_a_try(play, &main, &seen.resource_type) {
            return Ok(false);
        }
        match play.observe(&main, edit.as_ref(), &laws, false) {
            Ok(observed) => {
                Ok(observed.breaches.into_iter().find(is_alike).map(|it| last = Some(it)).is_some())
            }
            Err(Error::Usage(_)) => Ok(false),
            Err(error) => Err(error),
        }
    })?;
    let Some((small, mut last)) = small.zip(last) else { return Ok(None) };
    last.breach.symptom = seen.breach.symptom.clone();

    let mut finding = explain::finding(play.stage, play.scenario, &last)?;
    let (main, edit) = sources(&small);
    let folder = OutputFolder::folder_of(&finding);
    for attachment in play.scenario.attachments()? {
        out.copy(&attachment, &folder)?;
    }
    let edit = edit.as_ref().map(Source::text);
    out.save_configuration(&mut finding, &play.stage.origin, main.text(), edit)?;
    Ok(Some(finding))
}

/// Most cuts break a reference or remove the resource at fault, which shows without an apply.
fn is_worth_a_try(play: &Play, main: &Source, resource_type: &str) -> bool {
    let has_type = |module: Module| module.resources().any(|it| it.type_name() == resource_type);
    Module::parse([main.clone()]).is_ok_and(has_type)
        && (play.program.is_some() || direct_engine::vet(main, play.scenario).is_ok())
}
