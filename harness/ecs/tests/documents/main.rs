//! The parts of the engine that need a full schema, tested on task definitions.

mod diffs;
mod fixes;
mod ids;
mod paths;
mod redaction;
mod shrinking;
