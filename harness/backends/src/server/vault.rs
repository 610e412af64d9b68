//! Vault in dev mode, which keeps everything in memory.

use super::http::Client;
use super::site::{PATIENCE, Site};
use super::{Program, Recipe, Service, new_secret};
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
    start,
};

/// No rate limit applies to this path.
const HEALTH: &str = "/v1/sys/health";

struct Vault {
    client: Client,
    version: String,
}

fn start(site: &mut Site, port: u16) -> Result<Box<dyn Service>> {
    let client = Client::new(format!("http://127.0.0.1:{port}"), new_secret()?, None);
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
}
