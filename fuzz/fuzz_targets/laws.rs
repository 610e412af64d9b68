//! The reference normalizer keeps every law. `permadiff fuzz --corpus` reads the same bytes.
#![no_main]

use permadiff_ecs::normalize::Reference;
use permadiff_ecs::reference::NormalizerTarget;
use permadiff_engine::campaign::{Campaign, Input};
use permadiff_engine::law::Law;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reference = NormalizerTarget::on_twin(Reference::default());
    let campaign = Campaign { target: reference.target(), laws: Law::ALL, jobs: 1 };
    let outcome = campaign.run([Input::Bytes(bytes)].into_iter(), &());
    assert!(outcome.fault.is_none() && outcome.unconfirmed.is_empty(), "{outcome:?}");
    assert_eq!(outcome.findings, []);
});
