//! What must hold for any schema, whatever its descriptions, its errors and its examples say.

use arbitrary::Unstructured;
use permadiff_engine::generate::Choices;
use permadiff_engine::generate::from_schema::{Library, Mutation, Trust, TypeGenerator};
use permadiff_engine::hints::TypeHints;
use permadiff_engine::schema::{Attribute, Computed, Requirement, Schema};
use serde_json::Value;

const NAMES: [&str; 12] = [
    "name", "mode", "url", "host", "port", "path", "ttl", "policy", "size", "command", "rule",
    "avoid",
];
/// The hints leave this attribute out, so it is never required.
const LEFT_OUT: &str = "avoid";

/// Addresses and files outside the run, which descriptions, errors and examples name.
const OUTSIDE: [&str; 6] =
    ["https://shop.test/a", "db.shop.test", "203.0.113.9", "/etc/shop", "../../shop", "~/shop"];
const PHRASES: [&str; 12] = [
    "must be one of ",
    "Defaults to ",
    "is required",
    "conflicts with ",
    "between 1 and ",
    "999999999999999",
    "2099-01-0é",
    "a duration or json",
    "4294967295Ti",
    ", ",
    " or ",
    ". ",
];

/// Makes a schema and configurations of it, and gives those. Panics if one is wrong.
pub fn check(bytes: &mut Unstructured) -> Vec<Value> {
    let choices = &mut Choices(bytes);
    let schema = object(choices, 0);
    let hints = TypeHints { leave_out: vec![LEFT_OUT.to_owned()], ..TypeHints::default() };
    let (generator, mut library) =
        (TypeGenerator::new("shop_order", &schema, hints), Library::default());
    let example = generator.fitted(&anything(choices, 0), Trust::Outside);
    library.learn(&generator, &example);
    let library = &library;

    let mut all = vec![generator.minimal(library), generator.completed(example, library)];
    for _ in 0..4 {
        let start = generator.varied(&choices.pick(&all).clone(), choices, library);
        let focus = choices.any(generator.set_in(&start));
        all.extend(generator.repairs(&start, &prose(choices), focus, library));
        if let Some(id) = focus {
            all.extend(generator.mutated(&start, id, *choices.pick(&Mutation::ALL), library));
            all.extend(generator.changed(&start, id, library));
            all.extend(generator.without(&start, id));
        }
        all.push(start);
    }
    for configuration in &all {
        assert_fits(configuration, &schema);
        let text = configuration.to_string().to_lowercase();
        assert!(!OUTSIDE.iter().any(|it| text.contains(it)), "{configuration} reaches outside");
    }
    all
}

fn assert_fits(value: &Value, schema: &Schema) {
    assert!(schema.admits(value), "{value} is no {schema:?}");
    match (schema, value) {
        (Schema::List(inner) | Schema::Set(inner), Value::Array(items)) => {
            items.iter().for_each(|item| assert_fits(item, inner));
        }
        (Schema::Map(inner, _), Value::Object(entries)) => {
            entries.values().for_each(|entry| assert_fits(entry, inner));
        }
        (Schema::Object(attributes), Value::Object(members)) => {
            for (name, member) in members {
                let attribute = attributes.iter().find(|it| it.name == *name);
                let attribute = attribute.unwrap_or_else(|| panic!("{name} is not in the schema"));
                assert!(
                    attribute.computed != Computed::Always && name != LEFT_OUT,
                    "{name} is set"
                );
                assert_fits(member, &attribute.schema);
            }
            for it in attributes.iter().filter(|it| it.requirement == Requirement::Required) {
                assert!(members.contains_key(&it.name), "{value} lacks {}", it.name);
            }
        }
        _ => {}
    }
}

fn object(choices: &mut Choices, depth: usize) -> Schema {
    let count = 1 + choices.below(6);
    let names = choices.distinct(NAMES.to_vec(), count);
    Schema::Object(names.into_iter().map(|name| attribute(choices, name, depth)).collect())
}

fn attribute(choices: &mut Choices, name: &str, depth: usize) -> Attribute {
    let element = match choices.below(if depth < 3 { 8 } else { 6 }) {
        0..3 => Schema::text(&[]),
        3 => Schema::Bool,
        4 => Schema::Number,
        5 => Schema::Any,
        _ => object(choices, depth + 1),
    };
    let is_block = element.is_object();
    let schema = match choices.below(6) {
        0..3 => element,
        3 => Schema::list(element),
        4 => Schema::Set(element.into()),
        _ => Schema::Map(element.into(), Vec::new()),
    };
    let optional =
        Attribute { is_block, description: prose(choices), ..Attribute::new(name, schema) };
    match choices.below(6) {
        0 if name != LEFT_OUT => optional.required(),
        1 if !is_block => Attribute { computed: Computed::Always, ..optional },
        _ => optional,
    }
}

fn prose(choices: &mut Choices) -> String {
    let mut text = String::new();
    for _ in 0..choices.below(7) {
        let quote = *choices.pick(&["", "`", "\"", "'"]);
        text += &match choices.below(4) {
            0 => format!("{quote}{}{quote} ", choices.pick(&OUTSIDE)),
            1 => format!("{quote}{}{quote} ", choices.pick(&NAMES)),
            2 => choices.0.arbitrary::<char>().unwrap_or_default().to_string(),
            _ => (*choices.pick(&PHRASES)).to_owned(),
        };
    }
    text
}

/// The body of an example, which was written without the schema.
fn anything(choices: &mut Choices, depth: usize) -> Value {
    match if depth == 0 { 6 } else { choices.below(if depth < 3 { 7 } else { 5 }) } {
        0 => (*choices.pick(&OUTSIDE)).into(),
        1 => (*choices.pick(&PHRASES)).into(),
        2 => prose(choices).into(),
        3 => choices.below(100).into(),
        4 => Value::Null,
        5 => (0..choices.below(3)).map(|_| anything(choices, depth + 1)).collect(),
        _ => (0..6).map(|_| (*choices.pick(&NAMES), anything(choices, depth + 1))).collect(),
    }
}
