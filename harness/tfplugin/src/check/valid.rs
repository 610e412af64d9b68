//! Whether a plan respects the configuration. Terraform excuses the legacy SDK from this.

use super::{Checked, require};
use crate::error::Locate;
use crate::{Attribute, Block, Nested, Nesting, Value};

const AS_CONFIGURED: &str = "the configured value, or the prior one";
const SAME_ELEMENTS: &str = "the elements that are configured";

pub(crate) fn valid_plan(block: &Block, prior: &Value, config: &Value, planned: &Value) -> Checked {
    if planned == config {
        return Ok(());
    }
    require(matches!((config, planned), (Value::Object(_), Value::Object(_))), AS_CONFIGURED)?;
    for (name, schema) in &block.attributes {
        attribute(schema, prior.member(name), config.member(name), planned.member(name))
            .in_attribute(name)?;
    }
    for (name, schema) in &block.blocks {
        nested_block(schema, prior.member(name), config.member(name), planned.member(name))
            .in_attribute(name)?;
    }
    Ok(())
}

fn attribute(schema: &Attribute, prior: &Value, config: &Value, planned: &Value) -> Checked {
    // A provider keeps the prior value to say that the configured one means the same.
    let keeps_prior = planned == prior && !prior.is_null() && !config.is_null();
    let is_computed = schema.computed && (config.is_null() || !schema.optional);
    let is_withheld = schema.write_only && planned.is_null();
    if planned == config || keeps_prior || is_computed || is_withheld {
        return Ok(());
    }
    require(!config.is_null(), "null, since it is neither configured nor computed")?;
    let Some(nested) = &schema.nested else { return require(false, AS_CONFIGURED) };
    if nested.nesting == Nesting::Set {
        return set_size(config, planned);
    }
    bodies(nested, prior, config, planned)
}

/// Elements with unknowns may turn out equal, so such a set has any size from one to its length.
fn set_size(config: &Value, planned: &Value) -> Checked {
    let sizes = |set: &Value| match set.elements().len() {
        _ if *set == Value::Unknown => (0, usize::MAX),
        length if set.is_known() => (length, length),
        length => (1, length),
    };
    let ((least, most), (least_planned, most_planned)) = (sizes(config), sizes(planned));
    let may_agree = least <= most_planned && least_planned <= most;
    require(matches!(planned, Value::Set(_)) && may_agree, SAME_ELEMENTS)
}

fn nested_block(schema: &Nested, prior: &Value, config: &Value, planned: &Value) -> Checked {
    match (config, planned) {
        _ if planned == config => Ok(()),
        // Nothing says which configured block a planned one came from.
        (Value::Set(_), Value::Set(_)) => {
            require(!planned.elements().contains(&Value::Unknown), "no block that is unknown")
        }
        _ => bodies(schema, prior, config, planned),
    }
}

fn bodies(schema: &Nested, prior: &Value, config: &Value, planned: &Value) -> Checked {
    let block = &schema.block;
    match (config, planned) {
        (Value::List(config), Value::List(planned)) => {
            require(config.len() == planned.len(), SAME_ELEMENTS)?;
            for (index, (config, planned)) in config.iter().zip(planned).enumerate() {
                let prior = prior.elements().get(index).unwrap_or(&Value::Null);
                valid_plan(block, prior, config, planned).at_index(index)?;
            }
            Ok(())
        }
        (Value::Map(config), Value::Map(bodies)) => {
            require(config.keys().eq(bodies.keys()), SAME_ELEMENTS)?;
            config.iter().try_for_each(|(key, config)| {
                valid_plan(block, prior.member(key), config, planned.member(key)).at_key(key)
            })
        }
        _ => valid_plan(block, prior, config, planned),
    }
}
