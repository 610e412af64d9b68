//! The engine in which the real `tofu` or `terraform` evaluates, plans and applies.
//!
//! Whether the scenario converges is the program's verdict on the user's own text. To measure a
//! cause, one resource and its state are then taken into a workspace of their own.

use super::Scenario;
use super::deployment::{Deployment, File, Instance, LiveInstance, Planned, Stop};
use super::scenario::name_of;
use crate::driver::{AttachedWorkspace, Rejection, ThroughTofu};
use crate::targets::Targets;
use crate::tofu::{Action, Plan, Program, Refresh, StateFile, Workspace};
use permadiff_common::{Error, Result};
use permadiff_engine::laws::{Trial, Verdict};
use permadiff_engine::{Fault, unless_refused};
use permadiff_hcl::{self as hcl, Module, Scope};
use permadiff_tfplugin::unknown;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct CliEngine<'a> {
    targets: &'a Targets,
    /// By resource type.
    drivers: &'a BTreeMap<String, ThroughTofu<'a>>,
    scenario: &'a Scenario,
    whole: AttachedWorkspace<'a>,
    live: Vec<LiveInstance<'a>>,
    /// What was last applied, as far as it could be evaluated.
    instances: Vec<Instance>,
}

impl<'a> CliEngine<'a> {
    pub(super) fn new(
        targets: &'a Targets,
        drivers: &'a BTreeMap<String, ThroughTofu<'a>>,
        scenario: &'a Scenario,
        program: &Program,
    ) -> Result<Self> {
        let Some(provider) = targets.provider() else {
            return Err(Error::Usage(format!("{} needs a real provider", program.name())));
        };
        let mut types = BTreeSet::new();
        for source in scenario.sources() {
            types.extend(Module::parse([source.clone()])?.mentioned_types());
        }
        let whole = AttachedWorkspace::new(program, provider, |name| types.contains(name))?;
        for attachment in scenario.attachments()? {
            whole.workspace().link(name_of(&attachment), &attachment)?;
        }
        Ok(Self { targets, drivers, scenario, whole, live: Vec::new(), instances: Vec::new() })
    }

    /// Runs commands on the whole scenario. A failure is put down to the instances of the type that
    /// it is about.
    fn run<T>(
        &self,
        rejection: Rejection,
        commands: impl FnOnce(&Workspace) -> Result<T, crate::tofu::Failure>,
    ) -> Result<T, Stop> {
        let bodies = self.instances.iter().map(|it| it.configuration.clone()).collect();
        self.whole.run(rejection, &bodies, commands).map_err(|(mut fault, resource_type)| {
            if let Fault::Refused(reason) = &mut fault {
                for Instance { resource_type, configuration, .. } in &self.instances {
                    *reason = self.targets.redactor(resource_type, [configuration]).text(reason);
                }
                *reason = format!("{}: {reason}", self.scenario.folder.display());
            }
            let mut instances = self.instances.clone();
            instances
                .retain(|it| resource_type.as_ref().is_none_or(|own| *own == it.resource_type));
            Stop::Fault(fault, instances)
        })
    }

    fn write(&self, file: &File) -> Result<(), Stop> {
        let text = Module::without_settings(file.source)?;
        self.run(Rejection::Refusal, |workspace| Ok(workspace.write(&text)?))
    }

    fn state(&self) -> Result<StateFile, Stop> {
        self.run(Rejection::Failure, |workspace| Ok(workspace.state()?))
    }

    /// The instances of `file` in dependency order. What permadiff cannot evaluate is taken from
    /// `planned`, which gives an address's attributes.
    fn evaluate(
        &self,
        file: &File,
        planned: &dyn Fn(&str) -> Option<Value>,
    ) -> Result<Vec<Instance>, Stop> {
        let (state, mut values, mut instances) = (self.state()?, BTreeMap::new(), Vec::new());
        for resource in file.module.in_order()? {
            let (name, resource_type) = (resource.address(), resource.type_name());
            let stand_in = &|_: &str| hcl::Value::Unknown;
            let evaluation = resource
                .evaluate(Scope { files: self.scenario, resources: &values, stand_in })
                .ok();
            let evaluated = evaluation.as_ref().map_or(&[][..], |it| &it.instances);
            let mut bodies: BTreeMap<_, _> =
                state.addresses_of(&name).map(|at| (at, None)).collect();
            // A `count` that could not be evaluated gives one instance without an index.
            let is_count_unknown = evaluated.iter().any(|it| it.address == name)
                && bodies.keys().any(|at| *at != name);
            if !is_count_unknown {
                bodies.extend(evaluated.iter().map(|it| (it.address.clone(), Some(&it.body))));
            }
            let model = self.targets.get(resource_type).model;
            for (address, body) in bodies {
                let fallback = || planned(&address).or_else(|| state.attributes(&address).cloned());
                let configuration = match body {
                    Some(body) => model.read_body(&completed(body, fallback)),
                    None => model.read_settable(&fallback().unwrap_or_default(), true),
                };
                let (resource, resource_type) = (name.clone(), resource_type.to_owned());
                instances.push(Instance { address, resource, resource_type, configuration });
            }
            let mut seen = Vec::new();
            for hcl::Instance { address, .. } in evaluated {
                let of = self.drivers[resource_type].resource_type;
                let typed =
                    state.alone(address).map(|alone| of.typed_attributes(alone)).transpose()?;
                seen.push(hcl::Value::from_typed_json(
                    &typed.flatten().unwrap_or_else(unknown),
                    &unknown(),
                ));
            }
            values.insert(name, evaluation.map_or(hcl::Value::Unknown, |it| it.gather(seen)));
        }
        Ok(instances)
    }

    /// The plans that are not empty: first with refresh, then without.
    fn plans(&self) -> Result<Vec<Plan>, Stop> {
        self.run(Rejection::Failure, |workspace| {
            let plans = [workspace.changes(Refresh::Yes)?, workspace.changes(Refresh::No)?];
            Ok(plans.into_iter().flatten().collect())
        })
    }

    fn adopt(
        &self,
        instance: &Instance,
        state: &StateFile,
    ) -> Result<Option<LiveInstance<'a>>, Fault> {
        let Some(alone) = state.alone(&instance.address) else { return Ok(None) };
        let mut trial = Trial::open(self.drivers[&instance.resource_type].target(), &[])?;
        let state = trial.driver.adopt(&alone.0, &instance.configuration)?;
        Ok(Some(LiveInstance { instance: instance.clone(), trial, state }))
    }
}

/// `body` as JSON, with each attribute that is not known taken from `fallback`.
fn completed(body: &hcl::Value, fallback: impl Fn() -> Option<Value>) -> Value {
    let hcl::Value::Object(attributes) = body else { return Value::Null };
    let attribute = |(name, value): (&String, &hcl::Value)| {
        let known = if value.is_known() {
            value.to_typed_json(&unknown())
        } else {
            fallback()?.get(name)?.clone()
        };
        Some((name.clone(), known))
    };
    attributes.iter().filter_map(attribute).collect()
}

impl<'a> Deployment<'a> for CliEngine<'a> {
    fn apply(&mut self, file: &File) -> Result<(), Stop> {
        self.live.clear();
        self.write(file)?;
        self.instances = self.evaluate(file, &|_| None)?;
        self.run(Rejection::Refusal, Workspace::apply)
    }

    fn converge(&mut self, file: &File) -> Result<Planned, Stop> {
        let (plans, state) = (self.plans()?, self.state()?);
        let change = |address: &str| {
            plans
                .iter()
                .filter_map(|plan| plan.resource(address))
                .find(|it| it.action != Action::Keep)
        };
        let needs: BTreeMap<_, _> =
            file.module.resources().map(|it| (it.address(), it.dependencies())).collect();
        let (mut planned, mut changing) = (Vec::new(), BTreeSet::new());
        self.instances = self.evaluate(file, &|address| Some(change(address)?.after.clone()))?;
        for instance in &self.instances {
            if !needs[&instance.resource].is_disjoint(&changing) {
                changing.insert(instance.resource.clone());
                continue;
            }
            let Some(mut live) = self.adopt(instance, &state)? else { continue };
            let Some(change) = change(&instance.address) else {
                planned.push((instance.clone(), None));
                self.live.push(live);
                continue;
            };
            let alone = unless_refused(live.trial.converge(&instance.configuration, live.state));
            let alone = alone.map_err(|fault| instance.stop(fault, None, self.targets))?;
            // Alone the resource may be clean, or be refused. The whole plan still shows its diff.
            let diff = alone.and_then(|it| Verdict::from(it).violation()).unwrap_or_else(|| {
                let of = self.drivers[&instance.resource_type].resource_type;
                let body = of.target().model.body(&instance.configuration);
                live.trial.diff_shown_by(&of.plan_of(change.into(), &body))
            });
            changing.insert(instance.resource.clone());
            planned.push((instance.clone(), Some(diff)));
        }
        Ok(planned)
    }

    fn pending(&mut self, _: &File) -> Result<BTreeSet<String>, Stop> {
        let changes = self.plans()?.into_iter().flat_map(|plan| plan.resources);
        Ok(changes.filter(|it| it.action != Action::Keep).map(|it| it.address).collect())
    }

    fn configurations(&mut self, file: &File) -> Result<BTreeMap<String, Value>, Stop> {
        self.write(file)?;
        let plan = std::cell::LazyCell::new(|| self.whole.workspace().plan(Refresh::No).ok());
        let planned = |address: &str| Some(plan.as_ref()?.resource(address)?.after.clone());
        Ok(self
            .evaluate(file, &planned)?
            .into_iter()
            .map(|it| (it.address, it.configuration))
            .collect())
    }

    fn live(&mut self) -> &mut [LiveInstance<'a>] {
        &mut self.live
    }

    fn existing(&self) -> Vec<(Instance, Value)> {
        let state = self.whole.workspace().state().unwrap_or_default();
        self.instances
            .iter()
            .filter_map(|it| Some((it.clone(), state.attributes(&it.address)?.clone())))
            .collect()
    }

    fn destroy(&mut self) -> Result<(), Stop> {
        self.live.clear();
        // The state is all that destroying needs, and the configuration may be what failed.
        let destroyed = self.run(Rejection::Refusal, |workspace| {
            workspace.write("")?;
            workspace.destroy()
        });
        if let (Err(Stop::Fault(fault, _)), Some(provider)) = (&destroyed, self.targets.provider())
        {
            provider.report_leftover("resources", fault);
        }
        destroyed
    }
}
