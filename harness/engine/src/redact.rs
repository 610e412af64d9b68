//! Keeps secrets out of everything that is shown or saved as a report.

mod scrub;

use crate::diff::{Difference, Form};
use crate::finding::Finding;
use crate::path::{Node, Path, Step, nodes, within};
use crate::schema::Schema;
use crate::violation::Symptom;
use scrub::{scrub, scrub_message};
use serde_json::Value;
use std::collections::HashMap;

const MASKED: &str = "(masked)";

/// A shorter secret turns up inside other text by chance, so only a whole word counts as one.
const DISTINCTIVE: usize = 8;

/// Hides the values of sensitive attributes, wherever else they turn up, and any further secrets
/// that it is told of.
#[derive(Clone)]
pub struct Redactor<'a> {
    schema: &'a Schema,
    /// Each secret, with a number that tells it from the others.
    numbers: HashMap<String, usize>,
    /// The values that are secret wherever they went, even into a name.
    marked: Vec<String>,
    /// The patterns of the attributes that the user has marked as sensitive.
    attributes: Vec<String>,
}

impl<'a> Redactor<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, numbers: HashMap::new(), marked: Vec::new(), attributes: Vec::new() }
    }

    /// For cases that the harness has made up, which hold nothing of the user's.
    pub fn without_secrets() -> Self {
        Self::new(&Schema::Any)
    }

    /// Also hides these `values`, and all that is in the `attributes` with these patterns.
    pub fn mark(&mut self, values: &[String], attributes: &[String]) {
        self.attributes.extend_from_slice(attributes);
        self.marked.extend(values.iter().filter(|it| !it.is_empty()).cloned());
        self.number(self.marked.clone());
    }

    pub fn learn(&mut self, configuration: &Value) {
        let mut secrets = Vec::new();
        for Node { path, value, schema, .. } in nodes(configuration, self.schema) {
            if self.is_sensitive(&path) || self.is_marked(&path) {
                secrets.extend(scalar(value));
                if let (Schema::Map(..), Value::Object(entries)) = (schema, value) {
                    secrets.extend(entries.keys().cloned());
                }
            }
        }
        self.number(secrets);
    }

    pub fn secrets(&self) -> Vec<String> {
        self.numbers.keys().cloned().collect()
    }

    fn number(&mut self, secrets: Vec<String>) {
        for secret in secrets {
            let next = self.numbers.len() + 1;
            self.numbers.entry(secret).or_insert(next);
        }
    }

    fn is_sensitive(&self, path: &Path) -> bool {
        path.attributes(self.schema).any(|it| it.is_sensitive || it.is_write_only)
    }

    fn is_marked(&self, path: &Path) -> bool {
        self.attributes.iter().any(|marked| within(&path.pattern(self.schema), marked))
    }

    /// A message from the provider or the backend, which may quote anything that it was given.
    pub fn text(&self, text: &str) -> String {
        scrub_message(text, self.numbers.keys())
    }

    /// Equal secrets stay equal and different ones different, so the result behaves the same.
    pub fn configuration(&self, configuration: &Value) -> Value {
        self.value(configuration, &Path::default(), self.schema)
    }

    /// What the other side makes of a marked value, such as its lower case, is as secret as it is.
    fn learn_rewrite(&mut self, difference: &Difference) {
        if let (Some(Value::String(before)), Some(Value::String(after))) =
            (&difference.before, &difference.after)
        {
            for (one, other) in [(before, after), (after, before)] {
                if scrub(one, &self.marked) != *one && scrub(other, &self.marked) == *other {
                    self.mark(std::slice::from_ref(other), &[]);
                }
            }
        }
    }

    pub fn difference(&self, difference: &Difference) -> Difference {
        let mut all = self.clone();
        all.learn_rewrite(difference);
        all.known_difference(difference)
    }

    fn known_difference(&self, difference: &Difference) -> Difference {
        let (mut masked, at) = (difference.clone(), &difference.at);
        let schema = at.0.iter().fold(self.schema, |schema, step| step.schema_in(schema));
        let hides_keys = at.attributes(self.schema).any(|it| it.is_sensitive && it.schema.is_map());
        masked.place = if hides_keys || self.is_marked(at) {
            difference.path.clone()
        } else {
            scrub(&difference.place, &self.marked)
        };
        // The two sides of a respelling are keys.
        if difference.form != Form::Respelled {
            for value in [&mut masked.before, &mut masked.after].into_iter().flatten() {
                *value = self.value(value, at, schema);
            }
        }
        masked
    }

    pub fn finding(&self, finding: &Finding) -> Finding {
        // Shrinking brings in values of its own, which must stay apart too.
        let mut all = self.clone();
        finding.case.configurations().for_each(|it| all.learn(it));
        let noise = finding.sides.iter().flat_map(|sides| &sides.noise);
        for difference in finding.causes.iter().chain(&finding.other_causes).chain(noise) {
            all.learn_rewrite(difference);
        }
        let mut masked = finding.clone();
        masked.case.setup.clear();
        let mut values = Vec::from_iter(masked.case.configurations_mut().chain(&mut masked.fix));
        let mut differences =
            Vec::from_iter(masked.causes.iter_mut().chain(&mut masked.other_causes));
        if let Some(sides) = masked.sides.as_deref_mut() {
            values.extend([&mut sides.sent, &mut sides.returned]);
            differences.extend(&mut sides.noise);
        }
        values.into_iter().for_each(|value| *value = all.configuration(value));
        differences.into_iter().for_each(|it| *it = all.known_difference(it));
        for request in masked.proof.iter_mut().flat_map(|proof| &mut proof.requests) {
            *request = all.text(request);
        }
        if let Symptom::Failure(failure) = &mut masked.symptom {
            failure.message = self.text(&failure.message);
            failure.site = self.text(&failure.site);
            failure.input = None;
        }
        masked
    }

    fn value(&self, value: &Value, at: &Path, schema: &Schema) -> Value {
        match value {
            Value::Array(items) => {
                let at = at.join(Step::Index(0));
                items.iter().map(|item| self.value(item, &at, schema.element())).collect()
            }
            Value::Object(members) => {
                let member = |(key, member): (&String, &Value)| {
                    let shown = if schema.is_map() { self.hidden(key, at, true) } else { None };
                    let member =
                        self.value(member, &at.join(Step::Key(key.clone())), schema.member(key));
                    (shown.unwrap_or_else(|| key.clone()), member)
                };
                members.iter().map(member).collect()
            }
            _ => {
                let is_name = !value.is_string()
                    || at.attributes(self.schema).last().is_some_and(|it| it.is_name);
                let masked = scalar(value).and_then(|text| self.hidden(&text, at, is_name));
                masked.map_or_else(|| value.clone(), Value::from)
            }
        }
    }

    /// What is shown for `text`, unless it is shown as it is. A secret often repeats a name, which
    /// does not make the name a secret.
    fn hidden(&self, text: &str, at: &Path, is_name: bool) -> Option<String> {
        match self.numbers.get(text) {
            Some(number) if self.is_sensitive(at) || self.is_marked(at) => {
                return Some(format!("(masked {number})"));
            }
            None if self.is_sensitive(at) => return Some(MASKED.to_owned()),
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
