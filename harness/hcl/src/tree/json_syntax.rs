//! Reads `.tf.json` files into the blocks and expressions that native syntax gives.

use super::block::{Attribute, Block};
use super::file::File;
use crate::text::{Problem, STRICT_JSON};
use hcl_edit::Number;
use hcl_edit::expr::{Expression, Object, ObjectKey};
use hcl_edit::template::{Element, StringTemplate};
use jsonc_parser::CollectOptions;
use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use std::sync::Arc;

/// The limit that hcl-edit puts on native syntax.
pub(super) const MAX_DEPTH: usize = 64;

/// How the strings in an attribute are read.
#[derive(Clone, Copy, PartialEq)]
enum Strings {
    Templates,
    Literal,
    /// As native syntax: references and types.
    Expressions,
}

/// The number of labels of the block `name` within `parent`, if Terraform itself defines it.
fn label_count(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "resource" | "data" | "ephemeral" | "action") | ("check", "data") => Some(2),
        ("", "variable" | "output" | "module" | "provider" | "check")
        | ("terraform", "backend" | "provider_meta")
        | ("resource" | "removed", "provisioner")
        | ("resource" | "data" | "ephemeral" | "provider" | "content", "dynamic") => Some(1),
        ("", _)
        | ("terraform", "required_providers" | "cloud" | "encryption")
        | ("resource" | "data" | "ephemeral" | "removed", "lifecycle")
        | ("resource" | "provisioner", "connection")
        | ("lifecycle" | "output", "precondition")
        | ("lifecycle", "postcondition")
        | ("variable", "validation")
        | ("check", "assert")
        | ("dynamic", "content") => Some(0),
        _ => None,
    }
}

fn strings(parent: &str, name: &str) -> Strings {
    match (parent, name) {
        ("variable", "type")
        | ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on")
        | ("resource" | "data" | "ephemeral" | "import", "provider")
        | ("module", "providers")
        | ("lifecycle", "ignore_changes" | "replace_triggered_by")
        | ("dynamic", "iterator")
        | ("provisioner", "when" | "on_failure")
        | ("moved" | "removed" | "import", "from" | "to") => Strings::Expressions,
        ("variable" | "terraform" | "required_providers" | "backend" | "cloud", _)
        | ("output", "description")
        | ("provider", "alias" | "version") => Strings::Literal,
        _ => Strings::Templates,
    }
}

pub(super) fn parse(file: &Arc<File>) -> Result<Vec<Block>, Problem> {
    let parsed = jsonc_parser::parse_to_ast(file.text(), &CollectOptions::default(), &STRICT_JSON)
        .map_err(|error| file.problem(error.range().start, error.kind().to_string()))?;
    let root = parsed.value.ok_or_else(|| file.problem(0, "expected a JSON object"))?;
    let mut top = Block::new("", Vec::new(), file, 0..0);
    Reader { file }.body(&mut top, &root, 0)?;
    Ok(top.blocks)
}

struct Reader<'a> {
    file: &'a Arc<File>,
}

impl Reader<'_> {
    /// The properties of an object, or of all objects in an array.
    fn properties<'v>(&self, value: &'v Value<'v>) -> Result<Vec<&'v ObjectProp<'v>>, Problem> {
        let mut properties = Vec::new();
        for item in items(value) {
            let Value::Object(object) = item else {
                return Err(self.file.problem(item.start(), "expected a JSON object"));
            };
            properties.extend(&object.properties);
        }
        Ok(properties)
    }

    fn body(&self, block: &mut Block, value: &Value, depth: usize) -> Result<(), Problem> {
        self.check_depth(value, depth)?;
        for property in self.properties(value)? {
            let name = property.name.as_str();
            if name == "//" {
                continue;
            }
            if let Some(count) = label_count(&block.keyword, name) {
                self.blocks(block, name, &[], count, property, depth + 1)?;
                continue;
            }
            block.attributes.push(Attribute {
                name: name.to_owned(),
                value: self.expression(&property.value, strings(&block.keyword, name), depth)?,
                file: Arc::clone(self.file),
                span: property.start()..property.end(),
            });
        }
        Ok(())
    }

    /// Adds the blocks under `property`, which has one level of objects for each missing label.
    fn blocks(
        &self,
        parent: &mut Block,
        keyword: &str,
        labels: &[String],
        count: usize,
        property: &ObjectProp,
        depth: usize,
    ) -> Result<(), Problem> {
        if labels.len() < count {
            for inner in self.properties(&property.value)? {
                let labels = [labels, &[inner.name.as_str().to_owned()]].concat();
                self.blocks(parent, keyword, &labels, count, inner, depth)?;
            }
            return Ok(());
        }
        for body in items(&property.value) {
            let start =
                if property.value.as_array().is_some() { body.start() } else { property.start() };
            let mut block = Block::new(keyword, labels.to_vec(), self.file, start..body.end());
            self.body(&mut block, body, depth)?;
            parent.blocks.push(block);
        }
        Ok(())
    }

    fn expression(&self, value: &Value, how: Strings, depth: usize) -> Result<Expression, Problem> {
        self.check_depth(value, depth)?;
        Ok(match value {
            Value::NullKeyword(_) => Expression::null(),
            Value::BooleanLit(flag) => flag.value.into(),
            Value::NumberLit(number) => {
                let whole = number.value.parse::<i64>().ok().map(Number::from);
                let number = whole.or_else(|| Number::from_f64(number.value.parse().ok()?));
                let too_large = || self.file.problem(value.start(), "this number is too large");
                number.ok_or_else(too_large)?.into()
            }
            Value::StringLit(text) => self.string(&text.value, how, value.start())?,
            Value::Array(array) => {
                let items = array.elements.iter().map(|item| self.expression(item, how, depth + 1));
                Expression::Array(items.collect::<Result<Vec<_>, _>>()?.into())
            }
            Value::Object(object) => {
                let mut entries = Object::new();
                for property in &object.properties {
                    let key: ObjectKey =
                        match self.string(property.name.as_str(), how, property.start())? {
                            Expression::Variable(name) if how == Strings::Expressions => {
                                name.into()
                            }
                            key @ (Expression::String(_) | Expression::StringTemplate(_)) => {
                                key.into()
                            }
                            key if how == Strings::Expressions => ObjectKey::Expression(key),
                            key => Expression::from(hcl_edit::expr::Parenthesis::new(key)).into(),
                        };
                    entries.insert(key, self.expression(&property.value, how, depth + 1)?);
                }
                entries.into()
            }
        })
    }

    fn string(&self, text: &str, how: Strings, offset: usize) -> Result<Expression, Problem> {
        let invalid = |error: hcl_edit::parser::Error| self.file.problem(offset, error.message());
        let has_markers = text.contains("${") || text.contains("%{");
        match how {
            Strings::Expressions if !has_markers => {
                hcl_edit::parser::parse_expr(text.trim()).map_err(invalid)
            }
            Strings::Templates | Strings::Expressions if has_markers => {
                let template = hcl_edit::parser::parse_template(text).map_err(invalid)?;
                Ok(match template.as_single_element() {
                    Some(Element::Literal(literal)) => literal.as_str().into(),
                    Some(Element::Interpolation(only)) => only.expr.clone(),
                    _ => StringTemplate::from(template).into(),
                })
            }
            _ => Ok(text.into()),
        }
    }

    fn check_depth(&self, value: &Value, depth: usize) -> Result<(), Problem> {
        if depth > MAX_DEPTH {
            let cause = format!("this nests more than {MAX_DEPTH} deep");
            return Err(self.file.problem(value.start(), cause));
        }
        Ok(())
    }
}

/// The elements of an array, nothing for null, and else the value alone.
fn items<'v>(value: &'v Value<'v>) -> &'v [Value<'v>] {
    match value {
        Value::Array(array) => &array.elements,
        Value::NullKeyword(_) => &[],
        _ => std::slice::from_ref(value),
    }
}
