//! Expressions to values, within limits on depth and size.

mod control;

use crate::module::{Module, Source};
use crate::operators;
use crate::stand_ins::StandIns;
use crate::template::Style;
use crate::text::Problem;
use crate::value::Value;
use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

/// The bytes that all the values of one evaluation may take, added up as they are made.
pub(crate) const MAX_BYTES: usize = 256 << 20;
/// What an error that is caught counts as, so that a loop of them ends too.
const ERROR_BYTES: usize = 256;
const MAX_CALL_DEPTH: usize = 160;
const MAX_VALUE_DEPTH: usize = 100;

/// Refuses a result that would be too large, before it is made.
pub(crate) fn check_size(count: usize, each: usize) -> Result<(), String> {
    if count.saturating_mul(each) > MAX_BYTES {
        return Err(format!("the result would take more than {} MiB", MAX_BYTES >> 20));
    }
    Ok(())
}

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
    pub files: &'a dyn Files,
    /// The values of resources, by `TYPE.NAME`.
    pub resources: &'a BTreeMap<String, Value>,
    /// The value to use for what is [`Open`], given its name. [`Value::Unknown`] spreads to all
    /// that is made from it.
    pub stand_in: &'a dyn Fn(&str) -> Value,
}

/// A valid expression that cannot be evaluated here: a variable without a default, a data source, a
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
pub(crate) struct Frame<'a> {
    pub(crate) source: &'a Source,
    bindings: &'a [(&'a str, Value)],
    parent: Option<&'a Frame<'a>>,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(source: &'a Source) -> Self {
        Self { source, bindings: &[], parent: None }
    }

    pub(crate) fn with(&'a self, bindings: &'a [(&'a str, Value)]) -> Self {
        Self { source: self.source, bindings, parent: Some(self) }
    }

    pub(crate) fn lookup(&self, name: &str) -> Option<&'a Value> {
        let own = self.bindings.iter().find(|(bound, _)| *bound == name);
        own.map(|(_, value)| value).or_else(|| self.parent?.lookup(name))
    }

    /// Turns an error message into a problem at the line of `node`.
    pub(crate) fn at<T>(&self, node: &impl Span, result: Result<T, String>) -> Result<T, Problem> {
        result.map_err(|cause| self.source.problem(node, cause))
    }
}

pub(crate) struct Evaluator<'a> {
    pub(crate) module: &'a Module,
    scope: Scope<'a>,
    /// How often something was used that may differ in another evaluation.
    pub(crate) scope_uses: usize,
    /// Locals and variables by address. An entry is `None` while it is being evaluated.
    pub(crate) cache: HashMap<String, Option<Rc<Value>>>,
    /// The cached addresses whose values were made from a stand-in.
    pub(crate) from_stand_ins: HashSet<String>,
    pub(crate) stand_in_uses: usize,
    pub(crate) stand_ins: StandIns,
    /// Whether the problem that is on its way out is the lack of a value, and no real error.
    pub(crate) is_undecided: bool,
    pub(crate) open: BTreeMap<String, Problem>,
    pub(crate) sensitive: Vec<Value>,
    depth: usize,
    bytes: usize,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(module: &'a Module, scope: Scope<'a>) -> Self {
        let (cache, from_stand_ins, stand_in_uses, open, sensitive) = Default::default();
        let (stand_ins, is_undecided, depth, bytes) = Default::default();
        Self {
            module,
            scope,
            scope_uses: 0,
            stand_ins,
            is_undecided,
            cache,
            from_stand_ins,
            stand_in_uses,
            open,
            sensitive,
            depth,
            bytes,
        }
    }

    pub(crate) fn scope(&mut self) -> Scope<'a> {
        self.scope_uses += 1;
        self.scope
    }

    pub(crate) fn evaluate(&mut self, node: &Expression, frame: &Frame) -> Result<Value, Problem> {
        self.within_limits(node, frame, |this| this.dispatch(node, frame))
    }

    /// Takes one step of recursion, and counts it and its result against the limits.
    pub(crate) fn within_limits(
        &mut self,
        node: &impl Span,
        frame: &Frame,
        step: impl FnOnce(&mut Self) -> Result<Value, Problem>,
    ) -> Result<Value, Problem> {
        if self.depth >= MAX_CALL_DEPTH {
            // Using up the bytes too keeps an enclosing `try` from recovering.
            self.bytes = MAX_BYTES + 1;
            let cause = format!("expressions and references nest more than {MAX_CALL_DEPTH} deep");
            return Err(frame.source.problem(node, cause));
        }
        self.depth += 1;
        let value = step(self);
        self.depth -= 1;
        let value = value?;
        frame.at(node, self.count_value(&value))?;
        self.stand_ins.note_keys(&value);
        Ok(value)
    }

    /// Evaluates `node`, and gives `None` for any error other than an exceeded limit or the lack
    /// of a value.
    pub(crate) fn try_evaluate(
        &mut self,
        node: &Expression,
        frame: &Frame,
    ) -> Result<Option<Value>, Problem> {
        match self.evaluate(node, frame) {
            Err(limit) if self.bytes > MAX_BYTES || self.is_undecided => Err(limit),
            // Finding an error's column scans its line, so each error counts against the limit.
            Err(error) => {
                let column = error.place.map_or(0, |place| place.column);
                frame.at(node, self.count_bytes(ERROR_BYTES + column / 4)).map(|()| None)
            }
            Ok(value) => Ok(Some(value)),
        }
    }

    fn count_value(&mut self, value: &Value) -> Result<(), String> {
        let (bytes, depth) = value.measure();
        if depth > MAX_VALUE_DEPTH {
            return Err(format!("this value nests more than {MAX_VALUE_DEPTH} deep"));
        }
        self.count_bytes(bytes)
    }

    pub(crate) fn count_bytes(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            return Err(format!("evaluating this takes more than {} MiB", MAX_BYTES >> 20));
        }
        Ok(())
    }

    /// Notes that `name` has no value, and gives its stand-in.
    pub(crate) fn leave_open(&mut self, name: String, problem: impl FnOnce() -> Problem) -> Value {
        let value = (self.scope().stand_in)(&name);
        self.stand_ins.add(&value, &name);
        self.stand_in_uses += 1;
        self.open.entry(name).or_insert_with(problem);
        value
    }

    fn dispatch(&mut self, node: &Expression, frame: &Frame) -> Result<Value, Problem> {
        match node {
            Expression::Null(_) => Ok(Value::NULL),
            Expression::Bool(flag) => Ok(Value::Bool(*flag.value())),
            Expression::Number(number) => frame.at(node, operators::literal(number.value())),
            Expression::String(text) => Ok(Value::string(text)),
            Expression::Array(items) => {
                items.iter().map(|item| self.evaluate(item, frame)).collect()
            }
            Expression::Object(attributes) => self.object(attributes, frame),
            Expression::StringTemplate(template) => self.template(template, Style::Quoted, frame),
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
                if let Some(origin) = self.stand_ins.in_scalar(&operand) {
                    return Ok(self.derive(&origin, unary.operator.as_str(), &[operand]));
                }
                frame.at(node, operators::unary(*unary.operator, &operand))
            }
            Expression::BinaryOp(binary) => {
                let left = self.evaluate(&binary.lhs_expr, frame)?;
                if operators::short_circuits(*binary.operator, &left) {
                    return Ok(left);
                }
                let right = self.evaluate(&binary.rhs_expr, frame)?;
                // A collection is not null, whatever it holds.
                let has_null = left.is_null() || right.is_null();
                let open = if has_null { StandIns::in_scalar } else { StandIns::within };
                let origin = open(&self.stand_ins, &left).or_else(|| open(&self.stand_ins, &right));
                if let Some(origin) = origin {
                    return Ok(self.derive(&origin, binary.operator.as_str(), &[left, right]));
                }
                frame.at(node, operators::binary(*binary.operator, &left, &right))
            }
            Expression::ForExpr(node) => self.for_expression(node, frame),
        }
    }

    /// The value of `node` converted by `convert`, or `None` if it is unknown.
    pub(crate) fn evaluate_as<T>(
        &mut self,
        node: &Expression,
        frame: &Frame,
        convert: impl FnOnce(Value) -> Result<T, String>,
    ) -> Result<Option<T>, Problem> {
        let value = self.evaluate(node, frame)?;
        if value == Value::Unknown {
            return Ok(None);
        }
        match (self.stand_ins.in_scalar(&value), convert(value)) {
            (Some(origin), Err(_)) => Err(self.undecided(&origin, node, frame)),
            (_, converted) => frame.at(node, converted).map(Some),
        }
    }

    fn object(&mut self, node: &hcl_edit::expr::Object, frame: &Frame) -> Result<Value, Problem> {
        let mut attributes = BTreeMap::new();
        for (key, attribute) in node.iter() {
            let key = match key {
                ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
                ObjectKey::Expression(Expression::Null(_)) => Some("null".to_owned()),
                ObjectKey::Expression(key) => self.evaluate_as(key, frame, |key| key.text())?,
            };
            let Some(key) = key else { return Ok(Value::Unknown) };
            attributes.insert(key, self.evaluate(attribute.expr(), frame)?);
        }
        Ok(Value::Object(attributes))
    }
}
