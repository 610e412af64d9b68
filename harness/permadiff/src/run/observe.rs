//! Takes a whole configuration through its life, and collects the laws that it breaks.

use super::Scenario;
use super::cli_engine::CliEngine;
use super::deployment::{Configuration, Deployment, Member, Site, Stop};
use super::direct_engine::DirectEngine;
use super::stage::Stage;
use crate::error::{Error, Result};
use crate::tofu::Program;
use permadiff_core::breach::{Breach, Symptom};
use permadiff_core::case::Case;
use permadiff_core::hcl::{Module, Source};
use permadiff_core::lab::Fault;
use permadiff_core::law::Law;
use permadiff_core::laws::{Verdict, failed};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// A broken law, and where.
pub(super) struct Sighting {
    pub(super) resource_type: String,
    /// The instance's case; several if it is not known which of them made the provider fail.
    pub(super) cases: Vec<Case>,
    pub(super) breach: Breach,
}

impl Sighting {
    fn at(site: &Site, case: Case, breach: Breach) -> Self {
        Self { resource_type: site.resource_type.clone(), cases: vec![case], breach }
    }
}

/// What one life of a configuration showed.
#[derive(Default)]
pub(super) struct Observation {
    pub(super) breaches: Vec<Sighting>,
    /// The laws that had something to say.
    pub(super) checked: BTreeSet<Law>,
    /// Why the provider or the backend did not accept it.
    pub(super) refusal: Option<String>,
    /// Steps that failed after a breach.
    pub(super) notes: Vec<String>,
    /// The definitions by address, once the edit is being applied over them.
    before_edit: BTreeMap<String, Value>,
}

/// A scenario on its stage, with the program that runs it if that is not permadiff itself.
pub(super) struct Play<'a> {
    pub(super) stage: &'a Stage,
    pub(super) scenario: &'a Scenario,
    pub(super) program: Option<&'a Program>,
}

impl Play<'_> {
    /// Applies `main`, judges it by `laws`, applies `edit`, and destroys everything. With `twice`,
    /// a diff is applied as well, to tell whether it is perpetual.
    pub(super) fn observe(
        &self,
        main: &Source,
        edit: Option<&Source>,
        laws: &BTreeSet<Law>,
        twice: bool,
    ) -> Result<Observation> {
        let parse = |source| {
            Module::parse([Source::clone(source)]).map(|module| Configuration { source, module })
        };
        let (main, edit) = (parse(main)?, edit.map(parse).transpose()?);
        let mut deployment: Box<dyn Deployment> = match self.program {
            Some(program) => Box::new(CliEngine::new(self.stage, self.scenario, program)?),
            None => Box::new(DirectEngine::new(self.stage, self.scenario)),
        };
        let mut seen = Observation::default();
        let lived = seen.live(&mut *deployment, &main, edit.as_ref(), laws, twice);
        let destroyed = deployment.destroy();
        seen.note(lived)?;
        // After a breach the resources are in no ordinary state, and a failure proves nothing.
        match destroyed {
            Err(Stop::Fault(fault, _)) if !seen.breaches.is_empty() || seen.refusal.is_some() => {
                seen.notes
                    .push(format!("destroying failed, so resources may be left behind: {fault}"));
            }
            destroyed => seen.note(destroyed)?,
        }
        seen.checked.insert(Law::Survives);
        Ok(seen)
    }
}

impl Observation {
    fn live(
        &mut self,
        deployment: &mut dyn Deployment,
        main: &Configuration,
        edit: Option<&Configuration>,
        laws: &BTreeSet<Law>,
        twice: bool,
    ) -> Result<(), Stop> {
        let unsettled = self.settle(deployment, main, twice)?;
        self.checked.insert(Law::Converges);
        for (site, breach) in unsettled {
            self.breaches.push(Sighting::at(&site, self.case_of(&site), breach));
        }
        if !self.breaches.is_empty() {
            return Ok(());
        }

        let mut edits =
            edit.map(|edit| deployment.definitions(edit)).transpose()?.unwrap_or_default();
        let mut before = BTreeMap::new();
        for Member { site, trial, state } in deployment.members() {
            let edit = edits.remove(&site.address).filter(|edit| *edit != site.definition);
            for &law in laws.iter().filter(|law| !matches!(law, Law::Converges | Law::Survives)) {
                let edit = edit.as_ref().filter(|_| law.needs_edit());
                let verdict = trial.judge(law, &site.definition, edit, *state);
                let verdict = verdict.map_err(site.blamed(None))?;
                self.checked.extend((verdict != Verdict::Silent).then_some(law));
                let case = Case { definition: site.definition.clone(), edit: edit.cloned() };
                self.breaches
                    .extend(verdict.breach().map(|breach| Sighting::at(site, case, breach)));
            }
            before.insert(site.address.clone(), site.definition.clone());
        }

        let Some(edit) = edit else { return Ok(()) };
        self.before_edit = before;
        for (site, breach) in self.settle(deployment, edit, twice)? {
            self.breaches.push(Sighting::at(&site, self.case_of(&site), breach));
        }
        Ok(())
    }

    /// The case that leads to `site`.
    fn case_of(&self, site: &Site) -> Case {
        match self.before_edit.get(&site.address).filter(|before| **before != site.definition) {
            Some(before) => Case::edited(before.clone(), site.definition.clone()),
            None => Case::new(site.definition.clone()),
        }
    }

    /// Takes in how a part of the life ended.
    fn note(&mut self, ending: Result<(), Stop>) -> Result<()> {
        match ending {
            Ok(()) => {}
            Err(Stop::Problem(problem)) => return Err(problem.into()),
            Err(Stop::Fault(Fault::Refused(reason), _)) => self.refusal = Some(reason),
            Err(Stop::Fault(Fault::Broke(failure), sites)) if !sites.is_empty() => {
                let resource_type = sites[0].resource_type.clone();
                let cases = sites.iter().map(|site| self.case_of(site)).collect();
                self.breaches.push(Sighting { resource_type, cases, breach: failed(*failure) });
            }
            Err(Stop::Fault(fault, _)) => return Err(Error::Environment(fault.to_string())),
        }
        Ok(())
    }

    /// Applies `configuration`, and gives the instances that do not settle.
    fn settle(
        &mut self,
        deployment: &mut dyn Deployment,
        configuration: &Configuration,
        twice: bool,
    ) -> Result<Vec<(Site, Breach)>, Stop> {
        deployment.apply(configuration)?;
        let mut unsettled = deployment.unsettled(configuration)?;
        if unsettled.is_empty() || !twice {
            return Ok(unsettled);
        }
        let again = match deployment
            .apply(configuration)
            .and_then(|()| deployment.pending(configuration))
        {
            Ok(again) => again,
            Err(Stop::Fault(fault @ (Fault::Refused(_) | Fault::Broke(_)), _)) => {
                self.notes.push(format!(
                    "the diff counts as perpetual because applying it failed: {fault}"
                ));
                return Ok(unsettled);
            }
            Err(stop) => return Err(stop),
        };
        for (site, breach) in &mut unsettled {
            if let Symptom::PerpetualDiff { replaces } = breach.symptom
                && !again.contains(&site.address)
            {
                breach.symptom = Symptom::OneOffDiff { replaces };
            }
        }
        Ok(unsettled)
    }
}
