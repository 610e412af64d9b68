//! A finding as a folder that stands alone, and that can be filed upstream.

mod confirm;
mod draft;
mod folder;
mod procedure;
mod pulumi;
mod script;

pub(crate) use confirm::Confirmation;
pub(crate) use draft::index;

use crate::error::{Error, Result};
use crate::providers::Installed;
use crate::report::task_as_hcl;
use crate::run::Scenario;
use crate::specimen::{Presence, Specimen, Stand, leads_of};
use crate::subject::ProviderLab;
use crate::tofu::{Program, Refresh, StateFile};
use permadiff_core::breach::Symptom;
use permadiff_core::case::Case;
use permadiff_core::finding::Finding;
use permadiff_core::investigate::Investigator;
use permadiff_core::lab::Fault;
use permadiff_core::law::Law;
use permadiff_core::neutral::neutralize;
use permadiff_core::scenario::Manifest;
use permadiff_core::twin::Rules;
use procedure::Step;
use semver::Version;
use serde_json::Value;
use std::path::Path;

/// One finding, with all that its folder says of it.
pub(crate) struct Repro {
    /// The finding, on its smallest and neutral case.
    pub(crate) finding: Finding,
    /// The real program's verdict, if it was asked.
    pub(crate) confirmation: Option<Confirmation>,
    /// What other versions say of it.
    pub(crate) others: Vec<(Version, Presence)>,
    /// The paths at which a value of the user's was kept, since the finding needs it.
    pub(crate) kept: Vec<String>,
    provider: Installed,
    /// For `upgrades`, the provider that writes the state.
    earlier: Option<Installed>,
    /// Where it was seen, with the scenario's expectations that it meets.
    manifest: Manifest,
    form: Form,
    steps: Vec<Step>,
}

/// What a repro's configuration is made from.
enum Form {
    /// The finding's task definition, and the one that the steps go over to.
    Task { next: Option<Value> },
    /// A scenario of other resources.
    Whole(Box<Scenario>),
}

/// Makes the repros of one specimen on one provider.
pub(crate) struct Maker<'a> {
    pub(crate) specimen: &'a Specimen,
    pub(crate) stand: &'a Stand<'a>,
    pub(crate) provider: &'a Installed,
    /// The program that is to confirm each finding.
    pub(crate) program: Option<&'a Program>,
    /// Whether a value that a finding needs may stay.
    pub(crate) keep_values: bool,
}

impl Maker<'_> {
    /// The repro of `finding`; or, if it cannot do without the user's values, their paths.
    pub(crate) fn make(&self, finding: &Finding) -> Result<Result<Repro, Vec<String>>> {
        let mut manifest = self.specimen.manifest.clone();
        manifest.expectations = self.specimen.ranges(finding).cloned().collect();
        if finding.law != Law::Upgrades {
            manifest.upgrade_from = None;
        }
        // A local build's file may be called anything; the resources say which provider it is.
        let name = finding.resource_type.split('_').next().unwrap_or_default();
        let named = |provider: Installed| Installed { name: name.to_owned(), ..provider };
        let mut repro = Repro {
            finding: finding.clone(),
            confirmation: None,
            others: Vec::new(),
            kept: Vec::new(),
            provider: named(self.provider.clone()),
            earlier: self
                .specimen
                .earlier()?
                .filter(|_| manifest.upgrade_from.is_some())
                .map(named),
            manifest,
            form: Form::Task { next: None },
            steps: procedure::steps(finding, Refresh::Yes),
        };
        match self.stand {
            Stand::Tasks(_, lab) => {
                let masked = |fault: Fault| self.specimen.error(&fault);
                (repro.finding, repro.kept) = neutral(finding, lab).map_err(masked)?;
                if !repro.kept.is_empty() && !self.keep_values {
                    return Ok(Err(repro.kept));
                }
                let finding = &repro.finding;
                let second = procedure::second_pass(&**lab, finding).map_err(masked)?;
                repro.form = Form::Task { next: second.or(finding.edit.clone()) };
                repro.steps =
                    procedure::steps(finding, procedure::refresh(&**lab, finding).map_err(masked)?);
                let confirm = |program| Confirmation::of_task(finding, lab, program);
                repro.confirmation = self.program.map(confirm).transpose()?;
            }
            Stand::Whole(_) if finding.symptom == Symptom::Rewritten => {
                return Err(Error::Usage(format!(
                    "repro can write the second pass of {} only for a task definition",
                    finding.id
                )));
            }
            Stand::Whole(_) => {
                let folder = finding.scenario.as_ref().unwrap_or(&self.specimen.name);
                let load = || Scenario::load(Path::new(folder));
                repro.form = Form::Whole(Box::new(load()?));
                let confirm = |program| {
                    Confirmation::of_scenario(
                        finding,
                        (self.specimen, load()?),
                        self.provider,
                        program,
                    )
                };
                repro.confirmation = self.program.map(confirm).transpose()?;
            }
        }
        Ok(Ok(repro))
    }
}

/// `finding` on a case with nothing of the user's in it, but at the paths that are also given.
/// Each replacement is replayed, and what the finding says is taken afresh from the last.
fn neutral(finding: &Finding, lab: &ProviderLab) -> Result<(Finding, Vec<String>), Fault> {
    let (investigator, leads) = (Investigator::new(lab), leads_of(finding));
    let Some(lead) = leads.first() else {
        return Err(Fault::Environment("the finding has no cause".into()));
    };
    let mut last = None;
    let found = neutralize(&finding.case(), |case: &Case| {
        let breach = investigator.replay(case, lead, &Rules::default())?;
        let breach = breach.filter(|breach| leads.iter().all(|lead| breach.shows(lead)));
        Ok::<_, Fault>(breach.map(|breach| last = Some(breach)).is_some())
    })?;
    let Some(mut breach) = last else { return Ok((finding.clone(), found.needed)) };
    breach.causes.retain(|cause| {
        finding.causes.iter().any(|own| own.signature().is_like(&cause.signature()))
    });
    let bystanders = finding.bystanders.clone();
    Ok((Finding { bystanders, ..investigator.explain(&found.case, breach)? }, found.needed))
}

impl Repro {
    /// Whether the real program was asked, and did not show the finding.
    pub(crate) fn is_refuted(&self) -> bool {
        self.confirmation.as_ref().is_some_and(|it| it.objection.is_some())
    }

    /// Whether its names and values are the scenario's own, as against neutral ones.
    pub(crate) fn is_verbatim(&self) -> bool {
        matches!(self.form, Form::Whole(_))
    }

    /// The resources of the first configuration, and of the one that the steps go over to.
    fn resources(&self) -> (String, Option<String>) {
        match &self.form {
            Form::Task { next } => {
                let hcl = |task| task_as_hcl(StateFile::ALONE, task);
                (hcl(&self.finding.task), next.as_ref().map(hcl))
            }
            Form::Whole(scenario) => {
                let mut texts = scenario.configurations().map(|source| source.text().to_owned());
                (texts.next().unwrap_or_default(), texts.next())
            }
        }
    }
}
