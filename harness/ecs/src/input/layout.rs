//! Changes a JSON text as little as it can: what is not changed keeps its bytes.

use super::json::syntax_error;
use jsonc_parser::cst::{
    CstArray, CstContainerNode, CstInputValue, CstLeafNode, CstNode, CstObject, CstObjectProp,
    CstRootNode,
};
use permadiff_hcl::text::{Problem, STRICT_JSON};
use serde_json::{Map, Value};
use std::collections::HashMap;

/// `text` with its value changed from `old` to `new`. Members that `old` lacks are kept.
pub(super) fn rewrite(text: &str, old: &Value, new: &Value) -> Result<String, Problem> {
    let root = CstRootNode::parse(text, &STRICT_JSON).map_err(|it| syntax_error(text, &it))?;
    if let Some(replacement) = root.value().and_then(|node| change(&node, old, new)) {
        root.set_value(replacement);
    }
    Ok(root.to_string())
}

/// Changes `node` in place, or else gives what must replace it.
fn change(node: &CstNode, old: &Value, new: &Value) -> Option<CstInputValue> {
    match (old, new) {
        _ if old == new => None,
        (Value::Object(old), Value::Object(new)) if let Some(object) = node.as_object() => {
            change_object(&object, old, new)
        }
        (Value::Array(old), Value::Array(new)) if let Some(list) = node.as_array() => {
            change_list(&list, old, new);
            None
        }
        _ => Some(verbatim(new)),
    }
}

fn change_object(
    object: &CstObject,
    old: &Map<String, Value>,
    new: &Map<String, Value>,
) -> Option<CstInputValue> {
    let members = object.properties().into_iter().filter_map(|it| Some((it.decoded_name()?, it)));
    let mut members: HashMap<_, _> = members.collect();
    let mut added = Vec::new();
    for (key, value) in new {
        let replacement = match (members.get(key).and_then(|it| it.value()), old.get(key)) {
            (Some(node), Some(old)) => change(&node, old, value),
            (Some(_), None) => Some(verbatim(value)),
            (None, Some(_)) => None,
            (None, None) => {
                added.push((key, value));
                None
            }
        };
        if let Some(replacement) = replacement {
            members[key].set_value(replacement);
        }
    }
    let gone = old.keys().filter(|key| !new.contains_key(*key));
    gone.filter_map(|key| members.remove(key)).for_each(|member| member.remove());
    if added.is_empty() || has_lines(&object.children()) {
        let neighbour = object.properties().last().and_then(|it| it.indent_text());
        for (key, value) in added {
            indent(&object.append(key, spread(value)), neighbour.as_deref());
        }
        return None;
    }
    // Appending would spread the whole object over several lines.
    Some(verbatim(extended(&object.to_string(), &added)))
}

/// Gives a new `member` the indentation of its `neighbour`. jsonc-parser goes by its depth, which is
/// too far where a line opens several brackets.
fn indent(member: &CstObjectProp, neighbour: Option<&str>) {
    let space = member.previous_sibling().and_then(|it| it.as_whitespace());
    let (Some(wanted), Some(space), Some(value)) = (neighbour, space, member.value()) else {
        return;
    };
    let moved = value.to_string().replace(&format!("\n{space}"), &format!("\n{wanted}"));
    space.set_value(wanted.to_owned());
    member.set_value(verbatim(moved));
}

/// The text of an `object` with `added` after its last member, on the same line.
fn extended(object: &str, added: &[(&String, &Value)]) -> String {
    let (members, close) = object.split_at(object[..object.len() - 1].trim_end().len());
    let space = if members == "{" || members.contains("\": ") { " " } else { "" };
    let mut text = members.to_owned();
    for (key, value) in added {
        if text != "{" {
            text.extend([",", space]);
        }
        text += &format!("{}:{space}{value}", Value::from(key.as_str()));
    }
    text + close
}

fn change_list(list: &CstArray, old: &[Value], new: &[Value]) {
    let fresh = if has_lines(&list.children()) { spread } else { |value: &Value| verbatim(value) };
    let mut items = list.elements().into_iter().zip(old);
    for (index, value) in new.iter().enumerate() {
        // Look ahead for an equal element, but skip no more than the list still has to lose.
        let spare = items.len().saturating_sub(new.len() - index);
        let same = old[old.len() - items.len()..].iter().take(spare + 1).position(|it| it == value);
        items.by_ref().take(same.unwrap_or(0)).for_each(|(node, _)| node.remove());
        match items.next() {
            None => drop(list.append(fresh(value))),
            Some((node, old)) => {
                if let Some(replacement) = change(&node, old, value) {
                    replace(node, replacement);
                }
            }
        }
    }
    items.for_each(|(node, _)| node.remove());
}

fn replace(node: CstNode, replacement: CstInputValue) {
    match node {
        CstNode::Container(CstContainerNode::Object(it)) => it.replace_with(replacement),
        CstNode::Container(CstContainerNode::Array(it)) => it.replace_with(replacement),
        CstNode::Leaf(CstLeafNode::StringLit(it)) => it.replace_with(replacement),
        CstNode::Leaf(CstLeafNode::NumberLit(it)) => it.replace_with(replacement),
        CstNode::Leaf(CstLeafNode::BooleanLit(it)) => it.replace_with(replacement),
        CstNode::Leaf(CstLeafNode::NullKeyword(it)) => it.replace_with(replacement),
        _ => None,
    };
}

fn has_lines(children: &[CstNode]) -> bool {
    children.iter().any(CstNode::is_newline)
}

/// `json` as it stands. jsonc-parser writes the text of a number without looking at it.
fn verbatim(json: impl ToString) -> CstInputValue {
    CstInputValue::Number(json.to_string())
}

/// `value` for jsonc-parser to lay out over lines, with the file's indentation and line ends.
fn spread(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(spread).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, member)| (key.clone(), spread(member))).collect(),
        ),
        _ => verbatim(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn rewritten(text: &str, new: &Value) -> String {
        let result = rewrite(text, &text.parse().unwrap(), new).unwrap();
        assert_eq!(&serde_json::from_str::<Value>(&result).unwrap(), new);
        result
    }

    #[test]
    fn a_new_member_is_laid_out_like_its_neighbours() {
        let new = json!({"a": "é", "b": {"c": [1]}});
        assert_eq!(
            rewritten("{\r\n\t\"a\" : \"\\u00e9\"\r\n}\r\n", &new),
            "{\r\n\t\"a\" : \"\\u00e9\",\r\n\t\"b\": {\r\n\t\t\"c\": [1]\r\n\t}\r\n}\r\n"
        );
        assert_eq!(rewritten(r#"{"a":"é"}"#, &new), r#"{"a":"é","b":{"c":[1]}}"#);
        assert_eq!(rewritten(r#"{"a": 1}"#, &json!({"a": 1, "b": 2})), r#"{"a": 1, "b": 2}"#);
    }

    #[test]
    fn what_is_on_one_line_stays_on_it() {
        let text = "[\n  { \"a\": [1], \"b\": {} },\n  {\"a\": 1, \"b\": 2}\n]\n";
        let new = json!([{"a": [1, {"c": 2}], "b": {"d": 3}, "e": null}, {"b": 2}]);
        assert_eq!(
            rewritten(text, &new),
            "[\n  { \"a\": [1, {\"c\":2}], \"b\": {\"d\": 3}, \"e\": null },\n  { \"b\": 2}\n]\n"
        );
    }

    #[test]
    fn a_removed_element_takes_only_its_own_line() {
        let text = "[\n  {\"a\":  1},\n  { \"a\": 2 },\n\n  {\"a\":3}\n]";
        let without = |gone| (1..=3).filter(|a| *a != gone).map(|a| json!({"a": a})).collect();
        assert_eq!(rewritten(text, &without(1)), "[\n  { \"a\": 2 },\n\n  {\"a\":3}\n]");
        assert_eq!(rewritten(text, &without(2)), "[\n  {\"a\":  1},\n\n  {\"a\":3}\n]");
        assert_eq!(rewritten(text, &without(3)), "[\n  {\"a\":  1},\n  { \"a\": 2 }\n\n]");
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
