//! A plan for a create that is made without the provider, for a search that can afford to be wrong.

use super::Resource;
use crate::state::Opaque;
use crate::{Action, Block, Error, Plan, Planner, Value};
use serde_json::Value as Json;

/// What the provider plans for the attributes that a new resource leaves unset.
#[derive(Clone, Debug)]
pub struct UnsetValues(Plan);

impl Resource {
    /// Has the provider plan a create of just the required attributes of `config`.
    pub fn unset_values(&self, config: &Json) -> Result<UnsetValues, Error> {
        let attributes = &self.schema().block.attributes;
        let mut required = config.as_object().cloned().unwrap_or_default();
        required.retain(|name, _| attributes.get(name).is_some_and(|it| it.required));
        self.compare(&required.into(), None, Planner::Core).map(UnsetValues)
    }

    /// The plan that the provider would most likely make to create `config`. It lacks the defaults
    /// inside blocks, and whatever the provider would rewrite.
    pub fn guess_plan(&self, config: &Json, unset: &UnsetValues) -> Result<Plan, Error> {
        let (block, UnsetValues(plain)) = (&self.schema().block, unset);
        let config = block.convert(config)?;
        let mut planned = with_computed_unknown(block, config.clone());
        if let Value::Object(members) = &mut planned {
            for (name, member) in members.iter_mut() {
                if config.member(name).is_null() {
                    *member = plain.planned.member(name).clone();
                }
            }
        }
        Ok(Plan {
            action: Action::Create,
            prior: None,
            compared: planned.clone(),
            planned,
            replace_paths: Vec::new(),
            legacy_type_system: plain.legacy_type_system,
            config,
            msgpack: Vec::new(),
            // The legacy SDK keeps values of the configuration here, which would replace this one's.
            opaque: Opaque::default(),
        })
    }
}

fn with_computed_unknown(block: &Block, body: Value) -> Value {
    let Value::Object(members) = body else {
        return body.map_children(|element| with_computed_unknown(block, element));
    };
    let members = members.into_iter().map(|(name, member)| {
        let planned = match (block.attributes.get(&name), block.nested(&name)) {
            (Some(attribute), _) if attribute.computed && member.is_null() => Value::Unknown,
            (_, Some(nested)) => with_computed_unknown(&nested.block, member),
            _ => member,
        };
        (name, planned)
    });
    Value::Object(members.collect())
}
