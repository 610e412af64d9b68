//! The user's expressions, changed so that they mean the same in the generated configuration.

use crate::code::{Code, literal};
use crate::program::{Item, Node, Program};
use crate::syntax::{Reference, Spot};
use crate::trace::{Site, Slice};
use permadiff_hcl::write::quoted;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// One evaluation of a slice.
#[derive(Clone)]
pub(crate) struct Case<'a> {
    pub(crate) slice: &'a Slice,
    pub(crate) scope: &'a [String],
    pub(crate) owner: &'a str,
    pub(crate) values: BTreeMap<Node, Value>,
    /// The impure calls that give their second result.
    pub(crate) later: BTreeSet<Site>,
    /// Whether the impure calls are unknown instead, as they are in a real plan.
    pub(crate) is_unknown: bool,
}

pub(crate) struct Rewriter<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) case: &'a Case<'a>,
    /// The rewritten copies of the templates that need one.
    pub(crate) copies: BTreeMap<&'a Node, String>,
}

impl Rewriter<'_> {
    pub(crate) fn text(&self, node: &Node, code: &Code) -> String {
        let text = &code.source.text;
        let spots = code.syntax.as_ref().map_or(&[][..], |syntax| &syntax.spots);
        self.range(node, code, 0..text.len(), spots)
    }

    /// The text in `range`, which holds all of `spots`.
    fn range(
        &self,
        node: &Node,
        code: &Code,
        range: std::ops::Range<usize>,
        mut spots: &[(std::ops::Range<usize>, Spot)],
    ) -> String {
        let slice = |range| code.source.text.get(range).unwrap_or_default();
        let (mut text, mut done) = (String::new(), range.start);
        while let Some(((span, spot), rest)) = spots.split_first() {
            let inner;
            (inner, spots) = rest.split_at(rest.partition_point(|it| it.0.start < span.end));
            text += slice(done..span.start);
            done = span.end;
            text += &match spot {
                Spot::Reference(reference) => (self.reference(&code.scope, reference))
                    .unwrap_or_else(|| slice(span.clone()).to_owned()),
                Spot::Impure(function) if self.case.is_unknown && function != "plantimestamp" => {
                    "timestamp()".to_owned()
                }
                Spot::Impure(function) => {
                    result(function, self.case.later.contains(&(node.clone(), span.start)))
                }
                Spot::File(call) => {
                    let template = self.case.slice.templates.get(&(node.clone(), *call));
                    match template.and_then(|template| self.copies.get(template)) {
                        Some(copy) => quoted(copy),
                        None => self.absolute(&self.range(node, code, span.clone(), inner)),
                    }
                }
            };
        }
        text + slice(done..range.end)
    }

    fn reference(&self, scope: &[String], reference: &Reference) -> Option<String> {
        let text = match reference {
            Reference::Resource(owner) => return Some(format!("local.{}", alias(owner))),
            Reference::Module(name) => {
                let is_there =
                    self.program.module(&[scope, std::slice::from_ref(name)].concat()).is_some();
                return (!is_there).then(|| format!("local.{}", alias(&format!("module.{name}"))));
            }
            Reference::Path(word) => quoted(&self.program.path(scope, word)),
            Reference::Workspace => match self.case.values.get(&Node::new(&[], Item::Workspace)) {
                Some(made_up) => literal(made_up),
                None => quoted(self.program.inputs.workspace.as_deref().unwrap_or("default")),
            },
            _ => return None,
        };
        // As the key of an object, an expression needs them.
        Some(format!("({text})"))
    }

    /// The expression `path`, made to start at the user's folder if it is relative.
    fn absolute(&self, path: &str) -> String {
        let folder = quoted(&format!("{}/", self.program.folder.display()));
        let is_rooted = r#"contains(["/", "~"], substr(p, 0, 1))"#;
        let end = if path.contains('\n') { "\n" } else { "" };
        format!(r#"[for p in [{path}{end}] : {is_rooted} ? p : join("", [{folder}, p])][0]"#)
    }
}

/// The name of the local value that stands for a resource or a module call.
pub(crate) fn alias(owner: &str) -> String {
    let safe = |c: char| match c {
        '.' => "--".to_owned(),
        _ if c.is_ascii_alphanumeric() || c == '_' => c.to_string(),
        _ => format!("-{:x}-", u32::from(c)),
    };
    format!("permadiff--{}", owner.chars().map(safe).collect::<String>())
}

/// One of two results of an impure function. They differ in every field.
fn result(function: &str, is_later: bool) -> String {
    quoted(match (function, is_later) {
        ("uuid", false) => "1a1a1a1a-1a1a-4a1a-8a1a-1a1a1a1a1a1a",
        ("uuid", true) => "b2b2b2b2-b2b2-42b2-b2b2-b2b2b2b2b2b2",
        ("bcrypt", false) => "$2a$10$aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
        ("bcrypt", true) => "$2a$10$bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
        // This one is known in the plan, so its date alone is the same right after an apply.
        ("plantimestamp", true) => "2001-02-03T17:38:49Z",
        (_, false) => "2001-02-03T04:05:06Z",
        (_, true) => "2098-11-24T17:38:49Z",
    })
}
