//! A finding as a folder that stands alone, and that can be filed upstream.

mod confirm;
mod draft;
mod folder;
mod procedure;
mod pulumi;
mod script;

pub(crate) use draft::{INDEX_HEADING, index};

use crate::cases::Cases;
use crate::format::manifest::Manifest;
use crate::format::{Confirmation, OnVersion};
use crate::providers::{Installed, ProviderSpec};
use crate::run::{Found, Run};
use crate::targets::Targets;
use crate::tofu::{Program, StateFile};
use permadiff_backends::Server;
use permadiff_common::{Error, Result};
use permadiff_ecs::neutral::neutralize;
use permadiff_engine::case::Case;
use permadiff_engine::finding::Finding;
use permadiff_engine::investigate::Investigator;
use permadiff_engine::law::Law;
use permadiff_engine::{Fault, Target};
use procedure::Step;
use semver::Version;
use serde_json::Value;

/// One finding, with all that its folder says of it.
pub(crate) struct Repro {
    /// The finding, on its smallest case.
    pub(crate) found: Found,
    /// The real program's verdict, if it was asked.
    pub(crate) confirmation: Option<Confirmation>,
    pub(crate) others: Vec<(Version, OnVersion)>,
    /// The paths at which a value of the user's was kept, since the finding needs it.
    pub(crate) kept: Vec<String>,
    /// Whether its names and values are the scenario's own, as against neutral ones.
    pub(crate) is_verbatim: bool,
    provider: Installed,
    /// The provider that writes the state, if the steps begin with another.
    earlier: Option<Installed>,
    /// Where it was seen, with the scenario's expectations that it meets.
    manifest: Manifest,
    /// The product and version of the built-in server on which it was seen.
    server: Option<String>,
    /// The text of the resources, and of those that the steps go over to.
    resources: (String, Option<String>),
    /// The endpoints of the AWS provider that the types of the resources are named after.
    services: Vec<String>,
    /// For the laws that feed a result back in: that result.
    second_pass: Option<Value>,
    steps: Vec<Step>,
}

pub(crate) enum Built {
    Repro(Box<Repro>),
    /// The finding cannot do without the user's values at these paths.
    NeedsValues(Vec<String>),
    /// Its text has a value that the scenario marks as sensitive.
    HoldsSecret,
}

pub(crate) struct ReproBuilder<'a> {
    pub(crate) cases: &'a Cases,
    pub(crate) targets: &'a Targets,
    pub(crate) spec: &'a ProviderSpec,
    pub(crate) provider: &'a Installed,
    pub(crate) program: Option<&'a Program>,
    /// Whether a value that a finding needs may stay.
    pub(crate) keep_values: bool,
}

impl ReproBuilder<'_> {
    pub(crate) fn build(&self, mut found: Found) -> Result<Built> {
        let resource_type = found.finding.resource_type.clone();
        let (target, masked) = (self.targets.get(&resource_type), |fault| self.cases.error(&fault));
        let mut manifest = Manifest {
            expectations: self.cases.expectations(&found.reported),
            ..self.cases.manifest.clone()
        };
        if found.finding.law != Law::Upgrades && !procedure::follows_upgrade(&found.finding) {
            manifest.upgrade_from = None;
        }
        let (is_verbatim, mut kept) = (self.cases.scenario.is_some(), Vec::new());
        if !is_verbatim {
            (found.finding, kept) = neutral(&found.finding, target).map_err(masked)?;
            if !kept.is_empty() && !self.keep_values {
                return Ok(Built::NeedsValues(kept));
            }
            found =
                Found::alone(found.finding, &permadiff_engine::redact::Redactor::without_secrets());
        }
        let (mut resources, mut second_pass) = (found.texts(self.targets, StateFile::ALONE), None);
        if procedure::has_second_pass(&found.finding) {
            if found.within.is_some() {
                return Err(Error::Usage(format!(
                    "repro can write the second pass of {} only for a resource that needs no other",
                    found.finding.id
                )));
            }
            let case = &found.finding.case;
            second_pass = Some(procedure::second_pass(target, &found.finding).map_err(masked)?);
            let both = case.with(case.configuration.clone(), second_pass.clone());
            resources = self.targets.to_hcl(&resource_type, StateFile::ALONE, &both);
        }
        if self.shows_sensitive_value(&resources) && !self.keep_values {
            return Ok(Built::HoldsSecret);
        }
        let refresh = procedure::refresh(target, &found.finding).map_err(masked)?;
        let steps = procedure::steps(&found.finding, resources.1.is_some(), refresh);
        let earlier = if manifest.upgrade_from.is_some() { self.cases.earlier()? } else { None };
        Ok(Built::Repro(Box::new(Repro {
            confirmation: self.program.map(|program| self.confirm(&found, program)).transpose()?,
            others: Vec::new(),
            provider: self.published(self.provider.clone())?,
            earlier: earlier.map(|spec| self.published(self.cases.locate(&spec)?)).transpose()?,
            found,
            kept,
            is_verbatim,
            manifest,
            server: self.cases.server(),
            services: self.services_in(&resources.0),
            resources,
            second_pass,
            steps,
        })))
    }

    fn shows_sensitive_value(&self, (main, edit): &(String, Option<String>)) -> bool {
        let Some(scenario) = &self.cases.scenario else { return false };
        let run = Run { targets: self.targets, scenario, program: None, laws: &[] };
        [main].into_iter().chain(edit).any(|text| run.without_sensitive(text) != *text)
    }

    fn services_in(&self, resources: &str) -> Vec<String> {
        let configuration = self.targets.provider().map(|it| it.configuration());
        let endpoints = configuration.and_then(|it| it["endpoints"][0].as_object());
        let text = resources.replace('_', "");
        let names = endpoints.into_iter().flat_map(serde_json::Map::keys);
        let used = names.filter(|name| text.contains(&format!("\"aws{name}")));
        used.cloned().collect()
    }

    /// `provider` under the address that a registry has it at. A local build's file may be called
    /// anything, and conda-forge's packages do not name their publisher.
    fn published(&self, provider: Installed) -> Result<Installed> {
        let address = self.cases.published_address()?;
        Ok(Installed {
            namespace: address.namespace().to_owned(),
            name: address.name().to_owned(),
            ..provider
        })
    }
}

/// `finding` on a case with nothing of the user's in it, but at the paths that are also given.
/// Each replacement is replayed, and what the finding says is taken afresh from the last.
fn neutral(finding: &Finding, target: Target) -> Result<(Finding, Vec<String>), Fault> {
    let (investigator, signatures) = (Investigator::new(target), finding.signatures());
    let Some(first) = signatures.first() else {
        return Err(Fault::Environment("the finding has no cause".into()));
    };
    let mut last = None;
    let neutral =
        neutralize(&finding.case, |case: &Case| match investigator.replay(case, first)? {
            Some(violation) if signatures.iter().all(|it| violation.shows(it)) => {
                last = Some(violation);
                Ok(true)
            }
            _ => Ok::<_, Fault>(false),
        })?;
    let Some(mut violation) = last else { return Ok((finding.clone(), neutral.needed)) };
    violation
        .causes
        .retain(|cause| finding.causes.iter().any(|own| own.kind().is_like(&cause.kind())));
    let explained = investigator.explain_replayed(&neutral.case, violation)?;
    Ok((Finding { other_causes: finding.other_causes.clone(), ..explained }, neutral.needed))
}

impl Repro {
    /// Whether the real program was asked, and did not show the finding.
    pub(crate) fn is_refuted(&self) -> bool {
        self.confirmation.as_ref().is_some_and(|it| it.objection.is_some())
    }

    /// The built-in server for its provider, wherever it was seen.
    fn built_in(&self) -> Option<Server> {
        Server::of_provider(&self.provider.name)
    }

    fn is_on_aws(&self) -> bool {
        self.provider.name == "aws"
    }
}
