//! The calls of `timestamp()` and its kin that reach a resource, found without evaluating.

use crate::AttributePath;
use crate::inputs::Inputs;
use crate::leaders::through_data;
use crate::program::{Node, Program, arguments};
use crate::trace::{Demand, Reached, Tracer};
use permadiff_hcl::tree::{IgnoreChanges, Mode, Place};
use permadiff_hcl::{Address, Step, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImpureCall {
    /// Where its result ends up, as far as the files tell.
    pub path: AttributePath,
    /// Such as `timestamp`.
    pub function: String,
    pub place: Place,
    /// False if a condition, or `ignore_changes` for a part of `path`, may keep it from mattering.
    pub is_certain: bool,
}

/// The calls whose result the resource at `address` gets anew in every plan.
pub fn impure_calls(tree: &Tree, address: &Address) -> Vec<ImpureCall> {
    if address.mode != Mode::Managed {
        return Vec::new();
    }
    let program = Program::new(tree, Inputs::default());
    let scope: Vec<String> = address.modules.iter().map(|step| step.name.clone()).collect();
    let owner = format!("{}.{}", address.type_name, address.name);
    let mut calls: Vec<_> = reaching(&program, &scope, &owner).into_iter().map(call).collect();
    calls.extend(through_data(&program, &scope, &owner).into_iter().map(call));
    if address.type_name.starts_with("aws_") {
        calls.extend(in_default_tags(&program));
    }
    calls.dedup();
    calls
}

/// The calls that reach the resource `owner`, in the order of its attributes.
pub(crate) fn reaching(program: &Program<'_>, scope: &[String], owner: &str) -> Vec<Reached> {
    let Some(block) = program.block(scope, owner) else { return Vec::new() };
    let ignored = block.ignore_changes();
    let mut all: Vec<Reached> = Vec::new();
    // A write-only attribute is never compared.
    for name in arguments(block).into_iter().filter(|name| !name.ends_with("_wo")) {
        let mut tracer = Tracer::effects(program);
        tracer.ask(Node::argument(scope, owner, name), Demand::attribute(name));
        for mut reached in tracer.finish().impure {
            let landing = &reached.demand.landing;
            let is_write_only = |step: &Step| matches!(step, Step::Key(it) if it.ends_with("_wo"));
            if ignored.covers(landing) || landing.iter().any(is_write_only) {
                continue;
            }
            if let IgnoreChanges::Paths(paths) = &ignored {
                reached.demand.is_conditional |= paths.iter().any(|it| it.starts_with(landing));
            }
            let is_same =
                |it: &&mut Reached| it.site == reached.site && it.demand.landing == *landing;
            match all.iter_mut().find(is_same) {
                Some(known) => known.demand.is_conditional &= reached.demand.is_conditional,
                None => all.push(reached),
            }
        }
    }
    all
}

/// The calls in the `default_tags` of an AWS provider. Which resources get them is not traced.
pub(crate) fn in_default_tags(program: &Program<'_>) -> Vec<ImpureCall> {
    let mut tracer = Tracer::effects(program);
    for (name, provider) in &program.tree.root().providers {
        if provider.blocks.iter().any(|block| block.generated_type() == "default_tags") {
            let node = Node::argument(&[], &format!("provider.{name}"), "default_tags");
            let demand = Demand::attribute("tags_all");
            tracer.ask(node, Demand { is_exact: false, is_conditional: true, ..demand });
        }
    }
    tracer.finish().impure.into_iter().map(call).collect()
}

fn call(Reached { function, place, demand, .. }: Reached) -> ImpureCall {
    let is_certain = !demand.is_conditional;
    ImpureCall { path: AttributePath(demand.landing), function, place, is_certain }
}
