//! Refusals about one container: its name, variables, secrets and timeouts.

use super::{is_name, when_container};
use crate::twin::Confidence::{Recorded, Unsure};
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{containers, has, is_used, text, texts};
use serde_json::Value;
use std::collections::HashSet;

pub(super) const TIMEOUTS: &[&str] = &["startTimeout", "stopTimeout"];

pub(super) const RULES: &[Rule] = &[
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
        id: "container-name-repeated",
        confidence: Recorded,
        summary: "Two containers with one name.",
        sources: &["https://github.com/Shippable/support/issues/2946"],
        example: refused(r#"{"sidecar": {"name": "app"}}"#),
        action: Refuse(|task| {
            let name = first_repeated(&task["containerDefinitions"])?;
            Some(format!("Container names must be unique, and '{name}' is not."))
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
                let name = first_repeated(&container["secrets"])?;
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
        id: "registry-needs-role",
        confidence: Recorded,
        summary: "`repositoryCredentials` without an execution role.",
        sources: &["https://github.com/sil-org/ecs-deploy/issues/188"],
        example: refused(
            r#"{"app": {"repositoryCredentials": {"credentialsParameter":
                "arn:aws:secretsmanager:us-east-1:123456789012:secret:b"}}}"#,
        ),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                has(container, "repositoryCredentials")
                    && text(&task["executionRoleArn"]).is_empty()
            };
            when_container(
                task,
                broken,
                "has repositoryCredentials, which need an executionRoleArn",
            )
        }),
    },
    Rule {
        id: "timeout-too-short",
        confidence: Recorded,
        summary: "A `startTimeout` or `stopTimeout` below 2, whatever the launch type.",
        sources: &[CAPTURE],
        example: refused(r#"{"app": {"startTimeout": 1}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                TIMEOUTS.iter().any(|key| container[key].as_i64().is_some_and(|it| it < 2))
            };
            when_container(task, broken, "has a start or stop timeout of less than 2 seconds")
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

fn names(list: &Value) -> impl Iterator<Item = &str> {
    texts(list, "name")
}

fn first_repeated(list: &Value) -> Option<&str> {
    let mut seen = HashSet::new();
    names(list).find(|name| !seen.insert(*name))
}
