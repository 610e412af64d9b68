//! Quoted templates, heredocs and template files.

use crate::evaluator::{Evaluator, Frame};
use crate::module::Source;
use crate::text::Problem;
use crate::value::Value;
use hcl_edit::Span;
use hcl_edit::template::{Directive, Element, HeredocTemplate, Strip, Template};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Quoted,
    /// A heredoc or a file, in which a strip marker reaches no further than one line.
    Lines,
    /// A `<<-` heredoc.
    Indented,
}

/// A template, flattened.
enum Token {
    /// A literal, or one line of it, with the place of the whole literal.
    Text(Option<Range<usize>>, String),
    Marker(Strip),
}

/// The final text of each literal, by its place.
type Literals = HashMap<Option<Range<usize>>, String>;

impl Evaluator<'_> {
    pub(crate) fn heredoc(
        &mut self,
        node: &HeredocTemplate,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let is_indented = frame.source.text_of(node).starts_with("<<-");
        let style = if is_indented { Style::Indented } else { Style::Lines };
        self.template(&node.template, style, frame)
    }

    /// Renders the whole of the frame's file.
    pub(crate) fn template_file(&mut self, frame: &Frame) -> Result<Value, Problem> {
        let template = frame.source.parse(hcl_edit::parser::parse_template)?;
        self.template(&template, Style::Lines, frame)
    }

    pub(crate) fn template(
        &mut self,
        node: &Template,
        style: Style,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        if let (1, Some(Element::Interpolation(only))) = (node.len(), node.get(0)) {
            return self.evaluate(&only.expr, frame);
        }
        self.render(node, &literals(node, style, frame.source), frame)
    }

    fn render(
        &mut self,
        node: &Template,
        literals: &Literals,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        self.within_limits(node, frame, |this| {
            let mut parts = Vec::new();
            for element in node.iter() {
                match element {
                    Element::Literal(literal) => parts.push(literals.get(&literal.span()).cloned()),
                    Element::Interpolation(interpolation) => {
                        parts.push(
                            this.evaluate_as(&interpolation.expr, frame, |value| value.text())?,
                        );
                    }
                    Element::Directive(directive) => {
                        let values = this.directive(directive, literals, frame)?;
                        parts.extend(values.iter().map(|value| value.text().ok()));
                    }
                }
            }
            let whole: Option<String> = parts.into_iter().collect();
            Ok(whole.map_or(Value::Unknown, |text| Value::string(&text)))
        })
    }

    fn directive(
        &mut self,
        directive: &Directive,
        literals: &Literals,
        frame: &Frame,
    ) -> Result<Vec<Value>, Problem> {
        match directive {
            Directive::If(node) => {
                let branch = match self
                    .evaluate_as(&node.if_expr.cond_expr, frame, |test| test.boolean())?
                {
                    None => return Ok(vec![Value::Unknown]),
                    Some(true) => Some(&node.if_expr.template),
                    Some(false) => node.else_expr.as_ref().map(|otherwise| &otherwise.template),
                };
                branch.into_iter().map(|branch| self.render(branch, literals, frame)).collect()
            }
            Directive::For(node) => {
                let node = &node.for_expr;
                let Some(entries) = self.entries(&node.collection_expr, frame)? else {
                    return Ok(vec![Value::Unknown]);
                };
                let key_name = node.key_var.as_ref().map_or("", |name| name.as_str());
                let pass = |(key, value)| {
                    let bindings = [(key_name, key), (node.value_var.as_str(), value)];
                    self.render(&node.template, literals, &frame.with(&bindings))
                };
                entries.into_iter().map(pass).collect()
            }
        }
    }
}

/// Reads the literals again from the source. The parser's own reading differs from Terraform's
/// within directives, where it neither removes indentation nor decodes escapes.
fn literals(template: &Template, style: Style, source: &Source) -> Literals {
    let mut tokens = Vec::new();
    flatten(template, style, source, &mut tokens);
    for index in 1..tokens.len() {
        match &mut tokens[index - 1..=index] {
            [Token::Text(_, text), Token::Marker(strip)] if strip.strip_start() => {
                text.truncate(text.trim_end().len());
            }
            [Token::Marker(strip), Token::Text(_, text)] if strip.strip_end() => {
                *text = text.trim_start().to_owned();
            }
            _ => {}
        }
    }
    if style == Style::Indented {
        dedent(&mut tokens);
    }
    let mut literals = Literals::new();
    for token in tokens {
        if let Token::Text(place, text) = token {
            literals.entry(place).or_default().push_str(&text);
        }
    }
    literals
}

fn flatten(template: &Template, style: Style, source: &Source, tokens: &mut Vec<Token>) {
    for element in template.iter() {
        match element {
            Element::Literal(literal) if style == Style::Quoted => {
                let alone =
                    hcl_edit::parser::parse_expr(&format!("\"{}\"", source.text_of(literal)));
                let text = alone.as_ref().ok().and_then(|text| text.as_str()).unwrap_or(literal);
                tokens.push(Token::Text(literal.span(), text.to_owned()));
            }
            Element::Literal(literal) => {
                let text = source.text_of(literal).replace("$${", "${").replace("%%{", "%{");
                let lines = text.split_inclusive('\n');
                tokens.extend(lines.map(|line| Token::Text(literal.span(), line.to_owned())));
            }
            Element::Interpolation(interpolation) => {
                tokens.push(Token::Marker(interpolation.strip))
            }
            Element::Directive(directive) => {
                let (parts, end) = match &**directive {
                    Directive::If(node) => {
                        let mut parts = vec![(node.if_expr.strip, &node.if_expr.template)];
                        if let Some(otherwise) = &node.else_expr {
                            parts.push((otherwise.strip, &otherwise.template));
                        }
                        (parts, node.endif_expr.strip)
                    }
                    Directive::For(node) => (
                        vec![(node.for_expr.strip, &node.for_expr.template)],
                        node.endfor_expr.strip,
                    ),
                };
                for (strip, part) in parts {
                    tokens.push(Token::Marker(strip));
                    flatten(part, style, source, tokens);
                }
                tokens.push(Token::Marker(end));
            }
        }
    }
}

/// Removes the indentation that all lines share. Blank lines do not count, and stay as they are.
fn dedent(tokens: &mut [Token]) {
    let (mut starts, mut at_start, mut shared) = (Vec::new(), true, usize::MAX);
    for token in tokens {
        let Token::Text(_, text) = token else {
            if at_start {
                shared = 0;
            }
            at_start = false;
            continue;
        };
        let ends_line = text.ends_with('\n');
        let is_blank = ends_line && text.trim().is_empty();
        if std::mem::replace(&mut at_start, ends_line) && !is_blank {
            shared = shared.min(text.chars().take_while(|c| c.is_whitespace()).count());
            starts.push(text);
        }
    }
    for text in starts {
        *text = text.chars().skip(shared).collect();
    }
}
