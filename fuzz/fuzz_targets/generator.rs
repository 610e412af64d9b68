//! Any schema, with any descriptions, errors and examples, gives configurations that fit it and
//! that name nothing outside the run.
#![no_main]

#[path = "../../harness/engine/tests/generator/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    properties::check(&mut arbitrary::Unstructured::new(bytes));
});
