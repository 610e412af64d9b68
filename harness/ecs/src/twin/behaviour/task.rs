//! What ECS does to the members of the task itself.

use super::environment::{buckets_for, hash_order};
use crate::twin::Confidence::Recorded;
use crate::twin::example::{becomes, kept};
use crate::twin::rule::Action::{Keep, Rewrite};
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{
    fill, fill_lists, is_windows, list_mut, network_mode, requires, text, update,
};
use crate::twin::validation::fargate;
use crate::twin::{ACCOUNT, size};
use serde_json::Value;

/// The size at which a Java `HashMap` starts, unless it is given one.
const DEFAULT_BUCKETS: usize = 16;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "task-lists-default-empty",
        confidence: Recorded,
        summary: "`volumes` and `placementConstraints` start as `[]`; sizes and platform get no default.",
        sources: &[
            "https://github.com/christianbernecker/live-your-dreams/blob/c88913194805c26ab8ea005740d0c839911401b3/current-task-def.json",
            "https://github.com/cloud-custodian/cloud-custodian/blob/2b4d3511bdcdd6dba8bda1ae238d0793d4daa2a5/tests/data/placebo/test_ecs_task_definition_has_allow_all_role_false/ecs.DescribeTaskDefinition_1.json",
        ],
        example: becomes(
            r#"{}"#,
            r#"{"volumes": [], "placementConstraints": [], "requiresCompatibilities": null,
                "cpu": null, "memory": null, "runtimePlatform": null}"#,
        ),
        action: Rewrite(|task| fill_lists(task, &["volumes", "placementConstraints"])),
    },
    Rule {
        id: "task-size-units-converted",
        confidence: Recorded,
        summary: "Task sizes in vCPU and GB become CPU units and MiB.",
        sources: &[
            CAPTURE,
            "https://github.com/hashicorp/terraform-provider-aws/issues/42780",
            API,
            "https://github.com/aws-cloudformation/cfn-lint/issues/3514",
            "https://github.com/kayac/ecspresso/blob/a4e6e32041a15e7c0e4b2d383c14f010879e0804/diff.go",
        ],
        example: becomes(
            r#"{"cpu": "0.5 vCPU", "memory": "2GB"}"#,
            r#"{"cpu": "512", "memory": "2048"}"#,
        ),
        action: Rewrite(|task| {
            for (key, unit) in size::UNITS {
                if let Some(amount) = size::scaled(text(&task[key]), unit) {
                    task[key] = amount.to_string().into();
                }
            }
        }),
    },
    Rule {
        id: "role-name-expanded",
        confidence: Recorded,
        summary: "A role's bare name becomes its ARN.",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/issues/4735",
            "https://github.com/aws/copilot-cli/pull/2887",
            "https://github.com/aws-cloudformation/cloudformation-coverage-roadmap/issues/1468",
        ],
        example: becomes(
            r#"{"taskRoleArn": "probe"}"#,
            r#"{"taskRoleArn": "arn:aws:iam::123456789012:role/probe"}"#,
        ),
        action: Rewrite(|task| {
            for key in ["taskRoleArn", "executionRoleArn"] {
                let role = text(&task[key]);
                if !role.is_empty() && !role.starts_with("arn:") {
                    task[key] = format!("arn:aws:iam::{ACCOUNT}:role/{role}").into();
                }
            }
        }),
    },
    Rule {
        id: "proxy-properties-reordered",
        confidence: Recorded,
        summary: "Proxy properties come back in the order of a Java `HashMap` of 16 buckets or more.",
        sources: &[
            "https://github.com/aws-actions/amazon-ecs-deploy-task-definition/issues/163",
            "https://github.com/kayac/ecspresso/blob/a4e6e32041a15e7c0e4b2d383c14f010879e0804/diff.go",
        ],
        example: becomes(
            r#"{"networkMode": "awsvpc",
                "proxyConfiguration": {"type": "APPMESH", "containerName": "app", "properties": [
                {"name": "IgnoredUID", "value": "1337"},
                {"name": "AppPorts", "value": "80"},
                {"name": "EgressIgnoredIPs", "value": "192.0.2.1"},
                {"name": "ProxyIngressPort", "value": "15000"},
                {"name": "ProxyEgressPort", "value": "15001"}]}}"#,
            r#"{"networkMode": "awsvpc",
                "proxyConfiguration": {"type": "APPMESH", "containerName": "app", "properties": [
                {"name": "ProxyIngressPort", "value": "15000"},
                {"name": "AppPorts", "value": "80"},
                {"name": "EgressIgnoredIPs", "value": "192.0.2.1"},
                {"name": "IgnoredUID", "value": "1337"},
                {"name": "ProxyEgressPort", "value": "15001"}]}}"#,
        ),
        action: Rewrite(|task| {
            update(task, &["proxyConfiguration"], &|proxy| {
                if let Some(properties) = list_mut(proxy, "properties") {
                    let buckets = buckets_for(properties.len()).max(DEFAULT_BUCKETS);
                    hash_order(properties, buckets);
                }
            });
        }),
    },
    Rule {
        id: "compatibilities-derived",
        confidence: Recorded,
        summary: "`compatibilities` lists the launch types that could run the task.",
        sources: &[
            CAPTURE,
            "https://github.com/cloud-custodian/cloud-custodian/blob/2b4d3511bdcdd6dba8bda1ae238d0793d4daa2a5/tests/data/placebo/test_ecs_task_definition_has_allow_all_role_false/ecs.DescribeTaskDefinition_1.json",
            "https://github.com/laniri/drawings/blob/64830bbd46e290e3418e6b15d05c593363d71ad3/current-task-def.json",
            "https://github.com/FSTGIAT/call-analytics/blob/a86a48740f3cfd9bb67839cf3e3af38b92b65527/api/api-task-def-current.json",
        ],
        example: becomes(r#"{}"#, r#"{"compatibilities": ["EXTERNAL", "EC2"]}"#),
        action: Rewrite(|task| {
            let launch_types = compatibilities(task);
            fill(task, "compatibilities", launch_types);
        }),
    },
    Rule {
        id: "network-mode-not-defaulted",
        confidence: Recorded,
        summary: "`networkMode` gets no default, though the reference names one.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/2b4d3511bdcdd6dba8bda1ae238d0793d4daa2a5/tests/data/placebo/test_ecs_task_definition_has_allow_all_role_false/ecs.DescribeTaskDefinition_1.json",
            "https://github.com/aws/aws-cli/blob/11cece79ea56141a671ac1ea1b57a2b9c85728ae/awscli/examples/ecs/register-task-definition.rst",
            "https://github.com/5290charlie/ts-gw2-verifyBot/blob/44b5f86519e674935b724d2d49c05883f35f3c02/task-definition.json",
        ],
        example: kept(r#"{"networkMode": null}"#),
        action: Keep,
    },
    Rule {
        id: "platform-and-storage-echoed",
        confidence: Recorded,
        summary: "A complete `runtimePlatform` and `ephemeralStorage` come back as sent.",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/blob/0389eecfc28a5e2ac619651541a16d7fc289abf6/internal/service/ecs/task_definition_test.go",
            "https://github.com/FSTGIAT/call-analytics/blob/a86a48740f3cfd9bb67839cf3e3af38b92b65527/api/api-task-def-current.json",
        ],
        example: kept(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512", "ephemeralStorage": {"sizeInGiB": 30},
                "runtimePlatform": {"cpuArchitecture": "ARM64", "operatingSystemFamily": "LINUX"}}"#,
        ),
        action: Keep,
    },
    Rule {
        id: "tags-beside-definition",
        confidence: Recorded,
        summary: "Tags are returned beside the definition, and by a describe only on request.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/df800e9e94d0860e0d8fbfebd9bc5b9b2d50367d/tests/data/placebo/test_ecs_service_update_definition/ecs.RegisterTaskDefinition_1.json",
        ],
        example: becomes(r#"{"tags": [{"key": "team", "value": "a"}]}"#, r#"{"tags": null}"#),
        action: Keep,
    },
    Rule {
        id: "register-equals-describe",
        confidence: Recorded,
        summary: "A describe returns the definition that the register returned.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/df800e9e94d0860e0d8fbfebd9bc5b9b2d50367d/tests/data/placebo/test_ecs_service_update_definition/ecs.RegisterTaskDefinition_1.json",
        ],
        example: kept(r#"{"app": {"command": ["sleep", "1"]}}"#),
        action: Keep,
    },
];

fn compatibilities(task: &Value) -> Vec<&'static str> {
    let fits_fargate = fargate::could_start(task);
    let candidates = [
        ("EXTERNAL", network_mode(task) != "awsvpc"),
        ("EC2", true),
        ("FARGATE", fits_fargate && !fargate::stops_too_slowly(task)),
        ("MANAGED_INSTANCES", fits_fargate && !is_windows(task)),
    ];
    let possible = candidates.into_iter().filter(|&(name, fits)| fits || requires(task, name));
    possible.map(|(name, _)| name).collect()
}
