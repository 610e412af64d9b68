//! The twin answers any sequence of requests with success or a client's error.
#![no_main]

use arbitrary::Unstructured;
use permadiff_ecs::generate;
use permadiff_ecs::twin::{Request, Service};
use std::time::Duration;

const OPERATIONS: [&str; 9] = [
    "RegisterTaskDefinition",
    "DescribeTaskDefinition",
    "DeregisterTaskDefinition",
    "DeleteTaskDefinitions",
    "ListTaskDefinitions",
    "ListTaskDefinitionFamilies",
    "TagResource",
    "UntagResource",
    "ListTagsForResource",
];

libfuzzer_sys::fuzz_target!(|requests: Vec<(u8, &str, &[u8])>| {
    let mut service = Service::default();
    for (choice, authorization, bytes) in requests {
        // Raw bytes alone would take long to become a definition that is worth validating.
        let generated = generate::definition(&mut Unstructured::new(bytes)).to_string();
        let body = if choice >= 128 { generated.as_bytes() } else { bytes };
        let operation = OPERATIONS.get(usize::from(choice % 16));
        let target = operation.map(|it| format!("AmazonEC2ContainerServiceV20141113.{it}"));
        let target = target.as_deref().unwrap_or_default();
        let response = service.handle(Request { target, authorization, body, now: Duration::ZERO });
        assert!(response.status == 200 || (400..500).contains(&response.status));
    }
});
