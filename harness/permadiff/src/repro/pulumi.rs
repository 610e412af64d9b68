//! A task definition as a program in Pulumi YAML.

use permadiff_ecs::{TASK, terraform};
use permadiff_engine::schema::Schema;
use serde_json::Value;

/// A key that starts so is a call, and only interpolation gets round that.
const CALL: &str = "fn::";

pub(super) fn program(task: &Value) -> String {
    let properties = block(&terraform::to_body(task), &[]).join("\n      ");
    let variables =
        if properties.contains("${colon}:") { "variables:\n  colon: \":\"\n" } else { "" };
    format!(
        "name: repro\nruntime: yaml\n{variables}resources:\n  example:\n    \
         type: aws:ecs:TaskDefinition\n    properties:\n      {properties}\n"
    )
}

/// The lines for the body at `path`. Pulumi has a list only for a block that can repeat.
fn block(body: &Value, path: &[&str]) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, value) in body.as_object().into_iter().flatten() {
        let inner = [path, &[name.as_str()]].concat();
        let (key, member) = (camel_case(name), terraform::member_name(name));
        match value {
            Value::String(text) if inner == [terraform::CONTAINERS] => {
                lines.extend(document(&key, text));
            }
            Value::Array(bodies) if terraform::is_block(&inner) => {
                if path.is_empty() && matches!(TASK.member(member), Schema::List(_)) {
                    let items = bodies.iter().flat_map(|body| item(block(body, &inner)));
                    lines.extend(nested(member, items.collect(), "[]"));
                } else if let Some(body) = bodies.first() {
                    lines.extend(nested(&key, block(body, &inner), "{}"));
                }
            }
            Value::Null => {}
            _ => lines.push(format!("{key}: {}", flow(value))),
        }
    }
    lines
}

fn nested(key: &str, lines: Vec<String>, empty: &str) -> Vec<String> {
    if lines.is_empty() {
        return vec![format!("{key}: {empty}")];
    }
    [format!("{key}:")].into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
}

fn item(lines: Vec<String>) -> Vec<String> {
    let Some((first, rest)) = lines.split_first() else { return vec!["- {}".to_owned()] };
    [format!("- {first}")].into_iter().chain(rest.iter().map(|line| format!("  {line}"))).collect()
}

/// JSON text as a literal block, which keeps its nulls and the order of its keys.
fn document(key: &str, text: &str) -> Vec<String> {
    let Ok(parsed) = serde_json::from_str::<Value>(text) else {
        return vec![format!("{key}: {}", string(text))];
    };
    let escape = |character: char| {
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
    };
    let pretty = printable(&format!("{parsed:#}"), escape).replace('$', "$$");
    [format!("{key}: |")]
        .into_iter()
        .chain(pretty.lines().map(|line| format!("  {line}")))
        .collect()
}

/// `value` on one line.
fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(members) => {
            let key = |key: &str| {
                if key.to_ascii_lowercase().starts_with(CALL) {
                    string(key).replacen(':', "${colon}", 1)
                } else {
                    string(key)
                }
            };
            let entries =
                members.iter().map(|(name, value)| format!("{}: {}", key(name), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

/// A quoted string. Pulumi reads `$$` as `$`, and so `$${` as no interpolation.
fn string(text: &str) -> String {
    let quoted = Value::from(text.replace('$', "$$")).to_string();
    printable(&quoted, |character| format!("\\U{:08x}", u32::from(character)))
}

/// YAML refuses some characters beyond ASCII, and takes others for line ends.
fn printable(text: &str, escape: impl Fn(char) -> String) -> String {
    let one = |character: char| match character {
        '\n' | ' '..='~' => character.to_string(),
        _ => escape(character),
    };
    text.chars().map(one).collect()
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    let camel = words.fold(first, |mut camel, word| {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|letter| letter.to_ascii_uppercase()));
        camel + letters.as_str()
    });
    let is_plain = !camel.is_empty() && camel.chars().all(|letter| letter.is_ascii_alphanumeric());
    if is_plain { camel } else { string(name) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn blocks_take_pulumis_names_and_text_stays_text() {
        let task = json!({
            "family": "no",
            "containerDefinitions": [{"command": ["${HOME} $$ 🙂\n"], "user": null}],
            "volumes": [
                {"name": "a: #\u{2028}", "dockerVolumeConfiguration": {"driverOpts": {"fn::readFile": "${x}"}}},
                {},
            ],
            "ephemeralStorage": {"sizeInGiB": 21},
        });
        let expected = r#"name: repro
runtime: yaml
variables:
  colon: ":"
resources:
  example:
    type: aws:ecs:TaskDefinition
    properties:
      family: "no"
      containerDefinitions: |
        [
          {
            "command": [
              "$${HOME} $$$$ \ud83d\ude42\n"
            ],
            "user": null
          }
        ]
      volumes:
        - name: "a: #\U00002028"
          dockerVolumeConfiguration:
            driverOpts: {"fn${colon}:readFile": "$${x}"}
        - {}
      ephemeralStorage:
        sizeInGib: 21
"#;
        assert_eq!(program(&task), expected);
    }
}
