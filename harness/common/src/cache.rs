//! The folder in which permadiff keeps what it has fetched.

use crate::{Error, Result, terminal, waiting};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

/// The folder `name` in `PERMADIFF_CACHE`, or in the platform's folder for caches.
pub fn folder(name: &str) -> Result<PathBuf> {
    let chosen = std::env::var_os("PERMADIFF_CACHE").filter(|path| !path.is_empty());
    let root = chosen
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("permadiff")))
        .ok_or_else(|| Error::Environment("there is no home folder; set PERMADIFF_CACHE".into()))?;
    let root = std::path::absolute(&root).map_err(|cause| Error::cannot_write(&root, cause))?;
    Ok(root.join(name))
}

/// Waits for the right to change `folder`, which lasts until the file is dropped. `what` names the
/// folder to the user.
pub fn lock(folder: &Path, what: &str) -> Result<File> {
    let failed = |cause| unwritable(folder, &cause);
    fs::create_dir_all(folder).map_err(failed)?;
    let lock = File::create(folder.join("lock")).map_err(failed)?;
    let acquired = || match lock.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(failed(cause)),
    };
    if !acquired()? {
        terminal::note(format_args!("waiting for another permadiff to finish with {what}"));
        waiting::until(acquired)?;
    }
    Ok(lock)
}

/// A failure to write `path`, which is in the cache, with the way out.
pub fn unwritable(path: &Path, cause: &io::Error) -> Error {
    // Scratch names mean nothing to the user.
    let root = folder("").ok();
    let path = path.ancestors().find(|above| above.parent() == root.as_deref()).unwrap_or(path);
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::cannot_write(
            path,
            "the disk is full; free some space (`permadiff providers prune` deletes cached \
             providers), or set PERMADIFF_CACHE to a folder on another disk",
        ),
        _ => Error::cannot_write(path, format_args!("{cause}; PERMADIFF_CACHE moves the cache")),
    }
}
