//! Finds what a resource depends on, by walking back from it and asking of each expression which
//! parts of its operands are used, and for what.

mod demand;
mod expressions;
mod functions;
mod references;
mod templates;

use crate::code::Code;
use crate::known::Known;
use crate::program::{Item, Node, Program};
use crate::syntax::{Expr, IMPURE};

use crate::usage::{Role, Step, Usage};
pub(crate) use demand::Demand;
use permadiff_hcl::tree::Place;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The most expressions that one trace visits.
const MAX_VISITS: usize = 2_000_000;
/// How deeply visits may nest within one expression, its bound names and its templates.
const MAX_DEPTH: usize = 300;
/// Only references that form a cycle make a path this long.
const MAX_PATH: usize = 32;

/// A function call: the expression that holds it, and its offset there.
pub(crate) type Site = (Node, usize);

/// The part of a configuration that one resource depends on.
#[derive(Debug, Default)]
pub(crate) struct Slice {
    pub(crate) nodes: BTreeSet<Node>,
    /// The values that the files do not give, or that may be null and so left to a provider.
    pub(crate) made_up: BTreeMap<Node, BTreeSet<Usage>>,
    /// Those of them that are used whatever the conditions on the way are.
    pub(crate) always_used: BTreeSet<Node>,
    /// The template that each `templatefile` call reads, where that can be told.
    pub(crate) templates: BTreeMap<Site, Node>,
    pub(crate) impure: Vec<Reached>,
    /// Why the slice is not to be trusted.
    pub(crate) obstacle: Option<String>,
}

/// A call of an impure function whose result matters.
#[derive(Clone, Debug)]
pub(crate) struct Reached {
    pub(crate) site: Site,
    pub(crate) function: String,
    pub(crate) place: Place,
    pub(crate) demand: Demand,
}

pub(crate) struct Tracer<'a> {
    program: &'a Program<'a>,
    /// Whether the slice is to be evaluated, and so needs what merely has to exist.
    is_complete: bool,
    slice: Slice,
    seen: HashSet<(Node, Demand)>,
    pending: Vec<(Node, Demand)>,
    /// The expressions that have been asked to exist, by their address in memory.
    included: HashSet<*const Expr>,
    visits: usize,
    depth: usize,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Env<'a> {
    node: &'a Node,
    code: &'a Code,
    binding: Option<&'a Binding<'a>>,
}

/// A name that stands for a part of `collection`.
struct Binding<'a> {
    /// A template's variables have no one name: each is the member of that name.
    name: Option<(&'a str, Step)>,
    collection: &'a Expr,
    /// Where the collection stands.
    env: Env<'a>,
    outer: Option<&'a Binding<'a>>,
}

impl<'a> Tracer<'a> {
    /// For a slice that can be evaluated.
    pub(crate) fn complete(program: &'a Program<'a>) -> Self {
        Self { is_complete: true, ..Self::effects(program) }
    }

    /// For only what has an effect.
    pub(crate) fn effects(program: &'a Program<'a>) -> Self {
        let (slice, seen, pending, included) = Default::default();
        Self { program, is_complete: false, slice, seen, pending, included, visits: 0, depth: 0 }
    }

    /// Asks for all that decides which instances of the resource `owner` there are.
    pub(crate) fn instances(&mut self, scope: &[String], owner: &str) {
        let demand = Demand::new(Role::Flows);
        self.repetition(scope, owner, &demand);
        for (depth, call) in scope.iter().enumerate() {
            self.repetition(&scope[..depth], &format!("module.{call}"), &demand);
        }
    }

    pub(crate) fn ask(&mut self, node: Node, demand: Demand) {
        if demand.path.len() > MAX_PATH {
            self.obstruct(format!("{node} refers to itself"));
        } else if (self.is_complete || !demand.role.is_inert())
            && self.seen.insert((node.clone(), demand.clone()))
        {
            self.pending.push((node, demand));
        }
    }

    pub(crate) fn finish(mut self) -> Slice {
        while let Some((node, demand)) = self.pending.pop() {
            self.answer(&node, &demand);
        }
        self.slice
    }

    fn answer(&mut self, node: &Node, demand: &Demand) {
        let ty = self.program.ty(node);
        if self.slice.nodes.insert(node.clone()) {
            self.ask(node.clone(), Demand::new(Role::Exists));
            for Usage { path, role } in ty.requirements() {
                self.ask(node.clone(), Demand { path, ..Demand::new(role) });
            }
        }
        let Some(code) = self.program.code(node) else {
            if !matches!(node.item, Item::Repetition(_)) {
                self.make_up(node, demand);
            }
            return;
        };
        let env = Env { node, code: &code, binding: None };
        let expr = match &code.syntax {
            Ok(syntax) => &syntax.expr,
            Err(cause) => return self.obstruct(format!("{node} cannot be read: {cause}")),
        };
        // A provider may fill in an attribute that is null.
        if matches!(node.item, Item::Attribute { .. }) && self.known(env, expr).may_be_null() {
            self.make_up(node, demand);
        }
        for path in ty.before_conversion(&demand.path) {
            self.visit(env, expr, &Demand { path, ..demand.clone() });
        }
    }

    fn visit(&mut self, env: Env<'_>, expr: &Expr, demand: &Demand) {
        self.visits += 1;
        if self.visits > MAX_VISITS || self.depth > MAX_DEPTH {
            return self.obstruct("its expressions are too many or too deep to trace".to_owned());
        }
        if !self.is_complete && demand.role.is_inert() {
            return;
        }
        self.depth += 1;
        if demand.path.is_empty() && demand.role == Role::Exists {
            // A template is visited anew for each set of variables that it is given.
            if env.is_in_template() || self.included.insert(expr) {
                self.include(env, expr);
            }
        } else {
            self.expression(env, expr, demand);
        }
        self.depth -= 1;
    }

    /// Terraform evaluates all of an expression, also the parts that its value does not need.
    fn include(&mut self, env: Env<'_>, expr: &Expr) {
        let exists = Demand::new(Role::Exists);
        self.expression(env, expr, &exists);
        let operands = match expr {
            Expr::Index(base, _) => std::slice::from_ref(&**base),
            Expr::Conditional(parts) => &parts[..],
            Expr::Operation(_, operands) => operands,
            Expr::Call(call) if !IMPURE.contains(&call.name.as_str()) => &call.arguments,
            _ => &[],
        };
        operands.iter().for_each(|operand| self.visit(env, operand, &exists));
    }

    fn make_up(&mut self, node: &Node, demand: &Demand) {
        let usage = Usage { path: demand.path.clone(), role: demand.role.clone() };
        self.slice.made_up.entry(node.clone()).or_default().insert(usage);
        if !demand.is_conditional {
            self.slice.always_used.insert(node.clone());
        }
    }

    fn obstruct(&mut self, reason: String) {
        self.slice.obstacle.get_or_insert(reason);
    }

    fn known(&self, env: Env<'_>, expr: &Expr) -> Known {
        Known::of(self.program, &env.code.scope, expr)
    }
}

impl Env<'_> {
    fn is_in_template(self) -> bool {
        std::iter::successors(self.binding, |it| it.outer).any(|binding| binding.name.is_none())
    }

    fn is_in_loop(self) -> bool {
        self.binding.is_some_and(|binding| binding.name.is_some())
    }
}
