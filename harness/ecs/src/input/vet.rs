//! The mistakes in a definition that is well-formed JSON: keys, types and placeholders.

use super::skipped::Obstacle;
use super::{CONTAINERS, Definition};
use crate::{TASK, terraform};
use permadiff_engine::path::{Node, Path, Step, nodes};
use permadiff_engine::schema::Schema;
use permadiff_hcl::text::Problem;
use serde_json::Value;

/// What every map of ECS holds.
static MAP_VALUE: Schema = Schema::Text(Vec::new());

/// Places where `${...}` may be meant for a shell or a log router, which expand it at run time.
const RUN_TIME_TEXT: [&str; 3] = [".command[]", ".entryPoint[]", ".environment[].value"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// A file that a person keeps, which may be a template.
    Written,
    /// A configuration, whose templates have been rendered.
    Evaluated,
    /// A tool's output.
    Exported,
}

/// The first mistake in `definition`, or else notes on what may be one.
pub(super) fn vet(definition: &Definition, source: Source) -> Result<Vec<String>, Obstacle> {
    let mut notes = Vec::new();
    let root =
        Node { path: Path::default(), value: &definition.task, schema: &TASK, attribute: None };
    Vet { definition, source, notes: &mut notes }.node(&root)?;
    if TASK.attribute(CONTAINERS).and_then(|attribute| attribute.of(&definition.task)).is_none() {
        let cause = format!("the definition has no {CONTAINERS}");
        return Err(Obstacle::Refused(problem(definition, &root.path, cause)));
    }
    Ok(notes)
}

/// Whether a placeholder at `path` may be meant for run time.
pub(super) fn is_run_time_text(path: &Path) -> bool {
    let pattern = path.pattern(&TASK);
    path.attributes(&TASK).any(|attribute| attribute.schema.is_map())
        || RUN_TIME_TEXT.iter().any(|end| pattern.ends_with(end))
}

/// Whether ECS has a place at `path`.
pub(super) fn is_known(path: &Path) -> bool {
    !matches!(path.0.iter().fold(&*TASK, |schema, step| step.schema_in(schema)), Schema::Any)
}

/// Removes the keys that ECS lacks, where the resource has no way to hold them.
pub(super) fn drop_strays(task: &mut Value) {
    for node in nodes(&task.clone(), &TASK) {
        let is_local =
            |key: &str| node.path.0.is_empty() && terraform::LOCAL_ATTRIBUTES.contains(&key);
        if node.schema.is_object()
            && !node.path.is_in_json_text(&TASK)
            && let Some(Value::Object(members)) = node.path.get_mut(task)
        {
            members.retain(|key, _| node.schema.attribute(key).is_some() || is_local(key));
        }
    }
}

pub(super) fn problem(definition: &Definition, path: &Path, cause: String) -> Problem {
    match definition.locate(path) {
        Some(location) => location.problem(cause),
        None => Problem::new(cause),
    }
}

struct Vet<'a> {
    definition: &'a Definition,
    source: Source,
    notes: &'a mut Vec<String>,
}

impl Vet<'_> {
    const MOST_NOTES: usize = 10;

    fn problem(&self, node: &Node<'_>, cause: String) -> Problem {
        problem(self.definition, &node.path, cause)
    }

    fn note(&mut self, problem: impl FnOnce(&Self) -> Problem) {
        if self.notes.len() == Self::MOST_NOTES {
            self.notes.push("further notes on this definition are left out".to_owned());
        } else if self.notes.len() < Self::MOST_NOTES {
            let problem = Problem { help: None, ..problem(self) };
            self.notes.push(match (&problem.file, &self.definition.name) {
                (None, Some(name)) => format!("{name}: {problem}"),
                _ => problem.to_string(),
            });
        }
    }

    fn node(&mut self, node: &Node<'_>) -> Result<(), Obstacle> {
        if node.value.is_null() || matches!(node.schema, Schema::Any) {
            return Ok(());
        }
        self.placeholder(node);
        if !node.schema.admits(node.value) {
            return Err(Obstacle::Refused(self.wrong_type(node)));
        }
        let mut seen = Vec::new();
        for mut child in node.children() {
            match (node.schema, child.attribute, child.path.0.last()) {
                (Schema::Map(..), ..) => child.schema = &MAP_VALUE,
                (_, Some(attribute), _) if seen.contains(&&attribute.name) => {
                    let cause = format!("{} is written twice, in two spellings", attribute.name);
                    let help = "remove one: the provider ignores case, and would keep the later";
                    return Err(Obstacle::Unsure(self.problem(&child, cause).help(help)));
                }
                (_, Some(attribute), _) => seen.push(&attribute.name),
                (_, None, Some(Step::Key(key))) if !child.value.is_null() => {
                    self.stray(node, &child, key).map_err(Obstacle::Refused)?;
                }
                _ => {}
            }
            self.node(&child)?;
        }
        Ok(())
    }

    fn placeholder(&mut self, node: &Node<'_>) {
        let text = node.value.as_str().unwrap_or_default();
        let has_placeholder = text.split_once("${").is_some_and(|(_, rest)| rest.contains('}'));
        // In a command it is nearly always meant for the shell.
        if self.source == Source::Written && has_placeholder {
            let pattern = node.path.pattern(&TASK);
            if !pattern.ends_with("[]") {
                let cause = format!("{pattern} holds ${{...}}, which is checked as literal text");
                self.note(|vet| vet.problem(node, cause));
            }
        }
    }

    fn wrong_type(&self, node: &Node<'_>) -> Problem {
        let pattern = node.path.pattern(&TASK);
        let unquoted = node.value.as_str().and_then(|text| serde_json::from_str(text).ok());
        let fits_unquoted = unquoted.is_some_and(|value: Value| node.schema.admits(&value));
        let (cause, help) = match (node.schema, node.value) {
            (Schema::Int(_), _) if fits_unquoted => ("is a quoted number", "remove the quotes"),
            (Schema::Bool, _) if fits_unquoted => ("is a quoted boolean", "remove the quotes"),
            (_, _) if fits_unquoted => ("is JSON inside a string", "write it as plain JSON"),
            (Schema::Int(_), _) => ("must be a whole number", "write digits alone, with no unit"),
            (Schema::Bool, _) => ("must be true or false", "write one of them, without quotes"),
            (Schema::List(_), _) => ("must be a list", "write it as [ ... ]"),
            (Schema::Map(..) | Schema::Object(_), _) => {
                ("must be an object", "write it as { ... }")
            }
            (_, Value::Number(_) | Value::Bool(_)) => ("must be a string", "put it in quotes"),
            _ => ("must be a string", "write it as one quoted string"),
        };
        self.problem(node, format!("{pattern} {cause}")).help(help)
    }

    fn stray(&mut self, parent: &Node<'_>, node: &Node<'_>, key: &str) -> Result<(), Problem> {
        let at_top = parent.path.0.is_empty();
        let is_in_containers = parent.path.is_in_json_text(&TASK);
        if at_top && terraform::LOCAL_ATTRIBUTES.contains(&key) {
            return Ok(());
        }
        let problem = |vet: &Self| {
            let owner =
                if at_top { "a task definition".into() } else { parent.path.pattern(&TASK) };
            let fate = match (is_in_containers, vet.source) {
                (true, _) => ", and the provider would silently drop it",
                (false, Source::Written) => ", so it is checked without it",
                (false, _) => "",
            };
            let guess = nearest(key, parent.schema).map(|name| format!("; did you mean {name:?}?"));
            let guess = guess.unwrap_or_default();
            vet.problem(node, format!("{owner} has no key {key:?}{fate}{guess}"))
        };
        // Terraform itself refuses an argument that the resource does not have.
        if self.source == Source::Evaluated && !is_in_containers {
            return Err(problem(self));
        }
        self.note(problem);
        Ok(())
    }
}

/// The attribute of `schema` that `key` is most likely a typo for.
fn nearest<'a>(key: &str, schema: &'a Schema) -> Option<&'a str> {
    let plain: String = key.chars().filter(|c| c.is_alphanumeric()).take(64).collect();
    let plain = plain.to_lowercase();
    let scored = schema.attributes().iter().map(|attribute| {
        let name = attribute.name.to_lowercase();
        let distance = strsim::damerau_levenshtein(&plain, &name);
        let abridged = plain.len() > 2 && (name.starts_with(&plain) || plain.starts_with(&name));
        (distance, distance <= name.len().div_ceil(4) || abridged, attribute.name.as_str())
    });
    scored.filter(|&(_, near, _)| near).min().map(|(.., name)| name)
}
