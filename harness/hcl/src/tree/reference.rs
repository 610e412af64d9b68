//! Expressions whose value is written somewhere else.

use super::folder::join;
use super::lifecycle::steps;
use super::node::Language;
use crate::step::Step;
use hcl_edit::expr::Expression;
use hcl_edit::template::Element;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reference {
    /// A name, and the steps into its value.
    Local(String, Vec<Step>),
    Variable(String, Vec<Step>),
    /// `data.template_file.NAME.rendered`.
    Rendered(String),
    File(FilePath, Language),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FilePath {
    /// Whether it starts at `path.module`, and not at the root module.
    is_in_module: bool,
    rest: String,
}

impl Reference {
    pub(super) fn of(expression: &Expression) -> Option<Self> {
        if let Expression::FuncCall(call) = expression {
            let language = match call.name.name.as_str() {
                _ if call.name.is_namespaced() => return None,
                "file" => Language::Plain,
                "templatefile" => Language::Template,
                _ => return None,
            };
            return Some(Self::File(FilePath::of(call.args.get(0)?)?, language));
        }
        let steps = steps(expression)?;
        let [Step::Key(root), Step::Key(name), rest @ ..] = &steps[..] else { return None };
        match (root.as_str(), name.as_str(), rest) {
            ("local", ..) => Some(Self::Local(name.clone(), rest.to_vec())),
            ("var", ..) => Some(Self::Variable(name.clone(), rest.to_vec())),
            ("data", "template_file", [Step::Key(name), .., Step::Key(last)])
                if last == "rendered" =>
            {
                Some(Self::Rendered(name.clone()))
            }
            _ => None,
        }
    }
}

impl FilePath {
    /// Reads a literal path, or one that starts with `path.module`, `path.root` or `path.cwd`.
    pub(super) fn of(expression: &Expression) -> Option<Self> {
        if let Some(rest) = expression.as_str() {
            return Some(Self { is_in_module: false, rest: rest.to_owned() });
        }
        let elements: Vec<_> = expression.as_string_template()?.iter().collect();
        let [Element::Interpolation(start), Element::Literal(rest)] = elements[..] else {
            return None;
        };
        match &steps(&start.expr)?[..] {
            [Step::Key(root), Step::Key(name)] if root == "path" && rest.starts_with('/') => {
                Some(Self { is_in_module: name == "module", rest: format!(".{}", rest.as_str()) })
            }
            _ => None,
        }
    }

    pub(super) fn resolve(&self, root: &Path, module: &Path) -> PathBuf {
        join(if self.is_in_module { module } else { root }, &self.rest)
    }
}
