//! One trial in which the real `tofu` or `terraform` takes every step, on one resource.

use super::mapping::{Mapping, Unknown};
use super::session::Rejection;
use super::{Attached, ProviderLab};
use crate::tofu::{self, Action, Program, Refresh, ResourcePlan, StateFile, Workspace};
use permadiff_core::ecs::{self, terraform};
use permadiff_core::hcl::write::{self, Form};
use permadiff_core::lab::{Failure, FailureKind, Fault, Plan, State, Subject};
use permadiff_core::twin::Rules;
use serde_json::Value;

/// A trial through the program. Dropping it destroys what it made, but not what it adopted.
pub struct Witness<'a> {
    lab: &'a ProviderLab,
    program: &'a Program,
    attached: Attached<'a>,
    records: Vec<Record>,
    /// For each resource that it has made and that exists, its latest state.
    living: Vec<State>,
}

#[derive(Clone)]
struct Record {
    file: StateFile,
    /// The definition that was applied to get it.
    definition: Value,
}

impl<'a> Witness<'a> {
    /// Starts a trial on the provider of `lab`. The twin follows its usual rules.
    pub fn open(lab: &'a ProviderLab, program: &'a Program) -> Result<Self, Fault> {
        let name = lab.resource.name();
        let provider = name.split('_').next().unwrap_or(name);
        let attached = Attached::new(program, &lab.driver, provider, |other| other == name)
            .map_err(|error| Fault::Environment(error.to_string()))?;
        Ok(Self { lab, program, attached, records: Vec::new(), living: Vec::new() })
    }

    /// Takes on a resource that another workspace made from `definition`: see [`StateFile::alone`].
    pub fn adopt(&mut self, file: StateFile, definition: &Value) -> State {
        self.records.push(Record { file, definition: definition.clone() });
        State(self.records.len() - 1)
    }

    fn keep(&mut self, file: StateFile, definition: &Value, replaces: Option<State>) -> State {
        let kept = self.adopt(file, definition);
        self.living.iter_mut().filter(|it| Some(**it) == replaces).for_each(|it| *it = kept);
        kept
    }

    fn address(&self) -> String {
        format!("{}.{}", self.lab.resource.name(), StateFile::ALONE)
    }

    fn held(&self, state: State) -> &Value {
        self.records[state.0].file.attributes(&self.address()).unwrap_or(&Value::Null)
    }

    /// Runs `commands` on `definition` and `state`, and gives the state that they leave.
    fn step<T>(
        &self,
        (definition, state): (&Value, Option<State>),
        rejection: Rejection,
        commands: impl FnOnce(&Workspace) -> Result<T, tofu::Failure>,
    ) -> Result<(T, StateFile), Fault> {
        let file = state.map(|state| &self.records[state.0].file);
        let step = |workspace: &Workspace| {
            workspace.write(&self.lab.as_hcl(definition))?;
            workspace.set_state(file)?;
            Ok((commands(workspace)?, workspace.state()?))
        };
        self.attached.run(rejection, step).map_err(|(fault, _)| fault)
    }
}

impl ProviderLab {
    /// The definition that the attributes in a state stand for.
    pub fn view(&self, attributes: &Value) -> Value {
        self.mapping.view(attributes.clone(), &self.resource.schema().block, Unknown::Dropped)
    }

    /// The program's plan for one resource, in this lab's terms.
    pub fn plan_of(&self, change: &ResourcePlan) -> Plan {
        let after = change.after_with(&permadiff_tfplugin::unknown());
        Plan {
            replaces: change.action == Action::Replace,
            forcing: change
                .forcing
                .iter()
                .map(|name| self.mapping.member_name(name).into())
                .collect(),
            before: self.view(&change.before),
            after: self.mapping.view(after, &self.resource.schema().block, Unknown::Marked),
        }
    }

    fn as_hcl(&self, definition: &Value) -> String {
        let layout = |names: &[&str]| {
            let root = &self.resource.schema().block;
            match names.iter().try_fold(root, |block, name| Some(&block.blocks.get(*name)?.block)) {
                Some(_) => Form::Block,
                None if self.mapping == Mapping::Ecs && names == [terraform::CONTAINERS] => {
                    Form::Json
                }
                None => Form::Attribute,
            }
        };
        write::resource(
            self.resource.name(),
            StateFile::ALONE,
            &self.mapping.body(definition),
            &layout,
        )
    }
}

impl Subject for Witness<'_> {
    fn apply(&mut self, definition: &Value, prior: Option<State>) -> Result<State, Fault> {
        let ((), file) = self.step((definition, prior), Rejection::Refusal, Workspace::apply)?;
        let state = self.keep(file, definition, prior);
        self.living.extend(prior.is_none().then_some(state));
        Ok(state)
    }

    fn refresh(&mut self, state: State) -> Result<State, Fault> {
        let definition = self.records[state.0].definition.clone();
        let ((), file) =
            self.step((&definition, Some(state)), Rejection::Failure, Workspace::refresh)?;
        match file.attributes(&self.address()) {
            Some(attributes) if attributes == self.held(state) => Ok(state),
            Some(_) => Ok(self.keep(file, &definition, Some(state))),
            None => Err(Fault::Broke(Box::new(Failure {
                kind: FailureKind::Lost,
                message: "the read returned no resource".into(),
                frames: Vec::new(),
                input: Some(definition),
            }))),
        }
    }

    fn plan(&mut self, definition: &Value, state: State) -> Result<Option<Plan>, Fault> {
        let changes = |workspace: &Workspace| workspace.changes(Refresh::No);
        let (plan, _) = self.step((definition, Some(state)), Rejection::Refusal, changes)?;
        Ok(plan.and_then(|plan| Some(self.lab.plan_of(plan.resources.first()?))))
    }

    fn view(&self, state: State) -> Value {
        self.lab.view(self.held(state))
    }

    fn stored(&mut self, state: State) -> Result<Option<Value>, Fault> {
        let (Mapping::Ecs, Some(arn)) = (self.lab.mapping, self.held(state)["arn"].as_str()) else {
            return Ok(None);
        };
        let described = self.lab.driver.backend().tenancy(&Rules::default())?.describe(arn)?;
        Ok(Some(ecs::definition_in(&described)))
    }

    fn normal_form(&mut self, definition: &Value) -> Result<Value, Fault> {
        let plan = |workspace: &Workspace| workspace.plan(Refresh::No);
        let (plan, _) = self.step((definition, None), Rejection::Refusal, plan)?;
        Ok(plan.resources.first().map(|change| self.lab.view(&change.after)).unwrap_or_default())
    }

    fn import(&mut self, state: State) -> Result<Option<State>, Fault> {
        let Some(id) = self.held(state)[self.lab.mapping.import_key()].as_str() else {
            return Ok(None);
        };
        let definition = self.records[state.0].definition.clone();
        let import = |workspace: &Workspace| workspace.import(&self.address(), id);
        // Not every resource can be imported, or by this id: an error proves nothing.
        match self.step((&definition, None), Rejection::Refusal, import) {
            Ok(((), file)) => Ok(Some(self.adopt(file, &definition))),
            Err(Fault::Refused(_)) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    fn apply_earlier(&mut self, definition: &Value) -> Result<Option<State>, Fault> {
        let Some(lab) = self.lab.earlier.as_deref() else { return Ok(None) };
        let mut earlier = Self::open(lab, self.program)?;
        let settled = earlier.apply(definition, None).and_then(|applied| {
            let state = earlier.refresh(applied)?;
            Ok(earlier.plan(definition, state)?.is_none().then_some(state))
        });
        let state = match settled {
            Ok(Some(state)) => state,
            // The earlier version is not the subject.
            Ok(None) | Err(Fault::Broke(_)) => return Ok(None),
            Err(fault) => return Err(fault),
        };
        earlier.living.clear();
        let state = self.adopt(earlier.records[state.0].file.clone(), definition);
        self.living.push(state);
        Ok(Some(state))
    }

    fn destroy(&mut self, state: State) -> Result<(), Fault> {
        self.living.retain(|living| *living != state);
        let definition = &self.records[state.0].definition;
        self.step((definition, Some(state)), Rejection::Failure, Workspace::destroy).map(drop)
    }
}

impl Drop for Witness<'_> {
    fn drop(&mut self) {
        while let Some(&state) = self.living.last() {
            if let Err(cause) = self.destroy(state) {
                let note = format!("a {} may be left behind: {cause}", self.lab.resource.name());
                crate::terminal::note(crate::terminal::inert(&note));
            }
        }
    }
}
