//! The engine in which permadiff walks the resources itself, as Terraform core would.

use super::Scenario;
use super::deployment::{Configuration, Deployment, Member, Site, Stop};
use super::stage::{Stage, definition};
use permadiff_core::breach::Breach;
use permadiff_core::hcl::{self, Evaluation, Module, Resource, Scope, Source};
use permadiff_core::lab::Fault;
use permadiff_core::laws::Trial;
use permadiff_core::text::Problem;
use permadiff_core::twin::Rules;
use permadiff_tfplugin::{is_unknown, unknown};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const USE_THE_CLI: &str = "`--engine cli` runs a scenario with the real tofu or terraform";

/// The values of resources, by `TYPE.NAME`.
type Values = BTreeMap<String, hcl::Value>;

pub(super) struct DirectEngine<'a> {
    stage: &'a Stage,
    scenario: &'a Scenario,
    /// In the order in which they were made.
    members: Vec<Member<'a>>,
}

/// Refuses what this engine cannot evaluate, before anything is started.
pub(super) fn vet(source: &Source, scenario: &Scenario) -> Result<(), Problem> {
    let module = Module::parse([source.clone()])?;
    if let Some(problem) = module.unsupported() {
        return Err(problem.help(USE_THE_CLI));
    }
    let values = module.resources().map(|each| (each.address(), hcl::Value::Unknown)).collect();
    // What turns on other resources, a `count` say, can be evaluated only once they are known.
    let mut evaluations =
        module.resources().map(|resource| (resource, evaluate(resource, scenario, &values)));
    evaluations.try_for_each(|(resource, evaluation)| match evaluation {
        Err(problem) if resource.dependencies().is_empty() || problem.help.is_some() => {
            Err(problem)
        }
        _ => Ok(()),
    })
}

fn evaluate(resource: Resource, files: &Scenario, values: &Values) -> Result<Evaluation, Problem> {
    let stand_in = &|_: &str| hcl::Value::Unknown;
    let evaluation = resource.evaluate(Scope { files, resources: values, stand_in })?;
    match evaluation.open.first() {
        Some(open) if open.name.starts_with("var.") => {
            Err(open.problem.clone().help("declare it with a default"))
        }
        Some(open) => Err(open.problem.clone().help(USE_THE_CLI)),
        None => Ok(evaluation),
    }
}

impl<'a> DirectEngine<'a> {
    pub(super) fn new(stage: &'a Stage, scenario: &'a Scenario) -> Self {
        Self { stage, scenario, members: Vec::new() }
    }

    /// Visits each instance in dependency order. `visit` gets its body, which may hold unknowns,
    /// and gives the value that references to it see.
    fn walk(
        &mut self,
        configuration: &Configuration,
        mut visit: impl FnMut(&mut Self, Resource, &Site, &Value) -> Result<hcl::Value, Fault>,
    ) -> Result<(), Stop> {
        let mut values = Values::new();
        for resource in configuration.module.in_order()? {
            let evaluation = evaluate(resource, self.scenario, &values)?;
            let mut visited = Vec::new();
            for instance in &evaluation.instances {
                let (resource_type, body) = (resource.type_name(), to_plugin(&instance.body));
                let site = Site {
                    address: instance.address.clone(),
                    resource_type: resource_type.to_owned(),
                    definition: definition(resource_type, body.clone()),
                };
                visited.push(
                    visit(self, resource, &site, &body).map_err(site.blamed(Some(resource)))?,
                );
            }
            values.insert(resource.address(), evaluation.gather(visited));
        }
        Ok(())
    }

    fn member(&mut self, site: &Site) -> Option<&mut Member<'a>> {
        self.members.iter_mut().find(|member| member.site.address == site.address)
    }

    /// What references to `site` see now.
    fn value(&mut self, site: &Site) -> hcl::Value {
        let attributes = |member: &mut Member| member.trial.subject.attributes(member.state);
        self.member(site).map_or(hcl::Value::Unknown, |member| (&attributes(member)).into())
    }

    /// Plans everything before anything exists, so that the provider meets unknown values.
    fn rehearse(&mut self, configuration: &Configuration) -> Result<(), Stop> {
        let Some((_, labs)) = self.stage.provider() else { return Ok(()) };
        self.walk(configuration, |_, _, site, body| {
            labs[&site.resource_type].rehearse(body).map(|planned| from_plugin(&planned))
        })
    }

    fn bring_to(&mut self, site: &Site) -> Result<(), Fault> {
        if let Some(member) = self.member(site) {
            if member.trial.subject.plan(&site.definition, member.state)?.is_some() {
                member.state = member.trial.subject.apply(&site.definition, Some(member.state))?;
            }
            member.site = site.clone();
            return Ok(());
        }
        let mut trial = Trial::open(self.stage.lab(&site.resource_type), &Rules::default(), &[])?;
        let state = trial.subject.apply(&site.definition, None)?;
        self.members.push(Member { site: site.clone(), trial, state });
        Ok(())
    }

    /// Destroys the members that are not `kept`, the latest first. A failure stops no other.
    fn destroy_but(&mut self, kept: &BTreeSet<String>) -> Result<(), Stop> {
        let gone: Vec<_> =
            self.members.extract_if(.., |it| !kept.contains(&it.site.address)).collect();
        let destroy = |mut member: Member| {
            member.trial.subject.destroy(member.state).map_err(member.site.blamed(None))
        };
        gone.into_iter().rev().map(destroy).fold(Ok(()), Result::and)
    }
}

impl<'a> Deployment<'a> for DirectEngine<'a> {
    fn apply(&mut self, configuration: &Configuration) -> Result<(), Stop> {
        if self.members.is_empty() && configuration.module.resources().count() > 1 {
            self.rehearse(configuration)?;
        }
        let mut kept = BTreeSet::new();
        self.walk(configuration, |this, _, site, _| {
            kept.insert(site.address.clone());
            this.bring_to(site).map(|()| this.value(site))
        })?;
        self.destroy_but(&kept)
    }

    fn unsettled(&mut self, configuration: &Configuration) -> Result<Vec<(Site, Breach)>, Stop> {
        let (mut found, mut shaken) = (Vec::new(), BTreeSet::new());
        self.walk(configuration, |this, resource, site, _| {
            if !resource.dependencies().is_disjoint(&shaken) {
                shaken.insert(resource.address());
            } else if let Some(member) = this.member(site) {
                let (state, breach) = member.trial.examine(&site.definition, member.state)?;
                member.state = state;
                shaken.extend(breach.is_some().then(|| resource.address()));
                found.extend(breach.map(|breach| (site.clone(), breach)));
            }
            Ok(this.value(site))
        })?;
        Ok(found)
    }

    fn pending(&mut self, configuration: &Configuration) -> Result<BTreeSet<String>, Stop> {
        let mut pending = BTreeSet::new();
        self.walk(configuration, |this, _, site, _| {
            if let Some(Member { trial, state, .. }) = this.member(site) {
                let (refreshed, plan) = trial.next_plan(&site.definition, *state)?;
                *state = refreshed;
                pending.extend(plan.map(|_| site.address.clone()));
            }
            Ok(this.value(site))
        })?;
        Ok(pending)
    }

    fn definitions(
        &mut self,
        configuration: &Configuration,
    ) -> Result<BTreeMap<String, Value>, Stop> {
        let mut definitions = BTreeMap::new();
        self.walk(configuration, |this, _, site, body| {
            if from_plugin(body).is_known() {
                definitions.insert(site.address.clone(), site.definition.clone());
            }
            Ok(this.value(site))
        })?;
        Ok(definitions)
    }

    fn members(&mut self) -> &mut [Member<'a>] {
        &mut self.members
    }

    fn destroy(&mut self) -> Result<(), Stop> {
        self.destroy_but(&BTreeSet::new())
    }
}

fn to_plugin(value: &hcl::Value) -> Value {
    match value {
        hcl::Value::List(items) | hcl::Value::Set(items) => items.iter().map(to_plugin).collect(),
        hcl::Value::Object(members) => {
            members.iter().map(|(name, member)| (name.clone(), to_plugin(member))).collect()
        }
        _ => value.to_json().unwrap_or_else(unknown),
    }
}

fn from_plugin(value: &Value) -> hcl::Value {
    match value {
        _ if is_unknown(value) => hcl::Value::Unknown,
        Value::Array(items) => items.iter().map(from_plugin).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, member)| (name.clone(), from_plugin(member))).collect()
        }
        _ => value.into(),
    }
}
