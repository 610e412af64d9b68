//! JSON text that is taken apart only where it is needed, and remembers where each part lies.

use super::{MAX_DEPTH, syntax};
use permadiff_hcl::text::Problem;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

/// One well-formed value within a text.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    text: &'a str,
    raw: &'a str,
}

pub(super) struct Member<'a> {
    pub(super) name: String,
    pub(super) key: Node<'a>,
    pub(super) value: Node<'a>,
}

impl<'a> Node<'a> {
    /// The one value that `text` holds. Only its syntax and depth are examined.
    pub(super) fn root(text: &'a str) -> Result<Self, Problem> {
        if let Some(offset) = too_deep(text) {
            let cause = format!("this is nested more than {MAX_DEPTH} levels deep");
            return Err(Problem::at(text, offset, cause));
        }
        match serde_json::from_str::<&RawValue>(text) {
            Ok(raw) => Ok(Self { text, raw: raw.get() }),
            Err(error) => Err(syntax::explain(text, &error)),
        }
    }

    fn child(self, raw: &'a RawValue) -> Self {
        Self { raw: raw.get(), ..self }
    }

    pub(super) fn raw(self) -> &'a str {
        self.raw
    }

    pub(super) fn span(self) -> Range<usize> {
        let start = self.raw.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + self.raw.len()
    }

    pub(super) fn problem(self, cause: impl Into<String>) -> Problem {
        Problem::at(self.text, self.span().start, cause)
    }

    pub(super) fn is_list(self) -> bool {
        self.raw.starts_with('[')
    }

    pub(super) fn is_object(self) -> bool {
        self.raw.starts_with('{')
    }

    /// The elements of a list; none for anything else.
    pub(super) fn items(self) -> Vec<Self> {
        if !self.is_list() {
            return Vec::new();
        }
        let items: Vec<&RawValue> = serde_json::from_str(self.raw).unwrap_or_default();
        items.into_iter().map(|raw| self.child(raw)).collect()
    }

    /// The members of an object in their order, repeats included; none for anything else.
    pub(super) fn members(self) -> Members<'a> {
        if !self.is_object() {
            return Members(Vec::new());
        }
        let Pairs(pairs) = serde_json::from_str(self.raw).unwrap_or_default();
        let members = pairs.into_iter().map(|(key, value)| {
            let key = self.child(key);
            let name = key.string().unwrap_or_else(|| key.raw.to_owned());
            Member { name, key, value: self.child(value) }
        });
        Members(members.collect())
    }

    pub(super) fn string(self) -> Option<String> {
        serde_json::from_str(self.raw).ok()
    }

    /// The whole value. A key that is written twice is a problem, since one of them would be lost.
    pub(super) fn value(self) -> Result<Value, Problem> {
        if self.is_list() {
            return self.items().into_iter().map(Self::value).collect();
        }
        if !self.is_object() {
            let cause = if self.raw.starts_with('"') {
                "a \\u escape in this string is half of a surrogate pair"
            } else {
                "this number is too large"
            };
            return serde_json::from_str(self.raw).map_err(|_| self.problem(cause));
        }
        let Members(members) = self.members();
        let mut seen = HashSet::new();
        if let Some(again) = members.iter().find(|member| !seen.insert(&member.name)) {
            return Err(again
                .key
                .problem(format!("the key {:?} is written twice in one object", again.name))
                .help("remove one: the provider would keep the later and say nothing"));
        }
        members.into_iter().map(|member| Ok((member.name, member.value.value()?))).collect()
    }
}

pub(super) struct Members<'a>(pub(super) Vec<Member<'a>>);

impl<'a> Members<'a> {
    /// The value under `key`, in any case, unless it is null.
    pub(super) fn get(&self, key: &str) -> Option<Node<'a>> {
        let member = self.0.iter().rfind(|member| member.name.eq_ignore_ascii_case(key))?;
        Some(member.value).filter(|value| value.raw != "null")
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The string under `key`; empty if there is none.
    pub(super) fn string(&self, key: &str) -> String {
        self.get(key).and_then(Node::string).unwrap_or_default()
    }

    pub(super) fn members(&self, key: &str) -> Self {
        self.get(key).map_or(Self(Vec::new()), Node::members)
    }

    pub(super) fn items(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map(Node::items).unwrap_or_default()
    }

    /// The whole value under `key`; null if there is none.
    pub(super) fn value(&self, key: &str) -> Result<Value, Problem> {
        self.get(key).map_or(Ok(Value::Null), Node::value)
    }
}

fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    text.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

#[derive(Default)]
struct Pairs<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Pairs<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Pairs<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
