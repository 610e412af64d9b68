//! From a broken law in a scenario to a finding.

use super::Scenario;
use super::observe::Sighting;
use super::stage::Stage;
use crate::error::{Error, Result};
use permadiff_core::breach::{Lead, Symptom};
use permadiff_core::ecs::terraform::RESOURCE_TYPE;
use permadiff_core::finding::{self, Evidence, Finding};
use permadiff_core::investigate::Investigator;
use permadiff_core::lab::{Fault, Ground};

pub(super) fn finding(stage: &Stage, scenario: &Scenario, seen: &Sighting) -> Result<Finding> {
    let explained = explain(stage, seen).map_err(|fault| Error::Environment(fault.to_string()))?;
    let mut finding = explained.unwrap_or_else(|| as_seen(stage, scenario, seen));
    finding.scenario = Some(scenario.folder.display().to_string());
    Ok(finding)
}

/// Evidence and a fix take many replays, which only task definitions allow: they are quick to
/// make, and no two of them collide.
fn explain(stage: &Stage, seen: &Sighting) -> Result<Option<Finding>, Fault> {
    if seen.resource_type != RESOURCE_TYPE {
        return Ok(None);
    }
    let investigator = Investigator::new(stage.lab(RESOURCE_TYPE));
    if let Symptom::Failure(failure) = &seen.breach.symptom {
        // A failure has no plan to ask, so its cause is whatever is left after shrinking.
        let lead = Lead::Failure(failure.clone());
        let mut found = seen.cases.iter().map(|case| investigator.investigate(case, &lead));
        return found.find_map(Result::transpose).transpose();
    }
    let finding = investigator.explain(&seen.cases[0], seen.breach.clone())?;
    Ok(Some(Finding { symptom: seen.breach.symptom.clone(), ..finding }))
}

fn as_seen(stage: &Stage, scenario: &Scenario, seen: &Sighting) -> Finding {
    let Sighting { resource_type, cases, breach } = seen;
    Finding {
        id: finding::id(breach.law, resource_type, &breach.symptom, &breach.causes),
        law: breach.law,
        resource_type: resource_type.clone(),
        symptom: breach.symptom.clone(),
        advisory: breach.symptom.is_advisory(),
        causes: breach.causes.clone(),
        noise: breach.noise,
        evidence: match stage.ground {
            // Only the AWS provider talks to the backend.
            _ if scenario.provider_name() != "aws" => Evidence::ProviderOnly,
            Ground::Aws => Evidence::Aws,
            Ground::Twin | Ground::Emulator => Evidence::Emulator,
        },
        rules: Vec::new(),
        open_questions: Vec::new(),
        task: cases[0].definition.clone(),
        edit: cases[0].edit.clone(),
        fix: None,
        reference: None,
        scenario: None,
        sighting: None,
        known: None,
        sides: breach.sides.clone(),
    }
}
