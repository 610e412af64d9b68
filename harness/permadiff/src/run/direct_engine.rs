//! The engine in which permadiff walks the resources itself, as Terraform core would.

use super::Scenario;
use super::deployment::{Deployment, File, Instance, LiveInstance, Planned, Stop};
use crate::driver::EarlyPlan;
use crate::format::Engine;
use crate::format::manifest::REFERENCE;
use crate::targets::Targets;
use crate::tofu::Program;
use permadiff_common::interrupt;
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::Fault;
use permadiff_engine::laws::{Convergence, Trial};
use permadiff_hcl::text::Problem;
use permadiff_hcl::{self as hcl, Evaluation, Module, Resource, Scope};
use permadiff_tfplugin::unknown;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};

const USE_THE_CLI: &str = "`--engine cli` runs a scenario with the real tofu or terraform";

/// The values of resources, by `TYPE.NAME`.
type Values = BTreeMap<String, hcl::Value>;

pub(super) struct DirectEngine<'a> {
    targets: &'a Targets,
    scenario: &'a Scenario,
    /// In the order in which they were made.
    live: Vec<LiveInstance<'a>>,
    /// The index of each in `live`, by its address.
    indices: HashMap<String, usize>,
}

/// An instance on the way through a file.
struct Visit<'a> {
    instance: Instance,
    resource: Resource<'a>,
    /// It may hold unknowns.
    body: &'a hcl::Value,
}

impl Scenario {
    /// The direct engine, unless only the real program can run this scenario and it is installed.
    pub(crate) fn usual_engine(&self) -> Engine {
        let needs_program = self.vet().is_err_and(|it| it.help.as_deref() == Some(USE_THE_CLI));
        if needs_program && self.manifest.provider != REFERENCE && Program::find().is_ok() {
            Engine::Cli
        } else {
            Engine::Direct
        }
    }

    /// Refuses what the direct engine cannot evaluate, before anything is started.
    pub(crate) fn vet(&self) -> Result<(), Problem> {
        for source in self.sources() {
            let module = Module::parse([source.clone()])?;
            if let Some(problem) = module.unsupported() {
                return Err(problem.help(USE_THE_CLI));
            }
            let values = module.resources().map(|it| (it.address(), hcl::Value::Unknown)).collect();
            for resource in module.resources() {
                // What depends on other resources, a `count` say, can be evaluated only later.
                if let Err(problem) = evaluate(resource, self, &values)
                    && (resource.dependencies().is_empty() || problem.help.is_some())
                {
                    return Err(problem);
                }
            }
        }
        Ok(())
    }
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
    pub(super) fn new(targets: &'a Targets, scenario: &'a Scenario) -> Self {
        Self { targets, scenario, live: Vec::new(), indices: HashMap::new() }
    }

    /// Visits each instance in dependency order. If `visit` gives a value, references to the instance
    /// see that, and else they see its state.
    fn walk(
        &mut self,
        file: &File,
        mut visit: impl FnMut(&mut Self, &Visit) -> Result<Option<Value>, Fault>,
    ) -> Result<(), Stop> {
        let mut values = Values::new();
        for resource in file.module.in_order()? {
            let evaluation = evaluate(resource, self.scenario, &values)?;
            let mut visited = Vec::new();
            for hcl::Instance { address, body, .. } in &evaluation.instances {
                if interrupt::requested() {
                    return Err(Fault::Interrupted.into());
                }
                let instance = self.instance(resource, address, body)?;
                let at = Visit { instance, resource, body };
                let value = visit(self, &at)
                    .map_err(|it| at.instance.stop(it, Some(resource), self.targets))?;
                let state = || self.find(address).map(|it| it.trial.driver.attributes(it.state));
                visited.push(hcl::Value::from_typed_json(
                    &value.or_else(state).unwrap_or_else(unknown),
                    &unknown(),
                ));
            }
            values.insert(resource.address(), evaluation.gather(visited));
        }
        Ok(())
    }

    fn instance(
        &self,
        resource: Resource,
        address: &str,
        body: &hcl::Value,
    ) -> Result<Instance, Problem> {
        let (resource_type, body) = (resource.type_name(), body.to_typed_json(&unknown()));
        if let Some(of) = self.targets.resource_type(resource_type) {
            let refused = |cause| resource.problem(&[], format!("{address} was refused: {cause}"));
            of.check_types(&body).map_err(refused)?;
        }
        Ok(Instance {
            address: address.to_owned(),
            resource: resource.address(),
            resource_type: resource_type.to_owned(),
            configuration: self.targets.get(resource_type).model.read_body(&body),
        })
    }

    fn find(&mut self, address: &str) -> Option<&mut LiveInstance<'a>> {
        self.live.get_mut(*self.indices.get(address)?)
    }

    /// Plans everything before anything exists, so that the provider meets unknown values.
    fn plan_early(&mut self, file: &File) -> Result<BTreeMap<String, EarlyPlan>, Stop> {
        let (mut plans, targets) = (BTreeMap::new(), self.targets);
        self.walk(file, |_, at| {
            let Some(of) = targets.resource_type(&at.instance.resource_type) else {
                return Ok(None);
            };
            let (plan, planned) = of.plan_early(&at.body.to_typed_json(&unknown()))?;
            plans.insert(at.instance.address.clone(), plan);
            Ok(Some(planned))
        })?;
        // A task definition gets another family than was planned, and so do references to it.
        if targets.resource_type(RESOURCE_TYPE).is_some() {
            plans.clear();
        }
        Ok(plans)
    }

    fn bring_to(&mut self, instance: &Instance) -> Result<(), Fault> {
        if let Some(LiveInstance { instance: old, trial, state }) = self.find(&instance.address) {
            if trial.driver.plan(&instance.configuration, *state)?.is_some() {
                *state = trial.driver.update(&instance.configuration, *state)?;
            }
            old.clone_from(instance);
            return Ok(());
        }
        let mut trial = Trial::open(self.targets.get(&instance.resource_type), &[])?;
        trial.driver.check_final_plans();
        let state = trial.driver.create_as_written(&instance.configuration)?;
        self.indices.insert(instance.address.clone(), self.live.len());
        self.live.push(LiveInstance { instance: instance.clone(), trial, state });
        Ok(())
    }

    /// Destroys the instances that are not `kept`, the latest first. A failure stops no other.
    fn destroy_but(&mut self, kept: &BTreeSet<String>) -> Result<(), Stop> {
        let gone: Vec<_> =
            self.live.extract_if(.., |it| !kept.contains(&it.instance.address)).collect();
        self.indices = self.live.iter().map(|it| it.instance.address.clone()).zip(0..).collect();
        let mut result = Ok(());
        for LiveInstance { instance, mut trial, state } in gone.into_iter().rev() {
            let destroyed = trial.driver.destroy(state);
            result =
                result.and(destroyed.map_err(|fault| instance.stop(fault, None, self.targets)));
        }
        result
    }
}

impl<'a> Deployment<'a> for DirectEngine<'a> {
    fn apply(&mut self, file: &File) -> Result<(), Stop> {
        let has_references = file.module.resources().any(|it| !it.dependencies().is_empty());
        let early = if self.live.is_empty() && has_references {
            self.plan_early(file)?
        } else {
            BTreeMap::new()
        };
        let mut kept = BTreeSet::new();
        self.walk(file, |this, Visit { instance, body, .. }| {
            kept.insert(instance.address.clone());
            if let Some(plan) = early.get(&instance.address)
                && let Some(of) = this.targets.resource_type(&instance.resource_type)
            {
                of.check_early_plan(plan, &body.to_typed_json(&unknown()))?;
            }
            this.bring_to(instance).map(|()| None)
        })?;
        self.destroy_but(&kept)
    }

    fn converge(&mut self, file: &File) -> Result<Planned, Stop> {
        let (mut planned, mut changing) = (Vec::new(), BTreeSet::new());
        self.walk(file, |this, Visit { instance, resource, .. }| {
            if !resource.dependencies().is_disjoint(&changing) {
                changing.insert(resource.address());
            } else if let Some(LiveInstance { trial, state, .. }) = this.find(&instance.address) {
                let (refreshed, diff) = match trial.converge(&instance.configuration, *state)? {
                    Convergence::Converged(refreshed) => (refreshed, None),
                    Convergence::Diff(refreshed, diff) => (refreshed, Some(diff)),
                };
                if diff.is_some() {
                    changing.insert(resource.address());
                }
                *state = refreshed;
                planned.push((instance.clone(), diff));
            }
            Ok(None)
        })?;
        Ok(planned)
    }

    fn pending(&mut self, file: &File) -> Result<BTreeSet<String>, Stop> {
        let mut pending = BTreeSet::new();
        self.walk(file, |this, Visit { instance, .. }| {
            if let Some(LiveInstance { trial, state, .. }) = this.find(&instance.address) {
                let (refreshed, is_empty) = trial.plans_empty(&instance.configuration, *state)?;
                *state = refreshed;
                if !is_empty {
                    pending.insert(instance.address.clone());
                }
            }
            Ok(None)
        })?;
        Ok(pending)
    }

    fn configurations(&mut self, file: &File) -> Result<BTreeMap<String, Value>, Stop> {
        let mut configurations = BTreeMap::new();
        self.walk(file, |_, Visit { instance, body, .. }| {
            if body.is_known() {
                configurations.insert(instance.address.clone(), instance.configuration.clone());
            }
            Ok(None)
        })?;
        Ok(configurations)
    }

    fn live(&mut self) -> &mut [LiveInstance<'a>] {
        &mut self.live
    }

    fn existing(&self) -> Vec<(Instance, Value)> {
        self.live
            .iter()
            .map(|it| (it.instance.clone(), it.trial.driver.attributes(it.state)))
            .collect()
    }

    fn destroy(&mut self) -> Result<(), Stop> {
        self.destroy_but(&BTreeSet::new())
    }
}
