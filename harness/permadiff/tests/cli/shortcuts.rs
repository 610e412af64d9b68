//! What the tests of several commands do with a sandbox.

use crate::support::{Outcome, Run, Sandbox};
use std::path::Path;

impl Sandbox {
    /// Runs permadiff with the words of `line`.
    pub(crate) fn line(&self, line: &str) -> Outcome {
        self.permadiff(&Vec::from_iter(line.split_whitespace())).run()
    }

    /// Writes a scenario, with these further lines in its manifest.
    pub(crate) fn scenario(&self, folder: &str, manifest: &str, main: &str) {
        let manifest = format!("format_version = 1\ntitle = \"t\"\n{manifest}\n");
        self.write(&format!("{folder}/scenario.toml"), manifest);
        self.write(&format!("{folder}/main.tf"), main);
    }

    /// The text of every file in the folder `name` and below it.
    pub(crate) fn all_text(&self, name: impl AsRef<Path>) -> String {
        let path = self.path("").join(name);
        match path.read_dir() {
            Ok(entries) => entries.flatten().map(|entry| self.all_text(entry.path())).collect(),
            Err(_) => std::fs::read_to_string(path).unwrap_or_default(),
        }
    }
}
