//! What a fuzzing run needs around the engine: its lanes, its types, its memory, and tofu's word.

mod confirm;
mod lanes;
mod memory;
mod selection;

pub(crate) use confirm::Confirmer;
pub use lanes::{ProviderLanes, Setting};
pub(crate) use memory::Memory;
pub(crate) use selection::Selection;

/// What the resource under test is called in a saved scenario. Prerequisites may have any label
/// of an example, so it is one that examples do not use.
pub(crate) const LABEL: &str = "under_test";
