//! The evaluations that one resource needs: each world, and within it a second time for each
//! thing whose effect has to be told apart.

use crate::made_up::{Maker, how_to_give};
use crate::program::{Node, Program, arguments};
use crate::rewrite::Case;
use crate::survey::Target;
use crate::trace::{Demand, Reached, Site, Slice, Tracer};
use crate::usage::Role;
use crate::worlds::Worlds;
use permadiff_ecs::input::Markers;
use permadiff_hcl::Step;
use std::collections::BTreeSet;

/// Past this many evaluations of one resource, its impure calls are no longer told apart.
const MAX_CLOCK_CASES: usize = 32;

pub(crate) struct Trial<'a> {
    pub(crate) target: &'a Target<'a>,
    pub(crate) slice: &'a Slice,
    pub(crate) markers: Markers,
    pub(crate) worlds: Worlds,
    pub(crate) attempts: Vec<Attempt<'a>>,
}

/// The cases of one set of made-up values.
pub(crate) struct Attempt<'a> {
    /// The worlds that give these values.
    pub(crate) worlds: Vec<usize>,
    pub(crate) base: Case<'a>,
    /// With other digits in the named values, from which something is computed.
    pub(crate) varied: Option<(Case<'a>, BTreeSet<String>)>,
    /// With other results of impure calls, and last with unknown ones.
    pub(crate) later: Vec<Case<'a>>,
}

/// Of a task definition everything is wanted, and of another resource what impure calls reach.
pub(crate) fn ask_for(tracer: &mut Tracer<'_>, target: &Target<'_>, demand: fn(&str) -> Demand) {
    tracer.instances(&target.scope, target.owner);
    for name in arguments(target.block) {
        let lands_here =
            |it: &Reached| matches!(it.demand.landing.first(), Some(Step::Key(key)) if key == name);
        if target.is_definition() || target.impure.iter().any(lands_here) {
            tracer.ask(Node::argument(&target.scope, target.owner, name), demand(name));
        }
    }
}

pub(crate) fn slice(program: &Program<'_>, target: &Target<'_>) -> Slice {
    let mut tracer = Tracer::complete(program);
    ask_for(&mut tracer, target, |_| Demand::new(Role::Flows));
    tracer.finish()
}

impl<'a> Trial<'a> {
    /// The error says why no set of made-up values would do.
    pub(crate) fn new(
        program: &Program<'_>,
        target: &'a Target<'a>,
        slice: &'a Slice,
    ) -> Result<Self, String> {
        if let Some(obstacle) = &slice.obstacle {
            return Err(obstacle.clone());
        }
        let markers = Markers::default();
        let mut maker = Maker::new(program, &markers);
        maker.values(&slice.made_up)?;
        let choices = maker.choices;
        let Some(worlds) = Worlds::covering(&choices) else {
            let deciding =
                |node: &&Node| choices.iter().any(|it| it.name.contains(&node.to_string()));
            let nodes: Vec<&Node> = slice.made_up.keys().filter(deciding).collect();
            let names = nodes.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            let how = nodes.first().map_or("", |node| how_to_give(node));
            return Err(format!("too many combinations of {names} would have to be tried; {how}"));
        };
        let sites: BTreeSet<Site> = target.impure.iter().map(|it| it.site.clone()).collect();
        let mut groups: Vec<BTreeSet<Site>> = sites.iter().map(|it| [it.clone()].into()).collect();
        if groups.len() > 1 && groups.len() * worlds.all.len() > MAX_CLOCK_CASES {
            groups = vec![sites];
        }

        let mut attempts: Vec<Attempt<'a>> = Vec::new();
        for (index, world) in worlds.all.iter().enumerate() {
            let maker =
                |is_varied| Maker::new(program, &markers).in_world(&choices, world, is_varied);
            let mut first = maker(false);
            let values = first.values(&slice.made_up)?;
            if let Some(same) = attempts.iter_mut().find(|it| it.base.values == values) {
                same.worlds.push(index);
                continue;
            }
            let (scope, owner) = (&target.scope[..], target.owner);
            let base =
                Case { slice, scope, owner, values, later: BTreeSet::new(), is_unknown: false };
            let mut varied = None;
            if target.is_definition() && !first.derived.is_empty() {
                let values = maker(true).values(&slice.made_up)?;
                varied = Some((Case { values, ..base.clone() }, first.derived));
            }
            let mut later: Vec<_> =
                groups.iter().map(|it| Case { later: it.clone(), ..base.clone() }).collect();
            if !later.is_empty() {
                later.push(Case { is_unknown: true, ..base.clone() });
            }
            attempts.push(Attempt { worlds: vec![index], base, varied, later });
        }
        Ok(Self { target, slice, markers, worlds, attempts })
    }
}

impl<'a> Attempt<'a> {
    /// The base first, then the varied case if there is one, then the later ones.
    pub(crate) fn cases(&self) -> impl Iterator<Item = &Case<'a>> {
        [&self.base].into_iter().chain(self.varied.iter().map(|(case, _)| case)).chain(&self.later)
    }
}
