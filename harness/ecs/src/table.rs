//! Every member of a RegisterTaskDefinition request, as the ECS API reference gives it.

use permadiff_engine::schema::Schema::{Bool, Int, Object};
use permadiff_engine::schema::{Attribute, Schema};
use std::sync::LazyLock;

/// The attributes that hold a name, or refer to one.
const NAMES: [&str; 5] = ["family", "name", "containerName", "sourceContainer", "sourceVolume"];

fn member(name: &str, schema: Schema) -> Attribute {
    Attribute { is_name: NAMES.contains(&name), ..Attribute::new(name, schema) }
}

fn text(examples: &[&str]) -> Schema {
    Schema::text(examples)
}

fn one_of(words: &[&str]) -> Schema {
    Schema::Enum(words.iter().map(ToString::to_string).collect())
}

fn list(element: Schema) -> Schema {
    Schema::list(element)
}

fn map(examples: &[(&str, &str)]) -> Schema {
    let entries = examples.iter().map(|(key, value)| (key.to_string(), value.to_string()));
    Schema::Map(Box::new(Schema::Any), entries.collect())
}

const CONTAINER_NAME: &[&str] = &["app", "web", "Sidecar", "log-router", "db_1"];
const VOLUME_NAME: &[&str] = &["data", "cache", "Shared", "tmp-1"];
const PATH: &[&str] = &["/data", "/var/log", "/mnt/dätä", "/tmp/a b"];
const ROOT: &[&str] = &["/srv", "/exports/a", "/"];

fn words() -> Schema {
    list(text(&["sh", "-c", "run", "a && b > c", "grüße ✓", "${HOME}", "10"]))
}

fn labels() -> Schema {
    map(&[("team", "a"), ("Owner", "b"), ("com.example.tier", "true"), ("Name", "é <&> %{x}")])
}

const ROLE: &[&str] =
    &["arn:aws:iam::123456789012:role/task", "arn:aws:iam::123456789012:role/ci/Run"];
const SECRET_ARN: &[&str] = &[
    "arn:aws:ssm:us-east-1:123456789012:parameter/a",
    "arn:aws:secretsmanager:us-east-1:123456789012:secret:b",
];

fn capabilities() -> Schema {
    list(text(&["SYS_PTRACE", "NET_ADMIN", "CHOWN", "ALL"]))
}

const SWITCH: &[&str] = &["ENABLED", "DISABLED"];
const FILE_SYSTEM: &[&str] = &["fs-0123456789abcdef0", "fs-0fedcba9876543210"];

fn secret() -> Schema {
    Object(vec![
        member("name", text(&["TOKEN", "DB_PASSWORD", "api_key", "CERT"])).required().key(),
        member("valueFrom", text(SECRET_ARN)).required(),
    ])
}

fn variable() -> Schema {
    Object(vec![
        member(
            "name",
            text(&["A", "PORT", "LOG_LEVEL", "b", "Zone", "HOME", "X_1", "X_10", "ÜBER"]),
        )
        .needed()
        .key(),
        member("value", text(&["1", "true", "a b", "naïve ☃", "{\"k\": \"<v>\"}", "${X}\n"]))
            .usual()
            .sensitive(),
    ])
}

fn port_mapping() -> Schema {
    Object(vec![
        member("containerPort", Int(vec![80, 443, 53, 8080, 9000])).usual().key(),
        member("hostPort", Int(vec![80, 443, 8081, 9001])).or(0),
        member("protocol", one_of(&["tcp", "udp"])).or("tcp"),
        member("name", text(&["http", "admin-1", "grpc_2"])),
        member("appProtocol", one_of(&["http", "http2", "grpc"])),
        member("containerPortRange", text(&["7000-7010", "7100-7200"])),
    ])
}

fn device() -> Schema {
    Object(vec![
        member("hostPath", text(&["/dev/fuse", "/dev/sda", "/dev/net/tun"])).required().key(),
        member("containerPath", text(PATH)),
        member("permissions", list(one_of(&["read", "write", "mknod"])))
            .or(["read", "write", "mknod"]),
    ])
}

fn tmpfs() -> Schema {
    Object(vec![
        member("containerPath", text(PATH)).required().key(),
        member("size", Int(vec![64, 128])).required(),
        member("mountOptions", list(text(&["rw", "noexec", "nosuid"]))),
    ])
}

fn linux_parameters() -> Schema {
    Object(vec![
        member(
            "capabilities",
            Object(vec![member("add", capabilities()), member("drop", capabilities())]),
        ),
        member("devices", list(device())),
        member("initProcessEnabled", Bool).or(false),
        member("sharedMemorySize", Int(vec![64, 128])),
        member("tmpfs", list(tmpfs())),
        member("maxSwap", Int(vec![128, 256])),
        member("swappiness", Int(vec![10, 100])).or(60).within(0, 100),
    ])
}

const ULIMIT_NAME: &[&str] = &[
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
];

fn ulimit() -> Schema {
    Object(vec![
        member("name", one_of(ULIMIT_NAME)).required().key(),
        member("softLimit", Int(vec![1024, 2048])).required(),
        member("hardLimit", Int(vec![4096, 65536])).required(),
    ])
}

const LOG_DRIVER: &[&str] =
    &["json-file", "syslog", "journald", "gelf", "fluentd", "awslogs", "splunk", "awsfirelens"];

fn log_configuration() -> Schema {
    Object(vec![
        member("logDriver", one_of(LOG_DRIVER)).required(),
        member("options", map(&[("tag", "a"), ("Name", "null"), ("mode", "non-blocking")])),
        member("secretOptions", list(secret())),
    ])
}

fn health_check() -> Schema {
    Object(vec![
        member("command", list(text(&["CMD-SHELL", "true", "curl -f localhost || exit 1"])))
            .required(),
        member("interval", Int(vec![10, 300])).or(30).within(5, 300),
        member("timeout", Int(vec![2, 8])).or(5).within(2, 60),
        member("retries", Int(vec![1, 10])).or(3).within(1, 10),
        member("startPeriod", Int(vec![15, 300])).or(0).within(0, 300),
    ])
}

fn restart_policy() -> Schema {
    Object(vec![
        member("enabled", Bool).required(),
        member("ignoredExitCodes", list(Int(vec![1, 143, 0]))).within(0, 50),
        member("restartAttemptPeriod", Int(vec![60, 1800])).or(300).within(60, 1800),
    ])
}

fn environment_file() -> Schema {
    Object(vec![
        member("value", text(&["arn:aws:s3:::b/a.env", "arn:aws:s3:::b/z.env"])).required().key(),
        member("type", one_of(&["s3"])).required(),
    ])
}

fn mount_point() -> Schema {
    Object(vec![
        member("sourceVolume", text(VOLUME_NAME)).needed(),
        member("containerPath", text(PATH)).needed().key(),
        member("readOnly", Bool).or(false),
    ])
}

fn volume_from() -> Schema {
    Object(vec![
        member("sourceContainer", text(CONTAINER_NAME)).needed().key(),
        member("readOnly", Bool).or(false),
    ])
}

fn dependency() -> Schema {
    Object(vec![
        member("containerName", text(CONTAINER_NAME)).required().key(),
        member("condition", one_of(&["START", "COMPLETE", "SUCCESS", "HEALTHY"])).required(),
    ])
}

fn host_entry() -> Schema {
    Object(vec![
        member("hostname", text(&["db", "cache.internal", "api"])).required().key(),
        member("ipAddress", text(&["192.0.2.1", "192.0.2.2"])).required(),
    ])
}

fn system_control() -> Schema {
    Object(vec![
        member("namespace", text(&["net.ipv4.tcp_keepalive_time", "net.core.somaxconn"]))
            .needed()
            .key(),
        member("value", text(&["500", "1024"])).needed(),
    ])
}

fn resource_requirement() -> Schema {
    Object(vec![
        member("value", text(&["1", "2"])).usual(),
        member("type", one_of(&["GPU", "InferenceAccelerator", "NeuronDevice"])).required().key(),
        member("sharingStrategy", Object(vec![member("nvidiaMps", gpu_share())])),
    ])
}

fn gpu_share() -> Schema {
    Object(vec![
        member("memory", Int(vec![1024, 4096])).required(),
        member("maxComputePercent", Int(vec![25, 50])),
    ])
}

fn firelens() -> Schema {
    Object(vec![
        member("type", one_of(&["fluentd", "fluentbit"])).required(),
        member(
            "options",
            map(&[("enable-ecs-log-metadata", "true"), ("config-file-type", "file")]),
        ),
    ])
}

const CREDENTIAL_SPEC: &[&str] =
    &["credentialspec:arn:aws:s3:::b/a.json", "credentialspecdomainless:arn:aws:s3:::b/z.json"];

/// One element of `containerDefinitions`.
pub static CONTAINER: LazyLock<Schema> = LazyLock::new(|| {
    Object(vec![
        member("name", text(CONTAINER_NAME)).needed().key(),
        member("image", text(&["nginx", "registry.example/app:1.2", "busybox:latest"]))
            .needed()
            .plain_edit(),
        member(
            "repositoryCredentials",
            Object(vec![member("credentialsParameter", text(SECRET_ARN)).required()]),
        ),
        member("cpu", Int(vec![10, 32])).or(0),
        member("memory", Int(vec![128, 96])).usual(),
        member("memoryReservation", Int(vec![64, 32])),
        member("links", list(text(CONTAINER_NAME))),
        member("portMappings", list(port_mapping())),
        member("essential", Bool).or(true),
        member("restartPolicy", restart_policy()),
        member("entryPoint", words()),
        member("command", words()),
        member("environment", list(variable())),
        member("environmentFiles", list(environment_file())).within(0, 10),
        member("mountPoints", list(mount_point())),
        member("volumesFrom", list(volume_from())),
        member("linuxParameters", linux_parameters()),
        member("secrets", list(secret())),
        member("dependsOn", list(dependency())),
        member("startTimeout", Int(vec![20, 120])).within(2, i32::MAX.into()),
        member("stopTimeout", Int(vec![2, 120])).or(30).within(2, i32::MAX.into()),
        member("versionConsistency", one_of(&["enabled", "disabled"])).or("enabled"),
        member("hostname", text(&["box", "node-1"])),
        member("user", text(&["1000", "nobody", "1000:1000", "0:0", "0"])),
        member("workingDirectory", text(PATH)),
        member("disableNetworking", Bool).or(false),
        member("privileged", Bool).or(false),
        member("readonlyRootFilesystem", Bool).or(false),
        member("dnsServers", list(text(&["192.0.2.53", "192.0.2.10"]))),
        member("dnsSearchDomains", list(text(&["example.org", "corp.example"]))),
        member("extraHosts", list(host_entry())),
        member("dockerSecurityOptions", list(text(&["no-new-privileges", "label:disable"]))),
        member("interactive", Bool).or(false),
        member("pseudoTerminal", Bool).or(false),
        member("dockerLabels", labels()),
        member("ulimits", list(ulimit())),
        member("logConfiguration", log_configuration()),
        member("healthCheck", health_check()),
        member("systemControls", list(system_control())),
        member("resourceRequirements", list(resource_requirement())),
        member("firelensConfiguration", firelens()),
        member("credentialSpecs", list(text(CREDENTIAL_SPEC))),
    ])
});

fn docker_volume() -> Schema {
    Object(vec![
        member("scope", one_of(&["task", "shared"])).or("task"),
        member("autoprovision", Bool).or(false),
        member("driver", text(&["rexray/ebs", "local"])).or("local"),
        member(
            "driverOpts",
            map(&[("type", "nfs"), ("o", "addr=192.0.2.9,rw"), ("Device", ":/x")]),
        ),
        member("labels", labels()),
    ])
}

fn efs_authorization() -> Schema {
    Object(vec![
        member("accessPointId", text(&["fsap-0123456789abcdef0", "fsap-0fedcba9876543210"])),
        member("iam", one_of(SWITCH)).or("DISABLED"),
    ])
}

fn efs_volume() -> Schema {
    Object(vec![
        member("fileSystemId", text(FILE_SYSTEM)).required(),
        member("rootDirectory", text(ROOT)).or("/"),
        member("transitEncryption", one_of(SWITCH)).or("DISABLED"),
        member("transitEncryptionPort", Int(vec![2999, 3049])),
        member("authorizationConfig", efs_authorization()),
    ])
}

const S3_FILE_SYSTEM: &[&str] = &[
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0",
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0fedcba9876543210",
];

const S3_ACCESS_POINT: &[&str] = &[
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0/access-point/fsap-0123456789abcdef0",
    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0/access-point/fsap-0fedcba9876543210",
];

fn s3_files_volume() -> Schema {
    Object(vec![
        member("fileSystemArn", text(S3_FILE_SYSTEM)).required(),
        member("rootDirectory", text(ROOT)).or("/"),
        member("transitEncryptionPort", Int(vec![2999, 3049])),
        member("accessPointArn", text(S3_ACCESS_POINT)),
    ])
}

fn fsx_authorization() -> Schema {
    Object(vec![
        member("credentialsParameter", text(SECRET_ARN)).required(),
        member("domain", text(&["corp.example", "ad.example"])).required(),
    ])
}

fn fsx_volume() -> Schema {
    Object(vec![
        member("fileSystemId", text(FILE_SYSTEM)).required(),
        member("rootDirectory", text(&["share", "\\data"])).required(),
        member("authorizationConfig", fsx_authorization()).required(),
    ])
}

fn volume() -> Schema {
    Object(vec![
        member("name", text(VOLUME_NAME)).needed().key(),
        member("host", Object(vec![member("sourcePath", text(PATH))])),
        member("dockerVolumeConfiguration", docker_volume()),
        member("efsVolumeConfiguration", efs_volume()),
        member("s3filesVolumeConfiguration", s3_files_volume()),
        member("fsxWindowsFileServerVolumeConfiguration", fsx_volume()),
        member("configuredAtLaunch", Bool).or(false),
    ])
}

fn constraint() -> Schema {
    Object(vec![
        member("type", one_of(&["memberOf"])).needed(),
        member("expression", text(&["attribute:ecs.os-type == linux", "agentConnected == true"]))
            .needed()
            .key(),
    ])
}

fn tag() -> Schema {
    Object(vec![
        member("key", text(&["team", "Name", "cost:center", "größe"])).needed().key(),
        member("value", text(&["a", "b c", "été"])).needed(),
    ])
}

fn proxy_property() -> Schema {
    Object(vec![
        member("name", text(&["IgnoredUID", "AppPorts", "ProxyIngressPort", "ProxyEgressPort"]))
            .needed()
            .key(),
        member("value", text(&["1337", "15000", "15001"])).needed(),
    ])
}

fn proxy() -> Schema {
    Object(vec![
        member("type", one_of(&["APPMESH"])).or("APPMESH"),
        member("containerName", text(CONTAINER_NAME)).required(),
        member("properties", list(proxy_property())).usual(),
    ])
}

fn accelerator() -> Schema {
    Object(vec![
        member("deviceName", text(&["device_1", "device_2"])).required().key(),
        member("deviceType", text(&["eia1.medium", "eia2.large"])).required(),
    ])
}

const OPERATING_SYSTEM: &[&str] = &[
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
];

fn platform() -> Schema {
    Object(vec![
        member("cpuArchitecture", one_of(&["X86_64", "ARM64"])).or("X86_64"),
        member("operatingSystemFamily", one_of(OPERATING_SYSTEM)).or("LINUX"),
    ])
}

fn storage() -> Schema {
    Object(vec![member("sizeInGiB", Int(vec![21, 200])).required().within(21, 200)])
}

fn trusted_execution() -> Schema {
    let modes = one_of(&["SHARED", "ISOLATED_SANDBOX", "CONFIDENTIAL_SANDBOX"]);
    Object(vec![
        member("isolationMode", modes).required(),
        member("attestationPolicy", text(&["cG9saWN5"])),
    ])
}

/// A whole RegisterTaskDefinition request.
pub static TASK: LazyLock<Schema> = LazyLock::new(|| {
    Object(vec![
        member("family", text(&["example", "Other_2"])).required(),
        member("taskRoleArn", text(ROLE)),
        member("executionRoleArn", text(ROLE)),
        member("networkMode", one_of(&["bridge", "host", "awsvpc", "none"])).or("bridge"),
        member("containerDefinitions", list(CONTAINER.clone())).required().json_text(),
        member("volumes", list(volume())),
        member("placementConstraints", list(constraint())).within(0, 10),
        member(
            "requiresCompatibilities",
            list(one_of(&["EC2", "FARGATE", "EXTERNAL", "MANAGED_INSTANCES"])),
        ),
        member("cpu", text(&["1024", "512", "1 vCPU"])),
        member("memory", text(&["2048", "4096", "2 GB"])),
        member("tags", list(tag())).within(0, 50),
        member("pidMode", one_of(&["host", "task"])),
        member("ipcMode", one_of(&["host", "task", "none"])),
        member("proxyConfiguration", proxy()),
        member("inferenceAccelerators", list(accelerator())),
        member("ephemeralStorage", storage()),
        member("runtimePlatform", platform()),
        member("enableFaultInjection", Bool).or(false),
        member("trustedExecutionConfiguration", trusted_execution()),
    ])
});
