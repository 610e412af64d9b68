//! What the cases of one world say about each instance of a resource.

use super::failure;
use super::finding::Finding;
use super::recurring::recurring;
use crate::difference::{decoded, differences, encoded, get_mut};
use crate::made_up::{how_to_give, varied};
use crate::plan::{Instance, Outcome};
use crate::program::{Node, Program, Repeat};
use crate::trial::{Attempt, Trial};
use permadiff_ecs::input;
use serde_json::Value;
use std::collections::BTreeSet;

pub(super) struct Reader<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) trial: &'a Trial<'a>,
}

impl Reader<'_> {
    pub(super) fn read(&self, attempt: &Attempt<'_>, outcomes: &[Outcome]) -> Vec<Finding> {
        let target = self.trial.target;
        let undecided = |reason, is_of_the_values| {
            vec![Finding::Undecided {
                address: target.address(),
                reason,
                is_refused: false,
                is_of_the_values,
            }]
        };
        let all = match outcomes.iter().map(Result::as_ref).collect::<Result<Vec<_>, _>>() {
            Ok(all) => all,
            Err(it) => return undecided(failure::reason(self, it), failure::is_of_the_values(it)),
        };
        let Some((base, mut others)) = all.split_first() else { return Vec::new() };
        if others.iter().any(|instances| instances.len() != base.len()) {
            return undecided(
                "its instances depend on the time or on a made-up value".into(),
                false,
            );
        }
        let mut varied = None;
        if let (Some((_, names)), Some((first, rest))) = (&attempt.varied, others.split_first()) {
            (varied, others) = (Some((first, names)), rest);
        }
        let mut findings = Vec::new();
        for (index, instance) in base.iter().enumerate() {
            let address = self.address(instance);
            let later = attempt.later.iter().zip(others).map(|(case, all)| (case, &all[index]));
            findings.extend(recurring(target, &address, instance, later));
            if target.is_definition() {
                let varied = varied.map(|(instances, names)| (&instances[index], names));
                findings.push(self.definition(address, instance, varied));
            }
        }
        findings
    }

    fn address(&self, instance: &Instance) -> String {
        let (target, mut address) = (self.trial.target, instance.address.clone());
        let (kind, name) = target.owner.split_once('.').unwrap_or_default();
        (address.type_name, address.name) = (kind.to_owned(), name.to_owned());
        if self.program.repeat(&target.scope, target.owner) == Some(Repeat::Enabled) {
            address.key = None;
        }
        self.trial.markers.named(&address.to_string())
    }

    fn definition(
        &self,
        address: String,
        instance: &Instance,
        varied: Option<(&Instance, &BTreeSet<String>)>,
    ) -> Finding {
        let Trial { markers, target, slice, .. } = self.trial;
        let undecided = |mut reason: String, is_refused: bool| {
            let named = slice.made_up.keys().find(|node| reason.contains(&node.to_string()));
            if let Some(node) = named.filter(|_| !is_refused) {
                reason = format!("{reason}; {}", how_to_give(node));
            }

            Finding::Undecided {
                address: address.clone(),
                reason,
                is_refused,
                is_of_the_values: false,
            }
        };
        let mut body = instance.body.clone();
        if let Some((other, names)) = varied {
            match self.mark_derived(&body, &other.body, names) {
                Ok(marked) => body = marked,
                Err(reason) => return undecided(reason, false),
            }
        }
        match input::evaluated(&address, &body, &instance.sensitive, markers) {
            Err(skipped) => undecided(skipped.reason, skipped.is_refused),
            Ok((mut definition, mut notes)) => {
                // Some made-up values leave no marker behind, and the definition still rests on them.
                let marked = definition.unknown.clone();
                let unmarked = |node: &Node| {
                    let name = node.to_string();
                    let is_marked = marked.iter().any(|marked| marked.contains(&name));
                    (!is_marked && self.program.code(node).is_none()).then_some(name)
                };
                definition.unknown.extend(self.live().filter_map(unmarked));
                definition
                    .unknown
                    .extend(target.impure.iter().map(|it| format!("{}()", it.function)));
                definition.unknown.sort();
                definition.unknown.dedup();
                notes.retain(|note| !note.contains("stand-ins for"));
                Finding::Definition { definition: Box::new(definition), body, notes }
            }
        }
    }

    /// The made-up values that have an effect.
    fn live(&self) -> impl Iterator<Item = &Node> {
        let made_up = self.trial.slice.made_up.iter();
        made_up.filter(|(_, uses)| uses.iter().any(|it| !it.role.is_inert())).map(|(node, _)| node)
    }

    /// `body` with a marker for each value that was computed from one of `names`. Those are the
    /// values in which `other`, which had other digits for the names, differs.
    fn mark_derived(
        &self,
        body: &Value,
        other: &Value,
        names: &BTreeSet<String>,
    ) -> Result<Value, String> {
        let markers = &self.trial.markers;
        let text = names
            .iter()
            .map(|name| markers.mark(name))
            .fold(other.to_string(), |text, marker| text.replace(&varied(&marker), &marker));
        let other = decoded(&serde_json::from_str(&text).unwrap_or_default());
        let mut marked = decoded(body);
        let paths = differences(&marked, &other);
        if paths.is_empty() {
            return Ok(body.clone());
        }
        let names = names.iter().map(String::as_str).collect::<Vec<_>>().join(" or ");
        for path in paths {
            match get_mut(&mut marked, &path) {
                Some(value @ (Value::String(_) | Value::Number(_))) => {
                    *value = markers.mark(&names).into()
                }
                _ => return Err(format!("{names} has no value, and its shape depends on it")),
            }
        }
        Ok(encoded(marked))
    }
}
