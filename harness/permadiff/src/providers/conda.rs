//! conda-forge's builds of providers.

use super::{Address, binary};
use permadiff_common::conda::{Conda, PACKAGES, Task};
use permadiff_common::{Error, Result};
use semver::Version;
use std::path::{Path, PathBuf};

/// Old packages use `bin/`, and new ones `plugins/HOST/NAMESPACE/NAME/VERSION/PLATFORM/`.
const BINARY_DEPTH: usize = 12;

const ALTERNATIVE: &str = "try `--source registry`";

pub(super) fn versions(client: &Conda, address: &Address, scratch: &Path) -> Result<Vec<String>> {
    let action = &format!("list the versions of {address}");
    client.versions(&package(address), &Task { action, alternative: ALTERNATIVE, scratch })
}

pub(super) fn fetch(
    client: &Conda,
    address: &Address,
    version: &Version,
    scratch: &Path,
) -> Result<PathBuf> {
    let package = format!("{}=={version}", package(address));
    let action = &format!("download {address}@{version}");
    let task = Task { action, alternative: ALTERNATIVE, scratch };
    client.install(
        &[&package],
        &["--no-deps", "--download-only"],
        &scratch.join("prefix"),
        &task,
    )?;
    // A link would dangle once the package is deleted.
    let file = binary::find(address, &scratch.join(PACKAGES), BINARY_DEPTH);
    let file = file.and_then(|it| it.canonicalize().ok());
    file.filter(|file| scratch.canonicalize().is_ok_and(|scratch| file.starts_with(scratch)))
        .ok_or_else(|| {
            Error::Environment(format!(
                "conda-forge's {package} holds no provider binary; {ALTERNATIVE}"
            ))
        })
}

fn package(address: &Address) -> String {
    format!("{}{}", binary::PREFIX, address.name())
}
