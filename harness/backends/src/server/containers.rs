//! A server's programs in containers, which share the network of the first.

use super::cannot;
use crate::container::{connect, failed, generic, is_missing, obtain, publish_on_loopback};
use crate::runtime::{runtime, unless_interrupted};
use crate::unique_name;
use permadiff_common::{Error, Group, Result, terminal};
use std::collections::BTreeMap;
use testcontainers::bollard::Docker;
use testcontainers::bollard::query_parameters::RemoveContainerOptions;
use testcontainers::core::IntoContainerPort;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tokio::runtime::Runtime;

/// What the watchdog does if permadiff is killed. Docker may still be making the last container.
const CLEANUP: &str = r#"docker rm -fv "$@"; command -p sleep 5; docker rm -fv "$@""#;

const WORKING_FOLDER: &str = "/permadiff";

pub(super) struct Containers {
    images: BTreeMap<&'static str, String>,
    port: u16,
    /// What the names of the containers start with.
    prefix: String,
    files: Vec<(String, String)>,
    pub(super) variables: Vec<(&'static str, String)>,
    running: Vec<(&'static str, ContainerAsync<GenericImage>)>,
    docker: Docker,
    runtime: Runtime,
    _watchdog: Group,
}

/// Pulls those of `images` that Docker lacks.
pub(super) fn obtain_all<'a>(images: impl Iterator<Item = &'a String>) -> Result<()> {
    runtime()?.block_on(async {
        let docker = docker().await?;
        for image in images {
            unless_interrupted(obtain(&docker, image)).await??;
        }
        Ok(())
    })
}

async fn docker() -> Result<Docker> {
    connect().await.map_err(|cause| Error::Environment(format!("Docker does not answer: {cause}")))
}

impl Containers {
    pub(super) fn new(images: BTreeMap<&'static str, String>, port: u16) -> Result<Self> {
        let (prefix, runtime) = (unique_name(), runtime()?);
        let names = Vec::from_iter(images.keys().map(|program| format!("{prefix}-{program}")));
        let names = Vec::from_iter(names.iter().map(AsRef::as_ref));
        Ok(Self {
            _watchdog: Group::with_cleanup(CLEANUP, &names).map_err(cannot("run /bin/sh"))?,
            docker: runtime.block_on(docker())?,
            files: Vec::new(),
            variables: Vec::new(),
            running: Vec::new(),
            images,
            port,
            prefix,
            runtime,
        })
    }

    pub(super) fn write(&mut self, name: &str, content: &str) {
        self.files.push((format!("{WORKING_FOLDER}/{name}"), content.to_owned()));
    }

    pub(super) fn start(&mut self, program: &'static str, arguments: &[&str]) -> Result<()> {
        let (image, port) = (&self.images[program], self.port);
        let network = self.running.first().map(|(_, first)| format!("container:{}", first.id()));
        let mut generic = generic(image);
        let mut command = arguments.to_vec();
        // PostgreSQL's image prepares the data in its own entry point. Others differ in theirs.
        if program == "postgres" {
            command.insert(0, program);
        } else {
            generic = generic.with_entrypoint(program);
        }
        if network.is_none() {
            generic = generic.with_exposed_port(port.tcp());
        }
        let mut request = generic
            .with_cmd(command)
            .with_working_dir(WORKING_FOLDER)
            .with_container_name(self.name(program))
            .with_label("permadiff.process", std::process::id().to_string())
            .with_host_config_modifier(move |host| {
                host.publish_all_ports = Some(false);
                match &network {
                    Some(network) => host.network_mode = Some(network.clone()),
                    None => publish_on_loopback(host, port, Some(port)),
                }
            });
        for (name, value) in &self.variables {
            request = request.with_env_var(*name, value);
        }
        for (path, content) in &self.files {
            request = request.with_copy_to(path.as_str(), content.clone().into_bytes());
        }
        let started = self.runtime.block_on(request.start());
        self.running.push((program, started.map_err(|cause| failed("start", image, &cause))?));
        Ok(())
    }

    /// A program that has ended, and how.
    pub(super) fn trouble(&self) -> Option<(&'static str, String)> {
        self.running.iter().find_map(|(program, container)| {
            let what = match self.runtime.block_on(container.exit_code()) {
                Ok(status) => format!("exited with status {}", status?),
                Err(cause) => format!("is gone: {cause}"),
            };
            Some((*program, what))
        })
    }

    pub(super) fn log(&self, program: &str) -> String {
        let mut log = Vec::new();
        if let Some((_, container)) = self.running.iter().find(|(name, _)| *name == program) {
            log.extend(self.runtime.block_on(container.stdout_to_vec()).unwrap_or_default());
            log.extend(self.runtime.block_on(container.stderr_to_vec()).unwrap_or_default());
        }
        String::from_utf8_lossy(&log).into_owned()
    }

    fn name(&self, program: &str) -> String {
        format!("{}-{program}", self.prefix)
    }
}

impl Drop for Containers {
    fn drop(&mut self) {
        let running = std::mem::take(&mut self.running);
        self.runtime.block_on(async {
            for (_, container) in running.into_iter().rev() {
                let _ = container.rm().await;
            }
            // testcontainers keeps a container that it could create but not start.
            for name in self.images.keys().map(|program| self.name(program)) {
                let options = RemoveContainerOptions { force: true, v: true, link: false };
                match self.docker.remove_container(&name, Some(options)).await {
                    Err(cause) if !is_missing(&cause) => {
                        terminal::left_behind(&failed("remove the container", &name, &cause));
                    }
                    _ => {}
                }
            }
        });
    }
}
