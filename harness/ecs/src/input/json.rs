//! JSON that a person may have written, with the place of each value.

use super::MAX_DEPTH;
use jsonc_parser::ast::{self, ObjectProp};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseStringErrorKind};
use permadiff_engine::path::Step;
use permadiff_hcl::text::{Problem, STRICT_JSON};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

/// A text that holds one well-formed value.
pub(super) struct Json<'a> {
    text: &'a str,
    root: ast::Value<'a>,
}

/// One value within a [`Json`].
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    text: &'a str,
    value: &'a ast::Value<'a>,
}

impl<'a> Json<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Problem> {
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &STRICT_JSON)
            .map_err(|error| syntax_error(text, &error))?;
        let root = parsed.value.ok_or_else(|| Problem::new("there is no JSON value here"))?;
        // jsonc-parser takes any of Unicode's spaces between values, which the provider does not.
        if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
            return Err(Problem::at_json(text, &error, "this is not JSON: an invisible character")
                .help("remove it, or type a plain space in its place"));
        }
        match deeper_than(&root, MAX_DEPTH) {
            Some(offset) => Err(too_deep(text, offset)),
            None => Ok(Self { text, root }),
        }
    }

    pub(super) fn root(&self) -> Node<'_> {
        Node { text: self.text, value: &self.root }
    }
}

pub(super) fn syntax_error(text: &str, error: &ParseError) -> Problem {
    let offset = error.range().start;
    let cause = match error.kind() {
        ParseErrorKind::NestingDepthExceeded => return too_deep(text, offset),
        // The parser's message quotes a piece of the string, which may be a secret.
        ParseErrorKind::String(ParseStringErrorKind::InvalidUnicodeEscapeSequence(_)) => {
            "a \\u escape is half of a surrogate pair".to_owned()
        }
        kind => kind.to_string(),
    };
    let (initial, rest) = cause.split_at(cause.ceil_char_boundary(1));
    Problem::at(text, offset, format!("this is not JSON: {}{rest}", initial.to_lowercase()))
}

fn too_deep(text: &str, offset: usize) -> Problem {
    Problem::at(text, offset, format!("this is nested more than {MAX_DEPTH} levels deep"))
}

/// Where the first list or object starts that lies inside `levels` others.
fn deeper_than(value: &ast::Value, levels: usize) -> Option<usize> {
    let inner = |value| deeper_than(value, levels - 1);
    match value {
        ast::Value::Array(_) | ast::Value::Object(_) if levels == 0 => Some(value.start()),
        ast::Value::Array(list) => list.elements.iter().find_map(inner),
        ast::Value::Object(object) => object.properties.iter().find_map(|it| inner(&it.value)),
        _ => None,
    }
}

impl<'a> Node<'a> {
    pub(super) fn raw(self) -> &'a str {
        &self.text[self.value.start()..self.value.end()]
    }

    pub(super) fn problem(self, cause: impl Into<String>) -> Problem {
        Problem::at(self.text, self.value.start(), cause)
    }

    pub(super) fn is_list(self) -> bool {
        self.value.as_array().is_some()
    }

    pub(super) fn is_object(self) -> bool {
        self.value.as_object().is_some()
    }

    pub(super) fn string(self) -> Option<&'a str> {
        Some(&self.value.as_string_lit()?.value)
    }

    /// The elements of a list; none for anything else.
    pub(super) fn items(self) -> Vec<Self> {
        let elements = self.value.as_array().into_iter().flat_map(|list| &list.elements);
        elements.map(|value| Self { value, ..self }).collect()
    }

    fn members(self) -> &'a [ObjectProp<'a>] {
        self.value.as_object().map_or(&[], |object| &object.properties)
    }

    /// The keys of an object in their order, repeats included; none for anything else.
    pub(super) fn keys(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.members().iter().map(|member| member.name.as_str())
    }

    /// The value under `key`, in any case, unless it is null.
    pub(super) fn get(self, key: &str) -> Option<Self> {
        let member =
            self.members().iter().rfind(|it| it.name.as_str().eq_ignore_ascii_case(key))?;
        member.value.as_null_keyword().is_none().then_some(Self { value: &member.value, ..self })
    }

    pub(super) fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The offset of the deepest value on the way down `steps`. A member lies where its key does.
    pub(super) fn offset_of(self, steps: &[Step]) -> usize {
        let (mut node, mut offset) = (self, self.value.start());
        for step in steps {
            let found = match step {
                Step::Index(index) => {
                    let item = node.value.as_array().and_then(|list| list.elements.get(*index));
                    item.map(|item| (item.start(), item))
                }
                Step::Key(key) => {
                    let members = || node.members().iter();
                    let exact = members().find(|it| it.name.as_str() == key);
                    let respelled =
                        || members().find(|it| it.name.as_str().eq_ignore_ascii_case(key));
                    exact.or_else(respelled).map(|member| (member.start(), &member.value))
                }
            };
            let Some(found) = found else { break };
            (offset, node.value) = found;
        }
        offset
    }

    /// The whole value. A key that is written twice is a problem, since one of them would be lost.
    pub(super) fn value(self) -> Result<Value, Problem> {
        if self.is_list() {
            return self.items().into_iter().map(Self::value).collect();
        }
        if !self.is_object() {
            return self.raw().parse().map_err(|_| self.problem("this number is too large"));
        }
        let mut members = Map::new();
        for member in self.members() {
            let (key, value) = (member.name.as_str(), Self { value: &member.value, ..self });
            if members.insert(key.to_owned(), value.value()?).is_some() {
                let cause = format!("the key {key:?} is written twice in one object");
                return Err(Problem::at(self.text, member.start(), cause)
                    .help("remove one: the provider would keep the later and say nothing"));
            }
        }
        Ok(members.into())
    }
}
