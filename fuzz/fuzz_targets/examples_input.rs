//! Any text gives examples whose labels are unique and whose references resolve.
#![no_main]

use permadiff_hcl::examples::{Collector, references};
use std::collections::HashSet;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut collector = Collector::new("aws");
    collector.add_configuration(&[text.to_owned()]);
    collector.add_markdown(text);
    collector.add_go(text);
    let examples = collector.examples;
    let addresses: HashSet<_> =
        examples.iter().map(|it| format!("{}.{}", it.resource_type, it.label)).collect();
    assert_eq!(addresses.len(), examples.len());
    for address in examples.iter().flat_map(|it| references(&it.body)) {
        assert!(addresses.contains(address));
    }
});
