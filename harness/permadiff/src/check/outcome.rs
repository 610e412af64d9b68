//! What `check` has found in all its subjects, as a document and as an exit status.

use super::{Verdict, markdown, render, sarif};
use crate::format::Report;
use crate::format::diagnosis::{Diagnosis, Status};
use crate::format::known::KnownList;
use crate::format::resource::{self, CheckedResource};
use crate::report::common;
use permadiff_common::{Error, Exit, Result};
use permadiff_engine::law::Law;
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Outcome {
    pub(super) verdicts: Vec<Verdict>,
    /// An empty report for each provider and backend that task definitions were applied with.
    pub(super) settings: Vec<Report>,
    /// The locations of the blocks with an instance that a plan leaves as it is.
    pub(super) settled_blocks: BTreeSet<String>,
    /// Why a subject may have more resources than have been seen.
    pub(super) gaps: Vec<String>,
    /// The subjects that could not be read, or not be checked to their end.
    pub(super) errors: Vec<Error>,
}

impl Outcome {
    pub(crate) fn failed_by(errors: Vec<Error>) -> Self {
        Self { errors, ..Self::default() }
    }

    /// Several folders may fail for want of one provider, which is said once.
    pub(crate) fn fail(&mut self, error: Error) {
        if self.errors.iter().all(|other| other.to_string() != error.to_string()) {
            self.errors.push(error);
        }
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &CheckedResource> {
        self.verdicts.iter().filter_map(|verdict| verdict.resource.as_ref())
    }

    pub(super) fn diagnoses(&self) -> impl Iterator<Item = &Diagnosis> {
        self.verdicts.iter().filter_map(|verdict| verdict.diagnosis.as_ref())
    }

    /// Whether there is nothing to print but errors.
    pub(crate) fn is_only_errors(&self) -> bool {
        let is_refused = |it: &Verdict| {
            it.diagnosis.as_ref().is_some_and(|it| it.refusal.is_some())
                && it.resource.as_ref().is_none_or(|it| it.causes.is_empty())
        };
        self.verdicts.iter().all(is_refused) && self.messages().next().is_some()
    }

    /// The errors, and the refusals.
    pub(super) fn messages(&self) -> impl Iterator<Item = String> {
        let refusals = self.diagnoses().filter_map(|it| it.refusal.clone());
        self.errors.iter().map(ToString::to_string).chain(refusals)
    }

    pub(crate) fn accept(&mut self, list: &KnownList) {
        self.verdicts.iter_mut().for_each(|verdict| verdict.accept(list));
    }

    pub(super) fn report(&self) -> Report {
        let joined = |names: BTreeSet<&str>| match Vec::from_iter(names).join(", ") {
            all if all.is_empty() => "none".to_owned(),
            all => all,
        };
        let judges = self.resources().filter_map(|it| it.provider.as_deref());
        let providers = self.settings.iter().map(|it| it.provider.as_str()).chain(judges);
        let backends = self.settings.iter().map(|it| it.backend.as_str());
        let mut report = Report::new(joined(providers.collect()), joined(backends.collect()));
        report.provider_source = common(self.settings.iter().map(|it| it.provider_source.clone()));
        report.image = common(self.settings.iter().map(|it| it.image.clone()));
        // A case is a task definition. Other resources are only planned, and never applied.
        for verdict in &self.verdicts {
            let Some(diagnosis) = &verdict.diagnosis else { continue };
            report.stats.cases += 1;
            report.stats.rejected += u64::from(diagnosis.status == Status::Refused);
            if verdict.is_checked {
                for &law in [Law::Converges].iter().chain(&diagnosis.judged) {
                    *report.stats.checked.entry(law).or_default() += 1;
                }
            }
            report.findings.extend(diagnosis.findings.iter().cloned());
        }
        report.findings.sort_by_key(|finding| finding.harm());
        report
    }

    /// The content of `report.json`.
    pub(crate) fn document(&self, seconds: f64) -> Value {
        let mut report = self.report();
        report.stats.seconds = seconds;
        let mut document = json!(report);
        document["definitions"] = json!(Vec::from_iter(self.diagnoses()));
        document["resources"] = json!(Vec::from_iter(self.resources()));
        let errors = self.errors.iter().map(ToString::to_string);
        document["errors"] = json!(Vec::from_iter(errors.chain(self.gaps.iter().cloned())));
        document
    }

    pub(crate) fn text(&self) -> String {
        render::render(self)
    }

    pub(crate) fn markdown(&self) -> String {
        markdown::render(self)
    }

    pub(crate) fn sarif(&self) -> String {
        format!("{:#}\n", sarif::log(self))
    }

    pub(crate) fn conclude(&self, strict: bool) -> Result<Exit> {
        let messages = Vec::from_iter(self.messages()).join("\n");
        if self.errors.iter().any(|error| error.exit() == Exit::Environment) {
            return Err(Error::Environment(messages));
        }
        if !messages.is_empty() {
            return Err(Error::Usage(messages));
        }
        let is_open =
            |it: &CheckedResource| it.status == resource::Status::Undecided && it.known.is_none();
        if !self.verdicts.iter().any(|verdict| verdict.is_checked) && self.resources().any(is_open)
        {
            return Err(Error::Environment("no resource could be decided".to_owned()));
        }
        let has_findings = self.diagnoses().flat_map(|it| &it.findings).any(|it| it.fails(strict));
        if has_findings || self.resources().any(|resource| resource.fails(strict)) {
            return Ok(Exit::Findings);
        }
        if self.gaps.is_empty() {
            Ok(Exit::Clean)
        } else {
            Err(Error::Environment(self.gaps.join("\n")))
        }
    }
}
