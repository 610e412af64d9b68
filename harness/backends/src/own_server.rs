//! A real server that permadiff does not start, and reaches only through the provider.

use permadiff_engine::path::{Node, nodes};
use permadiff_engine::schema::Schema;
use permadiff_engine::{Backend, Fidelity};
use serde_json::{Value, json};
use url::Url;

pub struct OwnServer {
    name: String,
    configuration: Value,
}

impl OwnServer {
    /// The name of a server that a `provider` block of the user's points at.
    pub const CONFIGURED: &str = "server";
    pub const DOCKER: &str = "docker";
    /// The name of whatever a provider reaches when it is given no configuration.
    pub const DEFAULTS: &str = "defaults";

    /// `name` is one of the three above, and `configuration` the body of the `provider` block.
    pub fn new(name: String, configuration: Option<Value>) -> Self {
        Self { name, configuration: configuration.unwrap_or_else(|| json!({})) }
    }
}

impl Backend for OwnServer {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn fidelity(&self) -> Fidelity {
        Fidelity::Server
    }

    fn provider_configuration(&self, _: &Schema) -> Value {
        self.configuration.clone()
    }

    /// The hosts are taken from URLs, and from the attributes that are named like an address.
    fn hosts(&self) -> Vec<String> {
        let host = |text: &str| {
            let url = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
            let host = Url::parse(&url).ok()?.host_str()?.to_owned();
            // In NO_PROXY these would stand for further hosts.
            (!host.contains(['*', ',']) && !host.starts_with('.')).then_some(host)
        };
        let values = nodes(&self.configuration, &Schema::Any);
        let is_address = |node: &&Node| {
            let path = node.path.pattern(&Schema::Any);
            node.value.as_str().is_some_and(|text| text.contains("://"))
                || ["host", "addr", "endpoint", "server", "url"].iter().any(|it| path.contains(it))
        };
        values.iter().filter(is_address).filter_map(|node| host(node.value.as_str()?)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_that_the_configuration_names_can_be_reached() {
        let body = json!({
            "address": "https://vault.example:8200/v1", "host": "db.example:5432", "hosts": ["*"],
            "username": "com", "password": "secret.example",
        });
        let server = OwnServer::new(OwnServer::CONFIGURED.into(), Some(body));
        assert_eq!(server.hosts(), ["vault.example", "db.example"]);
    }
}
