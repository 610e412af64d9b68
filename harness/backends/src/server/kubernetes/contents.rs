//! Every object that an API server holds.

use crate::server::http::Client;
use crate::server::site::PATIENCE;
use serde_json::Value;
use std::io;

/// These change by themselves, or cannot be stored.
const RESTLESS: [&str; 3] = ["events", "componentstatuses", "flowschemas"];

/// A line for each object, which changes whenever the object does.
pub(super) fn list(client: &Client) -> io::Result<String> {
    let groups = client.get("/apis", PATIENCE)?;
    let versions = each(&groups["groups"]).map(|it| text(&it["preferredVersion"]["groupVersion"]));
    let mut lines = Vec::new();
    for api in versions.map(|version| format!("/apis/{version}")).chain(["/api/v1".to_owned()]) {
        for resource in each(&client.get(&api, PATIENCE)?["resources"]) {
            let plural = text(&resource["name"]);
            if RESTLESS.contains(&plural) || each(&resource["verbs"]).all(|verb| verb != "list") {
                continue;
            }
            for object in each(&client.get(&format!("{api}/{plural}"), PATIENCE)?["items"]) {
                let metadata = &object["metadata"];
                if !is_the_servers_own(plural, metadata) {
                    lines.push(format!("{} {}", metadata["uid"], metadata["resourceVersion"]));
                }
            }
        }
    }
    lines.sort();
    Ok(lines.join("\n"))
}

/// Whether it is one that the server makes or renews after it has become ready.
fn is_the_servers_own(plural: &str, metadata: &Value) -> bool {
    let name = text(&metadata["name"]);
    match plural {
        "leases" => name.starts_with("apiserver-"),
        "serviceaccounts" => name == "default" && metadata["namespace"] != "default",
        "configmaps" => name.contains("apiserver-") && metadata["namespace"] == "kube-system",
        _ => false,
    }
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
