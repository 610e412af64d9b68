//! Files that are one definition: a container, a list of them, a request or ECS's answer.

use super::json::Node;
use super::outline::{Places, SpanIndexer};
use super::skipped::Obstacle;
use super::syntax::SHOW_PLAN;
use super::vet::{self, Source};
use super::{CONTAINERS, Definition, Input, Kind, layout, within_limit};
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

pub(super) fn read(file: &str, text: &str, root: Node<'_>) -> Result<Input, Problem> {
    let (kind, node) = recognise(root)?;
    let mut task = as_task(kind, &written(kind, node)?);
    let outline = SpanIndexer::new(file, text).json(node);
    let containers = || Step::Key(CONTAINERS.to_owned());
    let outline = match kind {
        Kind::Container => outline.under(Step::Index(0)).under(containers()),
        Kind::Containers => outline.under(containers()),
        _ => outline,
    };
    if let Some(tags) = tags_beside(kind, root) {
        task["tags"] = within_limit(tags)?.value()?;
    }
    let definition =
        Definition { task, places: Some(Places::Document(outline)), ..Definition::default() };
    let notes = vet::vet(&definition, Source::Written).map_err(Obstacle::into_problem)?;
    Ok(Input { definitions: vec![definition], notes, ..Input::new(kind) })
}

pub(super) fn rewrite(text: &str, root: Node<'_>, task: &Value) -> Result<String, Problem> {
    let (kind, node) = recognise(root)?;
    let mut new = match kind {
        Kind::Container => task[CONTAINERS][0].clone(),
        Kind::Containers => task[CONTAINERS].clone(),
        _ => task.clone(),
    };
    if tags_beside(kind, root).is_some()
        && let Value::Object(members) = &mut new
    {
        members.shift_remove("tags");
    }
    Ok(layout::rewrite(text, node, &written(kind, node)?, &new))
}

/// The kind of document, and the value in it that is the definition.
fn recognise(root: Node<'_>) -> Result<(Kind, Node<'_>), Problem> {
    let members = root.members();
    let is_task = |node: &Node<'_>| node.members().has(CONTAINERS);
    let known =
        |schema: &Schema| members.0.iter().filter(|m| schema.attribute(&m.name).is_some()).count();
    if root.is_list() {
        return match within_limit(root)?.items()[..] {
            [only] if is_task(&only) => Ok((Kind::Request, only)),
            [first, ..] if is_task(&first) => Err(root
                .problem("this is a list of task definitions")
                .help("give each in a file of its own")),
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
