//! The task definitions in `.tf` files.

use super::advice::{PRINTED_PLAN, opens_as_json};
use super::json::Json;
use super::location::{JsonText, Places};
use super::skipped::Obstacle;
use super::unread::{self, NEEDS_TOFU};
use super::unresolved::Markers;
use super::{Definition, Input, Kind, decode, evaluated};
use crate::terraform;
use permadiff_engine::path::nodes;
use permadiff_engine::schema::Schema;
use permadiff_hcl::text::{self, Place, Problem};
use permadiff_hcl::{self as hcl, Files, Instance, Module, Resource, Scope};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// A file's name and text.
type Text = (String, String);
/// A definition with the notes on it.
type Read = Result<(Definition, Vec<String>), Obstacle>;

pub fn is_configuration(bytes: &[u8]) -> bool {
    // A plan can be large, so only the start of the file is read.
    let start = text::lossy(&bytes[..bytes.len().min(super::MAX_DEFINITION_BYTES)]);
    let opens_block = |line: &str| {
        let keyword = line.split_whitespace().next().unwrap_or_default();
        ["resource", "module", "provider", "terraform", "variable", "locals"].contains(&keyword)
            && line.contains('{')
    };
    !opens_as_json(&start) && !start.contains(PRINTED_PLAN) && start.lines().any(opens_block)
}

/// Reads one configuration from `files`, each a name and its bytes. With `only`, the resources of
/// the other files are left out. `reader` gets what `file` and `templatefile` ask for, which
/// messages name as lying in `folder`.
pub fn parse_configuration(
    files: &[(String, Vec<u8>)],
    only: Option<&str>,
    (folder, reader): (&str, &dyn Files),
) -> Result<Input, Problem> {
    let (unread, files): (Vec<_>, Vec<_>) =
        files.iter().partition(|(name, bytes)| unread::is_unread(name, bytes));
    let mut texts = Vec::new();
    for (name, bytes) in files {
        texts.push((name.clone(), decode(bytes).map_err(|p| p.in_file(name))?.into_owned()));
    }
    let sources = texts.iter().map(|(name, text)| hcl::Source::new(name, text));
    let module = Rc::new(Module::parse(sources)?);
    let lines = texts.iter().map(|(name, text)| (name.as_str(), text.lines().collect())).collect();
    let configuration = Configuration { module: &module, lines, folder, reader };
    let mut input = Input::new(Kind::Configuration);
    let unsure = |problem: Problem| Err(Obstacle::Unsure(problem.help(NEEDS_TOFU)));
    for (name, _) in &unread {
        input.add(name, unsure(Problem::new("this kind of file is not read")));
    }
    for (address, problem) in module.unentered() {
        if only.is_none() || problem.file.as_deref() == only {
            input.add(&address, unsure(problem));
        }
    }
    for resource in module.resources().filter(|it| it.type_name() == terraform::RESOURCE_TYPE) {
        if only.is_some() && resource.problem(&[], "").file.as_deref() != only {
            continue;
        }
        if let Some((name, _)) = unread.first() {
            let cause = format!("{name} may change it, and is not read");
            input.add(&resource.address(), unsure(resource.problem(&[], cause)));
            continue;
        }
        if resource.has_ignore_changes() {
            let cause = format!("the ignore_changes of {} is not heeded", resource.address());
            input.notes.push(resource.problem(&[], cause).to_string());
        }
        let instances = configuration
            .read(resource)
            .unwrap_or_else(|problem| vec![(resource.address(), Err(Obstacle::Unsure(problem)))]);
        let is_alone = instances.len() == 1 && module.resources().nth(1).is_none();
        for (address, read) in instances {
            match read {
                Err(Obstacle::Refused(problem)) if is_alone => return Err(problem),
                read => input.add(&address, read),
            }
        }
    }
    Ok(input)
}

struct Configuration<'a> {
    module: &'a Rc<Module>,
    /// The lines of each file, by its name.
    lines: HashMap<&'a str, Vec<&'a str>>,
    folder: &'a str,
    reader: &'a dyn Files,
}

impl Configuration<'_> {
    /// What comes of reading each instance of `resource`, by its address.
    fn read(&self, resource: Resource<'_>) -> Result<Vec<(String, Read)>, Problem> {
        let included = RefCell::new(Vec::new());
        let files = |path: &str| {
            let bytes = self.reader.read(path)?;
            let name = std::path::Path::new(self.folder).join(path.trim_start_matches("./"));
            included.borrow_mut().push((name.display().to_string(), text::lossy(&bytes).into()));
            Ok(bytes)
        };
        let markers = Markers::default();
        let stand_in = |name: &str| hcl::Value::String(markers.mark(name));
        let scope = Scope { files: &files, resources: &BTreeMap::new(), stand_in: &stand_in };
        let evaluation = resource.evaluate(scope).map_err(|problem| {
            Problem { cause: markers.named(&problem.cause), ..problem }.help(NEEDS_TOFU)
        })?;
        // What a function gives may have any type, and may differ from run to run.
        if let Some(call) = evaluation.open.iter().find(|open| open.name.ends_with("()")) {
            return Err(call.problem.clone().help(NEEDS_TOFU));
        }
        let secrets: Vec<Value> =
            evaluation.sensitive.iter().filter_map(hcl::Value::to_json).collect();
        let read = |Instance { address, body, .. }: &Instance| {
            let Some(body) = body.to_json() else {
                let cause = format!("a part of {address} is not known before apply");
                return Err(Obstacle::Unsure(markers.mention_in(resource.problem(&[], cause))));
            };
            let containers = self.containers(resource, &body, &included.borrow());
            let containers = containers.map_err(|problem| {
                match evaluated::check_containers(&body, &markers) {
                    Err(Obstacle::Refused(_)) => Obstacle::Refused(problem),
                    _ => Obstacle::Unsure(markers.mention_in(problem)),
                }
            })?;
            let (module, name) = (Rc::clone(self.module), Some(address.clone()));
            let definition = Definition {
                name,
                secrets: secrets.iter().flat_map(scalars).collect(),
                places: Some(Places::Resource { module, address: resource.address(), containers }),
                ..Definition::default()
            };
            evaluated::finish(definition, &body, &markers, &evaluation.open)
        };
        Ok(evaluation.instances.iter().map(|it| (it.address.clone(), read(it))).collect())
    }

    /// The text of the containers, if it is JSON whose lines can be traced to a file.
    fn containers(
        &self,
        resource: Resource<'_>,
        body: &Value,
        included: &[Text],
    ) -> Result<Option<JsonText>, Problem> {
        let Some(text) = body[terraform::CONTAINERS].as_str() else { return Ok(None) };
        let path = [hcl::Step::Key(terraform::CONTAINERS.to_owned()), hcl::Step::Index(0)];
        let written = resource.problem(&path, "");
        let origin = self.origin(text, &written, included);
        match (Json::parse(text).and_then(|json| json.root().value()), origin) {
            (Ok(_), origin) => Ok(origin.map(|(file, skipped)| JsonText::new(file, text, skipped))),
            (Err(problem), Some((file, skipped))) => {
                let place = problem.place.map(|at| Place { line: at.line + skipped, ..at });
                Err(Problem { place, ..problem }.in_file(file))
            }
            (Err(problem), None) => Err(Problem {
                cause: format!("in the text of these containers, {problem}"),
                ..written
            }),
        }
    }

    /// The file that `text` was rendered from, line for line, and how many lines come before it.
    fn origin<'a>(
        &'a self,
        text: &str,
        written: &Problem,
        included: &'a [Text],
    ) -> Option<(&'a str, usize)> {
        let length = text.lines().count();
        let (file, lines) = self.lines.get_key_value(written.file.as_deref()?)?;
        let line = written.place?.line;
        let mut lines = lines.iter().skip(line - 1);
        let first = lines.next()?;
        if let Some((_, delimiter)) = first.split_once("<<") {
            let ends_there = lines.nth(length)?.trim() == delimiter.trim_start_matches('-').trim();
            return ends_there.then_some((*file, line));
        }
        let [(name, template)] = included else { return None };
        let is_whole = !first.contains("jsonencode") && template.lines().count() == length;
        (is_whole && first.contains("file(")).then_some((name.as_str(), 0))
    }
}

fn scalars(value: &Value) -> Vec<String> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    nodes(value, &Schema::Any).iter().filter_map(|node| text(node.value)).collect()
}

#[cfg(test)]
mod tests;
