//! The corrected definition, in the form of the file that it came from.

use super::UserTask;
use crate::format::diagnosis::{Diagnosis, Status};
use permadiff_common::{Error, Result};
use permadiff_ecs::input::{self, Kind};
use permadiff_ecs::terraform;
use permadiff_hcl::text;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

/// The text of `user_task` as it settles, or why there is none. `document` is its file, if that is JSON.
pub(crate) fn corrected(
    user_task: &UserTask,
    diagnosis: &Diagnosis,
    document: Option<&[u8]>,
) -> Result<String, String> {
    let task = match (&diagnosis.fixed, diagnosis.status) {
        (Some(fixed), _) => fixed,
        (None, Status::Settles) => &user_task.task,
        (None, _) => return Err("there is no checked fix".to_owned()),
    };
    if !user_task.definition.unknown.is_empty() {
        return Err("it holds stand-ins, so make the change by hand".to_owned());
    }
    if let Some(bytes) = document {
        let rewritten = input::rewrite(bytes, task);
        let decoded = rewritten.and_then(|bytes| text::decode(&bytes).map(String::from));
        return decoded.map_err(|problem| problem.to_string());
    }
    let address = user_task.definition.name.as_deref().unwrap_or_default();
    Ok(match (user_task.kind, address.split(['.', '[']).nth(1)) {
        (Kind::Configuration, Some(name)) => terraform::to_hcl(name, task),
        _ => format!("{task:#}\n"),
    })
}

/// Replaces the file at `path`, which held `original`, by `text` in the same encoding. Whatever
/// happens, the file holds one or the other.
pub(crate) fn write(path: &Path, original: &[u8], text: &str) -> Result<()> {
    let replace = || {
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
    replace().map_err(|cause| Error::cannot_write(path, cause))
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

        write(&link, b"old", "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o640);
        assert!(write(&link, b"old", "newer").unwrap_err().to_string().contains("has changed"));
        assert_eq!(std::fs::read(&file).unwrap(), b"new");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
