//! Changes a file that is the user's own.

use permadiff_common::{Error, Result};
use permadiff_hcl::text;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

/// Replaces the file at `path`, which held `original`, by `text` in the same encoding. Whatever
/// happens, the file holds one or the other.
pub(crate) fn replace(path: &Path, original: &[u8], text: &str) -> Result<()> {
    let write = || {
        // A link stays a link.
        let path = path.canonicalize()?;
        let metadata = path.metadata()?;
        if !metadata.is_file() || metadata.permissions().readonly() {
            return Err(std::io::Error::other("it is read-only, or not an ordinary file"));
        }
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(&text::encode_like(text, original))?;
        // Only root can give a file away; for anyone else it becomes theirs, as with any editor.
        let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        file.as_file().set_permissions(metadata.permissions())?;
        file.as_file().sync_all()?;
        if std::fs::read(&path)? != original {
            return Err(std::io::Error::other("it has changed since it was read"));
        }
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::cannot_write(path, cause))
}

/// Waits until no other permadiff is changing the file at `path`, which is made if need be. The
/// others then wait until the result is dropped, or until the file is replaced.
pub(crate) fn lock(path: &Path) -> Result<File> {
    let lock = || {
        std::fs::create_dir_all(super::folder_of(path))?;
        loop {
            let file = File::options().append(true).create(true).read(true).open(path)?;
            let locked = file.metadata()?;
            if !locked.is_file() {
                return Err(std::io::Error::other("it is not an ordinary file"));
            }
            file.lock()?;
            // The one who had the lock may have put another file in its place.
            let current = path.metadata()?;
            if (locked.dev(), locked.ino()) == (current.dev(), current.ino()) {
                return Ok(file);
            }
        }
    };
    lock().map_err(|cause| Error::cannot_write(path, cause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn a_rewritten_file_keeps_its_link_and_mode_and_loses_no_later_change() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("a.json"), folder.path().join("link.json"));
        std::fs::write(&file, "old").unwrap();
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();

        replace(&link, b"old", "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o640);
        assert!(replace(&link, b"old", "newer").unwrap_err().to_string().contains("has changed"));
        assert_eq!(std::fs::read(&file).unwrap(), b"new");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }

    #[test]
    fn no_change_under_the_lock_is_lost() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/count");
        let count = || {
            let _lock = lock(&path).unwrap();
            let old = std::fs::read(&path).unwrap();
            replace(&path, &old, &"x".repeat(old.len() + 1)).unwrap();
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..5).for_each(|_| count()));
            }
        });
        assert_eq!(std::fs::read(&path).unwrap().len(), 40);
    }
}
