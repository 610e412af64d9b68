//! Provider executables on disk, and the convention that names them.

use super::spec::usual_namespace;
use super::{Address, Installed};
use permadiff_common::{Error, Result};
use semver::Version;
use std::fs::{self, Metadata};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What the names of providers' executables and packages start with.
pub(super) const PREFIX: &str = "terraform-provider-";

/// The conventional name of a release's executable.
pub(super) fn file_name(address: &Address, version: &Version) -> String {
    format!("{PREFIX}{}_v{version}", address.name())
}

/// Reads `terraform-provider-NAME[_vVERSION[_xPROTOCOL]]`.
fn parse(file_name: &str) -> Option<(Address, Option<Version>)> {
    let mut parts = file_name.strip_prefix(PREFIX)?.split('_');
    let address = parts.next()?.parse().ok()?;
    Some((address, parts.next().and_then(|part| part.trim_start_matches('v').parse().ok())))
}

/// Whether Terraform would take a file of this name for the provider's executable.
pub(super) fn is_named_for(address: &Address, file_name: &str) -> bool {
    let name = file_name.strip_prefix(PREFIX).and_then(|rest| rest.split(['_', '.']).next());
    name.is_some_and(|name| name.eq_ignore_ascii_case(address.name()))
}

/// The binary at a path that the user gave.
pub(super) fn at(path: &Path) -> Result<Installed> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::Usage(format!("cannot use {} as a provider: {cause}", path.display()))
    };
    let metadata = fs::metadata(path).map_err(|cause| {
        refuse(&format_args!("{cause}; give a binary's path, NAME@VERSION or NAME@latest"))
    })?;
    if !metadata.is_file() {
        return Err(refuse(&"it is not a file; name the binary itself"));
    }
    if !is_executable(&metadata) {
        return Err(refuse(&"it is not executable"));
    }
    let (name, version) = match parse(&last_part(path)) {
        Some((address, version)) => (address.name().to_owned(), version),
        None => (last_part(path), None),
    };
    Ok(Installed {
        namespace: usual_namespace(&name).to_owned(),
        name,
        version,
        binary: std::path::absolute(path).map_err(|cause| refuse(&cause))?,
        origin: None,
        fetched: false,
    })
}

/// The provider's executable in `folder`, or at most `depth` folders below it.
pub(super) fn find(address: &Address, folder: &Path, depth: usize) -> Option<PathBuf> {
    children(folder).into_iter().find_map(|path| {
        let metadata = fs::metadata(&path).ok()?;
        if metadata.is_dir() {
            return find(address, &path, depth.checked_sub(1)?);
        }
        (is_executable(&metadata) && is_named_for(address, &last_part(&path))).then_some(path)
    })
}

/// The folders `NAMESPACE/NAME/VERSION` below `root`, by name and then by version.
pub(super) fn releases(root: &Path) -> Vec<(Address, Version, PathBuf)> {
    let mut found = Vec::new();
    for namespace in children(root) {
        for name in children(&namespace) {
            let Ok(address) = Address::new(&last_part(&namespace), &last_part(&name)) else {
                continue;
            };
            let first = found.len();
            found.extend(children(&name).into_iter().filter_map(|folder| {
                Some((address.clone(), Version::parse(&last_part(&folder)).ok()?, folder))
            }));
            found[first..].sort_by(|a, b| a.1.cmp(&b.1));
        }
    }
    found
}

/// This machine's system and processor, as Go and the registries spell them.
pub(super) fn platform() -> (&'static str, &'static str) {
    let os = match std::env::consts::OS {
        "macos" => "darwin",
        other => other,
    };
    let arch = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    (os, arch)
}

/// What `folder` holds, in order; nothing if it cannot be read.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_executable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o111 != 0
}
