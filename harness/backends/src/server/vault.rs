//! Vault in dev mode, which keeps everything in memory.

use super::http::Client;
use super::site::{PATIENCE, Site};
use super::{Access, Program, Recipe, Service};
use permadiff_common::Result;
use serde_json::{Value, json};
use std::io;
use std::time::Duration;

const VAULT: &str = "vault";

pub(super) const RECIPE: Recipe = Recipe {
    title: "Vault",
    programs: &[Program {
        name: VAULT,
        image: Some(("PERMADIFF_VAULT_IMAGE", "hashicorp/vault:2.0.1")),
    }],
    packages: &["vault==2.0.1"],
    command: "vault server -dev",
    start,
};

/// No rate limit applies to this path.
const HEALTH: &str = "/v1/sys/health";

/// The folders of the storage in which files appear by themselves, or stay after a removal.
const RESTLESS: [&str; 4] = ["core/", "counters/", "packer/", "oidc_tokens/public_keys/"];

/// What can change without a change to the names of the other files.
const SETTINGS: [&str; 8] = [
    "sys/audit",
    "sys/auth",
    "sys/mounts",
    "sys/policies/acl/default",
    "identity/entity/id?list=true",
    "identity/group/id?list=true",
    "identity/oidc/key/default",
    "identity/oidc/provider/default",
];

struct Vault {
    client: Client,
    version: String,
}

fn start(site: &mut Site, access: &Access) -> Result<Box<dyn Service>> {
    let port = access.port;
    let client = Client::new(format!("http://127.0.0.1:{port}"), access.secret.clone(), None);
    let address = format!("-dev-listen-address={}:{port}", site.address());
    let arguments = ["server", "-dev", "-dev-no-store-token", "-log-level=error", &address];
    // Other users could read the token in an argument.
    site.set_variable("VAULT_DEV_ROOT_TOKEN_ID", &client.token);
    site.start(VAULT, &arguments)?;
    // Mounting this is the last thing that dev mode does.
    site.wait_for(VAULT, || client.get("/v1/secret/config", PATIENCE))?;
    let health = site.wait_for(VAULT, || client.get(HEALTH, PATIENCE))?;
    let version = health["version"].as_str().unwrap_or_default().to_owned();
    Ok(Box::new(Vault { client, version }))
}

impl Vault {
    /// What is at `path`; null for an empty list.
    fn read(&self, path: &str) -> io::Result<Value> {
        match self.client.get(&format!("/v1/{path}"), PATIENCE) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Value::Null),
            answer => Ok(answer?["data"].clone()),
        }
    }

    /// Adds the names of the files below `folder` of the storage, which dev mode lays open.
    fn list_storage(&self, folder: &str, names: &mut Vec<String>) -> io::Result<()> {
        let listing = self.read(&format!("sys/raw/{folder}?list=true"))?;
        for key in listing["keys"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let name = format!("{folder}{key}");
            if !key.ends_with('/') {
                names.push(name);
            } else if !RESTLESS.iter().any(|restless| name.ends_with(restless)) {
                self.list_storage(&name, names)?;
            }
        }
        Ok(())
    }
}

impl Service for Vault {
    fn version(&self) -> &str {
        &self.version
    }

    fn configuration(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("address", json!(self.client.url)),
            ("token", json!(self.client.token)),
            // A child token would expire after 20 minutes.
            ("skip_child_token", json!(true)),
            // Vault refuses many values with HTTP 500, and the provider waits before each retry.
            ("max_retries", json!(0)),
        ]
    }

    fn probe(&self, patience: Duration) -> io::Result<()> {
        self.client.get(HEALTH, patience).map(drop)
    }

    fn contents(&self) -> io::Result<String> {
        let mut lines = Vec::new();
        self.list_storage("", &mut lines)?;
        for path in SETTINGS {
            lines.push(self.read(path)?.to_string());
        }
        Ok(lines.join("\n"))
    }
}
