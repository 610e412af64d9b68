//! A scenario of the fake provider, in a folder that also has the provider and its server's files.

use crate::support::{Outcome, Run, Sandbox};
use permadiff_fake_provider::{Case, cases, install};
use std::path::PathBuf;
use std::process::Command;

pub(crate) struct Project {
    pub(crate) sandbox: Sandbox,
    version: &'static str,
}

pub(crate) fn case(name: &str) -> Case {
    cases().into_iter().find(|case| case.name == name).expect("a planted case")
}

impl Project {
    /// `manifest` is the end of its scenario.toml.
    pub(crate) fn of(case: &Case, manifest: &str) -> Self {
        let project = Self { sandbox: Sandbox::new(), version: case.version };
        let sandbox = &project.sandbox;
        let mut head = "format_version = 1\ntitle = \"planted\"\nprovider = \"fake\"\n".to_owned();
        if let Some(earlier) = case.upgrade_from {
            head += &format!("upgrade_from = {:?}\n", project.install(earlier));
        }
        sandbox.write("scenario/scenario.toml", head + manifest);
        sandbox.write("scenario/main.tf", &case.main_tf);
        if let Some(edit) = &case.edit_tf {
            sandbox.write("scenario/edit.tf.next", edit);
        }
        let directory = sandbox.path("server");
        std::fs::create_dir(&directory).expect("a writable folder");
        sandbox
            .write("server.tf", format!("provider \"fake\" {{\n  directory = {directory:?}\n}}\n"));
        project
    }

    /// Puts a version where Terraform would have cached it.
    pub(crate) fn install(&self, version: &str) -> PathBuf {
        let os = std::env::consts::OS.replace("macos", "darwin");
        let arch = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
        let folder = format!("plugins/registry.terraform.io/hashicorp/fake/{version}/{os}_{arch}");
        install(&self.sandbox.path(&folder), version).expect("a writable folder")
    }

    /// `permadiff COMMAND scenario`, on the provider's own defaults.
    pub(crate) fn on_defaults(&self, command: &str) -> Command {
        let mut permadiff = self.sandbox.permadiff(&[command, "scenario", "--source", "terraform"]);
        permadiff.env("TF_PLUGIN_CACHE_DIR", self.sandbox.path("plugins"));
        if command != "bisect" {
            permadiff.arg("--provider").arg(self.install(self.version));
        }
        permadiff
    }

    pub(crate) fn permadiff(&self, command: &str, args: &[&str]) -> Outcome {
        self.on_defaults(command).args(["--provider-config", "server.tf"]).args(args).run()
    }

    pub(crate) fn run(&self, args: &[&str]) -> Outcome {
        self.permadiff("run", args)
    }
}
