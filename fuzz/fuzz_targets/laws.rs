//! The reference normalizer keeps every law. `permadiff fuzz --corpus` reads the same bytes.
#![no_main]

use permadiff_engine::campaign::{Campaign, Input};
use permadiff_engine::law::Law;
use permadiff_ecs::normalize::Reference;
use permadiff_ecs::reference::NormalizerLab;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lab = NormalizerLab::on_twin(Reference::default());
    let campaign = Campaign { lab: &lab, laws: Law::ALL, jobs: 1 };
    assert_eq!(campaign.run([Input::Bytes(bytes)].into_iter(), &()).findings, []);
});
