//! Replaces the markers in a definition by values that fit where they landed.

use super::Definition;
use super::arn::{in_format_of, with_valid_arn};
use super::unresolved::{Mark, Markers, is_whole};
use crate::{TASK, terraform};
use permadiff_engine::path::{Node, Path, nodes};
use permadiff_engine::schema::Schema;
use serde_json::Value;

/// Stand-ins for ports start here, clear of the ports that people write.
const FIRST_PORT: usize = 20_000;

/// An open value for which any stand-in could decide the verdict.
pub(super) struct Decisive {
    pub(super) name: String,
    pub(super) at: Path,
}

/// Replaces the markers in `definition`, and lists their names as its unknowns.
pub(super) fn fill(definition: &mut Definition, markers: &Markers) -> Result<(), Decisive> {
    drop_open_extras(definition, markers);
    let marked = definition.task.clone();
    let (mut numbers, mut keyed) = (Vec::new(), Vec::new());
    for node in nodes(&marked, &TASK) {
        if node.value.is_object() && node.schema.is_map() {
            keyed.push(node.path.clone());
        }
        let Some(text) = scalar_text(node.value) else { continue };
        let (spelled, marks) = markers.replace(&text, spell);
        let Some(first) = marks.first() else { continue };
        let whole = is_whole(&text).then_some(first);
        // Where a role starts with an open value, that may make it a name or an ARN.
        let is_role = node.attribute.is_some_and(|it| it.name.ends_with("RoleArn"));
        let is_in_doubt = is_role
            && whole.is_none()
            && spelled.starts_with(&spell(first))
            && !is_a_name(&first.name);
        let Some(value) = stand_in(&node, spelled, whole).filter(|_| !is_in_doubt) else {
            return Err(Decisive { name: first.name.clone(), at: node.path });
        };
        if let Some(place) = node.path.get_mut(&mut definition.task) {
            *place = value;
        }
        definition.unknown.extend(marks.into_iter().map(|mark| mark.name));
        if matches!(node.schema, Schema::Int(_)) {
            numbers.push(node);
        }
    }
    for node in &numbers {
        fit_to_neighbour(node, &marked, &mut definition.task, markers);
    }
    for path in keyed {
        let Some(Value::Object(entries)) = path.get_mut(&mut definition.task) else { continue };
        for (key, value) in std::mem::take(entries) {
            let (key, marks) = markers.replace(&key, spell);
            definition.unknown.extend(marks.into_iter().map(|mark| mark.name));
            entries.insert(key, value);
        }
    }
    definition.unknown.sort();
    definition.unknown.dedup();
    Ok(())
}

/// The note that names what `definition`, which is called `name`, has stand-ins for.
pub(super) fn note(name: &str, definition: &Definition) -> Option<String> {
    let names = definition.unknown.join(", ");
    (!names.is_empty()).then(|| format!("{name} is checked with stand-ins for {names}"))
}

/// Leaves out the members that are open as a whole and never force a replacement.
fn drop_open_extras(definition: &mut Definition, markers: &Markers) {
    let Value::Object(members) = &mut definition.task else { return };
    members.retain(|key, value| {
        if key != "tags" && !terraform::LOCAL_ATTRIBUTES.contains(&key.as_str()) {
            return true;
        }
        let names = markers.names_in(&scalar_text(value).unwrap_or_default());
        let is_known = names.is_empty();
        definition.unknown.extend(names);
        is_known
    });
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// What stands for a marker inside a text: a word made from its name.
fn spell(mark: &Mark) -> String {
    let words = mark.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let word = words.collect::<Vec<_>>().join("-");
    if word.is_empty() { format!("stand-in-{}", mark.index) } else { word }
}

/// `whole` is the marker that the value consists of, if it holds nothing else.
fn stand_in(node: &Node<'_>, spelled: String, whole: Option<&Mark>) -> Option<Value> {
    let attribute = node.attribute.map_or("", |attribute| attribute.name.as_str());
    match (node.schema, whole) {
        // ECS rewrites a size that has a unit, and a person may well choose one.
        (Schema::Text(examples), Some(mark)) if ["cpu", "memory"].contains(&attribute) => {
            examples.first().filter(|_| is_computed(&mark.name)).cloned().map(Value::from)
        }
        (Schema::Text(examples), _) if ["cpu", "memory"].contains(&attribute) => {
            // Keep the unit that the file gives, since the unit is what ECS rewrites.
            let has_unit = |unit: &&String| {
                let unit = unit.split_once(' ').map(|(_, unit)| unit.to_lowercase());
                unit.is_some_and(|unit| spelled.to_lowercase().ends_with(&unit))
            };
            examples.iter().find(has_unit).cloned().map(Value::from)
        }
        // A FireLens router may be no other user.
        (Schema::Text(_), Some(_)) if attribute == "user" => Some("0".into()),
        (Schema::Text(_), _) if attribute == "containerPortRange" => {
            let first = FIRST_PORT * 2 + 2 * whole.map_or(0, |mark| mark.index % 1000);
            Some(format!("{first}-{}", first + 1).into())
        }
        (Schema::Text(examples), Some(mark)) if !is_a_name(&mark.name) => {
            let formatted = examples
                .first()
                .and_then(|example| in_format_of(example, &spell(mark), mark.index));
            Some(formatted.unwrap_or(spelled).into())
        }
        (Schema::Text(_) | Schema::Any, _) => Some(with_valid_arn(spelled).into()),
        (Schema::Int(_), Some(mark)) if ["containerPort", "hostPort"].contains(&attribute) => {
            Some((FIRST_PORT + mark.index % FIRST_PORT).into())
        }
        (Schema::Int(examples), _) => examples.first().copied().map(Value::from),
        _ => None,
    }
}

/// Whether `name` is an attribute of a resource, which a provider works out and no person writes.
fn is_computed(name: &str) -> bool {
    let mut steps = name.split('.');
    let mut root = steps.next().unwrap_or_default();
    while root == "module" {
        root = steps.nth(1).unwrap_or_default();
    }
    let is_type = root.contains('_') && root.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_type && steps.next().is_some()
}

/// Whether the reference `name` gives a bare name, which ECS treats otherwise than an ARN.
fn is_a_name(name: &str) -> bool {
    let is_role = name.split('.').any(|step| step == "aws_iam_role");
    name.ends_with(".name") || (is_role && name.ends_with(".id"))
}

/// Moves the stand-in at `node` into the range that the number beside it allows.
fn fit_to_neighbour(node: &Node<'_>, marked: &Value, task: &mut Value, markers: &Markers) {
    let (Some(attribute), Some((parent, _))) = (node.attribute, node.path.split_last()) else {
        return;
    };
    let (neighbour, fit): (_, fn(i64, i64) -> i64) = match attribute.name.as_str() {
        "memory" => ("memoryReservation", i64::max),
        "memoryReservation" => ("memory", i64::min),
        "hardLimit" => ("softLimit", i64::max),
        "softLimit" => ("hardLimit", i64::min),
        "hostPort" => ("containerPort", |_, port| port),
        "containerPort" => ("hostPort", |_, port| port),
        _ => return,
    };
    let beside = |root: &Value| {
        let mut members = parent.get(root)?.as_object()?.iter();
        members.find(|(key, _)| key.eq_ignore_ascii_case(neighbour)).map(|(_, it)| it.clone())
    };
    let is_open = beside(marked).is_some_and(|it| !markers.names_in(&it.to_string()).is_empty());
    // Of two open ports, the host's follows the container's.
    if is_open && neighbour == "hostPort" {
        return;
    }
    if let Some(bound) = beside(task).and_then(|it| it.as_i64()).filter(|bound| *bound > 0)
        && let Some(place) = node.path.get_mut(task)
        && let Some(number) = place.as_i64()
    {
        *place = fit(number, bound).into();
    }
}
