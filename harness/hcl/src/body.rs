//! The body of a resource as a value, once for each of its instances.

use crate::evaluator::{Evaluator, Frame, Open, Scope};
use crate::resource::Resource;
use crate::text::Problem;
use crate::value::Value;
use hcl_edit::structure::{Block, Body, Structure};
use std::collections::BTreeMap;

const MAX_INSTANCES: usize = 1000;
const NOT_KNOWN: &str = "this is not known before apply";

/// Terraform reads these itself, and does not pass them to the provider.
pub(crate) const META_ARGUMENTS: &[&str] =
    &["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"];

#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// `TYPE.NAME`, with `[0]` or `["key"]` under `count` or `for_each`.
    pub address: String,
    /// The attributes, and each kind of block as a tuple of objects.
    pub body: Value,
    key: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// If `count` or `for_each` is open, one instance stands for them all.
    pub instances: Vec<Instance>,
    /// What had no value, and was replaced by its stand-in.
    pub open: Vec<Open>,
    /// The values that were marked as sensitive.
    pub sensitive: Vec<Value>,
    repetition: Repetition,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Repetition {
    None,
    Count,
    ForEach,
}

impl Evaluation {
    /// What a reference to the resource gives, from the value of each instance in turn.
    pub fn gather(&self, values: impl IntoIterator<Item = Value>) -> Value {
        let keys = self.instances.iter().map(|instance| instance.key.text().unwrap_or_default());
        match self.repetition {
            Repetition::None => values.into_iter().next().unwrap_or(Value::Unknown),
            Repetition::Count => values.into_iter().collect(),
            Repetition::ForEach => keys.zip(values).collect(),
        }
    }
}

impl Resource<'_> {
    /// Whether its `lifecycle` has `ignore_changes`, which evaluation does not heed.
    pub fn has_ignore_changes(&self) -> bool {
        let mut lifecycles = self.block.node.body.get_blocks("lifecycle");
        lifecycles.any(|lifecycle| lifecycle.body.has_attribute("ignore_changes"))
    }

    /// Evaluates this resource, and nothing that it does not use.
    pub fn evaluate(&self, scope: Scope) -> Result<Evaluation, Problem> {
        let mut evaluator = Evaluator::new(self.module, scope);
        let (frame, body) = (&Frame::new(&self.block.source), &self.block.node.body);
        let (repetition, entries) = evaluator.repetition(body, frame)?;
        let mut instances = Vec::new();
        for (key, value) in entries {
            let bindings = match repetition {
                Repetition::None => vec![],
                Repetition::Count => vec![("count", object([("index", key.clone())]))],
                Repetition::ForEach => vec![("each", iterator(key.clone(), value))],
            };
            let wanted = |name: &str| !META_ARGUMENTS.contains(&name);
            let body = evaluator.body(body, &wanted, &frame.with(&bindings))?;
            let index = key.to_json().filter(|key| !key.is_null()).map(|key| format!("[{key}]"));
            instances.push(Instance {
                address: self.address() + &index.unwrap_or_default(),
                body,
                key,
            });
        }
        let open =
            evaluator.open.into_iter().map(|(name, problem)| Open { name, problem }).collect();
        Ok(Evaluation { instances, open, sensitive: evaluator.sensitive, repetition })
    }
}

fn object<const N: usize>(attributes: [(&str, Value); N]) -> Value {
    attributes.into_iter().map(|(name, attribute)| (name.to_owned(), attribute)).collect()
}

fn iterator(key: Value, value: Value) -> Value {
    object([("key", key), ("value", value)])
}

impl Evaluator<'_> {
    fn repetition(
        &mut self,
        body: &Body,
        frame: &Frame,
    ) -> Result<(Repetition, Vec<(Value, Value)>), Problem> {
        let (repetition, node) = match (body.get_attribute("count"), body.get_attribute("for_each"))
        {
            (None, None) => return Ok((Repetition::None, vec![(Value::NULL, Value::NULL)])),
            (Some(count), _) => (Repetition::Count, &count.value),
            (None, Some(each)) => (Repetition::ForEach, &each.value),
        };
        let entries = match (repetition, self.evaluate(node, frame)?) {
            (_, Value::Unknown) => Err(NOT_KNOWN.to_owned()),
            (Repetition::Count, count) if let Some(origin) = self.stand_ins.in_scalar(&count) => {
                return Err(self.undecided(&origin, node, frame));
            }
            (Repetition::Count, count) => count.index().map(|count| {
                (0..count.min(MAX_INSTANCES + 1)).map(|index| (index.into(), Value::NULL)).collect()
            }),
            (_, each @ Value::Set(..)) if !each.is_known() => Err(NOT_KNOWN.to_owned()),
            (_, each @ (Value::Set(..) | Value::Object(_) | Value::Map(..))) => each.entries(),
            (_, other) => Err(other.instead_of("a map or a set")),
        };
        let entries = match entries {
            Ok(entries) if entries.len() > MAX_INSTANCES => {
                Err(format!("a resource is read up to {MAX_INSTANCES} instances"))
            }
            Err(_) if !self.open.is_empty() => Ok(vec![(Value::Unknown, Value::Unknown)]),
            entries => entries,
        };
        Ok((repetition, frame.at(node, entries)?))
    }

    pub(crate) fn body(
        &mut self,
        body: &Body,
        wanted: &dyn Fn(&str) -> bool,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let mut attributes = BTreeMap::new();
        for structure in body.iter() {
            let block = match structure {
                Structure::Attribute(attribute) if wanted(&attribute.key) => {
                    let value = self.evaluate(&attribute.value, frame)?;
                    attributes.insert(attribute.key.as_str().to_owned(), value);
                    continue;
                }
                Structure::Attribute(_) => continue,
                Structure::Block(block) => block,
            };
            let (name, bodies) = match (block.ident.as_str(), &block.labels[..]) {
                ("dynamic", [name]) if wanted(name) => (name.as_str(), self.dynamic(block, frame)?),
                ("dynamic", [_]) => continue,
                (name, _) if !wanted(name) => continue,
                (name, []) => (name, Some(vec![self.nested(block, frame)?])),
                (name, [label]) => {
                    let (body, all) =
                        (self.nested(block, frame)?, attributes.entry(name.to_owned()));
                    if let Value::Object(by_label) = all.or_insert(Value::Object(BTreeMap::new()))
                        && by_label.insert(label.as_str().to_owned(), body).is_none()
                    {
                        continue;
                    }
                    return Err(frame
                        .source
                        .problem(block, "each block of this name needs a label of its own"));
                }
                _ => return Err(frame.source.problem(block, "this block has too many labels")),
            };
            match (attributes.entry(name.to_owned()).or_insert(Value::Tuple(Vec::new())), bodies) {
                (Value::Tuple(earlier), Some(bodies)) => earlier.extend(bodies),
                (Value::Object(_), _) => {
                    return Err(frame.source.problem(block, "this block needs a label"));
                }
                (all, _) => *all = Value::Unknown,
            }
        }
        Ok(Value::Object(attributes))
    }

    fn nested(&mut self, block: &Block, frame: &Frame) -> Result<Value, Problem> {
        self.within_limits(block, frame, |this| this.body(&block.body, &|_| true, frame))
    }

    /// The bodies that a `dynamic` block stands for, if it is known how many there are.
    fn dynamic(&mut self, block: &Block, frame: &Frame) -> Result<Option<Vec<Value>>, Problem> {
        let parts =
            block.body.get_attribute("for_each").zip(block.body.get_blocks("content").next());
        let (each, content) = frame
            .at(block, parts.ok_or("a dynamic block needs `for_each` and `content`".into()))?;
        let renamed =
            block.body.get_attribute("iterator").and_then(|name| name.value.as_variable());
        let name = renamed.map_or(block.labels[0].as_str(), |name| name.as_str());
        let Some(entries) = self.entries(&each.value, frame)? else {
            return Ok(None);
        };
        let pass =
            |(key, value)| self.nested(content, &frame.with(&[(name, iterator(key, value))]));
        entries.into_iter().map(pass).collect::<Result<_, _>>().map(Some)
    }
}
