//! Requests to a server's own API.

use serde_json::Value;
use std::io::{self, ErrorKind};
use std::time::Duration;
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts};

pub(super) struct Client {
    agent: Agent,
    pub(super) url: String,
    pub(super) token: String,
}

impl Client {
    /// Over HTTPS, only `certificate`, which is PEM, is trusted.
    pub(super) fn new(url: String, token: String, certificate: Option<&str>) -> Self {
        let trusted = certificate.and_then(|pem| Certificate::from_pem(pem.as_bytes()).ok());
        let tls = crate::tls_trusting(RootCerts::from(trusted));
        let config = Agent::config_builder().proxy(None).max_redirects(0).tls_config(tls);
        Self { agent: config.http_status_as_error(false).build().new_agent(), url, token }
    }

    pub(super) fn get(&self, path: &str, patience: Duration) -> io::Result<Value> {
        self.send("GET", path, None, patience)
    }

    /// The answer, which is null unless it is JSON. A refusal is an error that quotes it.
    pub(super) fn send(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
        patience: Duration,
    ) -> io::Result<Value> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", "application/json")
            .body(body.map(Value::to_string).unwrap_or_default())
            .map_err(io::Error::other)?;
        let request = self.agent.configure_request(request).timeout_global(Some(patience)).build();
        let failed = |cause| match cause {
            ureq::Error::Timeout(_) => ErrorKind::TimedOut.into(),
            other => other.into_io(),
        };
        let mut answer = self.agent.run(request).map_err(failed)?;
        let text = answer.body_mut().read_to_string().map_err(failed)?;
        let status = answer.status();
        if !status.is_success() {
            let kind = if status == 404 { ErrorKind::NotFound } else { ErrorKind::Other };
            return Err(io::Error::new(kind, format!("HTTP {status}: {}", text.trim())));
        }
        Ok(serde_json::from_str(&text).unwrap_or_default())
    }
}
