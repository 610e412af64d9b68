//! Reads users' files, and standard input, within the limits.

use crate::error::{Error, Result};
use permadiff_core::input::{self, Input, MAX_FILE_BYTES};
use permadiff_core::text::Problem;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// A file and what it holds.
pub struct Loaded {
    /// What to call it in messages.
    pub name: String,
    /// Its bytes, if it is one JSON definition, which can be rewritten.
    pub document: Option<Vec<u8>>,
    /// Its task definitions.
    pub input: Input,
}

/// Whether `path` stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The task definitions at `path`, where `-` is standard input.
pub fn load(path: &Path) -> Result<Loaded> {
    let name = if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() };
    let bytes = read(path, &name)?;
    let input = input::parse(&name, &bytes)?;
    Ok(Loaded { name, document: input.kind.is_document().then_some(bytes), input })
}

fn read(path: &Path, name: &str) -> Result<Vec<u8>> {
    let failed = |cause| Error::cannot_read(Path::new(name), cause);
    let (source, size): (Box<dyn Read>, u64) = if is_stdin(path) {
        (Box::new(std::io::stdin().lock()), 0)
    } else {
        let file = File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        (Box::new(file), size)
    };
    let limit = MAX_FILE_BYTES as u64;
    if size > limit {
        return Err(input::too_large().in_file(name).into());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    source.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Usage(problem.to_string())
    }
}
