//! The parts of a file that can be cut out, as a JSON tree that the shrinker can work on.

use crate::module::Source;
use crate::text::Problem;
use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Body, Structure};
use serde_json::Value;
use std::collections::HashMap;
use std::ops::Range;

/// A file's blocks, attributes, and the elements of its tuples and objects.
#[derive(Debug)]
pub struct Outline {
    text: String,
    parts: Vec<Part>,
}

#[derive(Debug)]
struct Part {
    /// Unique among its siblings, and the same in an edited copy of the file.
    name: String,
    span: Range<usize>,
    parts: Vec<Part>,
}

impl Outline {
    pub fn of(source: &Source) -> Result<Self, Problem> {
        let body = source.parse(hcl_edit::parser::parse_body)?;
        Ok(Self { text: source.text.clone(), parts: of_body(&body, source) })
    }

    /// An object with one key for each part, which in turn holds that part's parts.
    pub fn tree(&self) -> Value {
        tree(&self.parts)
    }

    /// The file with only those parts that `tree` still has.
    pub fn text(&self, tree: &Value) -> String {
        let mut cuts = Vec::new();
        missing(&self.parts, tree, &mut cuts);
        let (mut text, mut from) = (String::new(), 0);
        for cut in cuts {
            text.push_str(self.text.get(from..cut.start).unwrap_or_default());
            let rest = self.text[cut.end..].trim_start_matches(' ');
            let mut rest = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(' ');
            // If nothing else stands on the lines of the part, remove the lines too.
            let before = text.trim_end_matches(' ');
            if rest.starts_with('\n') && (before.is_empty() || before.ends_with('\n')) {
                let is_after_gap = before.is_empty() || before.ends_with("\n\n");
                rest = if is_after_gap { rest.trim_start_matches('\n') } else { &rest[1..] };
                text.truncate(before.len());
            }
            from = self.text.len() - rest.len();
        }
        text.push_str(&self.text[from..]);
        text.trim_end().to_owned() + "\n"
    }
}

fn tree(parts: &[Part]) -> Value {
    parts.iter().map(|part| (part.name.clone(), tree(&part.parts))).collect()
}

fn missing(parts: &[Part], tree: &Value, cuts: &mut Vec<Range<usize>>) {
    for part in parts {
        match tree.get(&part.name) {
            Some(kept) => missing(&part.parts, kept, cuts),
            None => cuts.push(part.span.clone()),
        }
    }
}

fn of_body(body: &Body, source: &Source) -> Vec<Part> {
    numbered(body.iter().map(|structure| match structure {
        Structure::Attribute(attribute) => {
            let name = attribute.key.as_str().to_owned();
            (name, attribute.span(), of_expression(&attribute.value, source))
        }
        Structure::Block(block) => {
            let labels: Vec<_> = block.labels.iter().map(|label| label.as_str()).collect();
            let name = format!("{} {}", block.ident.as_str(), labels.join(" "));
            (name, block.span(), of_body(&block.body, source))
        }
    }))
}

fn of_expression(expression: &Expression, source: &Source) -> Vec<Part> {
    let item = |item: &Expression| (String::new(), item.span(), of_expression(item, source));
    match expression {
        Expression::Array(items) => numbered(items.iter().map(item)),
        Expression::FuncCall(call) => numbered(call.args.iter().map(item)),
        Expression::Object(attributes) => numbered(attributes.iter().map(|(key, attribute)| {
            let span =
                key.span().zip(attribute.expr().span()).map(|(key, value)| key.start..value.end);
            (source.text_of(key).to_owned(), span, of_expression(attribute.expr(), source))
        })),
        _ => Vec::new(),
    }
}

fn numbered(parts: impl Iterator<Item = (String, Option<Range<usize>>, Vec<Part>)>) -> Vec<Part> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let part = |(name, span, parts): (String, Option<_>, _)| {
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_default();
        Some(Part { name: format!("{name}#{count}"), span: span?, parts })
    };
    parts.filter_map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn resources_blocks_attributes_and_elements_can_be_cut() {
        let text = r#"resource "t" "gone" {}

resource "t" "kept" {
  a = 1
  b { c = 2 }
  d = jsonencode([
    { e = 3 },
    { f = [4, "needle", 5], g = 6 },
  ])
}

locals {}
"#;
        let outline = Outline::of(&Source::new("main.tf", text)).unwrap();
        assert_eq!(outline.text(&outline.tree()), text);
        let kept = json!({"resource t kept#0": {"d#0": {"#0": {"#1": {"f#0": {"#1": {}}}}}}});
        let expected = "resource \"t\" \"kept\" {\n  d = jsonencode([\n    { f = [\"needle\", ], },\n  ])\n}\n";
        assert_eq!(outline.text(&kept), expected);
    }
}
