//! A check as a SARIF 2.1.0 log, which code scanning shows at the user's own lines.

use super::{Outcome, wording};
use crate::format::resource::{Cause, CheckedResource, Status};
use serde_json::{Value, json};
use std::path::Path;
use url::Url;

/// Each rule's id, level and meaning.
const RULES: [(&str, &str, &str); 2] = [
    ("unsettled", "error", "The plan for this resource is never empty."),
    ("undecided", "warning", "It cannot be told whether the plan for this resource ever empties."),
];

pub(super) fn log(outcome: &Outcome) -> Value {
    let rules = RULES.map(|(id, level, meaning)| {
        json!({"id": id, "shortDescription": {"text": meaning}, "defaultConfiguration": {"level": level}})
    });
    let problems = outcome.messages().chain(outcome.gaps.iter().cloned());
    let problems =
        Vec::from_iter(problems.map(|it| json!({"level": "error", "message": message(&it)})));
    let driver = json!({"name": "permadiff", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{
                "executionSuccessful": problems.is_empty(),
                "toolExecutionNotifications": problems,
            }],
            "results": Vec::from_iter(outcome.resources().flat_map(results)),
        }],
    })
}

/// One result for each cause that recurs, or else one for the resource.
fn results(resource: &CheckedResource) -> Vec<Value> {
    let rule = match resource.status {
        Status::Unsettled => 0,
        Status::Undecided => 1,
        Status::Changes | Status::Settles => return Vec::new(),
    };
    let mut causes = Vec::from_iter(resource.causes.iter().filter(|it| it.recurs).map(Some));
    if causes.is_empty() {
        causes.push(None);
    }
    causes.into_iter().map(|cause| result(resource, cause, rule)).collect()
}

fn result(resource: &CheckedResource, cause: Option<&Cause>, rule: usize) -> Value {
    let (id, level, _) = RULES[rule];
    let mut lines = vec![format!("{} {}", resource.address, wording::headline(resource).1)];
    if let Some(cause) = cause {
        lines.push(wording::sentence(cause));
        lines.extend(cause.origin.iter().map(|origin| wording::origin(origin, cause.recurs)));
    }
    lines.extend(resource.reason.clone());
    let location = cause.and_then(|it| it.location.as_ref()).or(resource.location.as_ref());
    let place = location.and_then(|it| it.rsplit_once(':'));
    let place = place.and_then(|(file, line)| Some((file, line.parse::<u64>().ok()?)));
    let (file, line) = place.unwrap_or((&resource.file, 1));
    let mut result = json!({
        "ruleId": id,
        "ruleIndex": rule,
        "level": level,
        "message": message(&lines.join("\n")),
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line}},
            "logicalLocations": [{"fullyQualifiedName": resource.address, "kind": "resource"}],
        }],
    });
    if let Some(known) = cause.and_then(|it| it.known.as_ref()).or(resource.known.as_ref()) {
        result["suppressions"] = json!([{"kind": "external", "justification": known.reason}]);
    }
    result
}

/// SARIF reads `[text](target)` as a link, and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    let text = crate::report::escape::visible(text).replace("](", "] (");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

/// `file` as a reference that is relative to the working folder, if it lies there.
fn uri(file: &str) -> String {
    let absolute = |path: &Path| std::path::absolute(path).ok();
    let url = absolute(Path::new(file)).and_then(|it| Url::from_file_path(it).ok());
    // Parsing it again resolves each `..`.
    let url = url.and_then(|it| Url::parse(it.as_str()).ok());
    let base = absolute(Path::new(".")).and_then(|it| Url::from_directory_path(it).ok());
    match (url, base) {
        (Some(url), Some(base)) => match url.as_str().strip_prefix(base.as_str()) {
            Some(relative) => relative.replace(':', "%3A"),
            None => url.into(),
        },
        _ => ".".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_and_a_message_stay_text() {
        assert_eq!(uri("my stack/../a b/#1.tf"), "a%20b/%231.tf");
        assert_eq!(message("[x](http://a) {0}")["text"], "[x] (http://a) {{0}}");
    }
}
