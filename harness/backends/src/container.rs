//! An emulator in a container that lives as long as the run.

use super::emulator::{Emulator, TOKEN_VARIABLE, WAYS_TO_ECS, conceal};
use super::runtime::unless_interrupted;
use super::wire::root_cause;
use permadiff_common::terminal;
use permadiff_common::{Error, Result};
use std::collections::HashMap;
use std::time::{Duration, Instant};
use testcontainers::bollard::errors::Error as DockerError;
use testcontainers::bollard::models::{HostConfig, PortBinding};
use testcontainers::bollard::query_parameters::RemoveContainerOptions;
use testcontainers::bollard::{Docker, models::ImageInspect};
use testcontainers::core::IntoContainerPort;
use testcontainers::core::client::docker_client_instance;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

/// LocalStack's exit status when it has no valid licence.
const UNLICENSED: i64 = 55;
const STARTUP_LIMIT: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(200);
const QUOTED_LOG_LINES: usize = 12;

/// A healthy emulator. Its owner must call [`Container::remove`].
pub(super) struct Container {
    running: ContainerAsync<GenericImage>,
    pub(super) url: String,
    pub(super) image: String,
    /// LocalStack's token, which must never be printed.
    pub(super) token: Option<String>,
}

impl Container {
    pub(super) async fn start(emulator: Emulator, image: &str, name: &str) -> Result<Self> {
        let docker = connect().await.map_err(|cause| {
            Error::Environment(format!(
                "the backend {} needs Docker, which does not answer: {cause}\n\
                 Start Docker or set DOCKER_HOST, or use --backend twin, which needs none.",
                emulator.name()
            ))
        })?;
        let inspected = unless_interrupted(obtain(&docker, image)).await??;
        let (token, emulator) = (emulator.token(), emulator.as_seen_in(&inspected));

        terminal::note(format_args!("starting {}", terminal::inert(image)));
        let running = match run(image, name, emulator.port(), token.as_deref()).await {
            Ok(running) => running,
            Err(cause) => {
                // testcontainers keeps a container that it could create but not start.
                let options = RemoveContainerOptions { force: true, v: true, link: false };
                let _ = docker.remove_container(name, Some(options)).await;
                return Err(failed("start", image, &cause));
            }
        };
        let mut container = Self { running, url: String::new(), image: image.to_owned(), token };
        let health = unless_interrupted(container.await_health(emulator, image)).await;
        match health.unwrap_or_else(|interrupted| Err(interrupted.into())) {
            Ok(()) => Ok(container),
            Err(error) => container.remove().await.and(Err(error)),
        }
    }

    pub(super) async fn remove(self) -> Result<()> {
        let id = self.running.id().to_owned();
        match self.running.rm().await {
            Err(cause) if docker_has(&id).await => Err(failed("remove the container", &id, &cause)),
            _ => Ok(()),
        }
    }

    async fn await_health(&mut self, emulator: Emulator, image: &str) -> Result<()> {
        let started = Instant::now();
        let failure = loop {
            let exit_code = self.running.exit_code().await;
            match exit_code.map_err(|cause| failed("watch", image, &cause))? {
                Some(UNLICENSED) => {
                    let token = if self.token.is_some() { "rejected" } else { "not set" };
                    let log = self.log_tail().await;
                    return Err(Error::Environment(format!(
                        "{image} exited for want of a licence: {TOKEN_VARIABLE} is {token}{log}\n\
                         {WAYS_TO_ECS}"
                    )));
                }
                Some(status) => break format!("exited with status {status} as it started"),
                None => {}
            }
            if let Ok(port) = self.running.get_host_port_ipv4(emulator.port()).await {
                self.url = format!("http://127.0.0.1:{port}");
                let health = format!("{}{}", self.url, emulator.health_path());
                if spawn_blocking(move || answers(&health)).await.unwrap_or(false) {
                    return Ok(());
                }
            }
            if started.elapsed() > STARTUP_LIMIT {
                break format!(
                    "did not answer {} on its port {} within {} s. Docker must run on this \
                     machine; use --backend URL for an emulator elsewhere",
                    emulator.health_path(),
                    emulator.port(),
                    STARTUP_LIMIT.as_secs()
                );
            }
            sleep(POLL).await;
        };
        Err(Error::Environment(format!("{image} {failure}{}", self.log_tail().await)))
    }

    /// The end of the container's log, each line after a line end, and without the token.
    async fn log_tail(&self) -> String {
        let mut log = self.running.stdout_to_vec().await.unwrap_or_default();
        log.extend(self.running.stderr_to_vec().await.unwrap_or_default());
        let log = conceal(&String::from_utf8_lossy(&log), self.token.as_deref());
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = &lines[lines.len().saturating_sub(QUOTED_LOG_LINES)..];
        last.iter().flat_map(|line| ["\n  | ", line]).collect()
    }
}

pub(super) async fn connect() -> Result<Docker, String> {
    let docker = docker_client_instance().await.map_err(|cause| root_cause(&cause))?;
    docker.ping().await.map_err(|cause| root_cause(&cause))?;
    Ok(docker)
}

async fn docker_has(container: &str) -> bool {
    let Ok(docker) = connect().await else { return true };
    !docker.inspect_container(container, None).await.is_err_and(|cause| is_missing(&cause))
}

pub(super) fn is_missing(error: &DockerError) -> bool {
    matches!(error, DockerError::DockerResponseServerError { status_code: 404, .. })
}

/// Finds `image`, and pulls it if it is missing and comes from a registry.
pub(super) async fn obtain(docker: &Docker, image: &str) -> Result<ImageInspect> {
    match docker.inspect_image(image).await {
        Err(cause) if is_missing(&cause) => {}
        found => return found.map_err(|cause| failed("use the image", image, &cause)),
    }
    if image.starts_with("localhost/") {
        return Err(Error::Environment(format!(
            "there is no image {image}, and those under localhost/ are never pulled. \
             The script localstack/build-images builds the emulators' images."
        )));
    }
    terminal::note(format_args!("pulling {}", terminal::inert(image)));
    generic(image).pull_image().await.map(drop).map_err(|cause| failed("pull", image, &cause))?;
    docker.inspect_image(image).await.map_err(|cause| failed("use the image", image, &cause))
}

async fn run(
    image: &str,
    name: &str,
    port: u16,
    token: Option<&str>,
) -> testcontainers::core::error::Result<ContainerAsync<GenericImage>> {
    let mut request = generic(image)
        .with_exposed_port(port.tcp())
        .with_container_name(name)
        .with_label("permadiff.process", std::process::id().to_string())
        .with_env_var("DISABLE_EVENTS", "1")
        .with_env_var("SKIP_SSL_CERT_DOWNLOAD", "1")
        .with_host_config_modifier(move |host| publish_on_loopback(host, port, None));
    if let Some(token) = token {
        request = request.with_env_var(TOKEN_VARIABLE, token);
    }
    request.start().await
}

/// By default, testcontainers publishes every port on every interface. Without `host_port`, Docker
/// chooses one.
pub(super) fn publish_on_loopback(host: &mut HostConfig, port: u16, host_port: Option<u16>) {
    let (host_ip, host_port) = (Some("127.0.0.1".to_owned()), host_port.map(|it| it.to_string()));
    let binding = PortBinding { host_ip, host_port };
    host.publish_all_ports = Some(false);
    host.port_bindings = Some(HashMap::from([(format!("{port}/tcp"), Some(vec![binding]))]));
}

/// testcontainers joins name and tag with a colon, which also puts a digest back together.
pub(super) fn generic(image: &str) -> GenericImage {
    match image.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => GenericImage::new(name, tag),
        _ => GenericImage::new(image, "latest"),
    }
}

fn answers(url: &str) -> bool {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
    let agent = config.timeout_global(Some(Duration::from_secs(5))).build().new_agent();
    agent.get(url).call().is_ok()
}

pub(super) fn failed(verb: &str, what: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
    Error::Environment(format!("cannot {verb} {what}: {}", root_cause(cause)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use testcontainers::ContainerRequest;

    #[test]
    fn an_image_keeps_its_registry_port_tag_and_digest() {
        for (given, sent) in [
            ("moto", "moto:latest"),
            ("a/moto:5.2.7", "a/moto:5.2.7"),
            ("registry.test:5000/moto", "registry.test:5000/moto:latest"),
            ("moto@sha256:00ff", "moto@sha256:00ff"),
        ] {
            assert_eq!(ContainerRequest::from(generic(given)).descriptor(), sent);
        }
    }
}
