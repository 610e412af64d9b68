//! A plain runner of the `tofu` on PATH, or of the program that `PERMADIFF_TOFU` names.

use permadiff_common::{Error, Result};
use permadiff_folder::{Output, Runner};
use std::path::Path;
use std::process::Command;

pub struct Tofu;

impl Runner for Tofu {
    fn run(
        &self,
        folder: &Path,
        arguments: &[&str],
        environment: &[(&str, &str)],
    ) -> Result<Output> {
        let program = std::env::var("PERMADIFF_TOFU").unwrap_or_else(|_| "tofu".to_owned());
        let mut command = Command::new(&program);
        command.current_dir(folder).args(arguments).env_clear().envs(environment.iter().copied());
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        let output =
            command.output().map_err(|it| Error::Environment(format!("{program}: {it}")))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Ok(Output { is_success: output.status.success(), stdout, stderr })
    }
}
