//! What the harness knows of ECS task definitions as documents.

mod table;

pub use table::{CONTAINER, TASK};
