//! Keeps environment values, and values that are marked sensitive, out of all that is shown.

use permadiff_core::breach::Symptom;
use permadiff_core::diff::{Difference, Form};
use permadiff_core::ecs::TASK;
use permadiff_core::finding::Finding;
use permadiff_core::input::Definition;
use permadiff_core::path::{Step, nodes, within};
use permadiff_core::shape::Shape;
use serde_json::Value;
use std::collections::HashMap;

const VARIABLE_VALUE: &str = "containerDefinitions[].environment[].value";
const MASKED: &str = "(masked)";

/// How the paths of names, and of references to them, end.
const NAMES: [&str; 5] = ["family", ".name", ".containerName", ".sourceContainer", ".sourceVolume"];

/// A shorter secret turns up inside other text by chance, so only a whole word counts as one.
const DISTINCTIVE: usize = 8;

/// What must not be shown of some definitions.
#[derive(Clone, Default)]
pub(crate) struct Mask {
    /// Each secret, with a number that tells it from the others.
    numbers: HashMap<String, usize>,
    /// The values that are secret wherever they went, even into a name.
    marked: Vec<String>,
    /// The members of the request that are secret as a whole.
    members: Vec<String>,
}

impl Mask {
    /// Also hides the secrets of `task`, which is a version of `definition`.
    pub(crate) fn and(mut self, definition: &Definition, task: &Value) -> Self {
        self.members.extend_from_slice(&definition.sensitive);
        self.marked.extend(definition.secrets.iter().filter(|it| !it.is_empty()).cloned());
        self.and_variables(task)
    }

    /// Also hides the environment values of `task`.
    pub(crate) fn and_variables(mut self, task: &Value) -> Self {
        let mut secrets = self.marked.clone();
        for node in nodes(task, &TASK) {
            let pattern = node.path.pattern(&TASK);
            if pattern == VARIABLE_VALUE || self.covers(&pattern) {
                secrets.extend(scalar(node.value));
                if let (Shape::Map(_), Value::Object(entries)) = (node.shape, node.value) {
                    secrets.extend(entries.keys().cloned());
                }
            }
        }
        self.number(secrets);
        self
    }

    fn number(&mut self, secrets: impl IntoIterator<Item = String>) {
        for secret in secrets {
            let next = self.numbers.len() + 1;
            self.numbers.entry(secret).or_insert(next);
        }
    }

    fn covers(&self, pattern: &str) -> bool {
        self.members.iter().any(|member| within(pattern, member))
    }

    /// A message from the provider or the backend, which may quote anything that it was given.
    pub(crate) fn text(&self, text: &str) -> String {
        scrub(text, self.numbers.keys())
    }

    /// A request. Equal secrets stay equal and different ones different, so it behaves the same.
    pub(crate) fn task(&self, task: &Value) -> Value {
        self.value(task, "", &TASK)
    }

    /// A difference between two requests.
    pub(crate) fn difference(&self, difference: &Difference) -> Difference {
        let mut masked = difference.clone();
        masked.place = match self.covers(&difference.path) {
            true => difference.path.clone(),
            false => scrub(&difference.place, &self.marked),
        };
        let shape = difference.at.0.iter().fold(&TASK, |shape, step| match step {
            Step::Key(key) => shape.member(key),
            Step::Index(_) => shape.element(),
        });
        // The two sides of a respelling are keys.
        if difference.form != Form::Respelled {
            for value in [&mut masked.before, &mut masked.after].into_iter().flatten() {
                *value = self.value(value, &difference.path, shape);
            }
        }
        masked
    }

    /// A finding, in every part.
    pub(crate) fn finding(&self, finding: &Finding) -> Finding {
        // Shrinking brings in values of its own, which must stay apart too.
        let mut mask = self.clone();
        let tasks = [&finding.task].into_iter().chain(&finding.edit);
        let values = tasks.flat_map(|task| nodes(task, &TASK));
        let variables = values.filter(|node| node.path.pattern(&TASK) == VARIABLE_VALUE);
        mask.number(variables.filter_map(|node| scalar(node.value)));
        let mut masked = finding.clone();
        masked.causes = finding.causes.iter().map(|cause| mask.difference(cause)).collect();
        masked.sides = None;
        for task in [&mut masked.task].into_iter().chain(&mut masked.edit).chain(&mut masked.fix) {
            *task = mask.task(task);
        }
        if let Symptom::Failure(failure) = &mut masked.symptom {
            (failure.message, failure.input) = (self.text(&failure.message), None);
        }
        masked
    }

    fn value(&self, value: &Value, pattern: &str, shape: &'static Shape) -> Value {
        match (value, shape) {
            (Value::Array(items), _) => {
                let pattern = format!("{pattern}[]");
                items.iter().map(|item| self.value(item, &pattern, shape.element())).collect()
            }
            (Value::Object(entries), Shape::Map(_)) => (entries.iter())
                .map(|(key, entry)| {
                    let key = self.secret(key, pattern, true).unwrap_or_else(|| key.clone());
                    (key, self.value(entry, pattern, &Shape::Any))
                })
                .collect(),
            (Value::Object(members), _) => (members.iter())
                .map(|(key, member)| {
                    let name = shape.field(key).map_or(key.as_str(), |field| field.name);
                    let inner = format!("{pattern}.{name}");
                    (
                        key.clone(),
                        self.value(member, inner.trim_start_matches('.'), shape.member(key)),
                    )
                })
                .collect(),
            _ => {
                let is_name = !value.is_string() || NAMES.iter().any(|end| pattern.ends_with(end));
                let masked = scalar(value).and_then(|text| self.secret(&text, pattern, is_name));
                masked.map_or_else(|| value.clone(), Value::from)
            }
        }
    }

    /// What is shown for `text` at `pattern`, unless it is shown as it is. A variable often
    /// repeats a name, which does not make the name a secret.
    fn secret(&self, text: &str, pattern: &str, is_name: bool) -> Option<String> {
        match self.numbers.get(text) {
            Some(number) if pattern == VARIABLE_VALUE || self.covers(pattern) => {
                return Some(format!("(masked {number})"));
            }
            None if pattern == VARIABLE_VALUE => return Some(MASKED.to_owned()),
            _ => {}
        }
        let repeated = self.numbers.keys().filter(|secret| !is_name && secret.len() >= DISTINCTIVE);
        Some(scrub(text, self.marked.iter().chain(repeated))).filter(|scrubbed| scrubbed != text)
    }
}

/// The text of a string that is not empty, or of a number.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// `text` without `secrets`, whether they stand in it plainly or escaped as Go or JSON escapes them.
fn scrub<'a>(text: &str, secrets: impl IntoIterator<Item = &'a String>) -> String {
    let mut hidden = vec![false; text.len()];
    let escapes = text.contains('\\');
    for secret in
        secrets.into_iter().filter(|secret| !secret.is_empty() && secret.len() <= text.len())
    {
        let mut spellings = vec![secret.clone()];
        if escapes {
            let json = escaped(secret);
            let go = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
            spellings.extend([escaped(&json), escaped(&go), json, go]);
        }
        for (start, found) in
            spellings.iter().flat_map(|spelling| text.match_indices(spelling.as_str()))
        {
            let end = start + found.len();
            let in_word = text[..start].ends_with(char::is_alphanumeric)
                || text[end..].starts_with(char::is_alphanumeric);
            if secret.len() >= DISTINCTIVE || !in_word {
                hidden[start..end].fill(true);
            }
        }
    }
    let mut scrubbed = String::new();
    for (offset, character) in text.char_indices() {
        if !hidden[offset] {
            scrubbed.push(character);
        } else if offset == 0 || !hidden[offset - 1] {
            scrubbed += MASKED;
        }
    }
    scrubbed
}

fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use permadiff_core::diff::diff;
    use serde_json::json;

    fn task(values: [&str; 3], command: &str) -> Value {
        let variables = values.map(|value| json!({"name": "A", "Value": value}));
        json!({"containerDefinitions": [{"name": "web", "command": [command], "Environment": variables}]})
    }

    #[test]
    fn values_are_masked_alike_only_where_they_are_alike() {
        let real = task(["web", "hunter2-hunter2", "web"], "login -p hunter2-hunter2");
        let mask = Mask::default().and(&Definition::default(), &real);
        assert_eq!(
            mask.task(&real),
            task(["(masked 1)", "(masked 2)", "(masked 1)"], "login -p (masked)")
        );
    }

    #[test]
    fn a_message_loses_secrets_however_it_quotes_them() {
        let mask = Mask::default().and(&Definition::default(), &task(["a\"<b>\n", "7", ""], ""));
        assert_eq!(
            mask.text(r#"bad "a\"<b>\n", "a\"\u003cb\u003e\n" and 7 at 175"#),
            r#"bad "(masked)", "(masked)" and (masked) at 175"#
        );
    }

    #[test]
    fn a_sensitive_member_shows_only_its_paths_and_what_the_server_added() {
        let mut definition = Definition::default();
        definition.sensitive.push("containerDefinitions".into());
        let real = json!({"containerDefinitions": [{"name": "vault", "cpu": 77, "dockerLabels": {"k3y": "x"}}]});
        let stored = json!({"containerDefinitions": [{"name": "vault", "cpu": 77, "user": "0"}]});
        let mask = Mask::default().and(&definition, &real);
        let differences: Vec<_> =
            diff(&real, &stored, &TASK).iter().map(|it| mask.difference(it)).collect();
        let shown = json!([mask.task(&real), differences]).to_string();
        assert!(["vault", "77", "k3y", "\"x\""].iter().all(|it| !shown.contains(it)), "{shown}");
        assert_eq!(differences[1].after, Some("0".into()));
    }
}
