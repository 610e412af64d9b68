//! Values for what the files leave open, shaped by their type and by how they are used.

mod plausible;
mod scalar;
mod shape;

use crate::program::{Item, Node, Program};
use crate::types::Type;
use crate::usage::{Literal, Role, Step, Usage};
use crate::worlds::{Choice, Pick};
use permadiff_ecs::input::Markers;
pub(crate) use scalar::varied;
use serde_json::{Map, Value};
use shape::Uses;
use std::collections::{BTreeMap, BTreeSet};

/// The longest list that is made up to satisfy an index.
const MAX_ITEMS: usize = 16;

/// Makes up the values of one world.
pub(crate) struct Maker<'a> {
    program: &'a Program<'a>,
    markers: &'a Markers,
    /// The option to take at each choice. Past its end, the first is taken.
    world: &'a [usize],
    /// Every choice met so far. The first options lead to all other choices.
    pub(crate) choices: Vec<Choice>,
    /// Whether to give other digits to the values from which something is computed.
    is_varied: bool,
    /// The names of the values from which something is computed.
    pub(crate) derived: BTreeSet<String>,
}

/// A value, or a part of one, that is being made up.
#[derive(Clone)]
struct Wanted<'a> {
    node: &'a Node,
    name: String,
    ty: &'a Type,
    uses: Uses,
    is_nullable: bool,
}

/// Why no value can stand for one that is missing.
type Made = Result<Value, String>;

impl<'a> Maker<'a> {
    pub(crate) fn new(program: &'a Program<'a>, markers: &'a Markers) -> Self {
        let (choices, derived) = Default::default();
        Self { program, markers, world: &[], choices, is_varied: false, derived }
    }

    pub(crate) fn in_world(self, choices: &[Choice], world: &'a [usize], is_varied: bool) -> Self {
        Self { choices: choices.to_vec(), world, is_varied, ..self }
    }

    pub(crate) fn values(
        &mut self,
        wanted: &BTreeMap<Node, BTreeSet<Usage>>,
    ) -> Result<BTreeMap<Node, Value>, String> {
        let (mut values, mut reasons) = (BTreeMap::new(), Vec::new());
        for (node, usages) in wanted {
            let variable = match &node.item {
                Item::Variable(name) => self.program.variable(&node.scope, name),
                _ => None,
            };
            let ty = &variable.map_or(Type::Any, Type::of);
            let nullable = variable.and_then(|it| it.attribute("nullable")?.value.as_bool());
            let is_nullable = nullable != Some(false) && !plausible::is_always_set(node);
            let mut uses = Uses(usages.iter().cloned().collect());
            if let Some(allowed) = variable.and_then(scalar::allowed) {
                uses.restrict_to(allowed);
            }
            match self.value(Wanted { node, name: node.to_string(), ty, uses, is_nullable }) {
                Ok(value) => drop(values.insert(node.clone(), value)),
                Err(reason) => reasons.push((reason, how_to_give(node))),
            }
        }
        let Some((first, how)) = reasons.first() else { return Ok(values) };
        let others: Vec<_> = reasons[1..].iter().filter_map(|it| it.0.split(' ').next()).collect();
        if others.is_empty() {
            return Err(format!("{first}; {how}"));
        }
        Err(format!("{first}; {how}. The same goes for {}", others.join(", ")))
    }

    fn value(&mut self, mut wanted: Wanted<'_>) -> Made {
        let inferred = wanted.uses.settle(wanted.ty, &wanted.name);
        let name = &wanted.name;
        if let Some(operation) = wanted.uses.opaque() {
            let call = if operation.contains(' ') { "" } else { "()" };
            return Err(format!("{name} has no value, and {operation}{call} needs it"));
        }
        if wanted.is_nullable
            && wanted.uses.has(&Role::Equals(Literal::Null))
            && self.pick(name, &[Pick::Set, Pick::Is(Literal::Null)]) == 1
        {
            return Ok(Value::Null);
        }
        let is_variable = matches!(wanted.node.item, Item::Variable(_));
        if wanted.uses.starts_with(&Step::Decoded) {
            let uses = wanted.uses.only_under(&Step::Decoded);
            if uses.is_live() && (is_variable || uses.is_used_whole()) {
                return Err(format!("{name} has no value, and what it decodes to matters"));
            }
            let decoded = self.value(Wanted { ty: &Type::Any, uses, ..wanted })?;
            return Ok(decoded.to_string().into());
        }
        if *wanted.ty == Type::Any && wanted.uses.is_shapeless(&inferred, is_variable, name) {
            return Err(format!("{name} has no value, and no type says what it holds"));
        }
        match &inferred {
            Type::List(item) | Type::Set(item) => self.list(&wanted, item),
            Type::Map(item) => self.map(&wanted, item),
            Type::Tuple(items) => (items.iter().enumerate())
                .map(|(index, ty)| self.value(wanted.part(&Step::Index(index), ty)))
                .collect(),
            Type::Object(members) => {
                let mut object = Map::new();
                for member in members {
                    let part = wanted.part(&Step::Name(member.name.clone()), &member.ty);
                    if !member.is_optional || (part.uses.is_live() && self.is_there(&part)) {
                        let is_nullable = !member.is_optional;
                        object.insert(
                            member.name.clone(),
                            self.value(Wanted { is_nullable, ..part })?,
                        );
                    }
                }
                Ok(object.into())
            }
            scalar => Ok(self.scalar(&wanted, scalar)),
        }
    }

    fn list(&mut self, wanted: &Wanted<'_>, item: &Type) -> Made {
        if wanted.uses.counts_items() && self.pick(&wanted.name, &[Pick::Filled, Pick::Empty]) == 1
        {
            return Ok(Value::Array(Vec::new()));
        }
        let mut uses = wanted.uses.clone();
        if matches!(wanted.ty, Type::Set(_)) {
            uses.take_keys_for_items();
        }
        let wanted = Wanted { uses, ..wanted.clone() };
        let indices = 0..=wanted.uses.last_index().min(MAX_ITEMS);
        indices.map(|index| self.value(wanted.part(&Step::Index(index), item))).collect()
    }

    fn map(&mut self, wanted: &Wanted<'_>, item: &Type) -> Made {
        let mut map = Map::new();
        for name in wanted.uses.names() {
            let part = wanted.part(&Step::Name(name.clone()), item);
            if !part.uses.has(&Role::Presence) || self.is_there(&part) {
                map.insert(name, self.value(part)?);
            }
        }
        let options = [Pick::Filled, Pick::Empty];
        if wanted.uses.counts_items() && self.pick(&wanted.name, &options) == 0 {
            let key = self.value(wanted.part(&Step::Key, &Type::String))?;
            let value = self.value(wanted.part(&Step::Any, item))?;
            map.insert(key.as_str().map_or_else(|| key.to_string(), str::to_owned), value);
        }
        Ok(map.into())
    }

    fn is_there(&mut self, part: &Wanted<'_>) -> bool {
        self.pick(&part.name, &[Pick::Set, Pick::Unset]) == 0
    }

    /// The index of the option that this world takes.
    fn pick(&mut self, name: &str, options: &[Pick]) -> usize {
        if options.len() < 2 {
            return 0;
        }
        match self.choices.iter().position(|it| it.name == name && it.options == options) {
            Some(index) => self.world.get(index).copied().unwrap_or(0),
            None => {
                self.choices.push(Choice { name: name.to_owned(), options: options.to_vec() });
                0
            }
        }
    }
}

impl<'a> Wanted<'a> {
    fn part<'b>(&self, step: &Step, ty: &'b Type) -> Wanted<'b>
    where
        'a: 'b,
    {
        let name = match step {
            Step::Name(name) => format!("{}.{name}", self.name),
            Step::Index(index) => format!("{}[{index}]", self.name),
            Step::Key => format!("keys({})[0]", self.name),
            _ => format!("{}[*]", self.name),
        };
        let is_nullable = matches!(step, Step::Name(_));
        Wanted { node: self.node, name, ty, uses: self.uses.under(step), is_nullable }
    }
}

/// How the user can supply the value of `node`.
pub(crate) fn how_to_give(node: &Node) -> &'static str {
    match &node.item {
        Item::Variable(_) if node.scope.is_empty() => "give it with --var or --var-file",
        Item::Workspace => "choose one with --workspace",
        Item::Attribute { owner, .. } if owner.starts_with("module.") => {
            "run `tofu get` or `terraform get`"
        }
        _ => "check a saved plan instead",
    }
}
