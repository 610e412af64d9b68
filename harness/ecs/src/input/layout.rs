//! Changes a JSON text as little as it can: what is not changed keeps its bytes.

use super::json::Node;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};
use std::ops::Range;

/// `text` with `node` changed from `old` to `new`. Members of `node` that `old` lacks are kept.
pub(super) fn rewrite(text: &str, node: Node<'_>, old: &Value, new: &Value) -> String {
    let span = node.span();
    let changed = Layout::of(text).change(node, old, new);
    [&text[..span.start], &changed, &text[span.end..]].concat()
}

struct Layout<'a> {
    text: &'a str,
    line_end: &'a str,
    indent: &'a str,
}

/// One member or element of the result, with the index that it had.
type Part = (Option<usize>, String);

impl<'a> Layout<'a> {
    fn of(text: &'a str) -> Self {
        let line_end = ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
        let indent = text.trim().split(line_end).map(indentation).find(|indent| !indent.is_empty());
        Self { text, line_end, indent: indent.unwrap_or("  ") }
    }

    fn change(&self, node: Node<'_>, old: &Value, new: &Value) -> String {
        match (old, new) {
            _ if old == new => node.raw().to_owned(),
            (Value::Object(old), Value::Object(new)) => self.change_object(node, old, new),
            (Value::Array(old), Value::Array(new)) => self.change_list(node, old, new),
            _ => self.fresh(new, ""),
        }
    }

    fn change_object(
        &self,
        node: Node<'_>,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
    ) -> String {
        let members = node.members().0;
        let spans: Vec<_> =
            members.iter().map(|member| member.key.span().start..member.value.span().end).collect();
        let mut parts = Vec::new();
        for (index, member) in members.iter().enumerate() {
            let value = match (old.get(&member.name), new.get(&member.name)) {
                (Some(_), None) => continue,
                (Some(old), Some(new)) => self.change(member.value, old, new),
                (None, Some(new)) => self.fresh(new, ""),
                (None, None) => member.value.raw().to_owned(),
            };
            let key = &self.text[spans[index].start..member.value.span().start];
            parts.push((Some(index), format!("{key}{value}")));
        }
        let colon = members
            .last()
            .map_or(": ", |last| &self.text[last.key.span().end..last.value.span().start]);
        let gap = self.gap(node, &spans);
        let is_new = |key: &String| {
            !old.contains_key(key) && members.iter().all(|member| member.name != *key)
        };
        for (key, value) in new.iter().filter(|(key, _)| is_new(key)) {
            let key = Value::from(key.as_str());
            parts.push((None, format!("{key}{colon}{}", self.fresh(value, &gap))));
        }
        self.join(node, &spans, &parts)
    }

    fn change_list(&self, node: Node<'_>, old: &[Value], new: &[Value]) -> String {
        let items = node.items();
        let spans: Vec<_> = items.iter().map(|item| item.span()).collect();
        let gap = self.gap(node, &spans);
        let old = &old[..old.len().min(items.len())];
        let mut next = 0;
        let parts = new.iter().enumerate().map(|(index, value)| {
            // Look ahead for an equal element, but skip no more than the list still has to lose.
            let spare = (old.len() - next).saturating_sub(new.len() - index);
            let same = old[next..].iter().take(spare + 1).position(|item| item == value);
            let from = next + same.unwrap_or(0);
            if from == old.len() {
                return (None, self.fresh(value, &gap));
            }
            next = from + 1;
            (Some(from), self.change(items[from], &old[from], value))
        });
        self.join(node, &spans, &parts.collect::<Vec<_>>())
    }

    /// What goes before a part that is added to `node`.
    fn gap(&self, node: Node<'_>, spans: &[Range<usize>]) -> String {
        match spans {
            [] => ", ".to_owned(),
            [only] => match &self.text[node.span().start + 1..only.start] {
                "" if self.text[only.clone()].contains("\": ") => ", ".to_owned(),
                space => format!(",{space}"),
            },
            [.., before, last] => self.text[before.end..last.start].to_owned(),
        }
    }

    /// `parts` between the brackets of `node`, spaced as its parts at `spans` were.
    fn join(&self, node: Node<'_>, spans: &[Range<usize>], parts: &[Part]) -> String {
        let whole = node.span();
        let (open, close) = match (spans.first(), spans.last()) {
            (Some(first), Some(last)) if !parts.is_empty() => (first.start, last.end),
            _ => (whole.start + 1, whole.end - 1),
        };
        let gap = self.gap(node, spans);
        let mut joined = self.text[whole.start..open].to_owned();
        for (position, (index, part)) in parts.iter().enumerate() {
            joined += match *index {
                _ if position == 0 => "",
                Some(index @ 1..) => &self.text[spans[index - 1].end..spans[index].start],
                _ => &gap,
            };
            joined += part;
        }
        joined + &self.text[close..whole.end]
    }

    /// `value` as new text after `gap`: on lines of its own if the gap breaks the line.
    fn fresh(&self, value: &Value, gap: &str) -> String {
        let Some((_, margin)) = gap.rsplit_once(self.line_end) else { return value.to_string() };
        let formatter = PrettyFormatter::with_indent(self.indent.as_bytes());
        let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
        if value.serialize(&mut serializer).is_err() {
            return value.to_string();
        }
        String::from_utf8_lossy(&serializer.into_inner())
            .replace('\n', &[self.line_end, indentation(margin)].concat())
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn rewritten(text: &str, new: &Value) -> String {
        let root = Node::root(text).unwrap();
        let result = rewrite(text, root, &root.value().unwrap(), new);
        assert_eq!(&serde_json::from_str::<Value>(&result).unwrap(), new);
        result
    }

    #[test]
    fn a_new_member_is_laid_out_like_its_neighbours() {
        let new = json!({"a": "é", "b": {"c": [1]}});
        assert_eq!(
            rewritten("{\r\n\t\"a\" : \"\\u00e9\"\r\n}\r\n", &new),
            "{\r\n\t\"a\" : \"\\u00e9\",\r\n\t\"b\" : {\r\n\t\t\"c\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}\r\n"
        );
        assert_eq!(rewritten(r#"{"a":"é"}"#, &new), r#"{"a":"é","b":{"c":[1]}}"#);
        assert_eq!(rewritten(r#"{"a": 1}"#, &json!({"a": 1, "b": 2})), r#"{"a": 1, "b": 2}"#);
    }

    #[test]
    fn a_removed_element_takes_only_its_own_line() {
        let text = "[\n  {\"a\":  1},\n  { \"a\": 2 },\n\n  {\"a\":3}\n]";
        let without = |gone| (1..=3).filter(|a| *a != gone).map(|a| json!({"a": a})).collect();
        assert_eq!(rewritten(text, &without(1)), "[\n  { \"a\": 2 },\n\n  {\"a\":3}\n]");
        assert_eq!(rewritten(text, &without(2)), "[\n  {\"a\":  1},\n\n  {\"a\":3}\n]");
        assert_eq!(rewritten(text, &without(3)), "[\n  {\"a\":  1},\n  { \"a\": 2 }\n]");
        assert_eq!(rewritten(text, &json!([])), "[]");
    }

    #[test]
    fn any_value_can_be_rewritten_to_any_other() {
        let values = [
            json!([]),
            json!({}),
            json!([1, 2, 3]),
            json!([3, 1]),
            json!([{"a": null}, 2, [], 4]),
            json!({"a": [1], "b": {"c": 1}}),
            json!({"b": {"d": 2}, "e": "\n"}),
        ];
        for old in &values {
            for new in &values {
                rewritten(&format!("{old}"), new);
                rewritten(&format!("{old:#}"), new);
            }
        }
    }
}
