//! Files that are one definition: a container, a list of them, a request or ECS's answer.

mod rewrite;

pub(super) use rewrite::rewrite;

use super::advice::{self, SHOW_PLAN};
use super::json::{Json, Node};
use super::location::{JsonText, Places};
use super::skipped::Obstacle;
use super::stand_ins::{self, Decisive};
use super::template::Template;
use super::vet::{self, Source};
use super::{CONTAINERS, Definition, Input, Kind, MAX_DEFINITION_BYTES};
use crate::{CONTAINER, TASK};
use permadiff_engine::path::Step;
use permadiff_engine::schema::Schema;
use permadiff_hcl::text::Problem;
use serde_json::{Value, json};

/// The key under which a description holds the definition.
const DESCRIBED: &str = "taskDefinition";

/// What ECS or its console adds to an answer, and no request holds.
const READ_ONLY: [&str; 10] = [
    "taskDefinitionArn",
    "revision",
    "status",
    "statusString",
    "requiresAttributes",
    "compatibilities",
    "registeredAt",
    "registeredBy",
    "deregisteredAt",
    "deleteRequestedAt",
];

pub(super) fn read(file: &str, text: &str) -> Result<Input, Problem> {
    let (kind, read) = match template(text) {
        Ok(template) => {
            let json = Json::parse(&template.text)?;
            (recognise(json.root())?.0, definition(file, &template, json.root()))
        }
        Err(Obstacle::Refused(problem)) => return Err(problem),
        Err(Obstacle::Unsure(problem)) => {
            let is_list = text.trim_start().starts_with('[');
            (if is_list { Kind::Containers } else { Kind::Request }, Ok(Err(problem)))
        }
    };
    let mut input = Input::new(kind);
    let unsure = |problem: Problem| Obstacle::Unsure(advice::unrendered(problem).in_file(file));
    input.add(file, read?.map_err(unsure));
    Ok(input)
}

/// Whether `text`, which is not JSON, may be a template of a definition.
fn may_be_template(text: &str) -> bool {
    let names = |key: &str| text.to_ascii_lowercase().contains(&format!("\"{key}\""));
    text.len() <= MAX_DEFINITION_BYTES && (names("image") || names("containerdefinitions"))
}

fn template(text: &str) -> Result<Template, Obstacle> {
    let Err(problem) = Json::parse(text) else { return Ok(Template::of_json(text)) };
    Err(Obstacle::Refused(match advice::other_output(text) {
        Some(problem) => problem,
        None if text.trim().is_empty() => Problem::new("the file is empty"),
        None if !advice::opens_as_json(text) => advice::give_json(problem),
        None if may_be_template(text) => return Template::of_other(text).map_err(Obstacle::Unsure),
        None => problem,
    }))
}

/// The definition with the notes on it, or else the placeholder that could decide its verdict.
type Read = Result<(Definition, Vec<String>), Problem>;

/// It fails if the definition is malformed.
fn definition(file: &str, template: &Template, root: Node<'_>) -> Result<Read, Problem> {
    let places = Some(Places::Document(JsonText::new(file, &template.text, 0)));
    let mut definition = Definition { task: task(root)?, places, ..Definition::default() };
    let filled = (template.mark(&mut definition.task))
        .and_then(|()| stand_ins::fill(&mut definition, &template.markers));
    if let Err(Decisive { name, at }) = filled {
        let cause = format!("{name} is a placeholder, and {} needs its value", at.pattern(&TASK));
        return Ok(Err(vet::problem(&definition, &at, cause)));
    }
    let mut notes = vet::vet(&definition, Source::Written).map_err(Obstacle::into_problem)?;
    vet::drop_strays(&mut definition.task);
    notes.extend(stand_ins::note(file, &definition));
    Ok(Ok((definition, notes)))
}

/// Where the document at `root` has what lies at `steps` in its request.
pub(super) fn offset_of(root: Node<'_>, steps: &[Step]) -> Option<usize> {
    let (kind, node) = recognise(root).ok()?;
    let in_containers = steps.strip_prefix(&[Step::Key(CONTAINERS.to_owned())]);
    let within = match kind {
        Kind::Container => in_containers.and_then(|steps| steps.strip_prefix(&[Step::Index(0)])),
        Kind::Containers => in_containers,
        _ => Some(steps),
    };
    Some(node.offset_of(within.unwrap_or_default()))
}

/// The request as it is written at `root`.
fn task(root: Node<'_>) -> Result<Value, Problem> {
    let (kind, node) = recognise(root)?;
    let mut task = as_task(kind, &written(kind, node)?);
    if let Some(tags) = tags_beside(kind, root) {
        task["tags"] = within_limit(tags)?.value()?;
    }
    Ok(task)
}

/// The kind of document, and the value in it that is the definition.
fn recognise(root: Node<'_>) -> Result<(Kind, Node<'_>), Problem> {
    let is_task = |node: Node<'_>| node.has(CONTAINERS);
    let known = |schema: &Schema| count_known(root, schema);
    let is_foreign = |item: &Node<'_>| {
        !item.has("image") && 2 * count_known(*item, &CONTAINER) < item.keys().count()
    };
    if root.is_list() {
        return match within_limit(root)?.items()[..] {
            [only] if is_task(only) => Ok((Kind::Request, only)),
            [first, ..] if is_task(first) => Err(root
                .problem("this is a list of task definitions")
                .help("give each in a file of its own")),
            ref items @ [_, ..] if items.iter().all(is_foreign) => {
                Err(root.problem("this JSON is not a task definition, nor a list of containers"))
            }
            _ => Ok((Kind::Containers, root)),
        };
    }
    if let Some(described) = root.get(DESCRIBED).filter(|node| node.is_object()) {
        Ok((Kind::Description, described))
    } else if root.has(CONTAINERS) || root.has("family") {
        Ok((Kind::Request, root))
    } else if root.has("terraform_version") || root.has("format_version") {
        Err(Problem::new(
            "this is Terraform state, which holds ECS's answer and not what you wrote",
        )
        .help(SHOW_PLAN))
    } else if root.has("resource") || root.has("Resources") {
        Err(Problem::new("Terraform's JSON syntax and CloudFormation templates are not read")
            .help(SHOW_PLAN))
    } else if root.has("image") || 2 * known(&CONTAINER) > root.keys().count() {
        Ok((Kind::Container, root))
    } else if known(&TASK) > 0 {
        Ok((Kind::Request, root))
    } else if let Some(inner) = root.string().filter(|inner| inner.starts_with(['[', '{'])) {
        let what = if inner.starts_with('[') { "list" } else { "object" };
        Err(root
            .problem(format!("this is a JSON {what} inside a string"))
            .help("unwrap it with `jq -r .`"))
    } else {
        Err(root.problem("this JSON is not a task definition").help(
            "give a container, a list of them, a RegisterTaskDefinition request, the output of \
             describe-task-definition, a saved plan as JSON, or a Pulumi preview or stack export",
        ))
    }
}

fn count_known(object: Node<'_>, schema: &Schema) -> usize {
    object.keys().filter(|key| schema.attribute(key).is_some()).count()
}

fn within_limit(node: Node<'_>) -> Result<Node<'_>, Problem> {
    super::within_limit(node.raw()).map(|()| node).map_err(|cause| node.problem(cause))
}

fn written(kind: Kind, node: Node<'_>) -> Result<Value, Problem> {
    let mut value = within_limit(node)?.value()?;
    if !kind.is_partial()
        && let Value::Object(members) = &mut value
    {
        members.retain(|key, member| {
            let unset = member.is_null() && TASK.attribute(key).is_none();
            !unset && !READ_ONLY.iter().any(|name| name.eq_ignore_ascii_case(key))
        });
    }
    Ok(value)
}

fn as_task(kind: Kind, written: &Value) -> Value {
    match kind {
        Kind::Container => json!({ CONTAINERS: [written] }),
        Kind::Containers => json!({ CONTAINERS: written }),
        _ => written.clone(),
    }
}

/// A description gives the tags beside the definition. It writes `[]` when not asked for them.
fn tags_beside(kind: Kind, root: Node<'_>) -> Option<Node<'_>> {
    root.get("tags").filter(|tags| kind == Kind::Description && !tags.items().is_empty())
}
