//! `permadiff normalize`: a task definition in the form that a correct provider would compare.

use crate::input;
use permadiff_common::terminal;
use permadiff_common::{Error, Exit, Result};
use permadiff_ecs::input::{CONTAINERS, Definition, Kind};
use permadiff_ecs::normalize::{Normalizer, RULES, Reference, Rule};
use serde_json::Value;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A task definition or its containers, in any form that `check` reads; - for standard input
    #[arg(required_unless_present = "rules")]
    file: Option<PathBuf>,
    /// The network mode, for a file that holds containers alone
    #[arg(long, value_name = "MODE", value_parser = ["bridge", "host", "awsvpc", "none"])]
    network_mode: Option<String>,
    /// Switch off a rule; may be repeated
    #[arg(long, value_name = "RULE", value_parser = Rule::named)]
    without: Vec<&'static Rule>,
    /// List the rules instead
    #[arg(long, conflicts_with = "file")]
    rules: bool,
    /// Accepted for symmetry: the output is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let Some(file) = &args.file else {
        let lines: Vec<_> =
            RULES.iter().map(|rule| format!("{:26} {}", rule.id, rule.summary)).collect();
        return terminal::print(lines.join("\n")).map(|()| Exit::Clean);
    };
    let input::Loaded { name, input, .. } = input::load(file)?;
    for note in &input.notes {
        terminal::note(terminal::inert(note));
    }
    let normalizer = args.without.iter().copied().fold(Reference::default(), Reference::without);
    let form = |definition: &Definition| {
        let mut task = definition.task.clone();
        if input.kind.is_partial()
            && let Some(mode) = args.network_mode.as_deref()
        {
            task["networkMode"] = mode.into();
        }
        let task = normalizer.normalize(&task);
        match input.kind {
            Kind::Container => task[CONTAINERS][0].clone(),
            Kind::Containers => task.get(CONTAINERS).cloned().unwrap_or(Value::Array(Vec::new())),
            _ => task,
        }
    };
    let document: Value = match &input.definitions[..] {
        [] => return Err(Error::Usage(format!("{name} holds no task definition"))),
        [only] => form(only),
        several => {
            several.iter().map(|it| (it.name.clone().unwrap_or_default(), form(it))).collect()
        }
    };
    terminal::print(format_args!("{document:#}")).map(|()| Exit::Clean)
}
