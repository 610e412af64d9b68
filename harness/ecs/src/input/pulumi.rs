//! The output of `pulumi preview --json` and of `pulumi stack export`.
//!
//! Pulumi's properties are the Terraform resource's attributes in camel case, with lists of blocks
//! in the plural and a single block as an object.

use super::export::Export;
use super::skipped::Obstacle;
use super::{Action, CONTAINERS, Definition, Input, Kind, resource};
use crate::{TASK, terraform};
use permadiff_hcl::text::Problem;
use serde_json::{Map, Value};
use std::collections::HashMap;

const TYPE: &str = "aws:ecs/taskDefinition:TaskDefinition";
const NATIVE_TYPE: &str = "aws-native:ecs:TaskDefinition";
/// The key that marks an object as a secret, or as another special value.
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
/// What a preview prints for a value that is not known yet, and for a secret.
const WITHHELD: [&str; 2] = ["04da6b54-80e4-46f7-96ec-b56ff0331ba9", "[secret]"];

pub(super) fn preview(preview: &Export<'_>) -> Input {
    let mut input = Input::new(Kind::PulumiPreview);
    // A replacement is up to three steps, and a refresh that finds drift shows as an update before
    // them. The last step for a resource is what Pulumi will do.
    let (mut steps, mut positions) = (Vec::new(), HashMap::new());
    for step in preview.items("steps") {
        let Some(action) = action(&step) else { continue };
        let position = *positions.entry(step.string("urn")).or_insert(steps.len());
        match steps.get_mut(position) {
            None => steps.push((step, action)),
            // Only some of the steps of a replacement may give its reasons.
            Some((_, Action::Replace(_))) if action == Action::Replace(Vec::new()) => {}
            Some(earlier) => *earlier = (step, action),
        }
    }
    for (step, action) in steps {
        let (new, old) = (step.object("newState"), step.object("oldState"));
        add(&mut input, &step, &new, &old, Some(action));
    }
    if input.definitions.is_empty() && preview.object("changeSummary").has("same") {
        let note = "a preview leaves out unchanged resources, unless it is made with --show-sames";
        input.notes.push(note.to_owned());
    }
    input
}

fn action(step: &Export<'_>) -> Option<Action> {
    Some(match step.string("op").as_str() {
        "same" => Action::Keep,
        "create" | "import" => Action::Create,
        "update" => Action::Update,
        "replace" | "create-replacement" => Action::Replace(step.get("replaceReasons")),
        _ => return None,
    })
}

/// The resources' part of an export, or of a checkpoint file from a self-managed backend.
pub(super) fn deployment<'a>(root: &Export<'a>) -> Option<Export<'a>> {
    if root.has("deployment") {
        return Some(root.object("deployment"));
    }
    let checkpoint = root.object("checkpoint");
    checkpoint.has("latest").then(|| checkpoint.object("latest"))
}

pub(super) fn stack(deployment: &Export<'_>) -> Input {
    let mut input = Input::new(Kind::PulumiStack);
    for resource in deployment.items("resources") {
        if !resource.get::<bool>("delete") && !resource.get::<bool>("external") {
            add(&mut input, &resource, &resource, &resource, None);
        }
    }
    input
}

/// Adds the step or the resource `entry` to `input`, if it is a task definition.
fn add(
    input: &mut Input,
    entry: &Export<'_>,
    new: &Export<'_>,
    old: &Export<'_>,
    action: Option<Action>,
) {
    let urn = entry.string("urn");
    let name = urn.splitn(4, "::").last().unwrap_or(&urn);
    let read = match new.string("type").as_str() {
        TYPE => entry.within_limit().and_then(|()| read(name, new, old, action)),
        NATIVE_TYPE => Err(Problem::new("aws-native wraps no Terraform provider")),
        _ => return,
    };
    let read = read.map_err(Obstacle::Unsure);
    input.add(name, read.and_then(|(definition, inputs)| resource::read(definition, &inputs)));
}

/// The definition, still without its task, and its inputs as Terraform's attributes.
fn read(
    name: &str,
    new: &Export<'_>,
    old: &Export<'_>,
    action: Option<Action>,
) -> Result<(Definition, Value), Problem> {
    let inputs = Properties::read(new.value("inputs")?);
    let outputs = Properties::read(old.value("outputs")?);
    if inputs.withheld.iter().any(|member| member == CONTAINERS) {
        return Err(Problem::new("its containers are encrypted, or not known until apply")
            .help("`pulumi stack export --show-secrets` makes encrypted values readable"));
    }
    let has_state = outputs.attributes[terraform::CONTAINERS].is_string();
    let definition = Definition {
        name: Some(name.to_owned()),
        state: has_state.then(|| terraform::from_state(&outputs.attributes)),
        action,
        sensitive: [inputs.secret, outputs.secret].concat(),
        unknown: inputs.withheld,
        ..Definition::default()
    };
    Ok((definition, inputs.attributes))
}

/// A resource's inputs or outputs.
#[derive(Default)]
struct Properties {
    /// As Terraform would name them.
    attributes: Value,
    /// The members of the request that hold a secret in the clear.
    secret: Vec<String>,
    /// Those that hold a value that is encrypted or unknown.
    withheld: Vec<String>,
}

impl Properties {
    fn read(properties: Value) -> Self {
        let mut read = Self::default();
        let mut attributes = Map::new();
        let Value::Object(properties) = properties else { return read };
        for (key, mut value) in properties {
            let (mut secret, mut withheld) = (false, false);
            unwrap(&mut value, &mut secret, &mut withheld);
            let name = attribute_name(&key);
            if let Some(attribute) = TASK.attribute(terraform::member_name(&name)) {
                if secret {
                    read.secret.push(attribute.name.clone());
                }
                if withheld {
                    read.withheld.push(attribute.name.clone());
                }
            }
            attributes.insert(name.clone(), renamed(value, &[&name]));
        }
        Self { attributes: attributes.into(), ..read }
    }
}

/// Puts each secret's plain text in its place, and null in place of what cannot be read.
fn unwrap(value: &mut Value, secret: &mut bool, withheld: &mut bool) {
    if value.get(SIGNATURE).is_some() {
        let plain = value["plaintext"].as_str().and_then(|text| serde_json::from_str(text).ok());
        *secret |= plain.is_some();
        *withheld |= plain.is_none();
        *value = plain.unwrap_or_default();
    }
    match value {
        Value::String(text) if WITHHELD.contains(&text.as_str()) => {
            *withheld = true;
            *value = Value::Null;
        }
        Value::Array(items) => items.iter_mut().for_each(|item| unwrap(item, secret, withheld)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| unwrap(member, secret, withheld));
            members.retain(|key, member| key != "__defaults" && !member.is_null());
        }
        _ => {}
    }
}

/// `value`, which lies under the attribute `names`, with Terraform's names inside its blocks.
fn renamed(value: Value, names: &[&str]) -> Value {
    match value {
        _ if !terraform::is_block(names) => value,
        Value::Array(blocks) => blocks.into_iter().map(|block| renamed(block, names)).collect(),
        Value::Object(members) => (members.into_iter())
            .map(|(key, member)| {
                let name = attribute_name(&key);
                let member = renamed(member, &[names, &[&name]].concat());
                (name, member)
            })
            .collect(),
        _ => value,
    }
}

fn attribute_name(property: &str) -> String {
    match property {
        "volumes" => "volume".to_owned(),
        "inferenceAccelerators" => "inference_accelerator".to_owned(),
        _ => terraform::snake_case(property),
    }
}
