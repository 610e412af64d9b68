//! A manifest reads back as it was written, and removing an entry of a known list keeps the others.
#![no_main]

// Depending on the whole crate would have the fuzzer build the AWS SDK.
#[path = "../../harness/permadiff/src"]
#[expect(dead_code, unused_imports, reason = "only two of the formats are read here")]
mod source {
    pub mod format;
}

use format::known::KnownList;
use format::manifest::Manifest;
use source::format;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(manifest) = Manifest::parse(text) {
        assert_eq!(Manifest::parse(&manifest.to_toml()), Ok(manifest));
    }
    if let Ok(mut list) = KnownList::parse(text)
        && let [first, rest @ ..] = &list.entries().to_vec()[..]
        && list.update(&[], std::slice::from_ref(first)).is_ok()
    {
        assert_eq!(list.entries(), rest);
    }
});
