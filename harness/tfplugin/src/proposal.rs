//! The proposed new state: the configuration, with what the provider computed last time filled in.

use crate::{Attribute, Block, Nested, Nesting, Planner, Type, Value};

/// What the planner offers the provider as the starting point of its plan.
pub(crate) fn propose(planner: Planner, block: &Block, prior: &Value, config: &Value) -> Value {
    match planner {
        Planner::Core => body(block, prior, config),
        Planner::PulumiClassic => {
            let mut proposed = config.clone();
            if let Value::Object(members) = &mut proposed
                && let Some(id @ Value::Null) = members.get_mut("id")
            {
                *id = prior.member("id").clone();
            }
            proposed
        }
    }
}

fn body(block: &Block, prior: &Value, config: &Value) -> Value {
    let (Value::Object(_), Value::Object(members)) = (prior, config) else {
        return config.clone();
    };
    let members = members.iter().map(|(name, config)| {
        let prior = prior.member(name);
        let proposed = match (block.attributes.get(name), block.nested(name)) {
            (Some(attribute), _) if config.is_null() && is_kept(attribute, prior) => prior.clone(),
            (_, Some(nested)) => collection(nested, prior, config),
            _ => config.clone(),
        };
        (name.clone(), proposed)
    });
    Value::Object(members.collect())
}

/// Whether an attribute keeps its prior value when the configuration leaves it out.
fn is_kept(attribute: &Attribute, prior: &Value) -> bool {
    // A part that only a configuration can set shows that the user has just removed the attribute.
    attribute.computed
        && !(attribute.optional
            && attribute.nested.as_ref().is_some_and(|nested| has_configured_part(nested, prior)))
}

fn has_configured_part(nested: &Nested, value: &Value) -> bool {
    let in_body = |body: &Value| {
        nested.block.attributes.iter().any(|(name, attribute)| match body.member(name) {
            Value::Null => false,
            _ if !attribute.computed => true,
            value => attribute.nested.as_ref().is_some_and(|it| has_configured_part(it, value)),
        })
    };
    match value {
        Value::Object(_) => in_body(value),
        Value::Map(bodies) => bodies.values().any(in_body),
        _ => value.elements().iter().any(in_body),
    }
}

fn collection(nested: &Nested, prior: &Value, config: &Value) -> Value {
    let block = &nested.block;
    match config {
        Value::List(bodies) => {
            let priors = prior.elements().iter().chain(std::iter::repeat(&Value::Null));
            Value::List(priors.zip(bodies).map(|(old, new)| body(block, old, new)).collect())
        }
        Value::Map(bodies) => Value::Map(
            bodies.iter().map(|(k, new)| (k.clone(), body(block, prior.member(k), new))).collect(),
        ),
        Value::Set(_) => {
            let mut unpaired: Vec<_> = prior.elements().iter().collect();
            let bodies = config.elements().iter().map(|new| {
                match unpaired.iter().position(|old| could_come_from(block, old, new)) {
                    Some(position) => body(block, unpaired.remove(position), new),
                    None => new.clone(),
                }
            });
            Value::Set(bodies.collect())
        }
        _ => body(block, prior, config),
    }
}

/// Whether a prior body differs from a configured one only by what the provider may have computed.
fn could_come_from(block: &Block, prior: &Value, config: &Value) -> bool {
    let Value::Object(members) = prior else { return true };
    members.iter().all(|(name, prior)| {
        let Some(config) = config.get(name) else { return false };
        let attribute = block.attributes.get(name);
        match block.nested(name) {
            _ if prior == config => true,
            Some(nested) => could_all_come_from(nested, prior, config),
            // Terraform pairs nothing across a set that differs, even a computed one.
            None => attribute.is_some_and(|attribute| {
                attribute.computed && config.is_null() && !matches!(attribute.ty, Type::Set(_))
            }),
        }
    })
}

fn could_all_come_from(nested: &Nested, prior: &Value, config: &Value) -> bool {
    let pairs = |prior, config: Option<&Value>| {
        config.is_some_and(|config| could_come_from(&nested.block, prior, config))
    };
    match (nested.nesting, prior) {
        (Nesting::Set, _) => false,
        (_, Value::Map(bodies)) => bodies.iter().all(|(key, old)| pairs(old, config.get(key))),
        (_, Value::List(bodies)) => {
            bodies.iter().enumerate().all(|(index, old)| pairs(old, config.elements().get(index)))
        }
        _ => pairs(prior, Some(config)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value as Json, json};

    fn text(optional: bool, computed: bool) -> Attribute {
        let (required, sensitive, write_only) = (false, false, false);
        Attribute {
            ty: Type::String,
            nested: None,
            required,
            optional,
            computed,
            sensitive,
            write_only,
            description: String::new(),
        }
    }

    /// `id`, and `ip` inside the block `net` and the attribute `link`, are computed.
    fn schema(nesting: Nesting) -> Block {
        let attributes = [("subnet".into(), text(true, false)), ("ip".into(), text(true, true))];
        let block = Block { attributes: attributes.into(), ..Block::default() };
        let net = Nested { nesting, block, min_items: 0, max_items: None };
        let link = Attribute { ty: net.ty(), nested: Some(net.clone()), ..text(true, true) };
        Block {
            attributes: [("id".into(), text(false, true)), ("link".into(), link)].into(),
            blocks: [("net".into(), net)].into(),
        }
    }

    #[track_caller]
    fn assert_proposes(planner: Planner, nesting: Nesting, [prior, config, expected]: [Json; 3]) {
        let block = schema(nesting);
        let [prior, config, expected] =
            [prior, config, expected].map(|it| block.convert(&it).unwrap());
        assert_eq!(propose(planner, &block, &prior, &config), expected);
    }

    #[test]
    fn computed_values_are_paired_as_each_nesting_requires() {
        let [a, b, c] = ["a", "b", "c"].map(|subnet| json!({ "subnet": subnet }));
        let at = |subnet, ip| json!({ "subnet": subnet, "ip": ip });
        let prior = json!([at("a", "1"), at("b", "2")]);
        for (nesting, values) in [
            (
                Nesting::List,
                [prior.clone(), json!([b, a, c]), json!([at("b", "1"), at("a", "2"), c])],
            ),
            (Nesting::Set, [prior, json!([c, b]), json!([at("b", "2"), c])]),
            (
                Nesting::Map,
                [
                    json!({"x": at("a", "1")}),
                    json!({"x": b, "y": a}),
                    json!({"x": at("b", "1"), "y": a}),
                ],
            ),
            (Nesting::Single, [at("a", "1"), b.clone(), at("b", "1")]),
            (Nesting::Group, [at("a", "1"), at("a", "9"), at("a", "9")]),
        ] {
            for name in ["net", "link"] {
                assert_proposes(
                    Planner::Core,
                    nesting,
                    values.clone().map(|it| json!({ name: it })),
                );
            }
        }
    }

    #[test]
    fn an_omitted_nested_attribute_stays_only_if_the_provider_wrote_all_of_it() {
        let computed = json!({ "link": { "ip": "1" } });
        assert_proposes(Planner::Core, Nesting::Single, [computed.clone(), json!({}), computed]);
        let configured = json!({ "link": { "subnet": "a", "ip": "1" } });
        assert_proposes(Planner::Core, Nesting::Single, [configured, json!({}), json!({})]);
    }

    #[test]
    fn the_classic_bridge_keeps_only_the_id() {
        let prior = json!({ "id": "i", "net": { "subnet": "a", "ip": "1" } });
        let config = json!({ "net": { "subnet": "a" } });
        let expected = json!({ "id": "i", "net": { "subnet": "a" } });
        assert_proposes(Planner::PulumiClassic, Nesting::Set, [prior, config, expected]);
    }
}
