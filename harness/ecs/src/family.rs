//! The name of a family inside one trial's sandbox. It is valid exactly when the original name is.

use crate::twin::NAME_LIMIT;
use serde_json::Value;
use std::hash::{DefaultHasher, Hash, Hasher};

/// What is kept of a long name. The rest of the limit is room for the prefix and a hash.
const LONGEST_KEPT: usize = 128;

/// `task` with `prefix` before its family. One without a family stays as it is, to be refused.
pub fn with_prefix(task: &Value, prefix: &str) -> Value {
    let mut inside = task.clone();
    if let Some(Value::String(family)) = inside.get_mut("family")
        && !family.is_empty()
    {
        *family = format!("{prefix}{}", shortened(family));
    }
    inside
}

/// Undoes [`with_prefix`] in what came back for `task`.
pub fn restore(answer: &mut Value, task: &Value, prefix: &str) {
    if let Some(Value::String(family)) = answer.get_mut("family")
        && let Some(own) = family.strip_prefix(prefix)
    {
        let written = task["family"].as_str().filter(|written| shortened(written) == own);
        *family = written.unwrap_or(own).to_owned();
    }
}

/// A shorter name if `name` is long and valid, and else `name` itself.
fn shortened(name: &str) -> String {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    if !(LONGEST_KEPT + 1..=NAME_LIMIT).contains(&name.len()) || !name.bytes().all(is_allowed) {
        return name.to_owned();
    }
    let mut hash = DefaultHasher::new();
    name.hash(&mut hash);
    format!("{}-{:x}", &name[..LONGEST_KEPT], hash.finish())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::twin::{self, Rules};
    use serde_json::json;

    #[test]
    fn a_family_is_as_valid_inside_as_outside_and_comes_back_whole() {
        let round_trip = |family: &str| {
            let container = json!({"name": "app", "image": "nginx", "memory": 64});
            let task = json!({"family": family, "containerDefinitions": [container]});
            let mut answer = twin::register(&with_prefix(&task, "t1-"), &Rules::default()).ok()?;
            restore(&mut answer, &task, "t1-");
            Some(answer["family"].take())
        };
        let long = |end: &str| "x".repeat(NAME_LIMIT - 1) + end;
        for valid in ["a".into(), long("a"), long("b")] {
            assert_eq!(round_trip(&valid), Some(valid.into()));
        }
        for invalid in [String::new(), long("."), long("ab")] {
            assert_eq!(round_trip(&invalid), None);
        }
        assert_ne!(shortened(&long("a")), shortened(&long("b")));
    }
}
