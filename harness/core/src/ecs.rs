//! What the harness knows of ECS task definitions as documents.

mod table;
pub mod terraform;

pub use table::{CONTAINER, TASK};
