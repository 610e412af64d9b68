//! Values survive the msgpack codec, and hostile bytes do it no harm.

use permadiff_tfplugin::msgpack::{decode, encode};
use permadiff_tfplugin::{Attribute, Block, Number, Type, Value};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeMap;

fn types() -> impl Strategy<Value = Type> {
    let leaf = prop::sample::select(vec![Type::Bool, Type::Number, Type::String, Type::Dynamic]);
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|ty| Type::List(ty.into())),
            inner.clone().prop_map(|ty| Type::Set(ty.into())),
            inner.clone().prop_map(|ty| Type::Map(ty.into())),
            vec(inner.clone(), 0..3).prop_map(Type::Tuple),
            btree_map("[a-c]", inner, 0..3).prop_map(Type::Object),
        ]
    })
}

fn present(ty: &Type) -> BoxedStrategy<Value> {
    match ty {
        Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        Type::Number => "-?[0-9]{1,25}(\\.[0-9]{1,25})?"
            .prop_filter_map("a number", |text| Number::parse(&text).map(Value::Number))
            .boxed(),
        Type::String => any::<String>().prop_map(|text| Value::string(&text)).boxed(),
        Type::Dynamic => {
            let ty = Type::Set(Type::Number.into());
            present(&ty).prop_map(move |value| Value::Dynamic(ty.clone(), value.into())).boxed()
        }
        Type::List(ty) => vec(values(ty), 0..3).prop_map(Value::List).boxed(),
        Type::Set(ty) => {
            vec(values(ty), 0..3).prop_map(|v| Value::Set(v.into_iter().collect())).boxed()
        }
        Type::Map(ty) => btree_map("[a-c]?", values(ty), 0..3).prop_map(Value::Map).boxed(),
        Type::Tuple(types) => {
            Vec::from_iter(types.iter().map(values)).prop_map(Value::List).boxed()
        }
        Type::Object(types) => {
            let members = types.iter().map(|(name, ty)| (Just(name.clone()), values(ty)));
            Vec::from_iter(members).prop_map(|all| Value::Object(BTreeMap::from_iter(all))).boxed()
        }
    }
}

fn values(ty: &Type) -> BoxedStrategy<Value> {
    prop_oneof![1 => Just(Value::Null), 1 => Just(Value::Unknown), 8 => present(ty)].boxed()
}

fn typed_values() -> impl Strategy<Value = (Value, Type)> {
    types().prop_flat_map(|ty| (values(&ty), Just(ty)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn types_and_values_survive_the_round_trip((value, ty) in typed_values()) {
        prop_assert_eq!(decode(&encode(&value), &ty), Ok(value));
        prop_assert_eq!(Type::parse(ty.to_json().to_string().as_bytes()), Some(ty));
    }

    #[test]
    fn damaged_bytes_are_refused_or_decode_to_a_sound_value(
        (value, ty) in typed_values(),
        (place, byte) in any::<(prop::sample::Index, u8)>(),
    ) {
        let mut bytes = encode(&value);
        *place.get_mut(&mut bytes) = byte;
        if let Ok(value) = decode(&bytes, &ty) {
            prop_assert_eq!(decode(&encode(&value), &ty), Ok(value));
        }
    }
}

#[test]
fn endless_nesting_and_false_lengths_are_refused() {
    let dynamic_in_dynamic = b"\x92\xc4\x09\"dynamic\"".repeat(100_000);
    for bytes in [&dynamic_in_dynamic[..], b"\xdd\xff\xff\xff\xff", b"\xdb\xff\xff\xff\xff", b""] {
        assert!(decode(bytes, &Type::Dynamic).is_err());
    }
    assert_eq!(Type::parse(&br#"["list","#.repeat(100_000)), None);
}

#[test]
fn a_dynamic_value_keeps_its_type_through_json() {
    use permadiff_tfplugin::{typed, unknown};
    use serde_json::json;
    let any = Attribute {
        ty: Type::Dynamic,
        nested: None,
        required: false,
        optional: true,
        computed: false,
        sensitive: false,
        write_only: false,
        description: String::new(),
    };
    let block = Block { attributes: [("any".into(), any)].into(), ..Block::default() };
    let config = json!({ "any": {
        "null": typed(json!("string"), json!(null)),
        "plain": [1, "a", null, unknown()],
        "sets": typed(json!(["map", ["set", "number"]]), json!({ "a": [9, 10] })),
        "unknown": typed(json!("bool"), unknown()),
    }});
    let value = block.convert(&config).unwrap();
    assert_eq!(value.to_config_json(), config);
    assert_eq!(value.to_json()["any"]["sets"], json!({ "a": [9, 10] }));
    assert_eq!(decode(&encode(&value), &block.ty()), Ok(value));
}

#[test]
fn floats_and_refined_unknowns_are_read() {
    let half = Value::Number(Number::parse("0.5").unwrap());
    assert_eq!(decode(b"\xcb\x3f\xe0\0\0\0\0\0\0", &Type::Number), Ok(half));
    assert_eq!(decode(b"\xc7\x03\x0c\x81\x01\xc2", &Type::String), Ok(Value::Unknown));
}
