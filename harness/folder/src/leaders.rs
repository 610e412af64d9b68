//! The resources and data sources that a resource takes values from, which may change in every plan.

use crate::AttributePath;
use crate::code::Scope;
use crate::evaluation::{Evaluation, Recurring, Undecided};
use crate::impure::reaching;
use crate::program::{Item, Node, Program, arguments, prefix};
use crate::trace::{Demand, Reached, Tracer};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_hcl::{Address, Step};
use std::collections::BTreeSet;

/// A resource or a data source whose value reaches `argument`.
#[derive(Clone)]
struct Leader {
    scope: Scope,
    owner: String,
    argument: String,
    /// Whether it does so whatever the conditions on the way are.
    is_certain: bool,
}

fn leaders(program: &Program<'_>, scope: &[String], owner: &str) -> Vec<Leader> {
    let Some(block) = program.block(scope, owner) else { return Vec::new() };
    let ignored = block.ignore_changes();
    let mut all = Vec::new();
    for argument in arguments(block) {
        if argument.ends_with("_wo") || ignored.covers(&[Step::Key(argument.to_owned())]) {
            continue;
        }
        let mut tracer = Tracer::effects(program);
        tracer.ask(Node::argument(scope, owner, argument), Demand::attribute(argument));
        let slice = tracer.finish();
        for node in slice.made_up.keys() {
            if let Item::Attribute { owner, .. } = &node.item {
                let (scope, owner) = (node.scope.clone(), owner.clone());
                let is_certain = slice.always_used.contains(node);
                all.push(Leader { scope, owner, argument: argument.to_owned(), is_certain });
            }
        }
    }
    all
}

/// The impure calls that reach the resource `owner` through data sources.
pub(crate) fn through_data(program: &Program<'_>, scope: &[String], owner: &str) -> Vec<Reached> {
    let (mut pending, mut seen) = (leaders(program, scope, owner), BTreeSet::new());
    let mut all = Vec::new();
    while let Some(Leader { scope, owner, argument, is_certain }) = pending.pop() {
        if !owner.starts_with("data.")
            || !seen.insert((scope.clone(), owner.clone(), argument.clone()))
        {
            continue;
        }
        for mut reached in reaching(program, &scope, &owner) {
            // The other functions put off the read until the apply, whatever it then gives.
            let may_not_matter = reached.function == "plantimestamp";
            reached.demand.is_conditional |= !is_certain || may_not_matter;
            reached.demand.landing = vec![Step::Key(argument.clone())];
            all.push(reached);
        }
        pending.extend(leaders(program, &scope, &owner).into_iter().map(|next| Leader {
            argument: argument.clone(),
            is_certain: is_certain && next.is_certain,
            ..next
        }));
    }
    all
}

impl Evaluation {
    /// Adds the verdicts of those `resources` that depend on something which is new in every plan.
    pub(crate) fn follow_leaders(&mut self, program: &Program<'_>, resources: &[(Scope, &str)]) {
        for (scope, owner) in resources {
            for call in through_data(program, scope, owner) {
                if call.demand.is_conditional {
                    let Reached { place, function, .. } = call;
                    let reason =
                        format!("{place}: {function}() may reach it through a data source");
                    self.doubt(scope, owner, reason);
                } else {
                    let path = AttributePath(call.demand.landing);
                    self.recur(program, (scope, owner), path, (call.function, call.place));
                }
            }
        }
        // A resource may be triggered by one that is triggered itself.
        let mut count = 0;
        while count != self.recurring.len() {
            count = self.recurring.len();
            resources.iter().for_each(|(scope, owner)| self.follow_triggers(program, scope, owner));
        }
        for (scope, owner) in resources.iter().filter(|it| type_of(it.1) == RESOURCE_TYPE) {
            for leader in leaders(program, scope, owner) {
                if let Some(Recurring { address, .. }) =
                    self.recurrence(&leader.scope, &leader.owner)
                {
                    let reason =
                        format!("it takes a value from {address}, which changes in every plan");
                    self.doubt(scope, owner, reason);
                }
            }
        }
    }

    fn follow_triggers(&mut self, program: &Program<'_>, scope: &[String], owner: &str) {
        let triggers = program.block(scope, owner).map(|it| it.replace_triggers());
        for trigger in triggers.unwrap_or_default() {
            let Some(leader) = self.recurrence(scope, &trigger.resource) else { continue };
            if trigger.is_whole && leader.when.is_none() {
                let path = ["lifecycle", "replace_triggered_by"].map(|it| Step::Key(it.into()));
                let call = (leader.function.clone(), leader.place.clone());
                self.recur(program, (scope, owner), AttributePath(path.into()), call);
            } else {
                let name = trigger.resource;
                self.doubt(
                    scope,
                    owner,
                    format!("{name} changes in every plan, and may replace it"),
                );
            }
        }
    }

    fn recurrence(&self, scope: &[String], owner: &str) -> Option<&Recurring> {
        self.recurring.iter().find(|it| is_instance_of(&it.address, scope, owner))
    }

    fn recur(
        &mut self,
        program: &Program<'_>,
        (scope, owner): (&[String], &str),
        path: AttributePath,
        (function, place): (String, permadiff_hcl::tree::Place),
    ) {
        let names = self.definitions.iter().filter_map(|it| it.definition.name.clone());
        let mut addresses =
            BTreeSet::from_iter(names.filter(|it| is_instance_of(it, scope, owner)));
        if !program.is_repeated(scope, owner) {
            addresses.insert(prefix(scope) + owner);
        } else if addresses.is_empty() {
            let reason = format!("{place}: {function}() changes each instance that it has");
            return self.doubt(scope, owner, reason);
        }
        for address in addresses {
            if !self.recurring.iter().any(|it| it.address == address && it.path == path) {
                self.recurring.push(Recurring {
                    address,
                    resource_type: type_of(owner).to_owned(),
                    path: path.clone(),
                    function: function.clone(),
                    place: place.clone(),
                    when: None,
                });
            }
        }
    }

    /// Leaves a resource undecided, unless it is known to recur.
    fn doubt(&mut self, scope: &[String], owner: &str, reason: String) {
        let address = prefix(scope) + owner;
        if self.recurrence(scope, owner).is_some()
            || self.undecided.iter().any(|it| it.address == address)
        {
            return;
        }
        let is_it = |name: &String| is_instance_of(name, scope, owner);
        self.definitions.retain(|it| !it.definition.name.as_ref().is_some_and(is_it));
        self.undecided.push(Undecided::new(address, type_of(owner), reason));
    }
}

fn type_of(owner: &str) -> &str {
    owner.split_once('.').map_or(owner, |(resource_type, _)| resource_type)
}

fn is_instance_of(address: &str, scope: &[String], owner: &str) -> bool {
    Address::parse(address).is_ok_and(|address| {
        address.modules.iter().map(|step| &step.name).eq(scope)
            && owner.split_once('.') == Some((&address.type_name, &address.name))
    })
}
