//! The tool's own store of providers. A version enters and leaves it by one rename, so readers
//! need no lock.

use super::{Address, Installed, Source, binary, checksum};
use permadiff_common::Result;
use permadiff_common::cache::{self, unwritable};
use semver::Version;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A new layout takes a new name.
const LAYOUT: &str = "providers-v1";

/// Each has its own folder: their builds of one version differ, and `--source` must tell them apart.
const ORIGINS: [Source; 2] = [Source::Conda, Source::Registry];

/// `ORIGIN/NAMESPACE/NAME/VERSION/` folders that each hold one binary and its checksum.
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
    pub(super) fn open() -> Result<Self> {
        Ok(Self { root: cache::folder(LAYOUT)? })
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
        let lock = cache::lock(&self.root, "the provider cache")?;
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
            checksum::record(&ready.join(&name))?;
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
