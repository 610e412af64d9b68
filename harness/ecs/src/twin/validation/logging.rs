//! Refusals about log drivers and FireLens.

use super::{when, when_container};
use crate::twin::Confidence::Recorded;
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{CAPTURE, Rule};
use crate::twin::task::{containers, has, is_router, log_driver, text};
use serde_json::Value;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "awslogs-options",
        confidence: Recorded,
        summary: "The awslogs driver without a region and a group.",
        sources: &[CAPTURE, "https://github.com/klothoplatform/klotho/issues/892"],
        example: refused(r#"{"app": {"logConfiguration": {"logDriver": "awslogs"}}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                let options = &container["logConfiguration"]["options"];
                log_driver(container) == "awslogs"
                    && !(has(options, "awslogs-region") && has(options, "awslogs-group"))
            };
            when_container(task, broken, "needs the log options awslogs-region and awslogs-group")
        }),
    },
    Rule {
        id: "firelens-needs-consumer",
        confidence: Recorded,
        summary: "A FireLens router to which no container logs.",
        sources: &["https://github.com/pulumi/pulumi-awsx/issues/552"],
        example: refused(r#"{"app": {"firelensConfiguration": {"type": "fluentbit"}}}"#),
        action: Refuse(|task| {
            let broken = has_router(task) && !has_consumer(task);
            when(broken, "With a FireLens router, a container must use the awsfirelens driver.")
        }),
    },
    Rule {
        id: "firelens-needs-router",
        confidence: Recorded,
        summary: "The awsfirelens driver without a router.",
        sources: &["https://github.com/turnerlabs/fargate/issues/60"],
        example: refused(r#"{"app": {"logConfiguration": {"logDriver": "awsfirelens"}}}"#),
        action: Refuse(|task| {
            let broken = has_consumer(task) && !has_router(task);
            when(broken, "The awsfirelens driver needs a container with a firelensConfiguration.")
        }),
    },
    Rule {
        id: "firelens-uid",
        confidence: Recorded,
        summary: "A FireLens router whose UID is not written as 0.",
        sources: &["https://github.com/cloudposse/terraform-aws-ecs-container-definition/pull/97"],
        example: refused(
            r#"{"app": {"logConfiguration": {"logDriver": "awsfirelens"}},
                "sidecar": {"user": "root", "firelensConfiguration": {"type": "fluentbit"}}}"#,
        ),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                let user = text(&container["user"]);
                is_router(container) && !matches!(user, "" | "0") && !user.starts_with("0:")
            };
            when_container(task, broken, "is a FireLens router, so its UID must be 0")
        }),
    },
];

fn has_router(task: &Value) -> bool {
    containers(task).iter().any(is_router)
}

fn has_consumer(task: &Value) -> bool {
    containers(task).iter().any(|container| log_driver(container) == "awsfirelens")
}
