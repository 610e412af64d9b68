//! The engine in which the real `tofu` or `terraform` evaluates, plans and applies.
//!
//! Whether the configuration settles is the program's verdict on the user's own text. To measure a
//! cause, one resource and its state are then taken into a workspace of their own.

use super::Scenario;
use super::deployment::{Configuration, Deployment, Member, Site, Stop};
use super::folder::name_of;
use super::stage::{Stage, definition};
use crate::error::{Error, Result};
use crate::subject::{Attached, ProviderLab, Rejection, Witness};
use crate::tofu::{Action, Plan, Program, Refresh, StateFile, Workspace};
use permadiff_core::breach::Breach;
use permadiff_core::hcl::{self, Module, Scope};
use permadiff_core::lab::{Fault, Lab};
use permadiff_core::laws::Trial;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct CliEngine<'a> {
    labs: &'a BTreeMap<String, ProviderLab>,
    scenario: &'a Scenario,
    program: &'a Program,
    whole: Attached<'a>,
    members: Vec<Member<'a>>,
    /// What was last applied, as far as it could be evaluated.
    sites: Vec<Site>,
}

impl<'a> CliEngine<'a> {
    pub(super) fn new(
        stage: &'a Stage,
        scenario: &'a Scenario,
        program: &'a Program,
    ) -> Result<Self> {
        let Some((driver, labs)) = stage.provider() else {
            return Err(Error::Usage(format!("{} needs a real provider", program.name())));
        };
        let texts = scenario.configurations().map(hcl::Source::text);
        let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words: BTreeSet<&str> = words.collect();
        let wanted = |name: &str| words.contains(name);
        let whole = Attached::new(program, driver, scenario.provider_name(), wanted)?;
        for attachment in scenario.attachments()? {
            whole.workspace().link(name_of(&attachment), &attachment)?;
        }
        Ok(Self { labs, scenario, program, whole, members: Vec::new(), sites: Vec::new() })
    }

    /// Runs commands on the whole configuration. A failure is put down to the sites of the type
    /// that the provider was last asked about.
    fn run<T>(
        &self,
        rejection: Rejection,
        commands: impl FnOnce(&Workspace) -> Result<T, crate::tofu::Failure>,
    ) -> Result<T, Stop> {
        self.whole.run(rejection, commands).map_err(|(fault, type_name)| {
            let is_suspect =
                |site: &&Site| type_name.as_ref().is_none_or(|it| *it == site.resource_type);
            let fault = match fault {
                Fault::Refused(reason) => {
                    Fault::Refused(format!("{}: {reason}", self.scenario.folder.display()))
                }
                fault => fault,
            };
            Stop::Fault(fault, self.sites.iter().filter(is_suspect).cloned().collect())
        })
    }

    fn write(&self, configuration: &Configuration) -> Result<(), Stop> {
        let text = Module::without_settings(configuration.source)?;
        self.run(Rejection::Refusal, |workspace| Ok(workspace.write(&text)?))
    }

    fn state(&self) -> Result<StateFile, Stop> {
        self.run(Rejection::Failure, |workspace| Ok(workspace.state()?))
    }

    /// The instances of `configuration` in dependency order, each with its `TYPE.NAME`. What
    /// permadiff cannot evaluate is taken from `planned`, which gives an address's attributes.
    fn sites(
        &self,
        configuration: &Configuration,
        planned: &dyn Fn(&str) -> Option<Value>,
    ) -> Result<Vec<(String, Site)>, Stop> {
        let (state, mut values, mut sites) = (self.state()?, BTreeMap::new(), Vec::new());
        for resource in configuration.module.in_order()? {
            let stand_in = &|_: &str| hcl::Value::Unknown;
            let scope = Scope { files: self.scenario, resources: &values, stand_in };
            let evaluation = resource.evaluate(scope).ok();
            let instances = evaluation.iter().flat_map(|evaluation| &evaluation.instances);
            let mut bodies: BTreeMap<_, _> =
                state.addresses_of(&resource.address()).map(|address| (address, None)).collect();
            let is_counted = instances.clone().all(|it| {
                it.address != resource.address() || bodies.keys().all(|known| *known == it.address)
            });
            bodies.extend(
                instances
                    .clone()
                    .filter(|_| is_counted)
                    .map(|it| (it.address.clone(), Some(&it.body))),
            );

            let lab = &self.labs[resource.type_name()];
            for (address, body) in bodies {
                let fallback = || planned(&address).or_else(|| state.attributes(&address).cloned());
                let definition = match body {
                    Some(body) => definition(resource.type_name(), completed(body, fallback)),
                    None => lab.view(&fallback().unwrap_or_default()),
                };
                let resource_type = resource.type_name().to_owned();
                sites.push((resource.address(), Site { address, resource_type, definition }));
            }
            let value = |it: &hcl::Instance| {
                state.attributes(&it.address).map_or(hcl::Value::Unknown, Into::into)
            };
            let gathered =
                evaluation.as_ref().map(|evaluation| evaluation.gather(instances.map(value)));
            values.insert(resource.address(), gathered.unwrap_or(hcl::Value::Unknown));
        }
        Ok(sites)
    }

    /// The plans that are not empty: first with refresh, then without.
    fn plans(&self) -> Result<Vec<Plan>, Stop> {
        self.run(Rejection::Failure, |workspace| {
            let plans = [workspace.changes(Refresh::Yes)?, workspace.changes(Refresh::No)?];
            Ok(plans.into_iter().flatten().collect())
        })
    }

    fn adopt(&self, site: Site, state: &StateFile) -> Result<Option<Member<'a>>, Stop> {
        let lab = &self.labs[&site.resource_type];
        let Some(alone) = state.alone(&site.address) else { return Ok(None) };
        let mut witness = Witness::open(lab, self.program)?;
        let state = witness.adopt(alone, &site.definition);
        Ok(Some(Member { site, trial: Trial::of(Box::new(witness), lab.shape()), state }))
    }
}

/// `body` as JSON, with each member that is not known taken from `fallback`.
fn completed(body: &hcl::Value, fallback: impl Fn() -> Option<Value>) -> Value {
    let hcl::Value::Object(members) = body else { return Value::Null };
    let member = |(name, member): (&String, &hcl::Value)| {
        Some((name.clone(), member.to_json().or_else(|| fallback()?.get(name).cloned())?))
    };
    members.iter().filter_map(member).collect()
}

impl<'a> Deployment<'a> for CliEngine<'a> {
    fn apply(&mut self, configuration: &Configuration) -> Result<(), Stop> {
        self.members.clear();
        self.write(configuration)?;
        self.sites =
            self.sites(configuration, &|_| None)?.into_iter().map(|(_, site)| site).collect();
        self.run(Rejection::Refusal, Workspace::apply)
    }

    fn unsettled(&mut self, configuration: &Configuration) -> Result<Vec<(Site, Breach)>, Stop> {
        let (plans, state) = (self.plans()?, self.state()?);
        let change = |address: &str| {
            let changes = plans.iter().filter_map(|plan| plan.resource(address));
            changes.into_iter().find(|change| change.action != Action::Keep)
        };
        let needs: BTreeMap<_, _> =
            configuration.module.resources().map(|it| (it.address(), it.dependencies())).collect();
        let (mut found, mut shaken) = (Vec::new(), BTreeSet::new());
        for (resource, site) in self.sites(configuration, &|at| Some(change(at)?.after.clone()))? {
            if !needs[&resource].is_disjoint(&shaken) {
                shaken.insert(resource);
                continue;
            }
            let Some(mut member) = self.adopt(site.clone(), &state)? else { continue };
            let Some(change) = change(&site.address) else {
                self.members.push(member);
                continue;
            };
            let examined = member.trial.examine(&site.definition, member.state);
            // Alone the resource may be clean, or be refused. The whole plan still shows its diff.
            let breach = match examined {
                Ok((_, Some(breach))) => breach,
                Ok(_) | Err(Fault::Refused(_)) => {
                    member.trial.unexplained(&self.labs[&site.resource_type].plan_of(change))
                }
                Err(fault) => return Err(site.blamed(None)(fault)),
            };
            shaken.insert(resource);
            found.push((site, breach));
        }
        Ok(found)
    }

    fn pending(&mut self, _: &Configuration) -> Result<BTreeSet<String>, Stop> {
        let changes = self.plans()?.into_iter().flat_map(|plan| plan.resources);
        Ok(changes.filter(|it| it.action != Action::Keep).map(|it| it.address).collect())
    }

    fn definitions(
        &mut self,
        configuration: &Configuration,
    ) -> Result<BTreeMap<String, Value>, Stop> {
        self.write(configuration)?;
        let plan = std::cell::LazyCell::new(|| self.whole.workspace().plan(Refresh::No).ok());
        let planned = |address: &str| Some(plan.as_ref()?.resource(address)?.after.clone());
        let sites = self.sites(configuration, &planned)?;
        Ok(sites.into_iter().map(|(_, site)| (site.address, site.definition)).collect())
    }

    fn members(&mut self) -> &mut [Member<'a>] {
        &mut self.members
    }

    fn destroy(&mut self) -> Result<(), Stop> {
        self.members.clear();
        // The state is all that destroying needs, and the configuration may be what failed.
        self.run(Rejection::Failure, |workspace| {
            workspace.write("")?;
            workspace.destroy()
        })
    }
}
