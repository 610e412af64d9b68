//! From text to [`Syntax`], by way of the hcl-edit crate.

use super::{Call, Expr, For, IMPURE, Operator, Reference, Spot, Syntax};
use crate::usage::{Literal, Step};
use permadiff_hcl::hcl_edit::expr::{
    BinaryOperator, Expression, FuncCall, ObjectKey, TraversalOperator, UnaryOperator,
};
use permadiff_hcl::hcl_edit::template::{Directive, Element, Template};
use permadiff_hcl::hcl_edit::{Decorated, Ident, Span, parser};
use std::ops::Range;

/// The name of the item within a splat. No user can write it.
const ITEM: &str = "*";

type Operators<'a> = &'a [Decorated<TraversalOperator>];

pub(crate) fn expression(text: &str) -> Result<Syntax, String> {
    let parsed = parser::parse_expr(text).map_err(|error| error.message().to_owned())?;
    let mut lowering = Lowering::default();
    let expr = lowering.expr(&parsed);
    Ok(lowering.finish(expr))
}

/// A template file, in which every name is one of its variables.
pub(crate) fn template(text: &str) -> Result<Syntax, String> {
    let parsed = parser::parse_template(text).map_err(|error| error.message().to_owned())?;
    let mut lowering = Lowering { is_template: true, ..Lowering::default() };
    let expr = lowering.template(&parsed);
    Ok(lowering.finish(expr))
}

#[derive(Default)]
struct Lowering {
    is_template: bool,
    bound: Vec<String>,
    spots: Vec<(Range<usize>, Spot)>,
}

impl Lowering {
    fn finish(mut self, expr: Expr) -> Syntax {
        self.spots.sort_by_key(|(range, spot)| (range.start, !matches!(spot, Spot::File(_))));
        Syntax { expr, spots: self.spots }
    }

    fn expr(&mut self, expression: &Expression) -> Expr {
        match expression {
            Expression::Null(_) => Expr::Literal(Literal::Null),
            Expression::Bool(value) => Expr::Literal(Literal::Bool(*value.value())),
            Expression::Number(number) => {
                Expr::Literal(Literal::Number(number.value().to_string()))
            }
            Expression::String(text) => Expr::text(text.value()),
            Expression::Array(items) => Expr::Tuple(items.iter().map(|it| self.expr(it)).collect()),
            Expression::Object(members) => {
                let members = members.iter().map(|(key, value)| match key {
                    ObjectKey::Ident(name) => (Expr::text(name.as_str()), self.expr(value.expr())),
                    ObjectKey::Expression(key) => (self.expr(key), self.expr(value.expr())),
                });
                Expr::Object(members.collect())
            }
            Expression::StringTemplate(template) => match template.as_single_element() {
                Some(Element::Interpolation(only)) => self.expr(&only.expr),
                _ => self.template(template),
            },
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template),
            Expression::Parenthesis(inner) => self.expr(inner.inner()),
            Expression::Variable(name) => self.traversal(name, &[]),
            Expression::Traversal(traversal) => match &traversal.expr {
                Expression::Variable(name) => self.traversal(name, &traversal.operators),
                base => {
                    let base = self.expr(base);
                    self.steps(base, &traversal.operators)
                }
            },
            Expression::Conditional(it) => Expr::Conditional(Box::new(
                [&it.cond_expr, &it.true_expr, &it.false_expr].map(|part| self.expr(part)),
            )),
            Expression::FuncCall(call) => self.call(call),
            Expression::UnaryOp(it) => {
                let operator = match it.operator.value() {
                    UnaryOperator::Not => Operator::Logic,
                    UnaryOperator::Neg => Operator::Arithmetic,
                };
                Expr::Operation(operator, vec![self.expr(&it.expr)])
            }
            Expression::BinaryOp(it) => {
                let operands = vec![self.expr(&it.lhs_expr), self.expr(&it.rhs_expr)];
                Expr::Operation(operator(*it.operator.value()), operands)
            }
            Expression::ForExpr(it) => {
                let (intro, outer) = (&it.intro, self.bound.len());
                let head = self.bind(&intro.key_var, &intro.value_var, &intro.collection_expr);
                let lowered = For {
                    key: it.key_expr.as_ref().map(|key| self.expr(key)),
                    value: self.expr(&it.value_expr),
                    is_grouped: it.grouping,
                    condition: it.cond.as_ref().map(|condition| self.expr(&condition.expr)),
                    ..head
                };
                self.bound.truncate(outer);
                Expr::For(Box::new(lowered))
            }
        }
    }

    /// The head of a `for`. Its names stay bound until the caller drops them.
    fn bind(
        &mut self,
        key: &Option<Decorated<Ident>>,
        value: &Decorated<Ident>,
        collection: &Expression,
    ) -> For {
        let mut head = over(self.expr(collection), Step::Any, value.as_str());
        head.key_name = key.as_ref().map(|name| name.as_str().to_owned());
        self.bound.extend(head.key_name.clone());
        self.bound.push(head.value_name.clone());
        head
    }

    fn template(&mut self, template: &Template) -> Expr {
        let parts = template.iter().map(|element| match element {
            Element::Literal(text) => Expr::text(text.value()),
            Element::Interpolation(it) => self.expr(&it.expr),
            Element::Directive(directive) => self.directive(directive),
        });
        Expr::Template(parts.collect())
    }

    fn directive(&mut self, directive: &Directive) -> Expr {
        match directive {
            Directive::If(it) => Expr::Conditional(Box::new([
                self.expr(&it.if_expr.cond_expr),
                self.template(&it.if_expr.template),
                it.else_expr.as_ref().map_or(Expr::text(""), |it| self.template(&it.template)),
            ])),
            Directive::For(it) => {
                let (it, outer) = (&it.for_expr, self.bound.len());
                let head = self.bind(&it.key_var, &it.value_var, &it.collection_expr);
                let value = self.template(&it.template);
                self.bound.truncate(outer);
                let arguments = vec![Expr::text(""), Expr::For(Box::new(For { value, ..head }))];
                Expr::Call(Call { name: "join".to_owned(), arguments, expands: false, offset: 0 })
            }
        }
    }

    fn call(&mut self, call: &FuncCall) -> Expr {
        let words = call.name.namespace.iter().chain([&call.name.name]).map(|word| word.as_str());
        let name = words.collect::<Vec<_>>().join("::").trim_start_matches("core::").to_owned();
        let span = call.span().unwrap_or_default();
        let offset = span.start;
        if IMPURE.contains(&name.as_str()) {
            self.spots.push((span, Spot::Impure(name.clone())));
        } else if (name.starts_with("file") || ["templatefile", "abspath"].contains(&name.as_str()))
            && let Some(path) = call.args.iter().next().and_then(Span::span)
        {
            self.spots.push((path, Spot::File(offset)));
        }
        let arguments = call.args.iter().map(|argument| self.expr(argument)).collect();
        Expr::Call(Call { name, arguments, expands: call.args.expand_final(), offset })
    }

    fn traversal(&mut self, root: &Decorated<Ident>, operators: Operators<'_>) -> Expr {
        if self.is_template || self.bound.iter().any(|name| name == root.as_str()) {
            return self.steps(Expr::Bound(root.as_str().to_owned()), operators);
        }
        let names = operators.iter().take(2).map_while(|operator| match operator.value() {
            TraversalOperator::GetAttr(name) => Some(name.as_str()),
            TraversalOperator::Index(Expression::String(name)) => Some(name.value().as_str()),
            _ => None,
        });
        let (reference, taken) = reference(root.as_str(), &names.collect::<Vec<_>>());
        let (own, rest) = operators.split_at(taken);
        if let (Some(first), Some(last)) = (root.span(), own.last().and_then(Span::span)) {
            self.spots.push((first.start..last.end, Spot::Reference(reference.clone())));
        }
        self.steps(Expr::Reference(reference), rest)
    }

    fn steps(&mut self, mut base: Expr, mut operators: Operators<'_>) -> Expr {
        while let Some((operator, rest)) = operators.split_first() {
            operators = rest;
            let key = match operator.value() {
                TraversalOperator::GetAttr(name) => Expr::text(name.as_str()),
                TraversalOperator::Index(key) => self.expr(key),
                TraversalOperator::LegacyIndex(index) => {
                    Expr::Literal(Literal::Number(index.value().to_string()))
                }
                splat => {
                    // After `.*`, an index in brackets applies to the list and not to its items.
                    let ends = |next: &Decorated<TraversalOperator>| {
                        matches!(splat, TraversalOperator::AttrSplat(_))
                            && matches!(next.value(), TraversalOperator::Index(_))
                    };
                    let within;
                    (within, operators) =
                        rest.split_at(rest.iter().position(ends).unwrap_or(rest.len()));
                    let value = self.steps(Expr::Bound(ITEM.to_owned()), within);
                    base = Expr::For(Box::new(For { value, ..over(base, Step::Splat, ITEM) }));
                    continue;
                }
            };
            base = Expr::Index(Box::new(base), Box::new(key));
        }
        base
    }
}

fn over(collection: Expr, step: Step, name: &str) -> For {
    For {
        key_name: None,
        value_name: name.to_owned(),
        collection,
        step,
        key: None,
        value: Expr::Literal(Literal::Null),
        is_grouped: false,
        condition: None,
    }
}

/// What `root` and the `names` after it refer to, and how many of the names that takes.
fn reference(root: &str, names: &[&str]) -> (Reference, usize) {
    match (root, names) {
        ("each", _) => (Reference::Each, 0),
        ("var", [name, ..]) => (Reference::Variable((*name).to_owned()), 1),
        ("local", [name, ..]) => (Reference::Local((*name).to_owned()), 1),
        ("module", [name, ..]) => (Reference::Module((*name).to_owned()), 1),
        ("path", [name, ..]) => (Reference::Path((*name).to_owned()), 1),
        ("terraform" | "tofu", ["workspace", ..]) => (Reference::Workspace, 1),
        ("count" | "self" | "terraform" | "tofu", _) | (_, []) => (Reference::Other, 0),
        ("data" | "ephemeral", [kind, name]) => {
            (Reference::Resource(format!("{root}.{kind}.{name}")), 2)
        }
        ("resource", [kind, name]) => (Reference::Resource(format!("{kind}.{name}")), 2),
        (_, [name, ..]) => (Reference::Resource(format!("{root}.{name}")), 1),
    }
}

fn operator(operator: BinaryOperator) -> Operator {
    match operator {
        BinaryOperator::And | BinaryOperator::Or => Operator::Logic,
        BinaryOperator::Eq | BinaryOperator::NotEq => Operator::Equality,
        BinaryOperator::Greater | BinaryOperator::LessEq => Operator::Above,
        BinaryOperator::Less | BinaryOperator::GreaterEq => Operator::Below,
        _ => Operator::Arithmetic,
    }
}
