//! The zip archive in which a registry gives a provider.

use super::http::{failure, save};
use super::{Address, binary};
use permadiff_common::cache::unwritable;
use permadiff_common::{Result, waiting};
use std::fmt::Display;
use std::fs::File;
use std::path::Path;
use url::Url;

/// Writes the executable in `archive`, which came from `url`, to `file`. No name from the archive
/// reaches the file system.
pub(super) fn unpack(address: &Address, archive: &Path, url: &Url, file: &Path) -> Result<()> {
    let broken = |cause: &dyn Display| failure(url, format_args!("the archive is broken: {cause}"));
    let archive = File::open(archive).map_err(|cause| unwritable(archive, &cause))?;
    let mut zip = zip::ZipArchive::new(archive).map_err(|cause| broken(&cause))?;
    let mut candidates = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(|cause| broken(&cause))?;
        let name = entry.name().map_err(|cause| broken(&cause))?;
        let name = name.trim_start_matches("./");
        if entry.is_file() && !name.contains('/') && binary::is_named_for(address, name) {
            candidates.push((entry.size(), index));
        }
    }
    // A signature or a manifest may be named after the binary, and is smaller.
    let (size, index) = candidates.into_iter().max().ok_or_else(|| {
        failure(url, format_args!("the archive holds no {}{}", binary::PREFIX, address.name()))
    })?;
    let progress = waiting::progress("unpacking", Some(size));
    let entry = zip.by_index(index).map_err(|cause| broken(&cause))?;
    save(progress.wrap_read(entry), file)?.map_err(|cause| broken(&cause))
}
