//! Files that are one definition: a container, a list of them, a request or ECS's answer.

mod rewrite;

pub(super) use rewrite::rewrite;

use super::json::{Members, Node};
use super::outline::{Places, SpanIndexer};
use super::skipped::Obstacle;
use super::stand_ins::{self, Decisive};
use super::syntax::{self, SHOW_PLAN};
use super::template::Template;
use super::vet::{self, Source};
use super::{CONTAINERS, Definition, Input, Kind, MAX_DEFINITION_BYTES, within_limit};
use crate::{CONTAINER, TASK};
use permadiff_engine::path::Step;
use permadiff_engine::schema::Schema;
use permadiff_hcl::text::Problem;
use serde_json::{Value, json};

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
            let root = Node::root(&template.text)?;
            (recognise(root)?.0, definition(file, &template, root))
        }
        Err(Obstacle::Refused(problem)) => return Err(problem),
        Err(Obstacle::Unsure(problem)) => {
            let is_list = text.trim_start().starts_with('[');
            (if is_list { Kind::Containers } else { Kind::Request }, Ok(Err(problem)))
        }
    };
    let mut input = Input::new(kind);
    let unsure = |problem: Problem| Obstacle::Unsure(syntax::unrendered(problem).in_file(file));
    input.add(file, read?.map_err(unsure));
    Ok(input)
}

/// Whether `text`, which is not JSON, may be a template of a definition.
pub(super) fn may_be_template(text: &str) -> bool {
    let names = |key: &str| text.to_ascii_lowercase().contains(&format!("\"{key}\""));
    text.len() <= MAX_DEFINITION_BYTES
        && text.trim_start().starts_with(['[', '{'])
        && (names("image") || names("containerdefinitions"))
}

fn template(text: &str) -> Result<Template, Obstacle> {
    match Node::root(text) {
        Ok(_) => Ok(Template::of_json(text)),
        Err(_) if may_be_template(text) => Template::of_other(text).map_err(Obstacle::Unsure),
        Err(problem) => Err(Obstacle::Refused(problem)),
    }
}

/// The definition with the notes on it, or else the placeholder that could decide its verdict.
type Read = Result<(Definition, Vec<String>), Problem>;

/// It fails if the definition is malformed.
fn definition(file: &str, template: &Template, root: Node<'_>) -> Result<Read, Problem> {
    let (kind, node) = recognise(root)?;
    let outline = SpanIndexer::new(file, &template.text).json(node);
    let containers = || Step::Key(CONTAINERS.to_owned());
    let outline = match kind {
        Kind::Container => outline.under(Step::Index(0)).under(containers()),
        Kind::Containers => outline.under(containers()),
        _ => outline,
    };
    let places = Some(Places::Document(outline));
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
    let members = root.members();
    let is_task = |node: &Node<'_>| node.members().has(CONTAINERS);
    let known = |schema: &Schema| count_known(&members, schema);
    let is_foreign = |item: &Node<'_>| {
        let members = item.members();
        !members.has("image") && 2 * count_known(&members, &CONTAINER) < members.0.len()
    };
    if root.is_list() {
        return match within_limit(root)?.items()[..] {
            [only] if is_task(&only) => Ok((Kind::Request, only)),
            [first, ..] if is_task(&first) => Err(root
                .problem("this is a list of task definitions")
                .help("give each in a file of its own")),
            ref items @ [_, ..] if items.iter().all(is_foreign) => {
                Err(root.problem("this JSON is not a task definition, nor a list of containers"))
            }
            _ => Ok((Kind::Containers, root)),
        };
    }
    if let Some(described) = members.get("taskDefinition").filter(|node| node.is_object()) {
        Ok((Kind::Description, described))
    } else if members.has(CONTAINERS) || members.has("family") {
        Ok((Kind::Request, root))
    } else if members.has("terraform_version") || members.has("format_version") {
        Err(Problem::new(
            "this is Terraform state, which holds ECS's answer and not what you wrote",
        )
        .help(SHOW_PLAN))
    } else if members.has("resource") || members.has("Resources") {
        Err(Problem::new("Terraform's JSON syntax and CloudFormation templates are not read")
            .help(SHOW_PLAN))
    } else if members.has("image") || 2 * known(&CONTAINER) > members.0.len() {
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

fn count_known(members: &Members<'_>, schema: &Schema) -> usize {
    members.0.iter().filter(|member| schema.attribute(&member.name).is_some()).count()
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
    root.members().get("tags").filter(|tags| kind == Kind::Description && !tags.items().is_empty())
}
