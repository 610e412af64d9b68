//! Refusals about bounds and required members.

use super::container::TIMEOUTS;
use super::when;
use crate::twin::Confidence::{Documented, Recorded};
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, Rule};
use crate::twin::task::{across, containers, has, number};
use crate::twin::walk::{self, Member};
use permadiff_engine::schema::Requirement;
use serde_json::Value;

/// The most bytes of JSON in a definition. It was half of this in 2016.
const SIZE_LIMIT: usize = 64 * 1024;

/// A package with a later API model than [`API`], which has GPU sharing.
const NEWER_API: &str = "https://pypi.org/project/botocore/1.45.8/";

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "required-members",
        confidence: Documented,
        summary: "An object without a member that the API model requires.",
        sources: &[
            API,
            "https://github.com/cloudposse/terraform-aws-ecs-container-definition/pull/83",
        ],
        example: refused(r#"{"app": {"logConfiguration": {}}}"#),
        action: Refuse(|task| {
            walk::find(task, |it, value| missing(it, value, Requirement::Required))
        }),
    },
    Rule {
        id: "resource-value-or-strategy",
        confidence: Documented,
        summary: "A resource requirement without exactly one of `value` and, for a GPU, `sharingStrategy`.",
        sources: &[NEWER_API],
        example: refused(r#"{"app": {"resourceRequirements": [{"type": "GPU"}]}}"#),
        action: Refuse(|task| {
            let broken = across(task, "resourceRequirements").any(|it| {
                let is_shared = has(it, "sharingStrategy");
                has(it, "value") == is_shared || (is_shared && it["type"] != "GPU")
            });
            when(broken, "A resource requirement needs either a value or a GPU's sharingStrategy.")
        }),
    },
    Rule {
        id: "health-check-ranges",
        confidence: Documented,
        summary: "A health check's number outside its documented range.",
        sources: &[API],
        example: refused(
            r#"{"app": {"healthCheck": {"command": ["CMD", "true"], "interval": 4}}}"#,
        ),
        action: Refuse(|task| {
            if !containers(task).iter().any(|container| has(container, "healthCheck")) {
                return None;
            }
            find_out_of_bounds(task, is_health_check)
        }),
    },
    Rule {
        id: "other-ranges",
        confidence: Documented,
        summary: "Any other number, or list's length, outside its documented range.",
        sources: &[API],
        example: refused(r#"{"app": {"linuxParameters": {"maxSwap": 64, "swappiness": 101}}}"#),
        action: Refuse(|task| {
            find_out_of_bounds(task, |member| {
                !is_health_check(member) && !member.is_among(TIMEOUTS)
            })
        }),
    },
    Rule {
        id: "definition-size",
        confidence: Recorded,
        summary: "A definition of more than 64 KiB.",
        sources: &["https://github.com/aws/amazon-ecs-agent/issues/596"],
        example: refused(r#"{"app": {"command": ["@64KiB"]}}"#),
        action: Refuse(|task| {
            let length = wire_length(task);
            (length > SIZE_LIMIT).then(|| {
                format!("Actual length: {length}. Max allowed length is {SIZE_LIMIT} bytes.")
            })
        }),
    },
];

pub(in crate::twin) fn wire_length(task: &Value) -> usize {
    let mut bytes = Vec::with_capacity(2048);
    serde_json::to_writer(&mut bytes, task).map_or(0, |()| bytes.len())
}

/// The message for an attribute with this `requirement` that is missing from `value`, or from one
/// of its elements.
pub(in crate::twin) fn missing(
    member: Member,
    value: &Value,
    requirement: Requirement,
) -> Option<String> {
    let mut wanted =
        member.item_schema().attributes().iter().filter(|it| it.requirement == requirement);
    let attribute =
        wanted.find(|attribute| walk::each(value).iter().any(|it| !has(it, &attribute.name)))?;
    Some(format!("'{}' is required in '{}'.", attribute.name, member.attribute.name))
}

fn is_health_check(member: Member) -> bool {
    member.parent == "healthCheck"
}

fn find_out_of_bounds(task: &Value, is_checked: impl Fn(Member) -> bool) -> Option<String> {
    walk::find(task, |it, value| if is_checked(it) { out_of_bounds(it, value) } else { None })
}

fn out_of_bounds(member: Member, value: &Value) -> Option<String> {
    let (least, most) = member.attribute.bounds?;
    let (measure, what) = match value {
        Value::Array(items) => (i64::try_from(items.len()).unwrap_or(i64::MAX), "length"),
        _ => (number(value), "value"),
    };
    (!(least..=most).contains(&measure)).then(|| {
        format!("The {what} of '{}' must be from {least} to {most}.", member.attribute.name)
    })
}
