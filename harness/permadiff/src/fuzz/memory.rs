//! The file in the cache that holds what runs on one provider and backend have learned.

use crate::input;
use crate::providers::Installed;
use crate::report::OutputFolder;
use permadiff_common::{Error, Result, cache, terminal};
use permadiff_engine::explore::Learned;
use permadiff_hcl::text;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const FORMAT_VERSION: u32 = 1;
const FOLDER: &str = "learned-v1";

#[derive(Serialize, Deserialize)]
struct Stored<L> {
    format_version: u32,
    learned: L,
}

pub(crate) struct Memory {
    folder: PathBuf,
    file: String,
}

impl Memory {
    /// The builds of one provider that have no version share a file.
    pub(crate) fn of(name: &str, provider: &Installed, backend: &str) -> Result<Self> {
        let version = provider.version.as_ref().map_or("local".to_owned(), ToString::to_string);
        let file = format!("{name}-{version}-{backend}.json");
        let file = file.replace(|it: char| !it.is_ascii_alphanumeric() && !"-.".contains(it), "_");
        Ok(Self { folder: cache::folder(FOLDER)?, file })
    }

    /// A file that cannot be used only makes the run slower.
    pub(crate) fn recall(&self) -> Learned {
        let path = self.folder.join(&self.file);
        if !path.exists() {
            return Learned::default();
        }
        Self::read(&path).unwrap_or_else(|cause| {
            terminal::note(format_args!(
                "note: starting cold: {}",
                terminal::inert(&cause.to_string())
            ));
            Learned::default()
        })
    }

    pub(crate) fn keep(&self, learned: &Learned) {
        let saved = OutputFolder::create(&self.folder)
            .and_then(|it| it.write(&self.file, Self::text(learned)));
        if let Err(cause) = saved {
            terminal::note(format_args!("note: the next run will start cold: {cause}"));
        }
    }

    pub(crate) fn read(path: &Path) -> Result<Learned> {
        let bytes = input::read(path)?;
        let text = text::decode(&bytes).map_err(|problem| problem.in_file(path.display()))?;
        let unusable = |cause| {
            Error::cannot_read(path, format_args!("it is not what a run has learned: {cause}"))
        };
        // The version comes first, so that a later format is not blamed for its new members.
        let header: Stored<serde::de::IgnoredAny> =
            serde_json::from_str(&text).map_err(unusable)?;
        if header.format_version != FORMAT_VERSION {
            let cause = format!(
                "this is format {}, and this permadiff reads format {FORMAT_VERSION}",
                header.format_version
            );
            return Err(Error::cannot_read(path, cause));
        }
        Ok(serde_json::from_str::<Stored<Learned>>(&text).map_err(unusable)?.learned)
    }

    pub(crate) fn text(learned: &Learned) -> String {
        let stored = Stored { format_version: FORMAT_VERSION, learned };
        serde_json::to_string(&stored).expect("every key in it is a string")
    }
}
