//! One of the user's files, and places in it.

use crate::text::{self, Problem};
use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The size of the largest file that is read. Its syntax tree is about a hundred times that.
const MAX_BYTES: u64 = 4 << 20;

/// A position in a file. Both numbers start at 1. It prints as `FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Starts with the folder as it was given to [`super::Tree::load`], without any `./`.
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub fn problem(&self, cause: impl Into<String>) -> Problem {
        let place = Some(text::Place { line: self.line, column: self.column });
        Problem { place, ..Problem::new(cause) }.in_file(self.file.display())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

pub struct File {
    path: PathBuf,
    /// With its line ends as they are, so that spans hold for the file itself.
    text: String,
    line_starts: Vec<usize>,
}

impl File {
    pub(crate) fn read(path: &Path) -> Result<Self, Problem> {
        let in_file = |problem: Problem| problem.in_file(path.display());
        let bytes = read_bytes(path).map_err(|error| in_file(Problem::new(error.to_string())))?;
        let text = text::decode(&bytes).map_err(in_file)?.into_owned();
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(line_ends).collect();
        Ok(Self { path: path.to_owned(), text, line_starts })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_json(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json")
    }

    /// The place of the byte at `offset`, or of the end if that lies past it.
    pub fn place(&self, offset: usize) -> Place {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = self.text[self.line_starts[line - 1]..offset].chars().count() + 1;
        Place { file: self.path.clone(), line, column }
    }

    pub(crate) fn line_start(&self, offset: usize) -> usize {
        self.line_starts[self.line_starts.partition_point(|&start| start <= offset) - 1]
    }

    /// The white space that starts the line on which `offset` lies.
    pub(crate) fn indent(&self, offset: usize) -> &str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// How the first line ends.
    pub(crate) fn line_end(&self) -> &'static str {
        let first = self.line_starts.get(1).map_or("", |&end| &self.text[..end]);
        if first.ends_with("\r\n") { "\r\n" } else { "\n" }
    }

    pub(crate) fn slice(&self, span: &Range<usize>) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    pub(crate) fn problem(&self, offset: usize, cause: impl Into<String>) -> Problem {
        self.place(offset).problem(cause)
    }
}

/// The text is left out, since it may hold secrets.
impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("File").field(&self.path).finish()
    }
}

fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    // Opening a named pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("this is not a regular file"));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(std::io::Error::other(format!("files are read up to {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}
