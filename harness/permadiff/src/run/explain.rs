//! From a broken law in a scenario to a finding.

use super::Scenario;
use super::observe::Sighting;
use super::stage::Stage;
use crate::check::mask::Mask;
use crate::error::{Error, Result};
use permadiff_core::breach::{Lead, Symptom};
use permadiff_core::ecs::terraform::RESOURCE_TYPE;
use permadiff_core::finding::{self, Evidence, Finding};
use permadiff_core::investigate::Investigator;
use permadiff_core::lab::{Fault, Ground};
use permadiff_core::path::related;
use permadiff_tfplugin::Block;
use serde_json::{Value, json};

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
        bystanders: Vec::new(),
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

/// `finding` as it may be shown. A task definition loses its environment values. Of any other
/// resource only the values at the causes are kept, unless the provider calls them sensitive.
pub(super) fn masked(stage: &Stage, mut finding: Finding) -> Finding {
    if finding.resource_type == RESOURCE_TYPE {
        let case = finding.case();
        let mask = case.documents().fold(Mask::default(), Mask::and_variables);
        let sides = finding.sides.clone().map(|mut sides| {
            (sides.sent, sides.returned) = (mask.task(&sides.sent), mask.task(&sides.returned));
            sides.noise.iter_mut().for_each(|noise| *noise = mask.difference(noise));
            sides
        });
        return Finding { sides, ..mask.finding(&finding) };
    }
    let provider = stage.provider().map(|(driver, _)| driver.provider());
    let resource = provider.and_then(|provider| provider.resource(&finding.resource_type).ok());
    let secrets = resource.iter().flat_map(|resource| sensitive(&resource.schema().block, ""));
    for secret in secrets {
        for cause in finding
            .causes
            .iter_mut()
            .filter(|cause| related(&cause.path.replace("[]", ""), &secret))
        {
            let values = [&mut cause.before, &mut cause.after].into_iter().flatten();
            values.for_each(|value| *value = Value::from("(sensitive)"));
        }
    }
    Finding { task: json!({}), edit: None, sides: None, ..finding }
}

/// The paths of the attributes in `block` that the provider marks as sensitive.
fn sensitive(block: &Block, prefix: &str) -> Vec<String> {
    let own = block.attributes.iter().filter(|(_, attribute)| attribute.sensitive);
    let in_attributes =
        block.attributes.iter().filter_map(|(name, it)| Some((name, it.nested.as_ref()?)));
    let nested = block.blocks.iter().chain(in_attributes);
    own.map(|(name, _)| format!("{prefix}{name}"))
        .chain(nested.flat_map(|(name, it)| sensitive(&it.block, &format!("{prefix}{name}."))))
        .collect()
}
