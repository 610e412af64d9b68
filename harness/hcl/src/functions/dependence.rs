//! What the result of a function takes over from its arguments: being open, or being sensitive.

use super::Outcome;
use crate::evaluator::Evaluator;
use crate::value::Value;

/// These put their arguments side by side or convert them, and look at no text.
const COPYING: &[&str] = &[
    "concat",
    "flatten",
    "format",
    "join",
    "jsonencode",
    "merge",
    "nonsensitive",
    "reverse",
    "sensitive",
    "tolist",
    "tomap",
    "tonumber",
    "toset",
    "tostring",
    "values",
    "zipmap",
];

/// These change a text in places, and often leave a stand-in inside it whole.
const EDITING: &[&str] =
    &["chomp", "lower", "replace", "trimprefix", "trimspace", "trimsuffix", "upper"];

/// A shorter secret is inside other text by chance.
const DISTINCTIVE: usize = 4;

impl Evaluator<'_> {
    /// The open value without which `outcome` is not what the function `name` would really give.
    pub(super) fn deciding(
        &self,
        name: &str,
        arguments: &[Value],
        outcome: &Outcome,
    ) -> Option<String> {
        let open = &self.stand_ins;
        let in_any = |values: &[Value]| values.iter().find_map(|value| open.within(value));
        let count = |text: &str| open.in_text(text).count();
        match (name, arguments, outcome) {
            (_, _, Ok(None)) => None,
            ("lookup", [map, key, ..], _) if map.attributes().is_ok() => {
                open.within(key).or_else(|| open.in_keys(map))
            }
            (_, _, Err(_)) => in_any(arguments),
            _ if COPYING.contains(&name) => None,
            ("element" | "slice", [_, places @ ..], _) => in_any(places),
            ("keys", ..) => None,
            (
                "length",
                [Value::Tuple(_) | Value::List(..) | Value::Object(_) | Value::Map(..)],
                _,
            ) => None,
            // The stand-in stays one, and stands for whichever argument is taken.
            ("coalesce", ..) => None,
            ("jsondecode", _, Ok(Some(decoded))) if decoded.text().is_err() => None,
            (_, [Value::String(text), rest @ ..], Ok(Some(Value::String(edited))))
                if EDITING.contains(&name)
                    && in_any(rest).is_none()
                    && count(text) == count(edited) =>
            {
                None
            }
            _ => in_any(arguments),
        }
    }

    /// Marks `result` as sensitive if the function `name` has made new text of a sensitive value.
    pub(super) fn inherit_sensitivity(
        &mut self,
        name: &str,
        arguments: &[Value],
        result: &Value,
    ) -> Result<(), String> {
        let only_moves =
            COPYING.contains(&name) || ["lookup", "element", "slice", "coalesce"].contains(&name);
        if self.sensitive.is_empty()
            || only_moves
            || matches!(result, Value::Bool(_) | Value::Number(_))
        {
            return Ok(());
        }
        for argument in arguments {
            if self.is_sensitive(argument)? {
                self.sensitive.push(result.clone());
                break;
            }
        }
        Ok(())
    }

    /// Whether `value` is sensitive as a whole, or is text that holds a sensitive value.
    pub(crate) fn is_sensitive(&mut self, value: &Value) -> Result<bool, String> {
        fn shows(secret: &Value, value: &Value) -> bool {
            match (secret, value) {
                _ if secret == value => true,
                (Value::String(secret), Value::String(text)) => {
                    secret.len() >= DISTINCTIVE && text.contains(secret)
                }
                _ => secret.children().any(|part| shows(part, value)),
            }
        }
        self.count_bytes(self.sensitive.len())?;
        Ok(self.sensitive.iter().any(|secret| shows(secret, value)))
    }
}
