//! Refusals about the members of the task itself.

use super::{is_name, when};
use crate::twin::Confidence::{Documented, Recorded};
use crate::twin::example::refused;
use crate::twin::rule::Action::{Refuse, RefuseAs};
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{containers, has, has_foreign_platform, items, text};
use crate::twin::{Exception, size};
use serde_json::Value;

const CONTAINER_LIMIT: usize = 10;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "task-size-unreadable",
        confidence: Recorded,
        summary: "A task `cpu` or `memory` that is empty or no amount. This is an `InvalidParameterException`.",
        sources: &[CAPTURE],
        example: refused(r#"{"cpu": "much"}"#),
        action: RefuseAs(Exception::InvalidParameter, |task| {
            let (key, _) = size::UNITS.into_iter().find(|(key, unit)| {
                task[key].as_str().is_some_and(|it| size::amount(it, unit).is_none())
            })?;
            Some(format!("Invalid '{key}' setting for task."))
        }),
    },
    Rule {
        id: "family-characters",
        confidence: Recorded,
        summary: "A family that is not 1 to 255 letters, digits, hyphens and underscores.",
        sources: &["https://github.com/aws/amazon-ecs-cli/issues/37"],
        example: refused(r#"{"family": "probe.1"}"#),
        action: Refuse(|task| {
            when(!is_name(&task["family"]), "Family is missing or contains invalid characters.")
        }),
    },
    Rule {
        id: "no-containers",
        confidence: Recorded,
        summary: "A task without containers.",
        sources: &["https://github.com/awsdocs/aws-cloudformation-user-guide/pull/454"],
        example: refused(r#"{"containerDefinitions": []}"#),
        action: Refuse(|task| when(containers(task).is_empty(), "Container list cannot be empty.")),
    },
    Rule {
        id: "too-many-containers",
        confidence: Recorded,
        summary: "A task with more than 10 containers.",
        sources: &[
            "https://github.com/aws/amazon-ecs-cli/issues/184",
            "https://github.com/aws/amazon-ecs-cli/issues/951",
        ],
        example: refused(r#"{"containerDefinitions": [@11containers]}"#),
        action: Refuse(|task| {
            when(containers(task).len() > CONTAINER_LIMIT, "Too many containers.")
        }),
    },
    Rule {
        id: "unknown-architecture",
        confidence: Recorded,
        summary: "A `cpuArchitecture` that is another word than X86_64 and ARM64.",
        sources: &[CAPTURE],
        example: refused(
            r#"{"runtimePlatform": {"cpuArchitecture": "MIPS", "operatingSystemFamily": "LINUX"}}"#,
        ),
        action: Refuse(|task| {
            when(has_foreign_platform(task, "cpuArchitecture"), "Invalid CPU architecture.")
        }),
    },
    Rule {
        id: "proxy-property-without-value",
        confidence: Recorded,
        summary: "A proxy property without a value.",
        sources: &["https://github.com/aws-actions/amazon-ecs-deploy-task-definition/issues/163"],
        example: refused(
            r#"{"networkMode": "awsvpc", "proxyConfiguration":
                {"containerName": "app", "properties": [{"name": "IgnoredUID"}]}}"#,
        ),
        action: Refuse(|task| {
            let properties = items(&task["proxyConfiguration"]["properties"]);
            let broken = properties.iter().any(|property| !has(property, "value"));
            when(broken, "The value of a proxy property cannot be null.")
        }),
    },
    Rule {
        id: "tags-empty",
        confidence: Recorded,
        summary: "`tags: []`. Providers leave the member out instead.",
        sources: &["https://github.com/fabfuel/ecs-deploy/issues/146"],
        example: refused(r#"{"tags": []}"#),
        action: Refuse(|task| {
            when(task["tags"].as_array().is_some_and(Vec::is_empty), "Tags can not be empty.")
        }),
    },
    Rule {
        id: "tag-text",
        confidence: Documented,
        summary: "A tag that is too long, has a character such as a comma, or whose key is empty or starts with `aws:`.",
        sources: &[API],
        example: refused(r#"{"tags": [{"key": "team", "value": "a,b"}]}"#),
        action: Refuse(|task| {
            when(!items(&task["tags"]).iter().all(is_tag), "A tag has an invalid key or value.")
        }),
    },
];

fn is_tag(tag: &Value) -> bool {
    let is_allowed =
        |it: char| it.is_alphanumeric() || it.is_whitespace() || "_.:/=+-@".contains(it);
    let fits = |text: &str, most| text.chars().count() <= most && text.chars().all(is_allowed);
    let key = text(&tag["key"]);
    let is_reserved = key.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("aws:"));
    !key.is_empty() && !is_reserved && fits(key, 128) && fits(text(&tag["value"]), 256)
}
