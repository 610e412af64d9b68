//! Which files of a folder make up its module.

use super::block::Block;
use super::file::File;
use super::json_syntax;
use crate::text::Problem;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `x.tofu` hides `x.tf`, and `x.tofu.json` hides `x.tf.json`.
    OpenTofu,
    /// `.tofu` files are not read.
    Terraform,
}

impl Dialect {
    /// The configuration files in `folder`, sorted by name, with override files last.
    pub fn files(self, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
        let unreadable =
            |error: std::io::Error| Problem::new(error.to_string()).in_file(folder.display());
        let mut names = BTreeSet::new();
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            // Editors' other files end in `~` or `#`, so their extension rules them out.
            if let Ok(name) = entry.file_name().into_string()
                && !name.starts_with('.')
                && split(&name).is_some()
                && !entry.path().is_dir()
            {
                names.insert(name);
            }
        }
        let is_read = |name: &&String| match (self, split(name)) {
            (Self::Terraform, Some((_, extension))) => extension.starts_with(".tf"),
            (Self::OpenTofu, Some((stem, ".tf"))) => !names.contains(&format!("{stem}.tofu")),
            (Self::OpenTofu, Some((stem, ".tf.json"))) => {
                !names.contains(&format!("{stem}.tofu.json"))
            }
            _ => true,
        };
        let mut paths: Vec<_> = names.iter().filter(is_read).map(|it| join(folder, it)).collect();
        paths.sort_by_key(|path| is_override(path));
        Ok(paths)
    }
}

/// The stem and the extension of a configuration file.
fn split(name: &str) -> Option<(&str, &'static str)> {
    let extensions = [".tf", ".tf.json", ".tofu", ".tofu.json"];
    extensions.into_iter().find_map(|extension| Some((name.strip_suffix(extension)?, extension)))
}

pub(super) fn is_override(path: &Path) -> bool {
    let parts = path.file_name().and_then(|name| split(name.to_str()?));
    parts.is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
}

/// The top-level blocks of a file.
pub(super) fn parse(file: &Arc<File>) -> Result<Vec<Block>, Problem> {
    if file.is_json() {
        return json_syntax::parse(file);
    }
    let body = crate::repeated_keys::parse_body(file.text())
        .map_err(|error| file.problem(error.location().offset(), error.message()))?;
    let top = Block::new("", Vec::new(), file, 0..0).with_body(body);
    match top.attributes.first() {
        Some(stray) => {
            Err(stray.place().problem(format!("`{}` stands outside any block", stray.name)))
        }
        None => Ok(top.blocks),
    }
}

/// `relative` from `folder`, without `.`, and without each `..` that follows a real folder.
pub(crate) fn join(folder: &Path, relative: impl AsRef<Path>) -> PathBuf {
    let mut path = PathBuf::new();
    for component in folder.join(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() && !path.is_symlink() => {
                path.pop();
            }
            _ => path.push(component),
        }
    }
    if path.as_os_str().is_empty() { PathBuf::from(".") } else { path }
}
