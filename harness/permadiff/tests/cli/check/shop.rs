//! A realistic task definition that settles, and the mistakes that can be hidden in it.

use serde_json::{Value, json};

/// Every environment value starts with this, so that a leak can be searched for.
pub(super) const SECRET: &str = "s3cr3t";

const APP_VARIABLES: &str = "PORT NODE_ENV LOG_LEVEL DATABASE_HOST DATABASE_PORT DATABASE_NAME \
    DATABASE_POOL REDIS_URL QUEUE_URL BUCKET REGION SENTRY_DSN FEATURE_CART FEATURE_SEARCH TZ LANG \
    SMTP_HOST SMTP_FROM CORS_ORIGINS SESSION_TTL PAYMENTS_URL CDN_URL WORKERS OTEL_SERVICE_NAME";

fn variables(names: &str) -> Value {
    let variable = |name| json!({"name": name, "value": format!("{SECRET} <{name}> é")});
    names.split_whitespace().map(variable).collect()
}

/// Three containers with 30 variables. They are not in the order of their names.
pub(super) fn clean() -> Value {
    let awslogs = json!({"logDriver": "awslogs", "options": {
        "awslogs-group": "/ecs/shop", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "ecs"
    }});
    json!({
        "family": "shop",
        "networkMode": "awsvpc",
        "cpu": "1024",
        "memory": "2048",
        "executionRoleArn": "arn:aws:iam::123456789012:role/shop-execution",
        "taskRoleArn": "arn:aws:iam::123456789012:role/shop",
        "containerDefinitions": [
            {
                "name": "web",
                "image": "registry.example/shop:1.42",
                "memory": 1024,
                "command": ["node", "server.js"],
                "portMappings": [{"containerPort": 3000, "hostPort": 3000}],
                "environment": variables(APP_VARIABLES),
                "secrets": [{"name": "DATABASE_PASSWORD", "valueFrom": "arn:aws:ssm:us-east-1:123456789012:parameter/db"}],
                "mountPoints": [{"sourceVolume": "uploads", "containerPath": "/srv/uploads"}],
                "healthCheck": {"command": ["CMD", "true"], "interval": 30, "timeout": 5, "retries": 3},
                "logConfiguration": {"logDriver": "awsfirelens", "options": {"Name": "cloudwatch"}}
            },
            {
                "name": "proxy",
                "image": "nginx:1.27",
                "portMappings": [{"containerPort": 443, "hostPort": 443, "protocol": "tcp"}],
                "environment": variables("UPSTREAM SERVER_NAME MAX_BODY KEEPALIVE"),
                "dependsOn": [{"containerName": "web", "condition": "HEALTHY"}],
                "logConfiguration": awslogs
            },
            {
                "name": "log-router",
                "image": "amazon/aws-for-fluent-bit:stable",
                "user": "0",
                "firelensConfiguration": {"type": "fluentbit"},
                "environment": variables("FLB_LOG_LEVEL FLUSH"),
                "logConfiguration": awslogs
            }
        ],
        "volumes": [{"name": "uploads", "efsVolumeConfiguration": {
            "fileSystemId": "fs-0123456789abcdef0",
            "rootDirectory": "/",
            "transitEncryption": "ENABLED",
            "authorizationConfig": {"iam": "ENABLED"}
        }}]
    })
}

/// One way to keep the definition from settling.
pub(super) struct Mistake {
    pub(super) name: &'static str,
    /// The place and the change of each cause.
    pub(super) causes: &'static [&'static str],
    pub(super) make: fn(&mut Value),
}

impl Mistake {
    pub(super) fn hidden(&self) -> Value {
        let mut task = clean();
        (self.make)(&mut task);
        task
    }
}

fn remove(task: &mut Value, pointer: &str, key: &str) {
    let object = task.pointer_mut(pointer).and_then(Value::as_object_mut);
    object.and_then(|object| object.shift_remove(key)).expect("a member to remove");
}

fn add_variable(task: &mut Value, variable: Value) {
    let variables = task["containerDefinitions"][0]["environment"].as_array_mut();
    variables.expect("a list of variables").insert(17, variable);
}

pub(super) const FIRELENS: Mistake = Mistake {
    name: "firelens",
    causes: &["containerDefinitions[log-router].user added"],
    make: |task| remove(task, "/containerDefinitions/2", "user"),
};

pub(super) const DUPLICATE: Mistake = Mistake {
    name: "duplicate",
    causes: &["containerDefinitions[web].environment[LOG_LEVEL] removed"],
    make: |task| {
        add_variable(task, json!({"name": "LOG_LEVEL", "value": format!("{SECRET} again")}))
    },
};

pub(super) const VALUELESS: Mistake = Mistake {
    name: "valueless",
    causes: &["containerDefinitions[web].environment[PROXY_URL] removed"],
    make: |task| add_variable(task, json!({"name": "PROXY_URL", "value": null})),
};

pub(super) const HOST_MODE: Mistake = Mistake {
    name: "host_mode",
    causes: &["containerDefinitions[proxy].portMappings[443].hostPort added"],
    make: |task| {
        task["networkMode"] = "host".into();
        remove(task, "/containerDefinitions/1/portMappings/0", "hostPort");
    },
};

pub(super) const HEALTH_CHECK: Mistake = Mistake {
    name: "health_check",
    causes: &[
        "containerDefinitions[web].healthCheck.interval added",
        "containerDefinitions[web].healthCheck.retries added",
        "containerDefinitions[web].healthCheck.timeout added",
    ],
    make: |task| {
        task["containerDefinitions"][0]["healthCheck"] = json!({"command": ["CMD", "true"]})
    },
};

pub(super) const EFS_ROOT: Mistake = Mistake {
    name: "efs_root",
    causes: &["volumes[uploads].efsVolumeConfiguration.rootDirectory changed"],
    make: |task| task["volumes"][0]["efsVolumeConfiguration"]["rootDirectory"] = "/uploads".into(),
};
