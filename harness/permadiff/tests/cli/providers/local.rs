//! Providers that are on the machine already.

use super::{Machine, contents};
use crate::support::Run;
use std::path::PathBuf;

/// Puts a release of aws below `root` as Terraform does, for each platform that runs the tests.
pub(super) fn install(machine: &Machine, root: &str, version: &str) -> PathBuf {
    let release = format!("{root}/registry.terraform.io/hashicorp/aws/{version}");
    for platform in ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"] {
        machine.executable(&format!("{release}/{platform}/terraform-provider-aws_v{version}_x5"));
    }
    machine.sandbox.path(&release)
}

#[test]
fn a_path_is_labelled_by_its_file_name_where_that_gives_a_version() {
    let machine = Machine::new();
    let describe = |name: &str| {
        machine.executable(name);
        let found = machine.run(&format!("fetch {name} --json")).exits(0).json();
        [&found["name"], &found["provider"]].map(|text| text.as_str().unwrap().to_owned())
    };
    assert_eq!(describe("terraform-provider-aws_v5.1.0_x5"), ["aws", "aws@5.1.0"]);
    let [name, label] = describe("terraform-provider-aws");
    assert!(name == "aws" && label.ends_with("/terraform-provider-aws"), "{name} {label}");
}

#[test]
fn a_bad_path_or_spec_is_bad_usage() {
    let machine = Machine::new();
    machine.sandbox.write("folder/notes", "");
    machine.run("fetch ./absent").exits(2).stderr_has("cannot use ./absent");
    machine.run("fetch ./folder").exits(2).stderr_has("not a file");
    machine.run("fetch folder/notes").exits(2).stderr_has("not executable");
    machine.run("fetch aws@6").exits(2).stderr_has("all three numbers");
}

#[test]
fn each_plugin_cache_is_used_before_any_download() {
    let machine = Machine::new();
    machine.sandbox.write("home/.terraformrc", r#"plugin_cache_dir = "$HOME/plain""#);
    machine.sandbox.write("home/.tofurc", r#"plugin_cache_dir = "${HOME}/braced""#);
    let roots = [
        "variable",
        "home/plain",
        "home/braced",
        "home/.terraform.d/plugins",
        "home/.terraform.d/plugin-cache",
        ".terraform/providers",
    ];
    for (minor, root) in roots.into_iter().enumerate() {
        install(&machine, root, &format!("1.{minor}.0"));
        let mut fetch = machine.command(&format!("fetch aws@1.{minor}.0"));
        assert!(contents(fetch.env("TF_PLUGIN_CACHE_DIR", "variable").run()).starts_with(root));
    }
    assert!(contents(machine.run("fetch aws@latest --source terraform")).contains("1.5.0"));
    assert_eq!(machine.registry.state().requests, 0);
}

#[test]
fn a_forced_source_is_the_only_one() {
    let machine = Machine::new();
    install(&machine, ".terraform/providers", "5.9.0");
    machine.run("fetch aws@5.9.0 --source cache").exits(3).stderr_has("not in permadiff's cache");
    machine.run("fetch aws@5.9.0 --source conda").exits(3).stderr_has("none of micromamba");
    machine.run("fetch --source terraform").exits(3).stderr_has("plugin caches");
    assert_eq!(machine.registry.state().requests, 0);
    assert_eq!(contents(machine.run("fetch aws@5.9.0 --source registry")), "registry 5.9.0");
}

#[test]
fn a_cache_that_cannot_be_written_is_an_environment_error() {
    let machine = Machine::new();
    machine.sandbox.write("cache", "a file");
    machine.run("fetch").exits(3).stderr_has("PERMADIFF_CACHE");
}
