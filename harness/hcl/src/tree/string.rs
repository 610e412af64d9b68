//! Quoted strings, heredocs and the files that `file` and `templatefile` read.

use super::document::{Draft, HOLE};
use super::node::{Kind, Language, Node, Origin, Syntax};
use hcl_edit::Span;
use hcl_edit::template::{Element, HeredocTemplate, Template};
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug)]
pub(crate) struct Text {
    /// With [`HOLE`] for each interpolation and directive.
    pub(crate) value: String,
    /// The JSON object or array that it spells.
    pub(crate) document: Option<Arc<Node>>,
    pub(crate) form: Form,
}

#[derive(Debug)]
pub(crate) enum Form {
    Quoted,
    Heredoc { delimiter: String, lines: Range<usize>, indent: Option<usize> },
    File,
}

impl Text {
    pub(super) fn plain(value: &str) -> Self {
        Self { value: value.to_owned(), document: None, form: Form::Quoted }
    }

    pub(crate) fn is_literal(&self) -> bool {
        !self.value.contains(HOLE)
    }
}

impl Origin {
    pub(super) fn string(&self, value: &str, span: &Range<usize>) -> Kind {
        let mut text = Text::plain(value);
        if self.syntax == Syntax::Native && opens_document(value) {
            let mut draft = Draft::new(Self { syntax: Syntax::QuotedJson, ..self.clone() });
            draft.literal(span.start + 1..span.end.saturating_sub(1));
            text.document = draft.parse();
        }
        Kind::Text(text)
    }

    pub(super) fn quoted(&self, template: &Template) -> Kind {
        match template.as_single_element() {
            Some(Element::Interpolation(only)) => Kind::Wrapped(self.expression(&only.expr)),
            _ => self.template(template, Syntax::QuotedJson, Form::Quoted),
        }
    }

    pub(super) fn heredoc(&self, heredoc: &HeredocTemplate) -> Kind {
        let form = Form::Heredoc {
            delimiter: heredoc.delimiter.as_str().to_owned(),
            lines: heredoc.template.span().unwrap_or_default(),
            indent: heredoc.indent(),
        };
        self.template(&heredoc.template, Syntax::Json, form)
    }

    /// The whole of the file, which is plain text or a template.
    pub(super) fn whole_file(&self) -> Arc<Node> {
        let text = self.file.text();
        let kind = if self.language == Language::Plain {
            let mut document = None;
            if opens_document(text) {
                let mut draft = Draft::new(Self { syntax: Syntax::Json, ..self.clone() });
                draft.literal(0..text.len());
                document = draft.parse();
            }
            Kind::Text(Text { value: text.to_owned(), document, form: Form::File })
        } else {
            let template = hcl_edit::parser::parse_template(text);
            template.map_or(Kind::Expression, |it| self.template(&it, Syntax::Json, Form::File))
        };
        self.node(0..text.len(), kind)
    }

    fn template(&self, template: &Template, syntax: Syntax, form: Form) -> Kind {
        let mut value = String::new();
        for element in template.iter() {
            match element {
                Element::Literal(literal) => value.push_str(literal),
                _ => value.push(HOLE),
            }
        }
        let mut document = None;
        if value.trim().strip_prefix(HOLE) == Some("") {
            // Terraform's manual advises templates that are one call of `jsonencode`.
            let only = template.iter().find_map(Element::as_interpolation);
            if let Some(Kind::Encoded(inner)) =
                only.map(|it| self.expression(&it.expr)).as_deref().map(|it| &it.kind)
            {
                document = Some(Arc::clone(inner));
            }
        } else if self.syntax == Syntax::Native && opens_document(&value) {
            let mut draft = Draft::new(Self { syntax, ..self.clone() });
            template.iter().for_each(|element| draft.element(element));
            document = draft.parse();
        }
        Kind::Text(Text { value, document, form })
    }
}

fn opens_document(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}
