use super::*;
use crate::hints::Example;
use crate::schema::Attribute;
use serde_json::json;

fn text(name: &str) -> Attribute {
    Attribute::new(name, Schema::text(&[]))
}

fn block(name: &str, inside: Vec<Attribute>) -> Attribute {
    Attribute { is_block: true, ..Attribute::new(name, Schema::list(Schema::Object(inside))) }
}

fn schema() -> Schema {
    Schema::Object(vec![
        text("name").required(),
        text("mode"),
        text("size"),
        text("policy"),
        text("team_id"),
        Attribute::new("replicas", Schema::Number),
        Attribute::new("zones", Schema::list(Schema::text(&[]))),
        block("disk", vec![text("kind").required()]),
        block("bucket", vec![text("region")]),
    ])
}

fn order(schema: &Schema) -> TypeGenerator<'_> {
    TypeGenerator::new("shop_order", schema, TypeHints::default())
}

fn first_repair(configuration: Value, message: &str, focus: Option<&str>) -> Value {
    let schema = schema();
    let generator = order(&schema);
    let focus = focus.and_then(|path| generator.places.at(path));
    generator.repairs(&configuration, message, focus, &Library::default()).remove(0)
}

#[test]
fn an_added_block_gets_what_it_requires() {
    let (schema, library) = (schema(), &Library::default());
    let generator = order(&schema);
    let base = generator.minimal(library);
    assert_eq!(base, json!({"name": "example"}));
    let grown = generator.with(&base, generator.places.at("disk").unwrap(), json!([{}]), library);
    assert_eq!(grown, json!({"name": "example", "disk": [{"kind": "alpha"}]}));
}

#[test]
fn a_refusal_that_lists_values_or_bounds_is_repaired_with_one_of_them() {
    for message in [
        r#"expected mode to be one of ["fast" "slow"], got alpha"#,
        "expected mode to be one of [fast slow], got alpha",
        r#"spec.mode: Unsupported value: "alpha": supported values: "fast", "slow""#,
        "invalid mode: must be either fast or slow",
        "mode must be one of fast, slow",
    ] {
        let repaired = first_repair(json!({"name": "a", "mode": "alpha"}), message, None);
        assert_eq!(repaired["mode"], "fast", "{message}");
    }
    let message = "expected replicas to be in the range (10 - 20), got 2";
    assert_eq!(first_repair(json!({"name": "a", "replicas": 2}), message, None)["replicas"], 11);
}

#[test]
fn a_missing_attribute_is_added_and_a_conflicting_sibling_block_is_replaced() {
    assert_eq!(first_repair(json!({"name": "a"}), "`mode` is required", None)["mode"], "alpha");
    let both = json!({"name": "a", "disk": [{"kind": "b"}], "bucket": [{"region": "c"}]});
    assert_eq!(
        first_repair(both, "may not specify more than 1 volume type", Some("bucket")),
        json!({"name": "a", "bucket": [{"region": "c"}]})
    );
}

#[test]
fn each_mutation_writes_a_value_in_another_way() {
    let (schema, library) = (schema(), &Library::default());
    let generator = order(&schema);
    let start = json!({
        "name": "a", "mode": "fast", "size": "1Gi", "policy": r#"{"a":1,"b":2}"#, "team_id": "7",
        "replicas": 2, "zones": ["a", "b"], "bucket": [{"region": "c"}],
    });
    for mutation in Mutation::ALL {
        let (name, expected) = match mutation {
            Mutation::Empty => ("zones", json!([])),
            Mutation::EmptyElement => ("zones", json!([""])),
            Mutation::EmptyBlock => ("bucket", json!([{}])),
            Mutation::Zero => ("replicas", json!(0)),
            Mutation::Case => ("mode", json!("FAST")),
            Mutation::Order => ("zones", json!(["b", "a"])),
            Mutation::Repeat => ("zones", json!(["a", "b", "a"])),
            Mutation::Whitespace => ("mode", json!("fast\n")),
            Mutation::Units => ("size", json!("1024Mi")),
            Mutation::Spelling => ("team_id", json!("07")),
            Mutation::Punctuation => ("mode", json!("fast,b")),
            Mutation::Json => ("policy", json!(r#"{"b":2,"a":1}"#)),
            Mutation::Extreme => ("replicas", json!(-1)),
        };
        let mut wanted = start.clone();
        wanted[name] = expected;
        let mutated =
            generator.mutated(&start, generator.places.at(name).unwrap(), mutation, library);
        assert!(mutated.contains(&wanted), "{mutation:?} gave {mutated:?}");
    }
}

#[test]
fn an_attribute_that_is_named_after_a_type_gets_that_type_as_a_prerequisite() {
    let team = Schema::Object(vec![text("id"), text("name").required()]);
    let (schema, mut library) = (schema(), Library::default());
    let teams = TypeGenerator::new("shop_team", &team, TypeHints::default());
    library.offer_base(&teams, &json!({"name": "sales"}));
    let generator = order(&schema);
    let value = generator.values(generator.places.at("team_id").unwrap(), &library).remove(0);
    assert_eq!(value, "${shop_team.other.id}");
    assert_eq!(library.setup([&value]).unwrap()[0].configuration, json!({"name": "sales"}));
}

#[test]
fn prerequisites_that_refer_to_each_other_are_refused() {
    let mut library = Library::default();
    for (label, other) in [("a", "b"), ("b", "a")] {
        let body = json!({"name": format!("${{shop_team.{other}.id}}")});
        library.offer(Example { resource_type: "shop_team".into(), label: label.into(), body });
    }
    assert!(library.setup([&json!("${shop_team.a.id}")]).is_none());
}

#[test]
fn types_that_differ_only_in_their_version_share_their_attributes() {
    let schema = schema();
    let key = |name, path| {
        let places = TypeGenerator::new(name, &schema, TypeHints::default()).places;
        places[places.at(path).unwrap()].key
    };
    assert_eq!(key("shop_order", "mode"), key("shop_order_v1", "mode"));
    assert_ne!(key("shop_order", "mode"), key("shop_cart", "mode"));
    assert_eq!(key("shop_order", "disk[].kind"), key("shop_cart", "disk[].kind"));
}
