//! The account that runs PostgreSQL in place of root, which PostgreSQL refuses.

use rustix::process::geteuid;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};

/// The usual id of the user nobody, and of its group.
const NOBODY: u32 = 65534;

/// The folders in `lib` and `share` that PostgreSQL reads. It may share those two with much else.
const NEEDED: [&str; 6] =
    ["postgresql", "extension", "timezone", "timezonesets", "tsearch_data", "zoneinfo"];

const TIME_ZONES: &str = "share/zoneinfo";

#[derive(Clone, Copy)]
pub(super) struct Account {
    pub(super) user: u32,
    pub(super) group: u32,
}

impl Account {
    /// The user nobody, if this process is root's.
    pub(super) fn in_place_of_root() -> Option<Self> {
        geteuid().is_root().then_some(Self { user: NOBODY, group: NOBODY })
    }

    /// Lets the account pass through `folder`, which stays root's.
    pub(super) fn admit(self, folder: &Path) -> io::Result<()> {
        chown(folder, None, Some(self.group))?;
        fs::set_permissions(folder, Permissions::from_mode(0o710))
    }

    pub(super) fn give(self, folder: &Path) -> io::Result<()> {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        chown(folder, Some(self.user), Some(self.group))
    }
}

/// Whether every user may run the program, or enter the folder, at `path`.
pub(super) fn is_public(path: &Path) -> bool {
    let is_open = |path: &Path| {
        path.ancestors().all(|it| fs::metadata(it).is_ok_and(|it| it.permissions().mode() & 1 != 0))
    };
    is_open(path) && path.canonicalize().is_ok_and(|real| is_open(&real))
}

/// Copies `PREFIX/bin/PROGRAM` into `folder`, with the libraries and the data that it finds beside
/// itself. Returns the copy's path.
pub(super) fn copy_program(program: &Path, folder: &Path) -> io::Result<PathBuf> {
    let real = program.canonicalize()?;
    let (Some(prefix), Some(name)) = (real.ancestors().nth(2), real.file_name()) else {
        return Err(io::Error::other(format!("{} is in no `bin` folder", real.display())));
    };
    if !folder.join("bin").exists() {
        make_folder(&folder.join("bin"))?;
        for part in ["lib", "share"].into_iter().filter(|part| prefix.join(part).exists()) {
            copy_folder(&prefix.join(part), &folder.join(part), &|name| {
                NEEDED.iter().any(|needed| name.ends_with(needed))
            })?;
        }
    }
    let mut bytes = fs::read(&real)?;
    // conda has written the prefix as it was given, which may lead through a link.
    for prefix in [prefix].into_iter().chain(program.ancestors().nth(2)) {
        replace_path(&mut bytes, &prefix.join(TIME_ZONES), &folder.join(TIME_ZONES));
    }
    let copy = folder.join("bin").join(name);
    fs::write(&copy, bytes)?;
    fs::set_permissions(&copy, Permissions::from_mode(0o755))?;
    Ok(copy)
}

fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

/// Copies the files of `from`, and those of its folders that are wanted.
fn copy_folder(from: &Path, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    make_folder(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, copy, kind) = (entry.path(), to.join(entry.file_name()), entry.metadata()?);
        if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(&source)?, copy)?;
        } else if kind.is_dir() {
            if is_wanted(&source) {
                copy_folder(&source, &copy, &|_| true)?;
            }
        // A hard link is quicker, but shares the mode of the user's file, which must not change.
        } else if kind.permissions().mode() & 0o4 == 0 || fs::hard_link(&source, &copy).is_err() {
            fs::copy(&source, &copy)?;
            fs::set_permissions(&copy, Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}

/// conda's build has the absolute path of its time zones compiled in, followed by zeros that leave
/// room for another. This changes it as conda does.
fn replace_path(program: &mut [u8], old: &Path, new: &Path) {
    let (old, new) = (old.as_os_str().as_bytes(), new.as_os_str().as_bytes());
    let mut wanted = old.to_vec();
    wanted.resize(old.len().max(new.len()) + 1, 0);
    if let Some(start) = memchr::memmem::find(program, &wanted) {
        let place = &mut program[start..start + wanted.len()];
        place.fill(0);
        place[..new.len()].copy_from_slice(new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_replaced_only_where_there_is_room() {
        let replaced = |program: &[u8], new: &str| {
            let mut program = program.to_vec();
            replace_path(&mut program, Path::new("/old"), Path::new(new));
            program
        };
        assert_eq!(replaced(b"a/old\0\0\0b", "/newer"), b"a/newer\0b");
        assert_eq!(replaced(b"a/old\0b", "/n"), b"a/n\0\0\0b");
        assert_eq!(replaced(b"a/old\0\0b", "/newer"), b"a/old\0\0b");
    }
}
