//! The names that one trial's families have on a backend.

use super::Tenancy;
use permadiff_core::twin::NAME_LIMIT;
use serde_json::Value;
use std::cell::RefCell;

/// What is kept of a long name. The rest of the limit is room for prefixes and a number.
const LONGEST_KEPT: usize = 128;

/// Moves definitions into a tenancy and out again. A family is valid inside if it is outside.
pub struct Families {
    prefix: String,
    /// Each name that had to be shortened, after what stands for it.
    aliases: RefCell<Vec<(String, String)>>,
}

impl Families {
    /// The names within `tenancy`.
    pub fn of(tenancy: &dyn Tenancy) -> Self {
        Self { prefix: tenancy.prefix().to_owned(), aliases: RefCell::default() }
    }

    /// `definition` with its family moved into the tenancy.
    pub fn enter(&self, definition: &Value) -> Value {
        let mut inside = definition.clone();
        if let Some(Value::String(family)) = inside.get_mut("family")
            && !family.is_empty()
        {
            *family = self.prefix.clone() + self.alias(family).as_ref().unwrap_or(family);
        }
        inside
    }

    /// The reverse of [`Self::enter`].
    pub fn leave(&self, mut definition: Value) -> Value {
        if let Some(Value::String(family)) = definition.get_mut("family")
            && let Some(own) = family.strip_prefix(&self.prefix)
        {
            let aliases = self.aliases.borrow();
            let full = aliases.iter().find(|(alias, _)| alias == own);
            *family = full.map_or(own, |(_, name)| name).to_owned();
        }
        definition
    }

    /// `message` without the prefix, which differs from run to run and is no business of the user's.
    pub fn hide_prefix(&self, message: &str) -> String {
        message.replace(&self.prefix, "")
    }

    /// A shorter name for `name`, if it is long and valid.
    fn alias(&self, name: &str) -> Option<String> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if !(LONGEST_KEPT + 1..=NAME_LIMIT).contains(&name.len()) || !name.bytes().all(is_allowed) {
            return None;
        }
        let mut aliases = self.aliases.borrow_mut();
        let number = aliases.iter().position(|(_, full)| full == name).unwrap_or(aliases.len());
        let alias = format!("{}-{number}", &name[..LONGEST_KEPT]);
        if number == aliases.len() {
            aliases.push((alias.clone(), name.to_owned()));
        }
        Some(alias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Backend, Twin};
    use permadiff_core::twin::Rules;
    use serde_json::json;

    #[test]
    fn a_family_is_as_valid_inside_as_outside_and_comes_back_whole() {
        let twin = Twin::start().unwrap();
        let tenancy = twin.tenancy(&Rules::default()).unwrap();
        let families = Families::of(&*tenancy);
        let round_trip = |family: &str| {
            let container = json!({"name": "app", "image": "nginx", "memory": 64});
            let task = json!({"family": family, "containerDefinitions": [container]});
            let arn = tenancy.register(&families.enter(&task)).ok()?;
            Some(families.leave(tenancy.describe(&arn).unwrap())["family"].take())
        };
        let long = |end: &str| "x".repeat(NAME_LIMIT - 1) + end;
        for valid in ["a".into(), long("a"), long("b"), long("a")] {
            assert_eq!(round_trip(&valid), Some(valid.into()));
        }
        for invalid in [String::new(), long("."), long("ab")] {
            assert_eq!(round_trip(&invalid), None);
        }
    }
}
