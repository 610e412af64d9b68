//! The reports of runs over a provider's schema, through `permadiff report`.

mod merge;
mod pages;

use crate::support::Sandbox;
use serde_json::{Value, json};

/// A perpetual update of `resource_type`, whose value at `path` is `sent` and comes back `returned`.
fn finding(resource_type: &str, path: &str, sent: Value, returned: Value) -> Value {
    let words = format!("{resource_type}-{path}").replace("[]", "").replace(['_', '.'], "-");
    let id = format!("converges-{words}-0123456789ab");
    let change = if sent.is_null() { "added" } else { "changed" };
    let place = path.replace("[]", "[0]");
    json!({
        "id": id, "law": "converges", "resource_type": resource_type, "advisory": false, "noise": 0,
        "symptom": {"kind": "perpetual-diff", "replaces": false}, "evidence": "server",
        "causes": [{"path": path, "place": place, "change": change, "before": sent, "after": returned}],
        "rules": [], "open_questions": [], "task": {path: sent},
    })
}

fn trimmed(resource_type: &str, path: &str) -> Value {
    finding(resource_type, path, "a\n".into(), "a".into())
}

/// The counts of a type, from the accepted cases of each of its attributes.
fn counts(by_attribute: Value) -> Value {
    let cases = Vec::from_iter(by_attribute.as_object().expect("an object").values());
    let covered = cases.iter().filter(|cases| **cases != 0).count();
    json!({
        "cases": 10, "accepted": if covered > 0 { 8 } else { 0 },
        "attributes": cases.len(), "covered": covered, "by_attribute": by_attribute,
    })
}

impl Sandbox {
    /// Makes `folder` hold the report of a whole run of `provider` on a real server.
    fn schema_run(&self, folder: &str, provider: &str, types: Value, findings: Vec<Value>) {
        let report = json!({
            "format_version": 1, "provider": provider, "backend": "server", "seed": 1,
            "stats": {"cases": 30, "checked": {"converges": 20}, "types": types},
            "findings": findings,
        });
        self.write(&format!("{folder}/report.json"), report.to_string());
    }
}
