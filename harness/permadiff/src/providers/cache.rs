//! The tool's own store of providers. A version enters and leaves it by one rename, so readers
//! need no lock.

use super::{Address, Installed, Source, binary, waiting};
use permadiff_common::terminal;
use permadiff_common::{Error, Result};
use semver::Version;
use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A new layout takes a new name.
const LAYOUT: &str = "providers-v1";

/// Each has its own folder: their builds of one version differ, and `--source` must tell them apart.
const ORIGINS: [Source; 2] = [Source::Conda, Source::Registry];

/// `ORIGIN/NAMESPACE/NAME/VERSION/` folders that each hold one binary.
pub(super) struct Cache {
    root: PathBuf,
}

/// The right to change the cache, with a scratch folder on the cache's file system.
pub(super) struct Download {
    // Declared first, so that it is deleted before the lock is released.
    folder: TempDir,
    _lock: File,
}

impl Download {
    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Cache {
    /// The cache in `PERMADIFF_CACHE`, or in the platform's folder for caches.
    pub(super) fn open() -> Result<Self> {
        let chosen = std::env::var_os("PERMADIFF_CACHE").filter(|path| !path.is_empty());
        let folder = chosen
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("permadiff")))
            .ok_or_else(|| {
                Error::Environment("there is no home folder; set PERMADIFF_CACHE".into())
            })?;
        let folder = std::path::absolute(&folder).map_err(|cause| unwritable(&folder, &cause))?;
        Ok(Self { root: folder.join(LAYOUT) })
    }

    pub(super) fn installed(&self) -> Vec<Installed> {
        let mut found = Vec::new();
        for origin in ORIGINS {
            for (address, version, folder) in binary::releases(&self.shelf(origin)) {
                let file = binary::find(&address, &folder, 0);
                found.extend(file.map(|file| Installed::release(&address, version, file, origin)));
            }
        }
        found
    }

    /// Waits for other writers, then deletes what killed ones left.
    pub(super) fn new_download(&self) -> Result<Download> {
        let failed = |cause| unwritable(&self.root, &cause);
        let parent = self.root.join("download");
        fs::create_dir_all(&parent).map_err(failed)?;
        let lock = File::create(self.root.join("lock")).map_err(failed)?;
        let acquired = || match lock.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        };
        if !acquired()? {
            terminal::note("waiting for another permadiff to finish with the provider cache");
            waiting::until(acquired)?;
        }
        for stale in binary::children(&parent) {
            // It is in nobody's way, and the next writer tries again.
            let _ = fs::remove_dir_all(stale);
        }
        Ok(Download { folder: TempDir::new_in(&parent).map_err(failed)?, _lock: lock })
    }

    /// Moves `file`, which is in the download folder, into the cache.
    pub(super) fn insert(
        &self,
        download: &Download,
        file: &Path,
        address: &Address,
        version: Version,
        origin: Source,
    ) -> Result<Installed> {
        let name = binary::file_name(address, &version);
        let parent = self.shelf(origin).join(address.namespace()).join(address.name());
        let folder = parent.join(version.to_string());
        let publish = || {
            let ready = download.path().join("ready");
            fs::create_dir(&ready)?;
            fs::set_permissions(file, Permissions::from_mode(0o755))?;
            // Otherwise a power cut could leave a short file under the final name.
            File::open(file)?.sync_all()?;
            fs::rename(file, ready.join(&name))?;
            fs::create_dir_all(&parent)?;
            if folder.exists() {
                // Something else has deleted or spoiled its binary.
                fs::remove_dir_all(&folder)?;
            }
            fs::rename(&ready, &folder)
        };
        publish().map_err(|cause| unwritable(&folder, &cause))?;
        let installed = Installed::release(address, version, folder.join(name), origin);
        Ok(Installed { fetched: true, ..installed })
    }

    /// Deletes `provider` if this cache holds it.
    pub(super) fn remove(&self, download: &Download, provider: &Installed) -> Result<()> {
        let Some(folder) = self.folder_of(provider).filter(|it| it.exists()) else { return Ok(()) };
        let doomed = download.path().join("doomed");
        fs::rename(folder, &doomed)
            .and_then(|()| fs::remove_dir_all(&doomed))
            .map_err(|cause| unwritable(folder, &cause))
    }

    /// The folder of `provider`, if this cache holds it.
    pub(super) fn folder_of<'a>(&self, provider: &'a Installed) -> Option<&'a Path> {
        let owned = provider.origin.is_some_and(|it| provider.binary.starts_with(self.shelf(it)));
        if owned { provider.binary.parent() } else { None }
    }

    fn shelf(&self, origin: Source) -> PathBuf {
        self.root.join(origin.to_string())
    }
}

/// A failure to write `path`, which is in the cache, with the way out.
pub(super) fn unwritable(path: &Path, cause: &io::Error) -> Error {
    // Scratch names mean nothing to the user.
    let path = path.ancestors().find(|above| above.ends_with(LAYOUT)).unwrap_or(path);
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::cannot_write(
            path,
            "the disk is full; free some space (`permadiff providers prune` deletes cached \
             providers), or set PERMADIFF_CACHE to a folder on another disk",
        ),
        _ => Error::cannot_write(path, format_args!("{cause}; PERMADIFF_CACHE moves the cache")),
    }
}
