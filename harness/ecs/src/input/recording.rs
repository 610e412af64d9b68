//! Reads a recording of one request and its answer.

use super::json::{Json, Node};
use crate::compare::{FORMAT_VERSION, Outcome, Recording, anonymous};
use crate::definition_in;
use crate::json::remove;
use permadiff_hcl::text::{self, Problem};
use serde_json::Value;

const FORM: &str =
    "a recording is an object with \"request\" (an object, or null) and \"response\"";

pub fn parse_recording(file: &str, bytes: &[u8]) -> Result<Recording, Problem> {
    text::decode(bytes).and_then(|text| recording(&text)).map_err(|it| it.in_file(file))
}

fn recording(text: &str) -> Result<Recording, Problem> {
    if text.trim().is_empty() {
        return Err(Problem::new("the file is empty").help(FORM));
    }
    let json = Json::parse(text)?;
    let root = json.root();
    // This is what finds a key that is written twice.
    object(root, "a recording")?;
    let version = whole_number(root, "format_version")?;
    if let Some(node) = root.get("format_version")
        && version != Some(FORMAT_VERSION)
    {
        let cause = format!("this permadiff reads recordings of format version {FORMAT_VERSION}");
        return Err(node.problem(cause).help("use the permadiff that wrote the file"));
    }
    let outcome = outcome(root)?;
    let request = match (root.get("request"), &outcome) {
        (Some(request), _) => anonymous(object(request, "\"request\"")?),
        (None, Outcome::Stored(definition)) => definition_in(definition),
        (None, _) => return Err(root.problem("only a response can stand without its request")),
    };
    let year = whole_number(root, "year")?;
    Ok(Recording { request, outcome, year, is_whole: version.is_some() })
}

fn outcome(root: Node) -> Result<Outcome, Problem> {
    let message = |node: Node| {
        node.string().map(str::to_owned).ok_or_else(|| node.problem("this must be a string"))
    };
    match ["response", "refusal", "failure"].map(|key| root.get(key)) {
        [Some(response), None, None] => Ok(Outcome::stored(definition(response)?)),
        [None, Some(refusal), None] => message(refusal).map(Outcome::Refused),
        [None, None, Some(failure)] => message(failure).map(Outcome::Failed),
        [None, None, None] => Err(root.problem("there is no \"response\" here").help(FORM)),
        _ => Err(root.problem("only one of \"response\", \"refusal\" and \"failure\" may be set")),
    }
}

/// The definition in a response, which may be bare or as the API wraps it.
fn definition(response: Node) -> Result<Value, Problem> {
    let inner = response.get("taskDefinition").unwrap_or(response);
    let mut definition = object(inner, "\"response\"")?;
    if !inner.has("containerDefinitions") {
        return Err(inner.problem("this is no task definition: it has no \"containerDefinitions\""));
    }
    match response.get("tags").filter(|tags| !tags.items().is_empty()) {
        Some(tags) => definition["tags"] = tags.value()?,
        None => drop(remove(&mut definition, "tags")),
    }
    Ok(definition)
}

fn object(node: Node, what: &str) -> Result<Value, Problem> {
    if !node.is_object() {
        return Err(node.problem(format!("{what} must be a JSON object")).help(FORM));
    }
    node.value()
}

fn whole_number(root: Node, key: &str) -> Result<Option<u64>, Problem> {
    let read = |node: Node| {
        node.raw().parse().map_err(|_| node.problem(format!("\"{key}\" must be a whole number")))
    };
    root.get(key).map(read).transpose()
}
