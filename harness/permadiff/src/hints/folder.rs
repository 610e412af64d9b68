//! Walks a provider's checkout, or any Terraform code, for examples.

use crate::format;
use permadiff_common::{Error, Result};
use permadiff_engine::hints::Example;
use permadiff_hcl::examples::Collector;
use permadiff_hcl::text;
use std::fs::DirEntry;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 2 << 20;
const FOREIGN_FOLDERS: [&str; 2] = ["vendor", "node_modules"];

#[derive(Debug, Default, PartialEq)]
pub struct Examples {
    /// Each label ends in `_` and a number that no other has.
    pub examples: Vec<Example>,
    pub files_read: usize,
    /// The files that were too large or not text, and the files and folders that did not open.
    pub files_skipped: usize,
    /// The provider's `resource` blocks that were not valid HCL.
    pub unreadable_blocks: usize,
}

/// The examples of the types that begin with `provider_name`, in the order of their files' names.
pub fn examples(folder: &Path, provider_name: &str) -> Result<Examples> {
    let (mut found, mut collector) = (Examples::default(), Collector::new(provider_name));
    let mut pending = vec![entries(folder).map_err(|cause| Error::cannot_read(folder, cause))?];
    while let Some(siblings) = pending.pop() {
        let (mut configuration, first_child) = (Vec::new(), pending.len());
        for entry in siblings {
            let name = entry.file_name().to_string_lossy().into_owned();
            // The type of a link is neither that of a file nor that of a folder.
            let Ok(kind) = entry.file_type() else { continue };
            if name.starts_with('.') || FOREIGN_FOLDERS.contains(&name.as_str()) {
                continue;
            }
            if kind.is_dir() {
                match entries(&entry.path()) {
                    Ok(children) => pending.push(children),
                    Err(_) => found.files_skipped += 1,
                }
            }
            let Some(language) = Language::of(&name).filter(|_| kind.is_file()) else { continue };
            let Some(text) = read(&entry) else {
                found.files_skipped += 1;
                continue;
            };
            found.files_read += 1;
            match language {
                Language::Terraform => configuration.push(text),
                Language::Markdown => collector.add_markdown(&text),
                Language::Go => collector.add_go(&text),
            }
        }
        collector.add_configuration(&configuration);
        pending[first_child..].reverse();
    }
    found.unreadable_blocks = collector.unreadable_blocks;
    found.examples = collector.examples.into_iter().map(format::hints::example).collect();
    Ok(found)
}

enum Language {
    Terraform,
    Markdown,
    Go,
}

impl Language {
    fn of(file_name: &str) -> Option<Self> {
        match file_name.rsplit_once('.')?.1 {
            "tf" | "tofu" => Some(Self::Terraform),
            "md" | "markdown" | "mdx" | "tmpl" => Some(Self::Markdown),
            "go" if file_name.ends_with("_test.go") => Some(Self::Go),
            _ => None,
        }
    }
}

fn entries(folder: &Path) -> std::io::Result<Vec<DirEntry>> {
    let mut entries = folder.read_dir()?.collect::<std::io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

fn read(file: &DirEntry) -> Option<String> {
    if file.metadata().ok()?.len() > MAX_FILE_BYTES {
        return None;
    }
    Some(text::decode(&std::fs::read(file.path()).ok()?).ok()?.into_owned())
}
