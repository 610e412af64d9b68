//! Values drawn from any source of bytes, so that seeds, proptest and libFuzzer share a generator.

mod choices;
pub mod from_schema;

pub use choices::Choices;

use crate::diff::pairing::identity;
use crate::schema::{Attribute, Requirement, Schema};
use arbitrary::Unstructured;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Map, Value};

/// More than a large configuration and its edits use up.
const BYTES_PER_CASE: usize = 4096;

/// Draws the cases of one type of resource. Once the bytes run out, every choice is the plainest.
pub trait Generator: Sync {
    fn configuration(&self, source: &mut Unstructured) -> Value;

    /// `configuration` after each of up to `most` single edits.
    fn edits(&self, source: &mut Unstructured, configuration: &Value, most: usize) -> Vec<Value>;

    /// Small cases that between them try each kind of oddity at each place of the schema, the most
    /// promising first. `seed` chooses what stands around an oddity.
    fn sweep(&self, seed: u64) -> Vec<SweepCase>;
}

/// A case of a sweep, with the edits that are worth planning on it.
#[derive(Clone, Debug)]
pub struct SweepCase {
    pub configuration: Value,
    pub edits: Vec<Value>,
}

/// The bytes that drive case `index` of the run with `seed`.
pub fn bytes(seed: u64, index: u64) -> Vec<u8> {
    let mut source = ChaCha8Rng::seed_from_u64(seed);
    source.set_stream(index);
    let mut bytes = vec![0; BYTES_PER_CASE];
    source.fill_bytes(&mut bytes);
    bytes
}

/// Up to `count` optional attributes of `schema`. One with more inside it is chosen more often.
pub fn optional_attributes<'a>(
    choices: &mut Choices,
    schema: &'a Schema,
    count: usize,
) -> Vec<&'a Attribute> {
    if count == 0 {
        return Vec::new();
    }
    let mut weighted = Vec::with_capacity(256);
    for attribute in schema.attributes().iter().filter(|it| it.requirement <= Requirement::Usual) {
        weighted.extend(std::iter::repeat_n(attribute, weight(&attribute.schema)));
    }
    (0..count).map(|_| *choices.pick(&weighted)).collect()
}

fn weight(schema: &Schema) -> usize {
    match schema {
        Schema::Object(attributes) => attributes.iter().map(|it| weight(&it.schema)).sum(),
        // Order, repeats and gaps all live in lists of objects.
        _ if schema.element().is_object() => weight(schema.element()) + 4,
        Schema::List(_) | Schema::Set(_) | Schema::Map(..) => 2,
        _ => 1,
    }
}

/// A well-formed value made of the examples in `schema`. Its lists repeat nothing.
pub fn value(choices: &mut Choices, schema: &Schema) -> Value {
    match schema {
        Schema::Bool => choices.one_in(2).into(),
        Schema::Int(numbers) if !numbers.is_empty() => (*choices.pick(numbers)).into(),
        Schema::Text(texts) | Schema::Enum(texts) if !texts.is_empty() => {
            choices.pick(texts).as_str().into()
        }
        Schema::Map(_, entries) => {
            let count = 1 + choices.below(3);
            choices.distinct(entries.iter().collect(), count).into_iter().cloned().collect()
        }
        Schema::List(element) | Schema::Set(element) => {
            let count = *choices.pick(&[1, 1, 2, 2, 2, 3, 3, 7]);
            let mut items: Vec<Value> = Vec::new();
            for _ in 0..count {
                let item = value(choices, element);
                if !items.iter().any(|other| identity(other, element) == identity(&item, element)) {
                    items.push(item);
                }
            }
            items.into()
        }
        Schema::Object(attributes) if !attributes.is_empty() => object(choices, attributes),
        _ => Value::Null,
    }
}

fn object(choices: &mut Choices, attributes: &[Attribute]) -> Value {
    // At one fixed rate, a bug that needs three attributes together would be very rare.
    let fifths = *choices.pick(&[1, 1, 2, 5]);
    let mut members = Map::with_capacity(attributes.len());
    for attribute in attributes {
        if attribute.requirement > Requirement::Optional || choices.below(5) + fifths >= 5 {
            members.insert(attribute.name.clone(), value(choices, &attribute.schema));
        }
    }
    // An empty object is an oddity of its own, and should not turn up in every case.
    if members.is_empty() {
        let attribute = choices.pick(attributes);
        members.insert(attribute.name.clone(), value(choices, &attribute.schema));
    }
    Value::Object(members)
}
