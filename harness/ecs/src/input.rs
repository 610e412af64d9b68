//! The task definitions in a user's file, whichever kind of file it is.

mod advice;
mod arn;
mod configuration;
mod context;
mod document;
mod evaluated;
mod export;
mod json;
mod kind;
mod layout;
mod location;
mod placeholder;
mod plan;
mod pulumi;
mod recording;
mod resource;
mod skipped;
mod stand_ins;
mod template;
mod unread;
mod unresolved;
mod vet;

pub use configuration::{is_configuration, parse_configuration};
pub use evaluated::evaluated;
pub use kind::Kind;
pub use location::Location;
pub use recording::parse_recording;
pub use skipped::Skipped;
pub use unread::is_loaded;
pub use unresolved::Markers;

use export::Export;
use location::Places;
use permadiff_engine::path::Path;
use permadiff_engine::redact::Redactor;
use permadiff_hcl::text::{self, Problem};
use serde_json::Value;
use skipped::Obstacle;

pub const MAX_FILE_BYTES: usize = 512 << 20;
/// The most bytes that one definition may take up. ECS itself accepts 64 KiB.
const MAX_DEFINITION_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 100;

pub const CONTAINERS: &str = "containerDefinitions";

#[derive(Clone, Debug)]
pub struct Input {
    pub kind: Kind,
    /// Its task definitions. A plan or a stack may have none, and so may a template.
    pub definitions: Vec<Definition>,
    /// Those that cannot be checked. They must never count as clean.
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    pub provider_version: Option<semver::Version>,
}

impl Input {
    pub fn new(kind: Kind) -> Self {
        let (definitions, skipped, notes) = Default::default();
        Self { kind, definitions, skipped, notes, provider_version: None }
    }

    /// Takes in what came of reading the definition called `name`.
    fn add(&mut self, name: &str, read: Result<(Definition, Vec<String>), Obstacle>) {
        match read {
            Ok((definition, notes)) => {
                self.definitions.push(definition);
                self.notes.extend(notes);
            }
            Err(obstacle) => self.skipped.push(obstacle.skip(name)),
        }
    }
}

/// What a plan means to do with a definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Nothing: the plan for it is empty.
    Keep,
    Create,
    Update,
    /// Replace it because of these attributes. If there are none, the user asked for the
    /// replacement.
    Replace(Vec<String>),
}

/// One task definition, as its owner configured it.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    /// The resource's address, in a file that can hold several.
    pub name: Option<String>,
    /// The RegisterTaskDefinition request, with the user's own spelling, order and nulls.
    pub task: Value,
    /// What the user's state holds for it, as a request: real ECS's answer, through the provider.
    pub state: Option<Value>,
    pub action: Option<Action>,
    /// The members of the request in which something is marked sensitive.
    pub sensitive: Vec<String>,
    /// Values that are marked sensitive, wherever in the request they went.
    pub secrets: Vec<String>,
    /// The attributes or references whose value the file does not give. The request holds stand-ins
    /// for them.
    pub unknown: Vec<String>,
    places: Option<Places>,
}

impl Definition {
    /// Tells `redactor` the secrets of `task`, which is a version of this definition.
    pub fn tell(&self, redactor: &mut Redactor, task: &Value) {
        redactor.mark(&self.secrets, &self.sensitive);
        redactor.learn(task);
    }

    /// Where the value at `path` is written, or else the nearest value around it.
    pub fn locate(&self, path: &Path) -> Option<Location> {
        self.places.as_ref()?.locate(path)
    }
}

pub fn parse(file: &str, bytes: &[u8]) -> Result<Input, Problem> {
    let read = || {
        let text = decode(bytes)?;
        let root = Export::of(&text);
        if root.has("resource_changes") || root.has("planned_values") {
            plan::read(&root)
        } else if root.has("steps") || root.has("changeSummary") {
            Ok(pulumi::preview(&root))
        } else if let Some(deployment) = pulumi::deployment(&root) {
            Ok(pulumi::stack(&deployment))
        } else {
            document::read(file, &text)
        }
    };
    read().map_err(|problem| problem.in_file(file))
}

/// The text of the file of `bytes`, with its definition changed to `task`. All else stays as it is,
/// a template's placeholders too. It fails if the change would write a stand-in.
pub fn rewrite(bytes: &[u8], task: &Value) -> Result<String, Problem> {
    document::rewrite(&decode(bytes)?, task)
}

pub fn too_large() -> Problem {
    Problem::new(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))
        .help("plan the task definition alone, with -target")
}

fn decode(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, Problem> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(Problem::new("this is a zip archive, as a saved plan is")
            .help("turn a saved plan into JSON with `terraform show -json FILE > plan.json`"));
    }
    text::decode(bytes)
}

/// Refuses a `text` that is too large to be one definition.
fn within_limit(text: &str) -> Result<(), String> {
    if text.len() <= MAX_DEFINITION_BYTES {
        return Ok(());
    }
    let limit = MAX_DEFINITION_BYTES >> 20;
    Err(format!("this is larger than the limit of {limit} MiB for one definition"))
}

#[cfg(test)]
mod tests;
