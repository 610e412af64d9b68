//! Hides what is sensitive in the differences of one resource.

use super::json_text;
use super::keys::{self, Places, each_leaf};
use super::origins::is_unknown;
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::Difference;
use permadiff_engine::path::{Node, Path, Step, nodes};
use permadiff_engine::schema::Schema;
use serde_json::Value;
use std::collections::BTreeSet;

const MASKED: &str = "(masked)";
/// Shown for a whole JSON text, which is long and may hold anything.
pub(crate) const JSON_TEXT: &str = "(JSON text)";

/// People put secrets into environment variables without marking them.
const ENVIRONMENT: &str = "environment";

/// A shorter secret is hidden only where it is a whole value, since it turns up in any text.
const SHORTEST_SOUGHT: usize = 4;
const SHORTEST_SOUGHT_ENVIRONMENT_VALUE: usize = 8;

pub(super) struct Mask<'a> {
    schema: &'a Schema,
    places: Places,
    /// The sensitive texts in lower case. The provider copies them to places that have no mark.
    secrets: BTreeSet<String>,
    environment: BTreeSet<String>,
    /// Whether the old value of what is unknown is hidden. It came from another resource, and
    /// carries no mark if that derived it from a secret.
    distrusts_old_values: bool,
}

impl<'a> Mask<'a> {
    /// `marked` are the places that the plan marks in any of the `sides`.
    pub(super) fn new(
        schema: &'a Schema,
        mut marked: Places,
        sides: [&Value; 2],
        variables: &[Value],
    ) -> Self {
        for node in sides.iter().flat_map(|side| nodes(side, schema)) {
            if node.attribute.is_some_and(|it| it.is_sensitive) && !node.value.is_null() {
                marked.0.insert(keys::of_path(&node.path));
            }
        }
        let (mut secrets, mut environment) = (BTreeSet::new(), BTreeSet::new());
        for variable in variables {
            each_leaf(variable, &mut |_, leaf| {
                secrets.extend(leaf.as_str().map(str::to_lowercase))
            });
        }
        for side in sides {
            each_leaf(side, &mut |keys, leaf| {
                if let Some(depth) = marked.depth_around(keys) {
                    secrets.extend(leaf.as_str().map(str::to_lowercase));
                    // A sensitive key makes Terraform mark the whole map.
                    if schema.attribute(&keys[0]).is_none_or(|it| it.schema.is_map()) {
                        secrets.extend(keys.iter().skip(depth.max(1)).map(|it| it.to_lowercase()));
                    }
                }
                let inside = json_text::decoded(leaf);
                each_leaf(inside.as_ref().unwrap_or(leaf), &mut |inner, leaf| {
                    if is_environment_value(&[keys, inner].concat()) {
                        environment.extend(leaf.as_str().map(str::to_lowercase));
                    }
                });
            });
        }
        secrets.remove("");
        environment.retain(|it: &String| it.len() >= SHORTEST_SOUGHT_ENVIRONMENT_VALUE);
        let mut mask =
            Self { schema, places: marked, secrets, environment, distrusts_old_values: false };
        // What a secret takes the place of is an earlier secret.
        let [before, after] = sides;
        let holds_secret =
            |it: &Node| it.value.as_str().is_some_and(|text| mask.holds_secret(text));
        let replaced = nodes(after, schema).into_iter().filter(holds_secret);
        let earlier = Vec::from_iter(replaced.filter_map(|it| it.path.get(before)?.as_str()));
        mask.secrets.extend(earlier.into_iter().filter(|it| !it.is_empty()).map(str::to_lowercase));
        mask
    }

    pub(super) fn distrusting_old_values(self, distrusts_old_values: bool) -> Self {
        Self { distrusts_old_values, ..self }
    }

    /// Whether the resource holds anything that a provider's message must not repeat.
    pub(super) fn has_secrets(&self) -> bool {
        !(self.places.0.is_empty() && self.secrets.is_empty() && self.environment.is_empty())
    }

    /// Whether [`Self::difference`] would hide any of its values.
    pub(super) fn hides(&self, difference: &Difference) -> bool {
        let keys = keys::of_path(&difference.at);
        let mut is_secret = self.places.touches(&keys) || self.is_secret(&difference.place);
        for side in [&difference.before, &difference.after].into_iter().flatten() {
            each_leaf(side, &mut |_, leaf| {
                is_secret |= leaf.as_str().is_some_and(|it| self.is_secret(it));
            });
        }
        is_secret
    }

    pub(super) fn difference(&self, difference: &Difference) -> Difference {
        let keys = keys::of_path(&difference.at);
        let mut masked = difference.clone();
        let secret_key = keys.iter().skip(1).position(|key| self.is_secret(key)).map(|it| it + 1);
        let depth = [self.places.depth_around(&keys), secret_key].into_iter().flatten().min();
        if let Some(depth) = depth {
            masked.path = cut(&difference.at, depth.max(1)).pattern(self.schema);
        }
        if depth.is_some() || self.is_secret(&masked.place) {
            masked.place.clone_from(&masked.path);
        }
        let is_hidden = depth.is_some() || self.places.touches(&keys);
        if self.distrusts_old_values && is_unknown(difference) {
            masked.after = masked.after.map(|_| MASKED.into());
        }
        for side in [&mut masked.before, &mut masked.after].into_iter().flatten() {
            if is_hidden && !side.is_null() && side != UNKNOWN {
                *side = MASKED.into();
            } else {
                self.hide_within(side, &mut keys.clone());
            }
        }
        masked
    }

    fn hide_within(&self, value: &mut Value, keys: &mut Vec<String>) {
        match value {
            Value::String(text) if text == UNKNOWN || text.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|it| self.hide_within(it, keys)),
            Value::Object(members) if members.keys().any(|key| self.is_secret(key)) => {
                *value = MASKED.into();
            }
            Value::Object(members) => {
                for (key, member) in members {
                    keys.push(key.clone());
                    self.hide_within(member, keys);
                    keys.pop();
                }
            }
            Value::String(_) if json_text::decoded(value).is_some() => *value = JSON_TEXT.into(),
            Value::String(text) => {
                let lower = text.to_lowercase();
                if is_environment_value(keys)
                    || self.is_secret(text)
                    || self.environment.iter().any(|it| lower.contains(it))
                {
                    *value = MASKED.into();
                }
            }
            _ => {}
        }
    }

    /// Whether `text` holds a secret, or is a part of one, as when a server has cut it short.
    pub(super) fn is_secret(&self, text: &str) -> bool {
        let start = text.to_lowercase();
        self.holds_secret(text)
            || start.len() >= SHORTEST_SOUGHT
                && self.secrets.iter().any(|it| it.starts_with(&start))
    }

    fn holds_secret(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.secrets.iter().any(|secret| {
            *secret == text || (secret.len() >= SHORTEST_SOUGHT && text.contains(secret))
        })
    }
}

/// Whether `keys` lead to a variable's value, in a map or in a list of names and values.
fn is_environment_value(keys: &[String]) -> bool {
    let Some((last, around)) = keys.split_last() else { return false };
    last != "name" && around.iter().any(|key| key.to_ascii_lowercase().starts_with(ENVIRONMENT))
}

/// `path` up to and with its first `count` keys.
fn cut(path: &Path, count: usize) -> Path {
    let mut keys = 0;
    let is_kept = |step: &&Step| {
        let is_wanted = keys < count;
        keys += usize::from(matches!(step, Step::Key(_)));
        is_wanted
    };
    Path(path.0.iter().take_while(is_kept).cloned().collect())
}
