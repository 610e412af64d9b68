//! The real `tofu` or `terraform`, driven in a temporary folder.

mod plan;
mod process;
mod state;
mod transcript;

pub use plan::{Action, Plan, ResourcePlan};
pub use state::StateFile;
pub use transcript::Transcript;

use permadiff_common::ScratchFolder;
use permadiff_common::{Error, Result};
use permadiff_hcl::write::quoted;
use process::Urgency;
use serde_json::{Value, json};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const MAIN: &str = "main.tf";
const STATE: &str = "terraform.tfstate";
const SAVED_PLAN: &str = "saved.tfplan";

/// Holds what is no part of the configuration. The program loads nothing from subfolders.
const PRIVATE: &str = ".permadiff";
const SETTINGS: &str = ".permadiff/cli.tfrc";

#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    name: &'static str,
    transcript: Option<Transcript>,
}

impl Program {
    /// `tofu` on PATH, or else `terraform`.
    pub fn find() -> Result<Self> {
        let on_path = |name| Some(Self { path: which::which(name).ok()?, name, transcript: None });
        ["tofu", "terraform"].into_iter().find_map(on_path).ok_or_else(|| {
            Error::Environment(
                "neither tofu nor terraform is on PATH; install one, say with \
                 `micromamba install -c conda-forge opentofu`"
                    .to_owned(),
            )
        })
    }

    /// `tofu` or `terraform`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Runs it in `folder`, which is also its home. It sees nothing but `environment`.
    pub(crate) fn run_in(
        &self,
        folder: &Path,
        arguments: &[&str],
        environment: &[(&str, &str)],
    ) -> Result<process::Ended> {
        let mut command = Command::new(&self.path);
        command.args(arguments).current_dir(folder).env_clear().env("HOME", folder);
        command.envs(environment.iter().copied());
        let label = format!("{} {}", self.name, arguments.first().unwrap_or(&""));
        process::run_to_end(command, &label, Urgency::Interruptible)
    }

    /// The same program, with a record of what it prints from now on.
    pub fn recording(&self) -> (Self, Transcript) {
        let transcript = Transcript::default();
        (Self { transcript: Some(transcript.clone()), ..self.clone() }, transcript)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// The prefix of its resource types, such as `aws`.
    pub name: &'a str,
    pub binary: &'a Path,
    /// The body of its `provider` block. Every member must be in this version's schema.
    pub config: &'a Value,
    /// What the program and the provider see of an environment. Nothing is inherited.
    pub environment: &'a [(OsString, OsString)],
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The program ran and reported errors: its own, the provider's or the backend's.
    #[error("`{command}` failed:\n{errors}")]
    Reported {
        /// The program and its command, such as `tofu apply`.
        command: String,
        /// What it wrote to standard error.
        errors: String,
    },
    /// The program could not run, hung or was interrupted.
    #[error(transparent)]
    Broken(#[from] Error),
}

impl Failure {
    /// The type of the resource that the first error is about, if it says.
    pub fn resource_type(&self) -> Option<String> {
        let Self::Reported { errors, .. } = self else { return None };
        // An error about the provider's answer names its resource in a sentence, which is wrapped.
        let in_sentence = || {
            let mut sentences = ["When applying changes to", "When expanding the plan for"].iter();
            sentences.find_map(|start| Some(errors.split_once(start)?.1.trim_start()))
        };
        let quoted = errors.lines().find_map(|line| line.strip_prefix("  with "));
        quoted.or_else(in_sentence)?.split('.').next().map(str::to_owned)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Broken(error) => error,
            reported => Self::Environment(reported.to_string()),
        }
    }
}

/// Whether a plan first reads the resources from the backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refresh {
    Yes,
    /// It plans against the stored state.
    No,
}

/// A configuration and its state in a folder that is removed on drop. Dropping destroys nothing.
#[derive(Debug)]
pub struct Workspace {
    program: Program,
    folder: ScratchFolder,
    environment: Vec<(OsString, OsString)>,
}

impl Workspace {
    /// An empty workspace. It needs no `init`, and so no network.
    pub fn new(program: &Program, setup: &Setup) -> Result<Self> {
        let mut workspace = Self::bare(program, Vec::new())?;
        workspace.use_provider(setup)?;
        Ok(workspace)
    }

    /// An empty workspace whose provider, if it has one, comes through `environment`.
    pub fn bare(program: &Program, environment: Vec<(OsString, OsString)>) -> Result<Self> {
        let folder = ScratchFolder::new()?;
        let workspace = Self { program: program.clone(), folder, environment };
        workspace.write_file(SETTINGS, "")?;
        Ok(workspace)
    }

    /// Changes the provider and keeps the state, as an upgrade does.
    pub fn use_provider(&mut self, setup: &Setup) -> Result<()> {
        let source = quoted(&format!("hashicorp/{}", setup.name));
        let private = json!(self.folder.path().join(PRIVATE).to_string_lossy());
        let overrides = format!("dev_overrides {{ {source} = {private} }}");
        self.write_file(SETTINGS, format!("provider_installation {{\n  {overrides}\n}}\n"))?;
        let config = json!({"provider": {setup.name: without_templates(setup.config)}});
        self.write_file("provider.tf.json", config.to_string())?;
        self.environment = setup.environment.to_vec();
        self.link(format!("{PRIVATE}/terraform-provider-{}", setup.name), setup.binary)
    }

    /// Makes the file or folder `target` appear at a path relative to the configuration.
    pub fn link(&self, path: impl AsRef<Path>, target: &Path) -> Result<()> {
        let link = self.folder.path().join(path);
        let target =
            std::path::absolute(target).map_err(|cause| Error::cannot_read(target, cause))?;
        // There is something to remove only if this replaces an earlier link.
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(target, &link).map_err(|cause| Error::cannot_write(&link, cause))
    }

    /// The state, which is empty before the first apply.
    pub fn state(&self) -> Result<StateFile> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::Environment(format!("cannot read the state of {}: {cause}", self.program.name))
        };
        match std::fs::read(self.folder.path().join(STATE)) {
            Ok(bytes) if !bytes.is_empty() => {
                serde_json::from_slice(&bytes).map(StateFile).map_err(|cause| unreadable(&cause))
            }
            Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(unreadable(&cause)),
            _ => Ok(StateFile::default()),
        }
    }

    pub fn set_state(&self, state: Option<&StateFile>) -> Result<()> {
        self.write_file(STATE, state.map(|state| state.0.to_string()).unwrap_or_default())
    }

    /// Replaces the configuration. `resources` has no `terraform` or `provider` block.
    pub fn write(&self, resources: &str) -> Result<()> {
        self.write_file(MAIN, resources)
    }

    /// Writes a file that the configuration reads, at a path relative to it.
    pub fn write_file(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.path().join(path);
        path.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&path, content))
            .map_err(|cause| Error::cannot_write(&path, cause))
    }

    /// Applies the configuration. After a failure, the state holds what did succeed.
    pub fn apply(&self) -> Result<(), Failure> {
        self.run("apply", &["-input=false", "-auto-approve"], Urgency::Interruptible).map(drop)
    }

    /// Plans, and leaves the state as it is.
    pub fn plan(&self, refresh: Refresh) -> Result<Plan, Failure> {
        self.show(&self.save_plan(refresh)?)
    }

    pub fn printed_plan(&self) -> Result<String, Failure> {
        self.run("plan", &["-input=false"], Urgency::Interruptible)
    }

    /// The plan unless it is empty, which takes one command less to tell.
    pub fn changes(&self, refresh: Refresh) -> Result<Option<Plan>, Failure> {
        let text = self.save_plan(refresh)?;
        if text.lines().any(|line| line.starts_with(plan::NO_CHANGES)) {
            return Ok(None);
        }
        Ok(Some(self.show(&text)?).filter(|plan| !plan.is_empty()))
    }

    /// Brings the state up to date with the backend.
    pub fn refresh(&self) -> Result<(), Failure> {
        self.run("refresh", &["-input=false"], Urgency::Interruptible).map(drop)
    }

    fn save_plan(&self, refresh: Refresh) -> Result<String, Failure> {
        let refresh = format!("-refresh={}", refresh == Refresh::Yes);
        self.run("plan", &["-input=false", &refresh, "-out", SAVED_PLAN], Urgency::Interruptible)
    }

    fn show(&self, text: &str) -> Result<Plan, Failure> {
        let json = self.run("show", &["-json", SAVED_PLAN], Urgency::Interruptible)?;
        Ok(Plan::parse(text, json).map_err(|cause| {
            Error::Environment(format!("cannot read the plan of {}: {cause}", self.program.name))
        })?)
    }

    /// Brings the object with this import id into the state, under a configured `address`.
    pub fn import(&self, address: &str, id: &str) -> Result<(), Failure> {
        self.run("import", &["-input=false", "--", address, id], Urgency::Interruptible).map(drop)
    }

    /// Drops `address` from the state, and leaves its object on the backend.
    pub fn forget(&self, address: &str) -> Result<(), Failure> {
        self.run("state rm", &["--", address], Urgency::Interruptible).map(drop)
    }

    /// Destroys all that the state holds. This goes on after Ctrl-C.
    pub fn destroy(&self) -> Result<(), Failure> {
        if !self.folder.path().join(STATE).exists() {
            return Ok(());
        }
        let arguments = ["-input=false", "-auto-approve", "-refresh=false"];
        self.run("destroy", &arguments, Urgency::Cleanup).map(drop)
    }

    /// The program's name and version, such as `OpenTofu v1.11.5`.
    pub fn version(&self) -> Result<String, Failure> {
        let output = self.run("version", &[], Urgency::Interruptible)?;
        Ok(output.lines().next().unwrap_or_default().to_owned())
    }

    /// The configuration as `fmt` would leave it.
    pub fn formatted(&self) -> Result<String, Failure> {
        self.run("fmt", &["-write=false", "-list=false", MAIN], Urgency::Interruptible)
    }

    fn run(&self, verb: &str, arguments: &[&str], urgency: Urgency) -> Result<String, Failure> {
        let mut command = Command::new(&self.program.path);
        command.args(verb.split(' ')).arg("-no-color").args(arguments);
        command.current_dir(self.folder.path()).env_clear().envs(self.environment.iter().cloned());
        command.env("HOME", self.folder.path().join(PRIVATE));
        command.env("TF_CLI_CONFIG_FILE", self.folder.path().join(SETTINGS));
        command.env("CHECKPOINT_DISABLE", "1").env("TF_IN_AUTOMATION", "1");
        let result = process::run(command, &format!("{} {verb}", self.program.name), urgency);
        if let Some(transcript) = &self.program.transcript {
            transcript.record(verb, &result);
        }
        result
    }
}

/// Terraform's JSON syntax reads every string as a template.
fn without_templates(value: &Value) -> Value {
    match value {
        Value::String(text) => text.replace("${", "$${").replace("%{", "%%{").into(),
        Value::Array(items) => items.iter().map(without_templates).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), without_templates(member))).collect()
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use permadiff_hcl::write::{self, Form};

    /// A workspace on the provider that is built into the program.
    fn workspace() -> Workspace {
        let (binary, config) = (Path::new("unused"), &json!({}));
        let setup = Setup { name: "terraform", binary, config, environment: &[] };
        Workspace::new(&Program::find().unwrap(), &setup).unwrap()
    }

    fn data(body: &Value) -> String {
        let layout = |path: &[&str]| match path {
            ["triggers_replace"] => Form::Json,
            _ => Form::Attribute,
        };
        write::resource("terraform_data", "a", body, &layout)
    }

    #[test]
    #[ignore = "needs tofu on PATH"]
    fn written_hcl_is_formatted_and_means_what_it_was_given() {
        let input = json!({
            "for": "${a} $${b} %{c} %%{d} \"e\" \\ \n\t\u{1b} $",
            "null": [null, true, -1, 0.5, [], {}, [{"a": [1]}]],
            "größe 🙂": "日本",
            "a-b": {"${k}": "x".repeat(90), "1": ["y".repeat(90)]},
        });
        let text = data(&json!({"input": input, "triggers_replace": input.to_string()}));
        let workspace = workspace();
        workspace.write(&text).unwrap();
        assert_eq!(workspace.formatted().unwrap(), text);

        let after = &workspace.plan(Refresh::Yes).unwrap().resources[0].after;
        assert_eq!(after["input"], input);
        let encoded = after["triggers_replace"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(encoded).unwrap(), input);
    }

    #[test]
    #[ignore = "needs tofu on PATH"]
    fn a_resource_goes_through_its_whole_life() {
        let workspace = workspace();
        let action = || workspace.plan(Refresh::No).unwrap().resources[0].action;
        workspace.write(&data(&json!({}))).unwrap();
        workspace.apply().unwrap();
        assert!(workspace.plan(Refresh::Yes).unwrap().text.starts_with("No changes."));
        workspace.forget("terraform_data.a").unwrap();
        assert_eq!(action(), Action::Create);
        workspace.import("terraform_data.a", "some-id").unwrap();
        assert_eq!(action(), Action::Keep);
        workspace.write(&data(&json!({"triggers_replace": "x"}))).unwrap();
        assert_eq!(action(), Action::Replace);
        workspace.destroy().unwrap();
        assert_eq!(action(), Action::Create);

        workspace.write(&data(&json!({"no_such": 1}))).unwrap();
        assert!(workspace.apply().unwrap_err().to_string().contains("Unsupported argument"));
    }
}
