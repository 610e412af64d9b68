//! Attributes and nested blocks.

use crate::wire::{field, is_unknown, number};
use serde_json::Value as Json;

/// The numbers are the protocol's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nesting {
    Single = 1,
    List,
    Set,
    Map,
    Group,
}

/// An attribute or a nested block. It is optional unless it says otherwise.
#[derive(Clone, Default)]
pub(crate) struct Attribute {
    pub(crate) name: &'static str,
    /// Its type as JSON text, unless it is nested.
    pub(crate) ty: &'static str,
    pub(crate) nested: Option<(Nesting, Vec<Attribute>)>,
    pub(crate) is_block: bool,
    pub(crate) required: bool,
    pub(crate) read_only: bool,
    pub(crate) computed: bool,
    pub(crate) sensitive: bool,
    pub(crate) write_only: bool,
    pub(crate) forces_replacement: bool,
}

pub(crate) const STRING: &str = r#""string""#;
pub(crate) const DYNAMIC: &str = r#""dynamic""#;
pub(crate) const LIST: &str = r#"["list","string"]"#;
pub(crate) const MAP: &str = r#"["map","string"]"#;

pub(crate) fn attribute(name: &'static str, ty: &'static str) -> Attribute {
    Attribute { name, ty, ..Attribute::default() }
}

pub(crate) fn text(name: &'static str) -> Attribute {
    attribute(name, STRING)
}

pub(crate) fn flag(name: &'static str) -> Attribute {
    attribute(name, r#""bool""#)
}

pub(crate) fn read_only(name: &'static str) -> Attribute {
    Attribute { read_only: true, ..defaulted(name) }
}

/// Optional and computed.
pub(crate) fn defaulted(name: &'static str) -> Attribute {
    Attribute { computed: true, ..text(name) }
}

pub(crate) fn immutable(name: &'static str) -> Attribute {
    Attribute { forces_replacement: true, ..text(name) }
}

pub(crate) fn sensitive(name: &'static str) -> Attribute {
    Attribute { sensitive: true, ..text(name) }
}

pub(crate) fn write_only(name: &'static str) -> Attribute {
    Attribute { write_only: true, ..text(name) }
}

/// A nested attribute whose bodies have an optional `value` and a computed `serial`.
pub(crate) fn nested(name: &'static str, nesting: Nesting) -> Attribute {
    let inside = vec![text("value"), read_only("serial")];
    Attribute { name, nested: Some((nesting, inside)), ..Attribute::default() }
}

pub(crate) fn block(name: &'static str, nesting: Nesting) -> Attribute {
    Attribute { is_block: true, ..nested(name, nesting) }
}

/// Calls `visit` on the value of each attribute in `body`, at any depth.
pub(crate) fn walk(schema: &[Attribute], body: &mut Json, visit: &dyn Fn(&Attribute, &mut Json)) {
    if body.is_null() || is_unknown(body) {
        return;
    }
    for attribute in schema {
        let value = &mut body[attribute.name];
        visit(attribute, value);
        let Some((nesting, inside)) = &attribute.nested else { continue };
        let bodies = match value {
            _ if is_unknown(value) => continue,
            Json::Array(bodies) => bodies.iter_mut().collect(),
            Json::Object(bodies) if *nesting == Nesting::Map => bodies.values_mut().collect(),
            one => vec![one],
        };
        for body in bodies {
            walk(inside, body, visit);
        }
    }
}

impl Attribute {
    pub(crate) fn is_set(&self) -> bool {
        self.ty.starts_with(r#"["set""#) || matches!(self.nested, Some((Nesting::Set, _)))
    }

    fn encode(&self, protocol: u8) -> Vec<u8> {
        let ty = match &self.nested {
            None => field(2, self.ty),
            Some((nesting, inside)) => {
                let attributes = inside.iter().flat_map(|it| field(1, it.encode(protocol)));
                field(10, [attributes.collect(), number(3, *nesting as u8)].concat())
            }
        };
        let flags = [
            number(4, self.required),
            number(5, !self.required && !self.read_only),
            number(6, self.computed),
            number(7, self.sensitive),
            number(if protocol == 5 { 10 } else { 11 }, self.write_only),
        ];
        [field(1, self.name), ty, flags.concat()].concat()
    }
}

/// The protocol's `Block` message.
pub(crate) fn encode(schema: &[Attribute], protocol: u8) -> Vec<u8> {
    let member = |attribute: &Attribute| match &attribute.nested {
        Some((nesting, inside)) if attribute.is_block => {
            let body = field(2, encode(inside, protocol));
            field(3, [field(1, attribute.name), body, number(3, *nesting as u8)].concat())
        }
        _ => field(2, attribute.encode(protocol)),
    };
    schema.iter().flat_map(member).collect()
}
