//! Any file is read or refused, and a definition that is written back unchanged keeps every byte.
#![no_main]

use permadiff_ecs::input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(read) = input::parse("file", bytes)
        && read.kind.is_document()
    {
        assert_eq!(input::rewrite(bytes, &read.definitions[0].task).as_deref(), Ok(bytes));
    }
});
