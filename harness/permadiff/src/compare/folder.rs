//! Folders of recordings: reading one, and filling a new one.

use crate::input;
use crate::report::OutputFolder;
use permadiff_common::{Error, Result};
use permadiff_ecs::compare::{Outcome, Recording};
use permadiff_ecs::input::parse_recording;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// The recordings in a folder, or the one in a file, each with its file's name.
pub(crate) fn read_recordings(path: &Path) -> Result<Vec<(String, Recording)>> {
    let files = if path.is_dir() {
        json_files(path).map_err(|cause| Error::cannot_read(path, cause))?
    } else {
        vec![path.to_owned()]
    };
    if files.is_empty() {
        return Err(Error::Usage(format!("{} holds no .json recordings", path.display())));
    }
    let read = |file: &PathBuf| {
        let name = file.display().to_string();
        let recording = parse_recording(&name, &input::read(file)?)?;
        Ok((name, recording))
    };
    files.iter().map(read).collect()
}

fn json_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.ends_with(".json") && !name.starts_with('.') {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

/// Saves one backend's answers as they come.
pub(crate) struct Recorder {
    folder: OutputFolder,
    source: String,
    year: Option<u64>,
}

impl Recorder {
    /// Makes `folder`, which may not hold recordings yet: those of AWS are not cheap to get again.
    pub(crate) fn create(folder: &Path, source: String) -> Result<Self> {
        let output = OutputFolder::create(folder)?;
        if !json_files(folder).map_err(|cause| Error::cannot_write(folder, cause))?.is_empty() {
            let folder = folder.display();
            return Err(Error::Usage(format!(
                "{folder} holds .json files; record into a new folder"
            )));
        }
        let year = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).year();
        Ok(Self { folder: output, source, year: year.try_into().ok() })
    }

    pub(super) fn write(&self, name: &str, request: &Value, outcome: &Outcome) -> Result<()> {
        let (request, outcome) = (request.clone(), outcome.clone());
        let recording = Recording { request, outcome, year: self.year, is_whole: true };
        let text = format!("{:#}\n", recording.to_json(&self.source));
        self.folder.write(format!("{name}.json"), text)
    }
}
