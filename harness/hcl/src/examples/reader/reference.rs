//! References between the resources of a snippet, as the text `${TYPE.LABEL.ATTRIBUTE}`.

use super::{Reader, Snippet};
use crate::reference::leading_names;
use hcl_edit::expr::{Expression, Traversal, TraversalOperator as Operator};
use hcl_edit::template::{Element, Template};

impl Reader<'_> {
    /// Turns references into text wherever the result holds them unchanged. Any other reference,
    /// such as the argument of `upper`, stays unknown.
    pub(super) fn keep_references(&mut self, expression: &mut Expression) {
        match expression {
            Expression::Traversal(traversal) => {
                if let Some(text) = self.reference(traversal) {
                    *expression = text.into();
                }
            }
            Expression::Array(items) => items.iter_mut().for_each(|it| self.keep_references(it)),
            Expression::Object(entries) => {
                entries.iter_mut().for_each(|(_, it)| self.keep_references(it.expr_mut()));
            }
            Expression::Parenthesis(inner) => self.keep_references(inner.inner_mut()),
            Expression::StringTemplate(template) => self.keep_in_template(template),
            Expression::HeredocTemplate(heredoc) => self.keep_in_template(&mut heredoc.template),
            Expression::FuncCall(call) if call.name.name.as_str() == "jsonencode" => {
                call.args.iter_mut().for_each(|it| self.keep_references(it));
            }
            _ => {}
        }
    }

    fn keep_in_template(&mut self, template: &mut Template) {
        for element in template.iter_mut() {
            if let Element::Interpolation(interpolation) = element {
                self.keep_references(&mut interpolation.expr);
            }
        }
    }

    fn reference(&mut self, traversal: &Traversal) -> Option<String> {
        let [kind, label, _, ..] = leading_names(traversal)[..] else { return None };
        let mut path = String::new();
        for operator in &traversal.operators[1..] {
            path += &match operator.value() {
                Operator::GetAttr(name) => format!(".{}", name.as_str()),
                Operator::LegacyIndex(index) => format!("[{}]", index.value()),
                Operator::Index(index) => format!("[{}]", index.as_number()?.as_u64()?),
                _ => return None,
            };
        }
        // A folder of unrelated examples may declare one address in each of its files.
        let Snippet { resources, by_address, .. } = self.snippet;
        let (declared, file) =
            (by_address.get(&format!("{kind}.{label}"))?, resources[*self.chain.last()?].0);
        let nearest = declared.iter().find(|index| resources[**index].0 == file);
        let example = self.example(*nearest.or(declared.first())?)?;
        Some(format!("${{{kind}.{}{path}}}", example.label))
    }
}
