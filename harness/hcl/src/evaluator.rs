//! Expressions to values, within limits on depth and size.

use super::module::{Module, Source};
use super::operators;
use super::value::Value;
use crate::text::Problem;
use hcl_edit::Span;
use hcl_edit::expr::{Conditional, Expression, ForExpr, ObjectKey};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// The bytes that all the values of one evaluation may take, added up as they are made.
pub(super) const MAX_BYTES: usize = 256 << 20;
const MAX_CALL_DEPTH: usize = 160;
const MAX_VALUE_DEPTH: usize = 100;

/// What `file` and `templatefile` read.
pub trait Files {
    /// The content at `path`, which is relative to the configuration unless it is absolute.
    fn read(&self, path: &str) -> Result<Vec<u8>, String>;

    /// The absolute form of `path`, if the files are on a disk.
    fn absolute(&self, _path: &str) -> Option<String> {
        None
    }
}

impl<F: Fn(&str) -> Result<Vec<u8>, String>> Files for F {
    fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        self(path)
    }
}

/// What an evaluation takes from outside the configuration.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The files.
    pub files: &'a dyn Files,
    /// The values of resources, by `TYPE.NAME`.
    pub resources: &'a BTreeMap<String, Value>,
    /// The value to use for what is [`Open`], given its name. [`Value::Unknown`] spreads to all
    /// that is made from it.
    pub stand_in: &'a dyn Fn(&str) -> Value,
}

/// Something valid whose value is not to be had: a variable without a default, a data source, a
/// resource that is not in the scope, or the result of a function that is not supported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Open {
    /// The reference, such as `var.image`, or the function's name followed by `()`.
    pub name: String,
    /// Its first use, and why it has no value.
    pub problem: Problem,
}

/// Where an expression stands: its file, and the names that loops have bound around it.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) source: &'a Source,
    bindings: &'a [(&'a str, Value)],
    parent: Option<&'a Frame<'a>>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        Self { source, bindings: &[], parent: None }
    }

    pub(super) fn with(&'a self, bindings: &'a [(&'a str, Value)]) -> Self {
        Self { source: self.source, bindings, parent: Some(self) }
    }

    pub(super) fn lookup(&self, name: &str) -> Option<&'a Value> {
        let own = self.bindings.iter().find(|(bound, _)| *bound == name);
        own.map(|(_, value)| value).or_else(|| self.parent?.lookup(name))
    }

    /// Puts a failure at `node`.
    pub(super) fn at<T>(&self, node: &impl Span, result: Result<T, String>) -> Result<T, Problem> {
        result.map_err(|cause| self.source.problem(node, cause))
    }
}

/// The state of one evaluation.
pub(super) struct Evaluator<'a> {
    pub(super) module: &'a Module,
    pub(super) scope: Scope<'a>,
    /// Locals and variables by reference; `None` while one is being worked out.
    pub(super) named: HashMap<String, Option<Rc<Value>>>,
    pub(super) open: BTreeMap<String, Problem>,
    pub(super) sensitive: Vec<Value>,
    depth: usize,
    bytes: usize,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(module: &'a Module, scope: Scope<'a>) -> Self {
        let (named, open, sensitive) = Default::default();
        Self { module, scope, named, open, sensitive, depth: 0, bytes: 0 }
    }

    pub(super) fn evaluate(&mut self, node: &Expression, frame: &Frame) -> Result<Value, Problem> {
        self.deeper(node, frame, |this| this.dispatch(node, frame))
    }

    /// Takes one step of recursion, and counts it and its result against the limits.
    pub(super) fn deeper(
        &mut self,
        node: &impl Span,
        frame: &Frame,
        step: impl FnOnce(&mut Self) -> Result<Value, Problem>,
    ) -> Result<Value, Problem> {
        if self.depth >= MAX_CALL_DEPTH {
            // No `try` may recover from a limit.
            self.bytes = MAX_BYTES + 1;
            let cause = format!("expressions and references nest more than {MAX_CALL_DEPTH} deep");
            return Err(frame.source.problem(node, cause));
        }
        self.depth += 1;
        let value = step(self);
        self.depth -= 1;
        let value = value?;
        frame.at(node, self.account(&value))?;
        Ok(value)
    }

    /// Evaluates `node`, and gives `None` for an error that is the configuration's own.
    pub(super) fn attempt(
        &mut self,
        node: &Expression,
        frame: &Frame,
    ) -> Result<Option<Value>, Problem> {
        match self.evaluate(node, frame) {
            Err(limit) if self.bytes > MAX_BYTES => Err(limit),
            // Finding an error's line reads the file, so many errors are work to count.
            Err(_) => frame.at(node, self.spend(frame.source.text.len() / 4)).map(|()| None),
            Ok(value) => Ok(Some(value)),
        }
    }

    /// Counts `value` against the limits.
    pub(super) fn account(&mut self, value: &Value) -> Result<(), String> {
        match value.measure() {
            (bytes, ..=MAX_VALUE_DEPTH) => self.spend(bytes),
            _ => Err(format!("this value nests more than {MAX_VALUE_DEPTH} deep")),
        }
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes = self.bytes.saturating_add(bytes);
        match self.bytes {
            ..=MAX_BYTES => Ok(()),
            _ => Err(format!("evaluating this takes more than {} MiB", MAX_BYTES >> 20)),
        }
    }

    /// Notes that `name` has no value, and gives its stand-in.
    pub(super) fn leave_open(&mut self, name: String, problem: impl FnOnce() -> Problem) -> Value {
        let value = (self.scope.stand_in)(&name);
        self.open.entry(name).or_insert_with(problem);
        value
    }

    fn dispatch(&mut self, node: &Expression, frame: &Frame) -> Result<Value, Problem> {
        match node {
            Expression::Null(_) => Ok(Value::Null),
            Expression::Bool(flag) => Ok(Value::Bool(*flag.value())),
            Expression::Number(number) => frame.at(node, operators::literal(number.value())),
            Expression::String(text) => Ok(Value::string(text)),
            Expression::Array(items) => {
                items.iter().map(|item| self.evaluate(item, frame)).collect()
            }
            Expression::Object(members) => self.object(members, frame),
            Expression::StringTemplate(template) => self.quoted_template(template, frame),
            Expression::HeredocTemplate(heredoc) => self.heredoc(heredoc, frame),
            Expression::Parenthesis(inner) => self.evaluate(inner.inner(), frame),
            Expression::Variable(name) => frame.lookup(name).cloned().ok_or_else(|| {
                frame.source.problem(node, format!("there is nothing named `{}`", name.as_str()))
            }),
            Expression::Conditional(conditional) => self.conditional(conditional, frame),
            Expression::FuncCall(call) => self.call(call, frame),
            Expression::Traversal(traversal) => self.traversal(traversal, frame),
            Expression::UnaryOp(unary) => {
                let operand = self.evaluate(&unary.expr, frame)?;
                frame.at(node, operators::unary(*unary.operator, &operand))
            }
            Expression::BinaryOp(binary) => {
                let left = self.evaluate(&binary.lhs_expr, frame)?;
                if operators::decides(*binary.operator, &left) {
                    return Ok(left);
                }
                let right = self.evaluate(&binary.rhs_expr, frame)?;
                frame.at(node, operators::binary(*binary.operator, &left, &right))
            }
            Expression::ForExpr(comprehension) => self.comprehension(comprehension, frame),
        }
    }

    /// The value of `node` converted by `convert`, or `None` if it is unknown.
    pub(super) fn known<T>(
        &mut self,
        node: &Expression,
        frame: &Frame,
        convert: impl FnOnce(Value) -> Result<T, String>,
    ) -> Result<Option<T>, Problem> {
        match self.evaluate(node, frame)? {
            Value::Unknown => Ok(None),
            value => frame.at(node, convert(value)).map(Some),
        }
    }

    fn object(&mut self, node: &hcl_edit::expr::Object, frame: &Frame) -> Result<Value, Problem> {
        let mut members = BTreeMap::new();
        for (key, member) in node.iter() {
            let key = match key {
                ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
                ObjectKey::Expression(Expression::Null(_)) => Some("null".to_owned()),
                ObjectKey::Expression(key) => self.known(key, frame, |key| key.text())?,
            };
            let Some(key) = key else { return Ok(Value::Unknown) };
            members.insert(key, self.evaluate(member.expr(), frame)?);
        }
        Ok(Value::Object(members))
    }

    fn conditional(&mut self, node: &Conditional, frame: &Frame) -> Result<Value, Problem> {
        let (taken, other) = match self.known(&node.cond_expr, frame, |test| test.flag())? {
            None => return Ok(Value::Unknown),
            Some(true) => (&node.true_expr, &node.false_expr),
            Some(false) => (&node.false_expr, &node.true_expr),
        };
        let value = self.evaluate(taken, frame)?;
        // The branches get one type, so a number opposite a string becomes a string.
        if matches!(value, Value::Number(_) | Value::Bool(_)) {
            let open = std::mem::take(&mut self.open);
            let opposite = self.attempt(other, frame);
            let is_made_up = !std::mem::replace(&mut self.open, open).is_empty();
            if is_made_up {
                // What was worked out from a stand-in must be noted again when it is really used.
                self.named.retain(|_, value| value.is_none());
            } else if let Some(Value::String(_)) = opposite? {
                return frame.at(taken, value.text().map(Value::String));
            }
        }
        Ok(value)
    }

    fn comprehension(&mut self, node: &ForExpr, frame: &Frame) -> Result<Value, Problem> {
        let Some(entries) = self.known(&node.intro.collection_expr, frame, Value::entries)? else {
            return Ok(Value::Unknown);
        };
        let key_name = node.intro.key_var.as_ref().map_or("", |name| name.as_str());
        let (mut items, mut members) = (Vec::new(), BTreeMap::<String, Vec<Value>>::new());
        for (key, value) in entries {
            let bindings = [(key_name, key), (node.intro.value_var.as_str(), value)];
            let frame = &frame.with(&bindings);
            if let Some(filter) = &node.cond {
                match self.known(&filter.expr, frame, |test| test.flag())? {
                    None => return Ok(Value::Unknown),
                    Some(false) => continue,
                    Some(true) => {}
                }
            }
            let item = self.evaluate(&node.value_expr, frame)?;
            let Some(key_node) = &node.key_expr else {
                items.push(item);
                continue;
            };
            let Some(key) = self.known(key_node, frame, |key| key.text())? else {
                return Ok(Value::Unknown);
            };
            let group = members.entry(key).or_default();
            if !node.grouping && !group.is_empty() {
                return Err(frame.source.problem(key_node, "two items give the same key"));
            }
            group.push(item);
        }
        let member = |mut group: Vec<Value>| match node.grouping {
            true => Value::List(group),
            false => group.swap_remove(0),
        };
        Ok(match node.key_expr {
            None => Value::List(items),
            Some(_) => members.into_iter().map(|(key, group)| (key, member(group))).collect(),
        })
    }
}
