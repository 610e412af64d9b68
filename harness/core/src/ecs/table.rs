//! Every member of a RegisterTaskDefinition request, as the ECS API reference gives it.

use crate::shape::Shape::{Bool, Enum, Int, List, Map, Object, Text};
use crate::shape::{Field, Shape};

const fn field(name: &'static str, shape: Shape) -> Field {
    Field::new(name, shape)
}

const CONTAINER_NAME: Shape = Text(&["app", "web", "Sidecar", "log-router", "db_1"]);
const VOLUME_NAME: Shape = Text(&["data", "cache", "Shared", "tmp-1"]);
const PATH: Shape = Text(&["/data", "/var/log", "/mnt/dätä", "/tmp/a b"]);
const ROOT: Shape = Text(&["/srv", "/exports/a", "/"]);
const WORDS: Shape = List(&Text(&["sh", "-c", "run", "a && b > c", "grüße ✓", "${HOME}", "10"]));
const LABELS: Shape =
    Map(&[("team", "a"), ("Owner", "b"), ("com.example.tier", "true"), ("Name", "é <&> %{x}")]);
const ROLE: Shape =
    Text(&["arn:aws:iam::123456789012:role/task", "arn:aws:iam::123456789012:role/ci/Run"]);
const SECRET_ARN: Shape = Text(&[
    "arn:aws:ssm:us-east-1:123456789012:parameter/a",
    "arn:aws:secretsmanager:us-east-1:123456789012:secret:b",
]);
const CAPABILITIES: Shape = List(&Text(&["SYS_PTRACE", "NET_ADMIN", "CHOWN", "ALL"]));
const SWITCH: Shape = Enum(&["ENABLED", "DISABLED"]);
const FILE_SYSTEM: Shape = Text(&["fs-0123456789abcdef0", "fs-0fedcba9876543210"]);

const SECRET: Shape = Object(&[
    field("name", Text(&["TOKEN", "DB_PASSWORD", "api_key", "CERT"])).required().key(),
    field("valueFrom", SECRET_ARN).required(),
]);

const VARIABLE: Shape = Object(&[
    field("name", Text(&["A", "PORT", "LOG_LEVEL", "b", "Zone", "HOME", "X_1", "X_10", "ÜBER"]))
        .needed()
        .key(),
    field("value", Text(&["1", "true", "a b", "naïve ☃", "{\"k\": \"<v>\"}", "${X}\n"])).usual(),
]);

const PORT_MAPPING: Shape = Object(&[
    field("containerPort", Int(&[80, 443, 53, 8080, 9000])).usual().key(),
    field("hostPort", Int(&[80, 443, 8081, 9001])).or("0"),
    field("protocol", Enum(&["tcp", "udp"])).or("\"tcp\""),
    field("name", Text(&["http", "admin-1", "grpc_2"])),
    field("appProtocol", Enum(&["http", "http2", "grpc"])),
    field("containerPortRange", Text(&["7000-7010", "7100-7200"])),
]);

const DEVICE: Shape = Object(&[
    field("hostPath", Text(&["/dev/fuse", "/dev/sda", "/dev/net/tun"])).required().key(),
    field("containerPath", PATH),
    field("permissions", List(&Enum(&["read", "write", "mknod"])))
        .or(r#"["read","write","mknod"]"#),
]);

const TMPFS: Shape = Object(&[
    field("containerPath", PATH).required().key(),
    field("size", Int(&[64, 128])).required(),
    field("mountOptions", List(&Text(&["rw", "noexec", "nosuid"]))),
]);

const LINUX_PARAMETERS: Shape = Object(&[
    field("capabilities", Object(&[field("add", CAPABILITIES), field("drop", CAPABILITIES)])),
    field("devices", List(&DEVICE)),
    field("initProcessEnabled", Bool).or("false"),
    field("sharedMemorySize", Int(&[64, 128])),
    field("tmpfs", List(&TMPFS)),
    field("maxSwap", Int(&[128, 256])),
    field("swappiness", Int(&[10, 100])).or("60").within(0, 100),
]);

const ULIMIT_NAME: Shape = Enum(&[
    "core",
    "cpu",
    "data",
    "fsize",
    "locks",
    "memlock",
    "msgqueue",
    "nice",
    "nofile",
    "nproc",
    "rss",
    "rtprio",
    "rttime",
    "sigpending",
    "stack",
]);

const ULIMIT: Shape = Object(&[
    field("name", ULIMIT_NAME).required().key(),
    field("softLimit", Int(&[1024, 2048])).required(),
    field("hardLimit", Int(&[4096, 65536])).required(),
]);

const LOG_DRIVER: Shape = Enum(&[
    "json-file",
    "syslog",
    "journald",
    "gelf",
    "fluentd",
    "awslogs",
    "splunk",
    "awsfirelens",
]);

const LOG_CONFIGURATION: Shape = Object(&[
    field("logDriver", LOG_DRIVER).required(),
    field("options", Map(&[("tag", "a"), ("Name", "null"), ("mode", "non-blocking")])),
    field("secretOptions", List(&SECRET)),
]);

const HEALTH_CHECK: Shape = Object(&[
    field("command", List(&Text(&["CMD-SHELL", "true", "curl -f localhost || exit 1"]))).required(),
    field("interval", Int(&[10, 300])).or("30").within(5, 300),
    field("timeout", Int(&[2, 8])).or("5").within(2, 60),
    field("retries", Int(&[1, 10])).or("3").within(1, 10),
    field("startPeriod", Int(&[15, 300])).or("0").within(0, 300),
]);

const RESTART_POLICY: Shape = Object(&[
    field("enabled", Bool).required(),
    field("ignoredExitCodes", List(&Int(&[1, 143, 0]))).within(0, 50),
    field("restartAttemptPeriod", Int(&[60, 1800])).or("300").within(60, 1800),
]);

const ENVIRONMENT_FILE: Shape = Object(&[
    field("value", Text(&["arn:aws:s3:::b/a.env", "arn:aws:s3:::b/z.env"])).required().key(),
    field("type", Enum(&["s3"])).required(),
]);

const MOUNT_POINT: Shape = Object(&[
    field("sourceVolume", VOLUME_NAME).needed(),
    field("containerPath", PATH).needed().key(),
    field("readOnly", Bool).or("false"),
]);

const VOLUME_FROM: Shape = Object(&[
    field("sourceContainer", CONTAINER_NAME).needed().key(),
    field("readOnly", Bool).or("false"),
]);

const DEPENDENCY: Shape = Object(&[
    field("containerName", CONTAINER_NAME).required().key(),
    field("condition", Enum(&["START", "COMPLETE", "SUCCESS", "HEALTHY"])).required(),
]);

const HOST_ENTRY: Shape = Object(&[
    field("hostname", Text(&["db", "cache.internal", "api"])).required().key(),
    field("ipAddress", Text(&["192.0.2.1", "192.0.2.2"])).required(),
]);

const SYSTEM_CONTROL: Shape = Object(&[
    field("namespace", Text(&["net.ipv4.tcp_keepalive_time", "net.core.somaxconn"])).needed().key(),
    field("value", Text(&["500", "1024"])).needed(),
]);

const RESOURCE_REQUIREMENT: Shape = Object(&[
    field("value", Text(&["1", "2"])).required(),
    field("type", Enum(&["GPU", "InferenceAccelerator"])).required().key(),
]);

const FIRELENS: Shape = Object(&[
    field("type", Enum(&["fluentd", "fluentbit"])).required(),
    field("options", Map(&[("enable-ecs-log-metadata", "true"), ("config-file-type", "file")])),
]);

const CREDENTIAL_SPEC: Shape = Text(&[
    "credentialspec:arn:aws:s3:::b/a.json",
    "credentialspecdomainless:arn:aws:s3:::b/z.json",
]);

/// One element of `containerDefinitions`.
pub const CONTAINER: Shape = Object(&[
    field("name", CONTAINER_NAME).needed().key(),
    field("image", Text(&["nginx", "registry.example/app:1.2", "busybox:latest"]))
        .needed()
        .plain_edit(),
    field("repositoryCredentials", Object(&[field("credentialsParameter", SECRET_ARN).required()])),
    field("cpu", Int(&[10, 32])).or("0"),
    field("memory", Int(&[128, 96])).usual(),
    field("memoryReservation", Int(&[64, 32])),
    field("links", List(&CONTAINER_NAME)),
    field("portMappings", List(&PORT_MAPPING)),
    field("essential", Bool).or("true"),
    field("restartPolicy", RESTART_POLICY),
    field("entryPoint", WORDS),
    field("command", WORDS),
    field("environment", List(&VARIABLE)),
    field("environmentFiles", List(&ENVIRONMENT_FILE)).within(0, 10),
    field("mountPoints", List(&MOUNT_POINT)),
    field("volumesFrom", List(&VOLUME_FROM)),
    field("linuxParameters", LINUX_PARAMETERS),
    field("secrets", List(&SECRET)),
    field("dependsOn", List(&DEPENDENCY)),
    field("startTimeout", Int(&[20, 120])),
    field("stopTimeout", Int(&[2, 120])).or("30"),
    field("versionConsistency", Enum(&["enabled", "disabled"])).or("\"enabled\""),
    field("hostname", Text(&["box", "node-1"])),
    field("user", Text(&["1000", "nobody", "1000:1000", "0:0", "0"])),
    field("workingDirectory", PATH),
    field("disableNetworking", Bool).or("false"),
    field("privileged", Bool).or("false"),
    field("readonlyRootFilesystem", Bool).or("false"),
    field("dnsServers", List(&Text(&["192.0.2.53", "192.0.2.10"]))),
    field("dnsSearchDomains", List(&Text(&["example.org", "corp.example"]))),
    field("extraHosts", List(&HOST_ENTRY)),
    field("dockerSecurityOptions", List(&Text(&["no-new-privileges", "label:disable"]))),
    field("interactive", Bool).or("false"),
    field("pseudoTerminal", Bool).or("false"),
    field("dockerLabels", LABELS),
    field("ulimits", List(&ULIMIT)),
    field("logConfiguration", LOG_CONFIGURATION),
    field("healthCheck", HEALTH_CHECK),
    field("systemControls", List(&SYSTEM_CONTROL)),
    field("resourceRequirements", List(&RESOURCE_REQUIREMENT)),
    field("firelensConfiguration", FIRELENS),
    field("credentialSpecs", List(&CREDENTIAL_SPEC)),
]);

const DOCKER_VOLUME: Shape = Object(&[
    field("scope", Enum(&["task", "shared"])).or("\"task\""),
    field("autoprovision", Bool).or("false"),
    field("driver", Text(&["rexray/ebs", "local"])).or("\"local\""),
    field("driverOpts", Map(&[("type", "nfs"), ("o", "addr=192.0.2.9,rw"), ("Device", ":/x")])),
    field("labels", LABELS),
]);

const EFS_AUTHORIZATION: Shape = Object(&[
    field("accessPointId", Text(&["fsap-0123456789abcdef0", "fsap-0fedcba9876543210"])),
    field("iam", SWITCH).or("\"DISABLED\""),
]);

const EFS_VOLUME: Shape = Object(&[
    field("fileSystemId", FILE_SYSTEM).required(),
    field("rootDirectory", ROOT).or("\"/\""),
    field("transitEncryption", SWITCH).or("\"DISABLED\""),
    field("transitEncryptionPort", Int(&[2999, 3049])),
    field("authorizationConfig", EFS_AUTHORIZATION),
]);

const S3_FILE_SYSTEM: Shape = Text(&[
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0",
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0fedcba9876543210",
]);

const S3_ACCESS_POINT: Shape = Text(&[
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0/access-point/fsap-0123456789abcdef0",
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0/access-point/fsap-0fedcba9876543210",
]);

const S3_FILES_VOLUME: Shape = Object(&[
    field("fileSystemArn", S3_FILE_SYSTEM).required(),
    field("rootDirectory", ROOT).or("\"/\""),
    field("transitEncryptionPort", Int(&[2999, 3049])),
    field("accessPointArn", S3_ACCESS_POINT),
]);

const FSX_AUTHORIZATION: Shape = Object(&[
    field("credentialsParameter", SECRET_ARN).required(),
    field("domain", Text(&["corp.example", "ad.example"])).required(),
]);

const FSX_VOLUME: Shape = Object(&[
    field("fileSystemId", FILE_SYSTEM).required(),
    field("rootDirectory", Text(&["share", "\\data"])).required(),
    field("authorizationConfig", FSX_AUTHORIZATION).required(),
]);

const VOLUME: Shape = Object(&[
    field("name", VOLUME_NAME).needed().key(),
    field("host", Object(&[field("sourcePath", PATH)])),
    field("dockerVolumeConfiguration", DOCKER_VOLUME),
    field("efsVolumeConfiguration", EFS_VOLUME),
    field("s3filesVolumeConfiguration", S3_FILES_VOLUME),
    field("fsxWindowsFileServerVolumeConfiguration", FSX_VOLUME),
    field("configuredAtLaunch", Bool).or("false"),
]);

const CONSTRAINT: Shape = Object(&[
    field("type", Enum(&["memberOf"])).needed(),
    field("expression", Text(&["attribute:ecs.os-type == linux", "agentConnected == true"]))
        .needed()
        .key(),
]);

const TAG: Shape = Object(&[
    field("key", Text(&["team", "Name", "cost:center", "größe"])).needed().key(),
    field("value", Text(&["a", "b c", "été"])).needed(),
]);

const PROXY_PROPERTY: Shape = Object(&[
    field("name", Text(&["IgnoredUID", "AppPorts", "ProxyIngressPort", "ProxyEgressPort"]))
        .needed()
        .key(),
    field("value", Text(&["1337", "15000", "15001"])).needed(),
]);

const PROXY: Shape = Object(&[
    field("type", Enum(&["APPMESH"])).or("\"APPMESH\""),
    field("containerName", CONTAINER_NAME).required(),
    field("properties", List(&PROXY_PROPERTY)).usual(),
]);

const ACCELERATOR: Shape = Object(&[
    field("deviceName", Text(&["device_1", "device_2"])).required().key(),
    field("deviceType", Text(&["eia1.medium", "eia2.large"])).required(),
]);

const OPERATING_SYSTEM: Shape = Enum(&[
    "LINUX",
    "WINDOWS_SERVER_2019_FULL",
    "WINDOWS_SERVER_2019_CORE",
    "WINDOWS_SERVER_2016_FULL",
    "WINDOWS_SERVER_2004_CORE",
    "WINDOWS_SERVER_2022_CORE",
    "WINDOWS_SERVER_2022_FULL",
    "WINDOWS_SERVER_2025_CORE",
    "WINDOWS_SERVER_2025_FULL",
    "WINDOWS_SERVER_20H2_CORE",
]);

const PLATFORM: Shape = Object(&[
    field("cpuArchitecture", Enum(&["X86_64", "ARM64"])).or("\"X86_64\""),
    field("operatingSystemFamily", OPERATING_SYSTEM).or("\"LINUX\""),
]);

const STORAGE: Shape = Object(&[field("sizeInGiB", Int(&[21, 200])).required().within(21, 200)]);

/// A whole RegisterTaskDefinition request.
pub const TASK: Shape = Object(&[
    field("family", Text(&["example", "Other_2"])).required(),
    field("taskRoleArn", ROLE),
    field("executionRoleArn", ROLE),
    field("networkMode", Enum(&["bridge", "host", "awsvpc", "none"])).or("\"bridge\""),
    field("containerDefinitions", List(&CONTAINER)).required().json_text(),
    field("volumes", List(&VOLUME)),
    field("placementConstraints", List(&CONSTRAINT)).within(0, 10),
    field(
        "requiresCompatibilities",
        List(&Enum(&["EC2", "FARGATE", "EXTERNAL", "MANAGED_INSTANCES"])),
    ),
    field("cpu", Text(&["1024", "512", "1 vCPU"])),
    field("memory", Text(&["2048", "4096", "2 GB"])),
    field("tags", List(&TAG)).within(0, 50),
    field("pidMode", Enum(&["host", "task"])),
    field("ipcMode", Enum(&["host", "task", "none"])),
    field("proxyConfiguration", PROXY),
    field("inferenceAccelerators", List(&ACCELERATOR)),
    field("ephemeralStorage", STORAGE),
    field("runtimePlatform", PLATFORM),
    field("enableFaultInjection", Bool).or("false"),
]);
