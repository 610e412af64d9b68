//! What ECS fills into a container, and what it leaves alone.

use crate::twin::Confidence::{Documented, Recorded, Unsure};
use crate::twin::example::{becomes, kept};
use crate::twin::rule::Action::{Keep, Rewrite};
use crate::twin::rule::{API, Rule};
use crate::twin::task::{fill, fill_lists, is_router, update_containers};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "cpu-default-zero",
        confidence: Recorded,
        summary: "A container without `cpu` gets 0.",
        sources: &[
            "https://github.com/christianbernecker/live-your-dreams/blob/c88913194805c26ab8ea005740d0c839911401b3/current-task-def.json",
            "https://github.com/hashicorp/terraform-aws-consul-ecs/issues/318",
        ],
        example: becomes(r#"{}"#, r#"{"app": {"cpu": 0}}"#),
        action: Rewrite(|task| update_containers(task, &[], |it| fill(it, "cpu", 0))),
    },
    Rule {
        id: "essential-default-true",
        confidence: Recorded,
        summary: "A container without `essential` gets true.",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/issues/38779",
            "https://github.com/go-to-k/cdk-real-drift/blob/c00ed982b351a4d33b5677de69e3e9b9321b799c/tests/corpus/AWS__ECS__TaskDefinition.HuntTaskDef.json",
            "https://github.com/go-to-k/cdk-real-drift/blob/c00ed982b351a4d33b5677de69e3e9b9321b799c/tests/corpus/AWS__ECS__TaskDefinition.TaskDef.json",
        ],
        example: becomes(
            r#"{"sidecar": {"essential": false}}"#,
            r#"{"app": {"essential": true}, "sidecar": {"essential": false}}"#,
        ),
        action: Rewrite(|task| update_containers(task, &[], |it| fill(it, "essential", true))),
    },
    Rule {
        id: "four-lists-default-empty",
        confidence: Recorded,
        summary: "`environment`, `mountPoints`, `portMappings` and `volumesFrom` start as `[]`.",
        sources: &[
            "https://github.com/pulumi/pulumi-awsx/blob/bb86cd0ea854e0abd153340e4067fb5775ac179f/provider/testdata/recorded/TestProviderUpgrade/ts-lb-with-subnets/1.0.6/grpc.json",
            "https://github.com/hashicorp/terraform-provider-aws/pull/11463",
            "https://github.com/crossplane-contrib/provider-upjet-aws/issues/1061",
        ],
        example: becomes(
            r#"{}"#,
            r#"{"app": {"environment": [], "mountPoints": [], "portMappings": [],
                "volumesFrom": []}}"#,
        ),
        action: Rewrite(|task| {
            let lists = ["portMappings", "environment", "mountPoints", "volumesFrom"];
            update_containers(task, &[], |container| fill_lists(container, &lists));
        }),
    },
    Rule {
        id: "system-controls-default-empty",
        confidence: Recorded,
        summary: "`systemControls` starts as `[]`, since early 2024.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/df800e9e94d0860e0d8fbfebd9bc5b9b2d50367d/tests/data/placebo/test_ecs_service_update_definition/ecs.RegisterTaskDefinition_1.json",
            "https://github.com/pulumi/pulumi-awsx/blob/8bcfa31d9fd0ad52e4dddec2cfcc5ed3144d165b/provider/testdata/recorded/TestProviderUpgrade/ts-lb-simple/1.0.6/grpc.json",
            "https://github.com/terraform-aws-modules/terraform-aws-ecs/pull/176",
            "https://github.com/eagletmt/hako/commit/4c477cbe17eb585bb23415fa2d01d3f574f40c34",
        ],
        example: becomes(r#"{}"#, r#"{"app": {"systemControls": []}}"#),
        action: Rewrite(|task| {
            update_containers(task, &[], |container| fill_lists(container, &["systemControls"]));
        }),
    },
    Rule {
        id: "health-check-defaults",
        confidence: Recorded,
        summary: "A health check gets `interval` 30, `timeout` 5 and `retries` 3, but no `startPeriod`.",
        sources: &[
            "https://github.com/terraform-aws-modules/terraform-aws-ecs/issues/148",
            "https://github.com/eagletmt/hako/pull/56",
            "https://github.com/cloud-custodian/cloud-custodian/blob/67d022ebc55f433c3ce964520425430c24173776/tests/data/placebo/test_ecs_task_def/ecs.DescribeTaskDefinition_4.json",
        ],
        example: becomes(
            r#"{"app": {"healthCheck": {"command": ["CMD", "true"]}}}"#,
            r#"{"app": {"healthCheck":
                {"command": ["CMD", "true"], "interval": 30, "timeout": 5, "retries": 3}}}"#,
        ),
        action: Rewrite(|task| {
            update_containers(task, &["healthCheck"], |check| {
                fill(check, "interval", 30);
                fill(check, "timeout", 5);
                fill(check, "retries", 3);
            });
        }),
    },
    Rule {
        id: "firelens-user-zero",
        confidence: Recorded,
        summary: "A FireLens router without `user` gets \"0\".",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/pull/41394",
            "https://github.com/cloud-custodian/cloud-custodian/blob/4fa227b1232c609e72c1d1a2914b6cbe5e00d415/tests/data/placebo/test_ecs_task_def_delete_permanently/ecs.DescribeTaskDefinition_7.json",
            "https://github.com/cloudposse/terraform-aws-ecs-container-definition/pull/97",
        ],
        example: becomes(
            r#"{"app": {"logConfiguration": {"logDriver": "awsfirelens"}},
                "sidecar": {"firelensConfiguration": {"type": "fluentbit"}}}"#,
            r#"{"app": {"user": null},
                "sidecar": {"user": "0", "firelensConfiguration": {"type": "fluentbit"}}}"#,
        ),
        action: Rewrite(|task| {
            update_containers(task, &[], |container| {
                if is_router(container) {
                    fill(container, "user", "0");
                }
            });
        }),
    },
    Rule {
        id: "capabilities-lists-filled",
        confidence: Recorded,
        summary: "In `capabilities`, `add` and `drop` start as `[]`, since early 2024.",
        sources: &[
            "https://github.com/hashicorp/terraform-aws-consul-ecs/pull/431",
            "https://github.com/braintrustdata/terraform-aws-braintrust-data-plane/pull/335",
            "https://github.com/terraform-aws-modules/terraform-aws-ecs/pull/176",
            "https://github.com/cloud-custodian/cloud-custodian/blob/df800e9e94d0860e0d8fbfebd9bc5b9b2d50367d/tests/data/placebo/test_ecs_service_update_definition/ecs.RegisterTaskDefinition_1.json",
        ],
        example: becomes(
            r#"{"app": {"linuxParameters": {"capabilities": {"drop": ["ALL"]}}}}"#,
            r#"{"app": {"linuxParameters": {"capabilities": {"add": [], "drop": ["ALL"]}}}}"#,
        ),
        action: Rewrite(|task| {
            let path = ["linuxParameters", "capabilities"];
            update_containers(task, &path, |lists| fill_lists(lists, &["add", "drop"]));
        }),
    },
    Rule {
        id: "capabilities-not-created",
        confidence: Recorded,
        summary: "`linuxParameters` does not gain `capabilities`.",
        sources: &[
            "https://github.com/hashicorp/terraform-aws-consul-ecs/pull/422",
            "https://github.com/hashicorp/terraform-aws-consul-ecs/pull/431",
        ],
        example: kept(r#"{"app": {"linuxParameters": {"initProcessEnabled": true}}}"#),
        action: Keep,
    },
    Rule {
        id: "other-fields-stay-absent",
        confidence: Recorded,
        summary: "Other members of a container get no default.",
        sources: &[
            "https://github.com/pulumi/pulumi-awsx/blob/8bcfa31d9fd0ad52e4dddec2cfcc5ed3144d165b/provider/testdata/recorded/TestProviderUpgrade/ts-lb-simple/1.0.6/grpc.json",
            "https://github.com/christianbernecker/live-your-dreams/blob/c88913194805c26ab8ea005740d0c839911401b3/current-task-def.json",
        ],
        example: kept(
            r#"{"app": {"command": null, "entryPoint": null, "secrets": null, "ulimits": null,
                "dockerLabels": null, "linuxParameters": null, "privileged": null,
                "readonlyRootFilesystem": null, "stopTimeout": null}}"#,
        ),
        action: Keep,
    },
    Rule {
        id: "explicit-empties-echoed",
        confidence: Recorded,
        summary: "Most empty lists come back as sent, and so does `dockerLabels: {}`.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/df800e9e94d0860e0d8fbfebd9bc5b9b2d50367d/tests/data/placebo/test_ecs_service_update_definition/ecs.RegisterTaskDefinition_1.json",
            "https://github.com/hashicorp/terraform/issues/16769",
            "https://github.com/laniri/drawings/blob/64830bbd46e290e3418e6b15d05c593363d71ad3/current-task-def.json",
        ],
        example: kept(
            r#"{"app": {"command": [], "entryPoint": [], "links": [], "secrets": [],
                "ulimits": [], "environmentFiles": [], "dnsServers": [], "dnsSearchDomains": [],
                "extraHosts": [], "dockerSecurityOptions": [], "credentialSpecs": [],
                "dockerLabels": {}, "linuxParameters": {"devices": []},
                "logConfiguration": {"logDriver": "syslog", "secretOptions": []}}}"#,
        ),
        action: Keep,
    },
    Rule {
        id: "explicit-false-echoed",
        confidence: Recorded,
        summary: "A switch set to false comes back as false.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/df800e9e94d0860e0d8fbfebd9bc5b9b2d50367d/tests/data/placebo/test_ecs_service_update_definition/ecs.RegisterTaskDefinition_1.json",
            "https://github.com/FSTGIAT/call-analytics/blob/a86a48740f3cfd9bb67839cf3e3af38b92b65527/api/api-task-def-current.json",
        ],
        example: kept(
            r#"{"enableFaultInjection": false, "app":
                {"privileged": false, "readonlyRootFilesystem": false, "pseudoTerminal": false}}"#,
        ),
        action: Keep,
    },
    Rule {
        id: "containers-not-sorted",
        confidence: Recorded,
        summary: "Containers keep their order.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/4fa227b1232c609e72c1d1a2914b6cbe5e00d415/tests/data/placebo/test_ecs_task_def_delete_permanently/ecs.DescribeTaskDefinition_7.json",
            "https://github.com/KavindaSandamal/event-booking-platform-cloud/blob/d92c7976331ba1edc0d655d8a20962425a92b0a6/current-task-def.json",
            "https://github.com/hashicorp/terraform-provider-aws/issues/38208",
        ],
        example: kept(r#"{"app": {"name": "web"}, "sidecar": {"name": "agent"}}"#),
        action: Keep,
    },
    Rule {
        id: "other-lists-order-kept",
        confidence: Recorded,
        summary: "Ports, mounts, ulimits, dependencies, hosts, DNS servers, system controls and capabilities keep their order.",
        sources: &[
            "https://github.com/eladmi1/nats_assignment/blob/eefc7acda6a28295b09e1330c2ef589aaccc9871/ecs/terraform.tfstate",
            "https://github.com/schwim23/myaigist/blob/97a5e5716367540d51c65831858f18ad0dd3a3e0/current-task-def.json",
            "https://github.com/go-to-k/cdk-real-drift/blob/c00ed982b351a4d33b5677de69e3e9b9321b799c/tests/corpus/AWS__ECS__TaskDefinition.TaskDef.json",
            "https://github.com/go-to-k/cdk-real-drift/blob/c00ed982b351a4d33b5677de69e3e9b9321b799c/tests/corpus/AWS__ECS__TaskDefinition.TaskDef.sets.json",
            "https://github.com/go-to-k/cdk-real-drift/blob/c00ed982b351a4d33b5677de69e3e9b9321b799c/tests/corpus/AWS__ECS__TaskDefinition.TaskDef.mounts.json",
        ],
        example: kept(
            r#"{"app": {"dnsServers": ["192.0.2.9", "192.0.2.1"], "portMappings": [
                {"containerPort": 90, "hostPort": 90, "protocol": "tcp"},
                {"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}}"#,
        ),
        action: Keep,
    },
    Rule {
        id: "log-options-echoed",
        confidence: Recorded,
        summary: "Log options and Docker labels come back as sent.",
        sources: &[
            "https://github.com/pulumi/pulumi-awsx/blob/8bcfa31d9fd0ad52e4dddec2cfcc5ed3144d165b/provider/testdata/recorded/TestProviderUpgrade/ts-lb-simple/1.0.6/grpc.json",
            "https://github.com/hashicorp/terraform/issues/16769",
        ],
        example: kept(
            r#"{"app": {"dockerLabels": {"b": "1", "A": "2"},
                "logConfiguration": {"logDriver": "syslog", "options": {"tag": "web"}}}}"#,
        ),
        action: Keep,
    },
    Rule {
        id: "version-consistency-not-defaulted",
        confidence: Recorded,
        summary: "`versionConsistency` gets no default, though the reference names one.",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/blob/0389eecfc28a5e2ac619651541a16d7fc289abf6/internal/service/ecs/task_definition_test.go",
            "https://github.com/laniri/drawings/blob/64830bbd46e290e3418e6b15d05c593363d71ad3/current-task-def.json",
        ],
        example: kept(
            r#"{"app": {"versionConsistency": null},
                "sidecar": {"versionConsistency": "enabled"}}"#,
        ),
        action: Keep,
    },
    Rule {
        id: "restart-policy-echoed",
        confidence: Unsure,
        summary: "A restart policy gets no defaults.",
        sources: &[
            API,
            "https://github.com/terraform-aws-modules/terraform-aws-ecs/blob/8d25f4e9989475e2b94ede517253e2d069990073/modules/container-definition/variables.tf",
        ],
        example: kept(r#"{"app": {"restartPolicy": {"enabled": true}}}"#),
        action: Keep,
    },
    Rule {
        id: "devices-swappiness-defaults",
        confidence: Documented,
        summary: "The defaults for device permissions and `swappiness` apply when the task runs.",
        sources: &[API],
        example: kept(
            r#"{"app": {"linuxParameters": {"maxSwap": 64, "devices":
                [{"hostPath": "/dev/fuse"}]}}}"#,
        ),
        action: Keep,
    },
];
