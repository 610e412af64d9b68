//! Paths in a request, as the resource has them.

use super::{Style, attribute_name, style};
use crate::TASK;
use permadiff_engine::path::{Path, Step};
use permadiff_engine::schema::Schema;

/// Where the value at `path` in a request is in the body, in which every block is in a list. Below
/// `container_definitions`, the steps go on into its JSON. A path into a list that the body has as
/// a map, such as the tags, ends at the map.
pub fn body_path(path: &Path) -> Vec<Step> {
    let (mut steps, mut schema) = (Vec::new(), &*TASK);
    for (position, step) in path.0.iter().enumerate() {
        let field = match step {
            Step::Key(key) => schema.attribute(key),
            Step::Index(_) => None,
        };
        let Some(field) = field else {
            steps.push(step.clone());
            schema = schema.element();
            continue;
        };
        steps.push(Step::Key(attribute_name(field)));
        schema = &field.schema;
        match style(field) {
            Style::Lifted(_) | Style::Pairs(_) => break,
            Style::JsonText => schema = &Schema::Any,
            Style::Block if position + 1 < path.0.len() => steps.push(Step::Index(0)),
            _ => {}
        }
    }
    steps
}

/// The `place` or the `path` of a difference with the names that a `.tf` file uses:
/// `volumes[data].host.sourcePath` is `volume[data].host_path`.
pub fn in_terraform_names(place: &str) -> String {
    let (mut named, mut rest, mut schema) = (String::new(), place, &*TASK);
    loop {
        let (key, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        let Some(field) = schema.attribute(key) else { return named + rest };
        named += &attribute_name(field);
        (schema, rest) = match style(field) {
            Style::Lifted(_) => return named,
            Style::Pairs(_) => return named + &after[..after.rfind(']').map_or(0, |end| end + 1)],
            Style::Block => (&field.schema, after),
            Style::Blocks => {
                let (element, after) = after.split_at(after.rfind("].").map_or(0, |end| end + 1));
                named += element;
                (field.schema.element(), after)
            }
            Style::JsonText | Style::Attribute => return named + after,
        };
        let Some(inside) = rest.strip_prefix('.') else { return named + rest };
        named.push('.');
        rest = inside;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_place_gets_the_names_of_the_resource() {
        for (place, expected) in [
            ("networkMode", "network_mode"),
            ("volumes[a.b]", "volume[a.b]"),
            ("volumes[].host.sourcePath", "volume[].host_path"),
            (
                "volumes[data].efsVolumeConfiguration.rootDirectory",
                "volume[data].efs_volume_configuration.root_directory",
            ),
            (
                "containerDefinitions[app].portMappings[80].protocol",
                "container_definitions[app].portMappings[80].protocol",
            ),
            ("tags[costCenter].value", "tags[costCenter]"),
            ("runtimePlatform.cpuArchitecture", "runtime_platform.cpu_architecture"),
            ("(computed attributes)", "(computed attributes)"),
        ] {
            assert_eq!(in_terraform_names(place), expected);
        }
    }

    #[test]
    fn a_body_path_leads_to_the_same_value() {
        let volume = json!({"host": {"sourcePath": "/a"}, "efsVolumeConfiguration": {"rootDirectory": "/b"}});
        let task = json!({"volumes": [volume], "ephemeralStorage": {"sizeInGiB": 21}});
        let body = crate::terraform::to_body(&task);
        for node in permadiff_engine::path::nodes(&task, &TASK) {
            if node.children().is_empty() {
                assert_eq!(Path(body_path(&node.path)).get(&body), Some(node.value));
            }
        }
    }
}
