//! Whatever the value decoder accepts comes back the same from a round trip.
#![no_main]

use permadiff_tfplugin::{Type, msgpack};

/// For when the bytes spell no type of their own.
const TYPE: &[u8] =
    br#"["object",{"a":["set","number"],"b":["map","dynamic"],"c":["tuple",["string","bool"]]}]"#;

libfuzzer_sys::fuzz_target!(|input: (&[u8], &[u8])| {
    let (ty, bytes) = input;
    for ty in [ty, TYPE, br#""dynamic""#].into_iter().filter_map(Type::parse) {
        if let Ok(value) = msgpack::decode(bytes, &ty) {
            assert_eq!(msgpack::decode(&msgpack::encode(&value), &ty).ok(), Some(value));
        }
    }
});
