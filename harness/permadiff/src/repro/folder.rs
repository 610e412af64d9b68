//! The files of a repro. They are also a scenario, which `run` and `bisect` take.

use super::{Repro, draft, pulumi, script};
use crate::format::manifest::{EDIT, MAIN, MANIFEST, Origin};
use crate::providers::Installed;
use crate::report::{OutputFolder, manifest_of};
use permadiff_common::{Error, Result};
use permadiff_hcl::{Module, Source, write};
use serde_json::json;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The configuration of the second pass, for the laws that feed a result back in.
const SECOND: &str = "second.tf.next";
/// The configuration with the earlier provider pinned, for `upgrades`.
pub(super) const EARLIER: &str = "earlier.tf.first";
pub(super) const PULUMI: &str = "pulumi/Pulumi.yaml";
pub(super) const PULUMI_NEXT: &str = "pulumi/Pulumi.yaml.next";
pub(super) const TERRAFORM_DRAFT: &str = "issue-terraform.md";
const PULUMI_DRAFT: &str = "issue-pulumi.md";
const SCRIPT: &str = "run.sh";

impl Repro {
    /// Writes every file into the folder at `path`, and notes it in the finding.
    pub(crate) fn write(&mut self, path: &Path) -> Result<()> {
        let out = OutputFolder::create(path)?;
        if let Some((scenario, _)) = &self.found.within {
            scenario.attachments()?.iter().try_for_each(|file| out.copy(file, Path::new("")))?;
        }
        let [main, next, earlier] = self.configurations();
        let (edit, second) = if self.second_pass.is_some() { (None, next) } else { (next, None) };
        let [program, next_program] = self.programs();
        let origin =
            Origin { manifest: self.manifest.clone(), version: self.provider.version.clone() };
        let files = [
            (MAIN, main),
            (EDIT, edit),
            (SECOND, second),
            (EARLIER, earlier),
            (PULUMI_DRAFT, program.as_ref().map(|_| draft::for_pulumi(self))),
            (PULUMI, program),
            (PULUMI_NEXT, next_program),
            (TERRAFORM_DRAFT, Some(draft::for_terraform(self))),
            (SCRIPT, Some(script::script(self))),
            (MANIFEST, Some(manifest_of(&self.found.reported, &origin).to_toml())),
        ];
        for (name, text) in files {
            match text {
                Some(text) => out.write(name, text)?,
                None => out.remove(Path::new(name))?,
            }
        }
        let script = path.join(SCRIPT);
        std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755))
            .map_err(|cause| Error::cannot_write(&script, cause))?;
        self.found.reported.scenario = Some(path.display().to_string());
        Ok(())
    }

    /// The name of the configuration that the steps go over to.
    pub(super) fn next_file(&self) -> &'static str {
        if self.second_pass.is_some() { SECOND } else { EDIT }
    }

    /// The whole text of the configuration, of the next one, and of that for the earlier provider.
    pub(super) fn configurations(&self) -> [Option<String>; 3] {
        let (main, next) = &self.resources;
        [
            Some(pinned(&self.provider, main)),
            next.as_ref().map(|next| pinned(&self.provider, next)),
            self.earlier.as_ref().map(|earlier| pinned(earlier, main)),
        ]
    }

    /// The Pulumi program and the next one. Only a task definition's names in Pulumi are known.
    pub(super) fn programs(&self) -> [Option<String>; 2] {
        if self.is_verbatim {
            return [None, None];
        }
        let case = &self.found.finding.case;
        [Some(&case.configuration), self.second_pass.as_ref().or(case.edit.as_ref())]
            .map(|it| it.map(pulumi::program))
    }
}

/// `resources` below a block that pins `provider`, in place of any settings of their own, which the
/// harness has not used. A local build has no version to pin.
fn pinned(provider: &Installed, resources: &str) -> String {
    let resources =
        Module::without_settings(&Source::new(MAIN, resources)).unwrap_or(resources.to_owned());
    let mut requirement = json!({"source": source(provider)});
    if let Some(version) = &provider.version {
        requirement["version"] = version.to_string().into();
    }
    let layout =
        |path: &[&str]| if path.len() == 1 { write::Form::Block } else { write::Form::Attribute };
    let body = json!({"required_providers": {&provider.name: requirement}});
    format!("{}\n{}", write::block("terraform", &[], &body, &layout), resources.trim_start())
}

pub(super) fn source(provider: &Installed) -> String {
    format!("{}/{}", provider.namespace, provider.name)
}
