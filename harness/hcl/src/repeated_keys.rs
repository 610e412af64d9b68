//! Objects that have one key twice. Terraform keeps the later value, and hcl-edit refuses them.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, Object, ObjectKey};
use hcl_edit::parser::{self, Error};
use hcl_edit::structure::Body;
use hcl_edit::visit_mut::{VisitMut, visit_object_mut};

/// Each repeat costs a parse of the whole file.
const SUBSTITUTES: &str = "QZXJKVWYUBqzxjkvwyub";

pub(crate) fn is_repeat(error: &Error) -> bool {
    error.message().contains("redefined object key")
}

/// Parses `text`, with the later of two equal keys in force.
///
/// A repeated key gets another letter for the parser's sake, which leaves every span as it is, and
/// is given back its name afterwards.
pub(crate) fn parse_body(text: &str) -> Result<Body, Error> {
    let (mut parsed, mut changed, mut renamed) =
        (parser::parse_body(text), text.to_owned(), Vec::new());
    for substitute in SUBSTITUTES.chars() {
        let Some(error) = parsed.as_ref().err().filter(|error| is_repeat(error)) else { break };
        let start = error.location().offset();
        let rest = changed.get(start..).unwrap_or_default();
        let letter = start + usize::from(rest.starts_with('"'));
        if !changed.as_bytes().get(letter).is_some_and(u8::is_ascii_alphabetic) {
            break;
        }
        changed.replace_range(letter..=letter, &substitute.to_string());
        renamed.push(start);
        parsed = parser::parse_body(&changed);
    }
    let mut body = parsed?;
    if !renamed.is_empty() {
        Restore { text, renamed }.visit_body_mut(&mut body);
    }
    Ok(body)
}

struct Restore<'a> {
    text: &'a str,
    /// Where each renamed key starts.
    renamed: Vec<usize>,
}

impl Restore<'_> {
    fn original(&self, key: &ObjectKey) -> Option<ObjectKey> {
        let span = key.span().filter(|span| self.renamed.contains(&span.start))?;
        Some(match parser::parse_expr(self.text.get(span)?).ok()? {
            Expression::Variable(name) => ObjectKey::Ident(name),
            quoted => ObjectKey::Expression(quoted),
        })
    }
}

impl VisitMut for Restore<'_> {
    fn visit_object_mut(&mut self, object: &mut Object) {
        visit_object_mut(self, object);
        let keys = object.iter().filter_map(|(key, _)| Some((key.clone(), self.original(key)?)));
        for (renamed, original) in Vec::from_iter(keys) {
            if let Some(value) = object.remove(&renamed) {
                object.insert(original, value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_later_of_equal_keys_is_kept() {
        let text = r#"x = { a = 1, "b" = { c = 2, c = 3 }, a = 4, "b" = { c = 5, c = 6 }, a = 7 }"#;
        let written = parse_body(text).unwrap().to_string().replace([' ', ','], "");
        assert_eq!(written.trim(), r#"x={a=7"b"={c=6}}"#);
    }
}
