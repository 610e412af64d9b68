//! Finds what can be checked in a tree of folders.

use permadiff_common::{Error, Result};
use permadiff_hcl::{Dialect, Tree, text};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A list is taken for containers if it has an image and one of these keys.
const CONTAINER_KEYS: [&str; 5] =
    ["essential", "portmappings", "logconfiguration", "memory", "memoryreservation"];

/// The root modules, task definitions and plans in `top` and below it, in order. A folder that
/// cannot be listed gives an error in its place.
///
/// A module that another folder calls, and a file that a configuration names, are left out: they are
/// checked with their real values where they are used.
pub(crate) fn walk(top: &Path, dialect: Dialect) -> Vec<Result<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![top.to_owned()]);
    let (mut called, mut named) = (BTreeSet::new(), BTreeSet::new());
    while let Some(folder) = pending.pop() {
        let entries = match entries(&folder) {
            Ok(entries) => entries,
            Err(cause) => {
                found.push(Err(Error::cannot_read(&folder, cause)));
                continue;
            }
        };
        let configuration = dialect.files(&folder).unwrap_or_default();
        if !configuration.is_empty() {
            found.push(Ok(folder.clone()));
            if let Ok(tree) = Tree::load(&folder, dialect) {
                called.extend(tree.called_folders().filter_map(|it| it.canonicalize().ok()));
            }
            for bytes in configuration.iter().filter_map(|file| super::read(file).ok()) {
                let text = text::lossy(&bytes);
                let words = text.split(['"', '/']).filter(|word| word.ends_with(".json"));
                named.extend(words.map(PathBuf::from));
            }
        }
        found.extend(entries.iter().filter(|it| holds_input(it)).cloned().map(Ok));
        pending.extend(entries.into_iter().rev().filter(|it| is_entered(it)));
    }
    let is_used_elsewhere = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|it| called.contains(&it))
            || path
                .file_name()
                .is_some_and(|name| path.is_file() && named.contains(Path::new(name)))
    };
    found.retain(|it| !it.as_ref().is_ok_and(|path| path != top && is_used_elsewhere(path)));
    found
}

/// What `folder` holds that is not hidden, in order.
fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let name = entry?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") {
            let path = folder.join(name);
            paths.push(path.strip_prefix(".").unwrap_or(&path).to_owned());
        }
    }
    paths.sort();
    Ok(paths)
}

/// A link is not followed, since it may lead in a circle.
fn is_entered(path: &Path) -> bool {
    path.is_dir()
        && !path.is_symlink()
        && !path.ends_with("node_modules")
        && !is_output_folder(path)
}

/// The findings that permadiff has saved are configurations that never settle.
fn is_output_folder(path: &Path) -> bool {
    path.join("report.json").is_file()
        && ["findings", "suspects"].iter().any(|it| path.join(it).is_dir())
}

/// Goes by a few words, so that a file that is broken is still found and reported.
fn holds_input(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_terraforms =
        [".tf.json", ".tofu.json", ".tfvars.json"].iter().any(|it| name.ends_with(it));
    if !name.ends_with(".json") || is_terraforms || !path.is_file() {
        return false;
    }
    // If it cannot be read, loading it says why.
    let Ok(bytes) = super::read(path) else { return true };
    let text = text::lossy(&bytes).to_ascii_lowercase();
    let has = |key: &str| text.contains(&format!("\"{key}\""));
    let is_containers = text.trim_start().starts_with('[')
        && has("image")
        && CONTAINER_KEYS.iter().any(|key| has(key));
    let is_cloudformation = text.contains("aws::ecs::taskdefinition");
    has("resource_changes") || is_containers || (has("containerdefinitions") && !is_cloudformation)
}
