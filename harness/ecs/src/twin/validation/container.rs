//! Refusals about names, variables, secrets and how containers relate.

use super::{when, when_container};
use crate::twin::Confidence::{Recorded, Unsure};
use crate::twin::NAME_LIMIT;
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{across, container_named, containers, is_used, items, text};
use serde_json::Value;
use std::collections::HashSet;

pub(super) const RULES: &[Rule] = &[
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
        id: "container-name",
        confidence: Recorded,
        summary: "A container name that is not 1 to 255 letters, digits, hyphens and underscores.",
        sources: &[
            "https://github.com/awsdocs/aws-cloudformation-user-guide/pull/612",
            "https://github.com/hashicorp/terraform-provider-aws/issues/5950",
            API,
        ],
        example: refused(r#"{"app": {"name": "my app"}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| !is_name(&container["name"]);
            when_container(task, broken, "has an empty name, or invalid characters in it")
        }),
    },
    Rule {
        id: "image-required",
        confidence: Recorded,
        summary: "A container without an image.",
        sources: &["https://github.com/prefect-archive/prefect-aws/issues/159"],
        example: refused(r#"{"app": {"image": null}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| text(&container["image"]).is_empty();
            when_container(task, broken, "has a null or empty image")
        }),
    },
    Rule {
        id: "essential-required",
        confidence: Recorded,
        summary: "A task in which no container is essential.",
        sources: &[CAPTURE, API],
        example: refused(r#"{"app": {"essential": false}}"#),
        action: Refuse(|task| {
            let all = containers(task);
            when(!all.is_empty() && !all.iter().any(is_essential), "No container is essential.")
        }),
    },
    Rule {
        id: "depends-on-essential",
        confidence: Recorded,
        summary: "Waiting for an essential container to finish.",
        sources: &["https://github.com/boto/boto3/issues/2436"],
        example: refused(
            r#"{"sidecar": {},
                "app": {"dependsOn": [{"containerName": "sidecar", "condition": "SUCCESS"}]}}"#,
        ),
        action: Refuse(|task| {
            let broken = across(task, "dependsOn").any(|dependency| {
                let target = || container_named(task, text(&dependency["containerName"]));
                matches!(text(&dependency["condition"]), "SUCCESS" | "COMPLETE")
                    && target().is_some_and(is_essential)
            });
            when(broken, "The target of a SUCCESS or COMPLETE dependency cannot be essential.")
        }),
    },
    Rule {
        id: "env-name-blank",
        confidence: Recorded,
        summary: "A variable whose name is missing or blank.",
        sources: &["https://github.com/thnery/terraform-aws-template/issues/2"],
        example: refused(r#"{"app": {"environment": [{"name": " ", "value": "1"}]}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                names(&container["environment"]).any(|name| name.trim().is_empty())
            };
            when_container(task, broken, "has a variable with a null or blank name")
        }),
    },
    Rule {
        id: "secret-duplicate",
        confidence: Recorded,
        summary: "Two secrets of a container with one name.",
        sources: &["https://github.com/CircleCI-Public/aws-ecs-orb/issues/190"],
        example: refused(
            r#"{"executionRoleArn": "arn:aws:iam::123456789012:role/probe", "app":
                {"secrets": [{"name": "A", "valueFrom": "a"}, {"name": "A", "valueFrom": "b"}]}}"#,
        ),
        action: Refuse(|task| {
            containers(task).iter().find_map(|container| {
                let mut seen = HashSet::new();
                let name = names(&container["secrets"]).find(|name| !seen.insert(*name))?;
                Some(format!("Duplicate secret names found: {name}."))
            })
        }),
    },
    Rule {
        id: "secret-env-clash",
        confidence: Recorded,
        summary: "A secret and a variable of a container with one name.",
        sources: &["https://github.com/dagster-io/dagster/issues/11622"],
        example: refused(
            r#"{"executionRoleArn": "arn:aws:iam::123456789012:role/probe",
                "app": {"secrets": [{"name": "A", "valueFrom": "a"}],
                "environment": [{"name": "A", "value": "1"}]}}"#,
        ),
        action: Refuse(|task| {
            containers(task).iter().find_map(|container| {
                let secrets: HashSet<_> = names(&container["secrets"]).collect();
                let name = names(&container["environment"]).find(|name| secrets.contains(name))?;
                Some(format!("The secret name {name} is shared with an environment variable."))
            })
        }),
    },
    Rule {
        id: "secret-needs-role",
        confidence: Recorded,
        summary: "Secrets without an execution role.",
        sources: &["https://github.com/hashicorp/terraform-provider-aws/issues/6503"],
        example: refused(r#"{"app": {"secrets": [{"name": "A", "valueFrom": "a"}]}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                is_used(&container["secrets"]) && text(&task["executionRoleArn"]).is_empty()
            };
            when_container(task, broken, "has secrets, which need an executionRoleArn")
        }),
    },
    Rule {
        id: "working-directory-empty",
        confidence: Unsure,
        summary: "An empty `workingDirectory`.",
        sources: &["https://github.com/openfresh/ecs-formation/pull/74"],
        example: refused(r#"{"app": {"workingDirectory": ""}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| container["workingDirectory"] == "";
            when_container(task, broken, "has an empty workingDirectory")
        }),
    },
];

fn is_name(name: &Value) -> bool {
    let name = text(name);
    (1..=NAME_LIMIT).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

fn is_essential(container: &Value) -> bool {
    container["essential"] != false
}

fn names(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().map(|entry| text(&entry["name"]))
}
