//! Replaces the user's names and values in a case with neutral ones, while a condition stays true.

mod vocabulary;

use crate::TASK;
use crate::terraform::LOCAL_ATTRIBUTES;
use permadiff_engine::case::Case;
use permadiff_engine::schema::Schema;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Neutral {
    pub case: Case,
    /// The paths that still hold a value or key of the user's, since no stand-in was accepted.
    pub needed: Vec<String>,
}

/// A value or a key that a user may have chosen.
#[derive(Clone)]
struct Word {
    value: Value,
    /// Where it is, without anything that the user chose.
    path: String,
    /// What the harness itself writes in such a place.
    usual: Vec<Value>,
}

impl Word {
    fn is_public(&self) -> bool {
        let is_same = |usual: &Value| match (usual, &self.value) {
            (Value::String(usual), Value::String(text)) => usual.eq_ignore_ascii_case(text),
            (usual, value) => usual == value,
        };
        self.value == "" || self.value == 0 || self.usual.iter().any(is_same)
    }
}

/// `case`, a task definition and its edit, with each of its own names, values and keys replaced by
/// one that `keeps` accepts. Equal ones stay equal, and different ones different.
pub fn neutralize<E>(
    case: &Case,
    mut keeps: impl FnMut(&Case) -> Result<bool, E>,
) -> Result<Neutral, E> {
    let mut best = case.clone();
    let mut chosen: Vec<Value> = Vec::new();
    // Some values can change only after others, such as a memory limit after its reservation.
    loop {
        let start = best.clone();
        for index in 0..words(&best).len() {
            let all = words(&best);
            let Some(word) = all.get(index) else { break };
            if word.is_public() || chosen.contains(&word.value) {
                continue;
            }
            for stand_in in stand_ins(&word.value, &all) {
                let candidate = replaced(&best, &word.value, &stand_in);
                if candidate == best || keeps(&candidate)? {
                    best = candidate;
                    chosen.push(stand_in);
                    break;
                }
            }
        }
        if best == start {
            break;
        }
    }
    // A value that must equal a public one reveals nothing, as with a host port and its container
    // port.
    chosen.extend(words(&best).into_iter().filter(Word::is_public).map(|word| word.value));
    let is_left = |word: &Word| !chosen.contains(&word.value);
    let mut needed: Vec<_> = words(&best).into_iter().filter(is_left).map(|it| it.path).collect();
    needed.sort();
    needed.dedup();
    Ok(Neutral { case: best, needed })
}

/// What may take the place of `value`, the most natural first.
fn stand_ins(value: &Value, all: &[Word]) -> Vec<Value> {
    let places = all.iter().filter(|word| word.value == *value);
    let mut found: Vec<Value> = places.flat_map(|word| word.usual.clone()).collect();
    let is_free = |other: &Value| other == value || all.iter().all(|word| word.value != *other);
    let numbered = |stem: &str| {
        (1..).map(|number| Value::from(format!("{stem}{number}"))).find(|it| is_free(it))
    };
    match value {
        Value::String(text) => {
            // A finding may depend on how names sort, or on the kinds of character in a value.
            found.extend(["name", "A", "z", ""].into_iter().filter_map(numbered));
            let outline = outline(text, all);
            found.extend([outline.clone().into()].into_iter().chain(numbered(&outline)));
        }
        _ => found.extend([1, 2, 3, 256, 1024, 4096, 65535, -1].map(Value::from)),
    }
    if value.is_f64() {
        found.extend([1.0, 0.5].map(Value::from));
    }
    found.retain(|other| other.is_string() == value.is_string() && is_free(other));
    found
}

/// `text` with each run of one kind of character cut to one fixed character. A part between colons
/// stays if it is a public word of the case, since a link names its container that way.
fn outline(text: &str, all: &[Word]) -> String {
    let kind = |character: char| match character {
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        '0'..='9' => '1',
        _ if character.is_ascii() => character,
        _ => 'é',
    };
    let part = |part: &str| {
        if all.iter().any(|word| word.value == part && word.is_public()) {
            return part.to_owned();
        }
        let mut kinds: Vec<char> = part.chars().map(kind).collect();
        kinds.dedup();
        kinds.into_iter().collect()
    };
    text.split(':').map(part).collect::<Vec<_>>().join(":")
}

fn replaced(case: &Case, old: &Value, new: &Value) -> Case {
    rewrite(case, &mut |word| match (&word.value, old, new) {
        _ if word.is_public() => word.value,
        (value, ..) if value == old => new.clone(),
        (Value::String(text), Value::String(old), Value::String(new)) => {
            let parts = text.split(':').map(|part| if part == old { new } else { part });
            parts.collect::<Vec<_>>().join(":").into()
        }
        _ => word.value,
    })
}

fn words(case: &Case) -> Vec<Word> {
    let mut found = Vec::new();
    rewrite(case, &mut |word| {
        found.push(word.clone());
        word.value
    });
    found
}

fn rewrite(case: &Case, change: &mut dyn FnMut(Word) -> Value) -> Case {
    let mut changed = case.clone();
    for document in changed.configurations_mut() {
        *document = walk(document, &TASK, "", &[], change);
    }
    changed
}

/// `usual` is what the member around `value` is known to hold, beside the examples of `schema`.
fn walk(
    value: &Value,
    schema: &Schema,
    path: &str,
    usual: &[Value],
    change: &mut dyn FnMut(Word) -> Value,
) -> Value {
    match value {
        Value::Null | Value::Bool(_) => value.clone(),
        Value::String(_) | Value::Number(_) => {
            let usual = [&schema.examples(), usual].concat();
            change(Word { value: value.clone(), path: path.to_owned(), usual })
        }
        Value::Array(items) => (items.iter())
            .map(|item| walk(item, schema.element(), &format!("{path}[]"), usual, change))
            .collect(),
        Value::Object(members) => (members.iter())
            .map(|(key, member)| {
                if let Some(attribute) = schema.attribute(key) {
                    let path = format!("{path}.{}", attribute.name);
                    let path = path.trim_start_matches('.');
                    let mut usual = vocabulary::under(&attribute.name).to_vec();
                    usual.extend(attribute.default.clone());
                    if let Some((least, most)) = attribute.bounds {
                        usual.extend([least, most].map(Value::from));
                    }
                    return (key.clone(), walk(member, &attribute.schema, path, &usual, change));
                }
                let entries = if let Schema::Map(_, entries) = schema { &entries[..] } else { &[] };
                let (mut keys, mut usual) = (Vec::new(), vocabulary::under(key).to_vec());
                if !usual.is_empty() || LOCAL_ATTRIBUTES.contains(&key.as_str()) {
                    keys.push(Value::from(key.as_str()));
                }
                keys.extend(entries.iter().map(|entry| Value::from(entry.0.as_str())));
                usual.extend(entries.iter().map(|entry| Value::from(entry.1.as_str())));
                let word = Word { value: key.as_str().into(), path: path.to_owned(), usual: keys };
                let key = change(word).as_str().unwrap_or(key).to_owned();
                (key, walk(member, &Schema::Any, path, &usual, change))
            })
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::twin::{self, Rules};
    use serde_json::json;

    fn neutral(case: &Case, keeps: impl Fn(&Case) -> bool) -> Neutral {
        neutralize(case, |case| Ok::<_, ()>(keeps(case))).unwrap()
    }

    fn with(container: Value) -> Case {
        Case::new(json!({"family": "example", "containerDefinitions": [container]}))
    }

    #[test]
    fn nothing_of_the_user_is_left_in_a_task_that_ecs_still_accepts() {
        let task = |secret: &str| {
            json!({
                "family": "acme-billing",
                "executionRoleArn": "arn:aws:iam::987654321098:role/acme",
                "tags": [{"key": "acme-owner", "value": "acme-jo"}],
                "volumes": [{"name": "acme-disk", "dockerVolumeConfiguration": {"labels": {"acme-k": "acme-v"}}}],
                "containerDefinitions": [
                    {"name": "acme-db", "image": "acme/db", "memory": 9876, "memoryReservation": 987},
                    {
                        "Name": "acme-api", "image": "987654321098.dkr.ecr/acme", "memory": 9876,
                        "links": ["acme-db:acme"], "acme-note": {"acme-inner": [9870.5]},
                        "environment": [{"name": "ACME_KEY", "value": secret}],
                        "mountPoints": [{"sourceVolume": "acme-disk", "containerPath": "/acme"}],
                        "logConfiguration": {"logDriver": "awslogs", "options": {
                            "awslogs-group": "/acme", "awslogs-region": "acme-west-9"
                        }},
                    },
                ],
            })
        };
        let accepted = |case: &Case| {
            case.configurations()
                .all(|task| twin::register(&TASK.canonical(task), &Rules::default()).is_ok())
        };
        let case = Case::edited(task("acme-old"), task("acme-new"));
        twin::register(&TASK.canonical(&case.configuration), &Rules::default()).unwrap();
        let Neutral { case, needed } = neutral(&case, accepted);
        let text = json!([case.configuration, case.edit]).to_string().to_lowercase();
        assert!(
            needed.is_empty() && !text.contains("acme") && !text.contains("987"),
            "{needed:?} {text}"
        );
        assert!(accepted(&case) && case.edit.as_ref() != Some(&case.configuration));
    }

    #[test]
    fn a_repeated_name_stays_repeated_and_others_stay_apart() {
        let variables = ["SECRET", "OTHER", "SECRET"].map(|name| json!({"name": name}));
        let found = neutral(&with(json!({"environment": variables})), |_| true);
        let expected = ["A", "PORT", "A"].map(|name| json!({"name": name}));
        assert_eq!(found.case, with(json!({"environment": expected})));
    }

    #[test]
    fn a_value_that_matters_by_its_form_keeps_only_that() {
        let ends_in_space = |case: &Case| case.configuration.to_string().contains(" \"");
        let found = neutral(&with(json!({"user": "Hunter22 "})), ends_in_space);
        assert_eq!(found, Neutral { case: with(json!({"user": "Aa1 "})), needed: Vec::new() });
    }

    #[test]
    fn a_value_that_must_equal_a_public_one_is_not_the_users() {
        let case = with(json!({"portMappings": [{"containerPort": 9000, "hostPort": 9000}]}));
        assert_eq!(neutral(&case, |_| false).needed, [""; 0]);
    }

    #[test]
    fn a_value_that_nothing_can_replace_is_named_by_its_path_alone() {
        let case = with(json!({"dockerLabels": {"private": "magic"}}));
        let found = neutral(&case, |case| case.configuration.to_string().contains("magic"));
        assert_eq!(found.needed, ["containerDefinitions[].dockerLabels"]);
    }
}
