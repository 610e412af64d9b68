//! What can be told of a value without evaluating it: literals, through locals and variables.

use crate::inputs::read_text;
use crate::program::{Item, Node, Program};
use crate::syntax::{Expr, Reference};
use crate::usage::{Literal, Step};
use std::collections::BTreeMap;

/// How many expressions one question may look at, and how many references it may follow in a row.
const FUEL: usize = 2000;
const MAX_DEPTH: usize = 16;
const MAX_TEXT_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
pub(crate) enum Known {
    #[default]
    Nothing,
    /// A value that is not null.
    Something,
    Literal(Literal),
    Tuple(Vec<Known>),
    Object(BTreeMap<String, Known>),
}

impl Known {
    pub(crate) fn of(program: &Program<'_>, scope: &[String], expr: &Expr) -> Self {
        Folding { program, fuel: FUEL, depth: 0 }.expr(scope, expr)
    }

    pub(crate) fn text(self) -> Option<String> {
        match self {
            Self::Literal(Literal::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn may_be_null(&self) -> bool {
        matches!(self, Self::Nothing | Self::Literal(Literal::Null))
    }

    /// The keys of an object, or the indices of a tuple.
    pub(crate) fn keys(self) -> Option<Vec<Literal>> {
        match self {
            Self::Object(members) => Some(members.into_keys().map(Literal::Text).collect()),
            Self::Tuple(items) => {
                Some((0..items.len()).map(|index| Literal::Number(index.to_string())).collect())
            }
            _ => None,
        }
    }

    /// The items of a tuple that holds only literals.
    pub(crate) fn items(self) -> Option<Vec<Literal>> {
        let Self::Tuple(items) = self else { return None };
        let literal = |item| if let Self::Literal(literal) = item { Some(literal) } else { None };
        items.into_iter().map(literal).collect()
    }
}

struct Folding<'a> {
    program: &'a Program<'a>,
    fuel: usize,
    depth: usize,
}

impl Folding<'_> {
    fn expr(&mut self, scope: &[String], expr: &Expr) -> Known {
        let Some(fuel) = self.fuel.checked_sub(1) else { return Known::Nothing };
        self.fuel = fuel;
        match expr {
            Expr::Literal(literal) => Known::Literal(literal.clone()),
            Expr::Tuple(items) => {
                Known::Tuple(items.iter().map(|item| self.expr(scope, item)).collect())
            }
            Expr::Object(members) => {
                let members = members.iter().map(|(key, value)| {
                    Some((self.expr(scope, key).text()?, self.expr(scope, value)))
                });
                members.collect::<Option<_>>().map_or(Known::Something, Known::Object)
            }
            Expr::Template(parts) => {
                let parts = parts.iter().map(|part| self.expr(scope, part).text());
                text(parts.collect::<Option<String>>())
            }
            Expr::Index(base, key) => match (self.expr(scope, base), self.expr(scope, key)) {
                (Known::Object(mut members), key) => {
                    key.text().and_then(|key| members.remove(&key)).unwrap_or_default()
                }
                (Known::Tuple(items), Known::Literal(key)) => match key.step() {
                    Step::Index(index) => items.into_iter().nth(index).unwrap_or_default(),
                    _ => Known::Nothing,
                },
                _ => Known::Nothing,
            },
            Expr::Reference(reference) => self.reference(scope, reference),
            Expr::Call(call) => match (call.name.as_str(), &call.arguments[..]) {
                ("toset" | "tolist" | "tomap", [inner]) => self.expr(scope, inner),
                ("keys", [inner]) => (self.expr(scope, inner).keys())
                    .map(|keys| Known::Tuple(keys.into_iter().map(Known::Literal).collect()))
                    .unwrap_or(Known::Something),
                ("file", [path]) => {
                    let path = self.expr(scope, path).text();
                    text(path.and_then(|path| read_text(&self.program.folder.join(path)).ok()))
                }
                ("try" | "lookup" | "one" | "element" | "tostring" | "sensitive", _) => {
                    Known::Nothing
                }
                _ => Known::Something,
            },
            Expr::For(_) | Expr::Operation(..) => Known::Something,
            Expr::Bound(_) | Expr::Conditional(_) => Known::Nothing,
        }
    }

    fn reference(&mut self, scope: &[String], reference: &Reference) -> Known {
        let item = match reference {
            Reference::Variable(name) => Item::Variable(name.clone()),
            Reference::Local(name) => Item::Local(name.clone()),
            Reference::Path(word) => return text(Some(self.program.path(scope, word))),
            Reference::Workspace => return text(self.program.inputs.workspace.clone()),
            _ => return Known::Nothing,
        };
        let Some(code) = self.program.code(&Node::new(scope, item)) else { return Known::Nothing };
        let (Ok(syntax), ..MAX_DEPTH) = (&code.syntax, self.depth) else { return Known::Nothing };
        self.depth += 1;
        let known = self.expr(&code.scope, &syntax.expr);
        self.depth -= 1;
        match (reference, known) {
            // A variable that is not nullable takes its default instead.
            (Reference::Variable(_), Known::Literal(Literal::Null)) => Known::Nothing,
            (_, known) => known,
        }
    }
}

fn text(text: Option<String>) -> Known {
    let text = text.filter(|text| text.len() <= MAX_TEXT_BYTES);
    text.map_or(Known::Something, |text| Known::Literal(Literal::Text(text)))
}
