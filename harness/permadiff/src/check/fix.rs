//! The fix for one resource, in the form of the file that it came from.

use super::folder::World;
use super::{Subject, UserTask};
use crate::explain::{Correction, Source};
use crate::format::diagnosis::{Diagnosis, Status};
use crate::format::resource::{self, CheckedResource};
use permadiff_ecs::input::{self, Kind};
use permadiff_ecs::{TASK, terraform};
use permadiff_engine::diff::diff;
use permadiff_engine::path::nodes;
use permadiff_engine::schema::Schema;
use permadiff_hcl::edit::{Advice, FileEdit};
use permadiff_hcl::text;
use serde_json::Value;
use std::path::PathBuf;

pub(super) const MADE_UP: &str = "the fix rests on a value that was made up";

#[derive(Default)]
pub(super) struct Fix {
    /// A whole task definition as it settles, with its real values.
    pub(super) text: Option<String>,
    pub(super) change: Change,
}

#[derive(Default)]
pub(super) enum Change {
    /// There is nothing to mend.
    #[default]
    None,
    /// It is left to the user, for this reason.
    Left(String),
    /// A file that is one definition as JSON.
    Document {
        path: PathBuf,
        old: String,
        new: String,
    },
    Edits(Vec<FileEdit>),
}

impl Change {
    pub(super) fn left(why: &str) -> Self {
        Self::Left(why.to_owned())
    }

    fn in_source(
        source: Option<&Source>,
        [current, wanted]: [&Value; 2],
        is_block: &dyn Fn(&[&str]) -> bool,
    ) -> Self {
        let Some(Source { tree, address, .. }) = source else {
            return Self::left("its configuration is not at hand; see --root-module");
        };
        match tree.edit(address, current, wanted, is_block) {
            Ok(edits) if edits.is_empty() => {
                Self::left("its file does not write what the fix changes")
            }
            Ok(edits) => Self::Edits(edits),
            // The expression may hold a secret, and its place says enough.
            Err(advice) => Self::Left(Advice { expression: None, ..advice }.to_string()),
        }
    }
}

impl Fix {
    pub(super) fn of_resource(
        resource: &CheckedResource,
        source: Option<&Source>,
        correction: Option<Correction>,
    ) -> Self {
        let change = match correction {
            _ if resource.status != resource::Status::Unsettled => Change::None,
            Some(Correction { schema, current, wanted }) => {
                Change::in_source(source, [&current, &wanted], &|names| is_block(&schema, names))
            }
            None if resource.fix.is_empty() => Change::left("there is no checked fix"),
            None => Change::left("the fix would write a secret, or take back an edit"),
        };
        Self { text: None, change }
    }

    /// `world` holds the made-up values under which a folder gave the definition.
    pub(super) fn of_definition(
        subject: &Subject,
        task: &UserTask,
        diagnosis: &Diagnosis,
        world: Option<&World>,
    ) -> Self {
        let fixed = match (&diagnosis.fixed, diagnosis.status) {
            (Some(fixed), _) => fixed,
            (None, Status::Settles) => &task.task,
            (None, _) => {
                return Self { text: None, change: Change::left("there is no checked fix") };
            }
        };
        let document = subject.loaded.document.as_deref();
        let text = corrected(task, fixed, document);
        let change = match (&text, document) {
            _ if diagnosis.fixed.is_none() => Change::None,
            (Err(why), Some(_)) => Change::left(why),
            _ if diagnosis.is_fix_a_guess => Change::left("the fix rests on a guess"),
            (Ok(new), Some(bytes)) => Change::Document {
                path: subject.path.clone(),
                old: text::lossy(bytes).into_owned(),
                new: new.clone(),
            },
            _ if copies_stand_in(task, fixed, world) => Change::left(MADE_UP),
            _ if !task.definition.secrets.is_empty()
                && copies(task, fixed, &task.definition.secrets) =>
            {
                Change::left("the fix would write a secret")
            }
            _ => {
                let [current, wanted] = [&task.task, fixed].map(terraform::to_body);
                Change::in_source(task.source.as_ref(), [&current, &wanted], &terraform::is_block)
            }
        };
        Self { text: text.ok(), change }
    }
}

fn is_block(mut schema: &Schema, names: &[&str]) -> bool {
    let mut is_block = false;
    for name in names {
        is_block = schema.attribute(name).is_some_and(|it| it.is_block);
        schema = schema.member(name);
        if let Schema::List(element) | Schema::Set(element) = schema {
            schema = element;
        }
    }
    is_block
}

/// The text of the definition `fixed`, or why there is none. `document` is its file, if that is JSON.
fn corrected(task: &UserTask, fixed: &Value, document: Option<&[u8]>) -> Result<String, String> {
    if let Some(bytes) = document {
        return input::rewrite(bytes, fixed).map_err(|problem| problem.to_string());
    }
    if !task.definition.unknown.is_empty() {
        return Err("it holds stand-ins".to_owned());
    }
    let address = task.definition.name.as_deref().unwrap_or_default();
    let block = resource::block_address(address);
    Ok(match (task.kind, block.rsplit('.').next()) {
        (Kind::Configuration, Some(name)) => terraform::to_hcl(name, fixed),
        _ => format!("{fixed:#}\n"),
    })
}

/// Whether the fix repeats a stand-in, as a host port repeats a container's. Without the evaluated
/// body, any value of the definition may be one.
fn copies_stand_in(task: &UserTask, fixed: &Value, world: Option<&World>) -> bool {
    if task.definition.unknown.is_empty() {
        return false;
    }
    let suspects = match world {
        Some(world) => {
            let filled = diff(&terraform::from_body(&world.body), &task.task, &TASK);
            Value::from_iter(filled.into_iter().filter_map(|it| it.after))
        }
        None => task.task.clone(),
    };
    copies(task, fixed, &texts(&suspects))
}

/// Whether the change from `task` to `fixed` writes one of `values`.
fn copies(task: &UserTask, fixed: &Value, values: &[String]) -> bool {
    let written = diff(&task.task, fixed, &TASK).into_iter();
    let written = written.filter(|it| it.change != permadiff_engine::diff::Change::Reordered);
    let is_copy = |text: &String| {
        values.iter().any(|value| text == value || (value.len() >= 8 && text.contains(value)))
    };
    texts(&Value::from_iter(written.filter_map(|it| it.after))).iter().any(is_copy)
}

/// The strings and numbers in `value`.
fn texts(value: &Value) -> Vec<String> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    nodes(value, &Schema::Any).iter().filter_map(|node| text(node.value)).collect()
}
