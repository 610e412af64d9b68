//! Writes a changed definition back into its document.

use super::{DESCRIBED, definition, recognise, tags_beside, task, template};
use crate::TASK;
use crate::input::json::Json;
use crate::input::skipped::Obstacle;
use crate::input::template::Template;
use crate::input::{CONTAINERS, Kind, layout};
use permadiff_engine::path::nodes;
use permadiff_hcl::text::Problem;
use serde_json::{Value, json};
use std::collections::HashMap;

/// `text` with its definition changed to `task`. It fails if that would write a stand-in, or
/// change a value that holds a placeholder.
pub(in crate::input) fn rewrite(text: &str, task: &Value) -> Result<String, Problem> {
    let template = template(text).map_err(Obstacle::into_problem)?;
    let json = Json::parse(&template.text)?;
    let root = json.root();
    let (kind, _) = recognise(root)?;
    let (old, _) = definition("", &template, root)??;
    let in_file = |task: &Value| {
        let mut part = match kind {
            Kind::Container => task[CONTAINERS][0].clone(),
            Kind::Containers => task[CONTAINERS].clone(),
            _ => task.clone(),
        };
        if tags_beside(kind, root).is_some()
            && let Value::Object(members) = &mut part
        {
            members.shift_remove("tags");
        }
        match (kind, root.keys().rfind(|key| key.eq_ignore_ascii_case(DESCRIBED))) {
            (Kind::Description, Some(key)) => json!({ key: part }),
            (Kind::Request, _) if root.is_list() => json!([part]),
            _ => part,
        }
    };
    let changed = layout::rewrite(&template.text, &in_file(&old.task), &in_file(task))?;
    if !old.unknown.is_empty() && !keeps_open(&template, &old.task, &changed)? {
        return Err(Problem::new("the change rests on a stand-in, so make it by hand"));
    }
    Ok(if changed == template.text { text.to_owned() } else { template.restore(&changed) })
}

/// Whether `changed` has the placeholders of `template`, and none of the stand-ins in `filled`.
fn keeps_open(template: &Template, filled: &Value, changed: &str) -> Result<bool, Problem> {
    let (old, new) =
        (task(Json::parse(&template.text)?.root())?, task(Json::parse(changed)?.root())?);
    // How many more times each value is written now.
    let mut gains: HashMap<String, isize> = HashMap::new();
    for (task, gain) in [(&old, -1), (&new, 1)] {
        for node in nodes(task, &TASK).iter().filter(|node| node.children().is_empty()) {
            *gains.entry(node.value.to_string()).or_default() += gain;
        }
    }
    let gain = |value: &Value| gains.get(&value.to_string()).copied().unwrap_or_default();
    let leaves = nodes(&old, &TASK).into_iter().filter(|node| node.children().is_empty());
    Ok(leaves.into_iter().all(|node| match node.path.get(filled) {
        Some(stand_in) if stand_in != node.value => gain(node.value) == 0 && gain(stand_in) <= 0,
        _ => true,
    }))
}
