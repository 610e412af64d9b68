//! Where each kind of reference leads.

use super::{Demand, Env, Tracer};
use crate::program::{Item, Node, Repeat, prefix};
use crate::syntax::Reference;
use crate::usage::{Literal, Role, Step};

impl Tracer<'_> {
    pub(super) fn reference(&mut self, env: Env<'_>, reference: &Reference, demand: &Demand) {
        let scope = &env.code.scope;
        let node = match reference {
            Reference::Variable(name) => Node::new(scope, Item::Variable(name.clone())),
            Reference::Local(name) => Node::new(scope, Item::Local(name.clone())),
            Reference::Workspace if self.program.inputs.workspace.is_none() => {
                Node::new(&[], Item::Workspace)
            }
            Reference::Module(name) => return self.owner(scope, &format!("module.{name}"), demand),
            Reference::Resource(owner) => return self.owner(scope, owner, demand),
            Reference::Each => return self.each(env, demand),
            Reference::Workspace | Reference::Path(_) | Reference::Other => return,
        };
        self.ask(node, demand.clone());
    }

    fn each(&mut self, env: Env<'_>, demand: &Demand) {
        let Some(owner) = &env.code.owner else { return };
        for (name, step) in [("key", Step::Key), ("value", Step::Any)] {
            if !matches!(demand.path.first(), Some(Step::Name(wanted)) if wanted != name) {
                // Only some of the instances may get the part that is found.
                let wanted = demand.rest().within(step).perhaps();
                self.ask(Node::repetition(&env.code.scope, owner), wanted);
            }
        }
    }

    /// Asks for what decides the instances of `owner`, on which `demand` depends.
    pub(super) fn repetition(&mut self, scope: &[String], owner: &str, demand: &Demand) {
        let wanted = match self.program.repeat(scope, owner) {
            None => Demand::new(Role::Exists),
            Some(Repeat::Count) => {
                demand.operand(Role::Among(vec![Literal::number(1), Literal::number(0)]))
            }
            Some(Repeat::Enabled) => demand.operand(Role::Truth),
            Some(Repeat::ForEach) => demand.operand(Role::Nullness).within(Step::Any),
        };
        self.ask(Node::repetition(scope, owner), wanted.perhaps());
    }

    /// A reference to all instances of a resource or a module call.
    fn owner(&mut self, scope: &[String], owner: &str, demand: &Demand) {
        self.repetition(scope, owner, demand);
        let repeat = self.program.repeat(scope, owner);
        let instance = match (repeat, demand.path.first()) {
            (Some(Repeat::ForEach), Some(Step::Key)) => {
                return self.ask(Node::repetition(scope, owner), demand.clone());
            }
            (Some(Repeat::Count), Some(Step::Key)) => return,
            (Some(Repeat::Count | Repeat::ForEach), Some(_)) => demand.item().unlisted(),
            // What is not declared has whatever shape its references need.
            (None, Some(Step::Index(_))) => demand.rest(),
            _ => demand.unlisted(),
        };
        let called = owner.strip_prefix("module.").map(|name| [scope, &[name.to_owned()]].concat());
        match called.filter(|called| self.program.module(called).is_some()) {
            Some(called) => self.outputs(&called, &instance),
            None => self.attribute(scope, owner, &instance),
        }
    }

    fn outputs(&mut self, scope: &[String], demand: &Demand) {
        let Some(module) = self.program.module(scope) else { return };
        for name in module.outputs.keys() {
            let wanted = match demand.path.first() {
                Some(Step::Name(wanted)) if wanted != name => continue,
                None if !demand.role.is_deep() => continue,
                None => demand.part(None),
                Some(Step::Key) => Demand::new(Role::Exists),
                Some(_) => demand.rest(),
            };
            let wanted = if wanted.is_attempt() { Demand::new(Role::Exists) } else { wanted };
            self.ask(Node::new(scope, Item::Output(name.clone())), wanted);
        }
    }

    fn attribute(&mut self, scope: &[String], owner: &str, demand: &Demand) {
        let Some(Step::Name(name)) = demand.path.first() else {
            if !demand.role.is_inert() && (demand.role.is_deep() || !demand.path.is_empty()) {
                let prefix = prefix(scope);
                self.obstruct(format!(
                    "it uses all of {prefix}{owner}, which only a plan can give"
                ));
            }
            return;
        };
        let wanted = demand.rest();
        if owner.starts_with("data.template_file.") && name == "rendered" {
            return self.rendered(scope, owner, &wanted);
        }
        let wanted = if wanted.is_attempt() { Demand::new(Role::Exists) } else { wanted };
        self.ask(Node::attribute(scope, owner, name), wanted);
    }
}
