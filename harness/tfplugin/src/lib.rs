//! A blocking client for any Terraform provider, which plays the part of Terraform core.
//!
//! One provider process serves calls from many threads. If it crashes or hangs, it is restarted,
//! the call at fault gets the error, and the other calls go on.
//!
//! ```no_run
//! use permadiff_tfplugin::{Launch, Planner, Provider};
//! use serde_json::json;
//!
//! # fn main() -> Result<(), permadiff_tfplugin::Error> {
//! let provider = Provider::start(Launch::new("terraform-provider-docker"))?;
//! provider.configure(&json!({}))?;
//! let volume = provider.resource("docker_volume")?;
//!
//! let config = json!({ "name": "data" });
//! volume.validate(&config)?;
//! let applied = volume.apply(&volume.plan(&config, None, Planner::Core)?)?;
//! let refreshed = volume.refresh(&applied)?;
//! assert!(volume.plan(&config, refreshed.as_ref(), Planner::Core)?.is_empty());
//! # Ok(())
//! # }
//! ```

mod check;
mod config;
mod connection;
mod crash;
mod error;
mod handshake;
mod launch;
pub mod msgpack;
mod number;
mod path;
mod plan;
mod process;
mod proposal;
mod proto;
mod provider;
mod relay;
mod resource;
mod schema;
mod schema_file;
mod state;
mod stderr;
mod supervisor;
mod typed;
mod types;
mod value;

pub use crash::{Crash, Frame};
pub use error::{Call, Diagnostic, Error, Problem, StartError, ValueError};
pub use launch::Launch;
pub use number::Number;
pub use path::{AttributePath, Step};
pub use plan::{Action, Plan, Planner};
pub use provider::Provider;
pub use relay::{Relay, Unanswered};
pub use resource::{Resource, UnsetValues};
pub use schema::{Attribute, Block, Nested, Nesting, Schema};
pub use state::State;
pub use typed::{as_typed, typed};
pub use types::Type;
pub use value::{Set, Value, is_unknown, unknown};
