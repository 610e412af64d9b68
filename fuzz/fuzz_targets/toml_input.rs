//! A scenario's manifest reads back as it was written, and a known list keeps its text.
#![no_main]

use crate::format::known::KnownList;
use crate::format::manifest::Manifest;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(manifest) = Manifest::parse(text) {
        assert_eq!(Manifest::parse(&manifest.to_toml()), Ok(manifest));
    }
    if let Ok(list) = KnownList::parse(text) {
        assert_eq!(list.text(), text);
    }
});
