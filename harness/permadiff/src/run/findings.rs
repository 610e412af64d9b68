//! From what a scenario's life showed to its findings, and to whether a refusal was to be expected.

use super::{Examined, Run, Scenario};
use crate::format::ReportedFinding;
use crate::format::manifest::{Conditions, Expectation, Origin};
use crate::report::OutputFolder;
use crate::targets::Targets;
use permadiff_common::{Error, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::case::Case;
use permadiff_engine::diff::Form;
use permadiff_engine::examine::examine;
use permadiff_engine::finding::Finding;
use permadiff_engine::investigate::{Investigator, investigate};
use permadiff_engine::json::change_strings;
use permadiff_engine::law::Law;
use permadiff_engine::path::nodes;
use permadiff_engine::redact::Redactor;
use permadiff_engine::violation::Violation;

/// A finding, with what it takes to show it again.
pub(crate) struct Found {
    pub(crate) finding: Finding,
    pub(crate) reported: ReportedFinding,
    /// The scenario that shows it and the address in that, unless its case shows it alone.
    pub(crate) within: Option<(Scenario, String)>,
}

impl Found {
    pub(crate) fn alone(finding: Finding, redactor: &Redactor) -> Self {
        Self { reported: ReportedFinding::new(&finding, redactor), finding, within: None }
    }

    /// The text of the configuration that shows it, and of the edit.
    pub(crate) fn texts(&self, targets: &Targets, name: &str) -> (String, Option<String>) {
        match &self.within {
            Some((scenario, _)) => {
                (scenario.main.text().into(), scenario.edit.as_ref().map(|it| it.text().into()))
            }
            None => targets.to_hcl(&self.finding.resource_type, name, &self.finding.case),
        }
    }

    pub(super) fn save(
        &mut self,
        targets: &Targets,
        origin: &Origin,
        out: &OutputFolder,
    ) -> Result<()> {
        if let Some((scenario, _)) = &self.within {
            let folder = OutputFolder::folder_of(&self.reported);
            scenario.attachments()?.iter().try_for_each(|file| out.copy(file, &folder))?;
        }
        let texts = self.texts(targets, "example");
        out.save_scenario(&mut self.reported, origin, texts)
    }
}

impl Run<'_> {
    /// A finding for each violation, on its case as it stands.
    pub(crate) fn findings(self, examined: &Examined) -> Result<Vec<Found>> {
        let (mut found, mut again): (Vec<Found>, _) = (Vec::new(), None);
        for (address, resource_type, case, violation) in examined.violations() {
            let is_failure = violation.law == Law::Survives;
            if is_failure
                && found
                    .iter()
                    .any(|it| it.finding.signatures().iter().any(|own| violation.shows(own)))
            {
                continue;
            }
            // A failure has no plan to ask, so its cause is what is left after shrinking. Without
            // being asked to, that is done only for task definitions, which run nothing.
            let mut shrunk = Vec::new();
            if is_failure && resource_type == RESOURCE_TYPE {
                for (.., case, other) in examined.violations().filter(|it| it.3 == violation) {
                    investigate(self.targets.task_definition(), case, other, &mut shrunk)?;
                }
            }
            if let Some(finding) = shrunk.pop() {
                found.push(self.found(finding, case, None));
                continue;
            }
            if is_failure {
                let again = again
                    .get_or_insert_with(|| self.examine(false))
                    .as_ref()
                    .map_err(Clone::clone)?;
                self.require_recurrence(violation, case, resource_type, again)?;
            }
            let finding = Investigator::new(self.targets.get(resource_type))
                .explain(case, violation.clone())?;
            found.push(self.found(finding, case, Some((self.scenario.clone(), address.clone()))));
        }
        Ok(found)
    }

    /// A failure that was seen only once may have been the server's, or the machine's.
    fn require_recurrence(
        self,
        failure: &Violation,
        case: &Case,
        resource_type: &str,
        again: &Examined,
    ) -> Result<()> {
        let signatures = failure.signatures();
        if again.violations().any(|(.., other)| signatures.iter().any(|it| other.shows(it))) {
            return Ok(());
        }
        // The failure may have left a resource whose name is now taken, and a replay gets a fresh one.
        if Investigator::new(self.targets.get(resource_type))
            .replay(case, &signatures[0])?
            .is_some()
        {
            return Ok(());
        }
        let redactor = self.redactor(resource_type, case.configurations());
        Err(Error::Environment(format!(
            "{}, but not when the scenario was run again",
            redactor.text(&signatures[0].to_string())
        )))
    }

    /// `finding`, with the secrets of the `original` case hidden in its reported form.
    pub(super) fn found(
        self,
        finding: Finding,
        original: &Case,
        within: Option<(Scenario, String)>,
    ) -> Found {
        let redactor = self.redactor(&finding.resource_type, original.configurations());
        let mut found = Found { within, ..Found::alone(finding, &redactor) };
        restore_families(&mut found.reported, original);
        found.reported.scenario = Some(self.scenario.folder.display().to_string());
        found
    }

    /// Refusing an input is one way to fix a crash on it. Any other refusal is a mistake in the
    /// scenario, which has then tested nothing.
    pub(super) fn excuse(self, refusal: &str, examined: &Examined, run: &Conditions) -> Result<()> {
        let manifest = &self.scenario.manifest;
        let expected = manifest.refusals(run);
        if expected.iter().any(|text| refusal.contains(text)) {
            return Ok(());
        }
        let mut crashes =
            Vec::from_iter(manifest.expectations.iter().filter_map(Expectation::broken));
        crashes.retain(|(law, _)| *law == Law::Survives);
        if crashes.is_empty() || !expected.is_empty() {
            return Err(Error::Usage(refusal.to_owned()));
        }
        // If what made the provider crash is taken out, the same error must not come again. That is
        // tried under `converges`, since to `survives` a refusal is as good as a success.
        let paths =
            Vec::from_iter(crashes.iter().flat_map(|it| it.1).map(|cause| cause.path.as_str()));
        for (resource_type, case) in &examined.refused {
            let (target, mut control) = (self.targets.get(resource_type), case.last().clone());
            let mut triggers = nodes(case.last(), target.schema());
            triggers.retain(|it| paths.contains(&it.path.pattern(target.schema()).as_str()));
            if triggers.iter().any(|it| Form::of(it.value) != Form::Plain) {
                triggers.retain(|it| Form::of(it.value) != Form::Plain);
            }
            triggers.iter().rev().for_each(|it| drop(it.path.remove(&mut control)));
            if !triggers.is_empty()
                && let Some(reason) =
                    examine(target, &case.with(control, None), &[Law::Converges])?.refusal
                && is_among(&reason, refusal)
            {
                return Err(Error::Usage(refusal.to_owned()));
            }
        }
        if examined.refused.iter().any(|(resource_type, _)| resource_type == RESOURCE_TYPE) {
            self.targets.check_still_accepts()?;
        }
        Ok(())
    }
}

/// A task definition is registered under a prefix, which reaches the resources that refer to it.
fn restore_families(finding: &mut ReportedFinding, case: &Case) {
    for task in case.setup.iter().filter(|it| it.resource_type == RESOURCE_TYPE) {
        let families = [&task.attributes, &task.configuration].map(|it| it["family"].as_str());
        let [Some(real), Some(written)] = families else { continue };
        let causes = finding.causes.iter_mut().flat_map(|it| [&mut it.before, &mut it.after]);
        let others = [&mut finding.edit, &mut finding.fix];
        for value in causes.chain(others).flatten().chain([&mut finding.task]) {
            change_strings(value, &|text| *text = text.replace(real, written));
        }
    }
}

/// Whether the end of the error `one`, which is in the provider's own words, is part of `other`.
fn is_among(one: &str, other: &str) -> bool {
    let words = |text| permadiff_engine::gist(text, &serde_json::Value::Null);
    words(other).contains(&words(one.rsplit(": ").next().unwrap_or(one)))
}
