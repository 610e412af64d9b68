//! Where a server's programs come from: PATH, else conda-forge, else container images.

use super::{Server, containers};
use crate::emulator::variable;
use crate::options::image_name;
use permadiff_common::cache::{self, unwritable};
use permadiff_common::conda::{Conda, Task};
use permadiff_common::{Error, Result, interrupt, terminal};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fmt, fs, io};

/// The folder in the cache. A new layout takes a new name.
const LAYOUT: &str = "servers-v1";

/// An environment counts only once it has this file. It cannot be made elsewhere and then renamed,
/// since conda writes its path into the programs.
const COMPLETE: &str = "complete";

/// Debian keeps PostgreSQL's server off PATH, in `VERSION/bin` below this folder.
const DEBIAN_POSTGRESQL: &str = "/usr/lib/postgresql";

pub(super) struct Program {
    pub(super) name: &'static str,
    /// The variable that names another image, and the official one. A program without an image
    /// is not needed in a container.
    pub(super) image: Option<(&'static str, &'static str)>,
}

/// Each program, by its name.
#[derive(Clone)]
pub(super) enum Programs {
    Local(BTreeMap<&'static str, PathBuf>),
    Images(BTreeMap<&'static str, String>),
}

impl Programs {
    /// The first answer for each server is kept, since the network may be gone later.
    pub(super) fn find(server: Server) -> Result<Self> {
        static FOUND: [Mutex<Option<Result<Programs>>>; Server::ALL.len()] =
            [const { Mutex::new(None) }; _];
        let mut found = FOUND[server as usize].lock().unwrap_or_else(PoisonError::into_inner);
        found.get_or_insert_with(|| Self::search(server)).clone()
    }

    fn search(server: Server) -> Result<Self> {
        let mut variables = server.recipe().programs.iter().filter_map(|program| program.image);
        if variables.any(|(name, _)| variable(name).is_some()) {
            return images(server);
        }
        if let Some(programs) = installed(server) {
            return Ok(programs);
        }
        let no_conda = match from_conda(server) {
            Err(cause) if !interrupt::requested() => cause,
            outcome => return outcome,
        };
        match images(server) {
            Ok(programs) => {
                terminal::note(terminal::inert(&format!("using Docker, since {no_conda}")));
                Ok(programs)
            }
            Err(no_docker) => Err(Error::Environment(format!(
                "the backend {} needs a {} server. Do one of these:\n  \
                 put {} on PATH\n  \
                 install micromamba, which fetches it from conda-forge ({no_conda})\n  \
                 start Docker, which runs it in a container ({no_docker})\n  \
                 name a throwaway server of your own with --provider-config FILE",
                server.name(),
                server.title(),
                names(server),
            ))),
        }
    }
}

impl fmt::Display for Programs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each: Vec<_> = match self {
            Self::Local(paths) => paths.values().map(|path| path.display().to_string()).collect(),
            Self::Images(images) => images.values().cloned().collect(),
        };
        out.write_str(&each.join(", "))
    }
}

fn names(server: Server) -> String {
    Vec::from_iter(server.recipe().programs.iter().map(|program| program.name)).join(", ")
}

/// All programs of `server`, if `locate` finds each.
fn all(server: Server, locate: impl Fn(&str) -> Option<PathBuf>) -> Option<Programs> {
    let programs = server.recipe().programs.iter();
    let paths = programs.map(|program| Some((program.name, locate(program.name)?)));
    paths.collect::<Option<_>>().map(Programs::Local)
}

fn all_in(server: Server, folder: &Path) -> Option<Programs> {
    all(server, |name| which::which(folder.join(name)).ok())
}

fn installed(server: Server) -> Option<Programs> {
    let on_path = all(server, |name| std::path::absolute(which::which(name).ok()?).ok());
    on_path.or_else(|| {
        // Whoever leaves the system's programs off PATH does not want these either.
        which::which("pg_config").or_else(|_| which::which("pg_lsclusters")).ok()?;
        let versions = fs::read_dir(DEBIAN_POSTGRESQL).ok()?.flatten().filter_map(|entry| {
            let version: u32 = entry.file_name().to_str()?.parse().ok()?;
            Some((version, all_in(server, &entry.path().join("bin"))?))
        });
        Some(versions.max_by_key(|(version, _)| *version)?.1)
    })
}

fn from_conda(server: Server) -> Result<Programs> {
    let (root, packages) = (cache::folder(LAYOUT)?, server.recipe().packages);
    let prefix = root.join(packages.join("+").replace("==", "-"));
    let cached = || all_in(server, &prefix.join("bin")).filter(|_| prefix.join(COMPLETE).exists());
    if let Some(programs) = cached() {
        return Ok(programs);
    }
    let client = Conda::on_path()
        .ok_or_else(|| Error::Environment("no micromamba, mamba or conda is on PATH".into()))?;
    let _lock = cache::lock(&root, "the server cache")?;
    // Another process may have fetched them while this one waited for the lock.
    if let Some(programs) = cached() {
        return Ok(programs);
    }
    let wanted = packages.join(" and ").replace("==", " ");
    terminal::note(format_args!("fetching {wanted} from conda-forge"));
    let scratch = &root.join("download");
    // A fetch that was killed has left these.
    remove(scratch).and_then(|()| remove(&prefix))?;
    fs::create_dir(scratch).map_err(|cause| unwritable(scratch, &cause))?;
    let (action, alternative) = (&format!("fetch {wanted}"), "use one of the other ways");
    let fetched =
        client.install(packages, &["--copy"], &prefix, &Task { action, alternative, scratch });
    remove(scratch)?;
    if let Err(cause) = fetched {
        return remove(&prefix).and(Err(cause));
    }
    fs::write(prefix.join(COMPLETE), "").map_err(|cause| unwritable(&prefix, &cause))?;
    cached().ok_or_else(|| {
        Error::Environment(format!("conda-forge's {wanted} lacks one of {}", names(server)))
    })
}

fn remove(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(unwritable(folder, &cause)),
        _ => Ok(()),
    }
}

fn images(server: Server) -> Result<Programs> {
    let mut images = BTreeMap::new();
    for program in server.recipe().programs {
        let Some((name, official)) = program.image else { continue };
        let image = image_name(&variable(name).unwrap_or_else(|| official.to_owned()));
        let unfit = |_| Error::Usage(format!("{name}: expected an image such as {official}"));
        images.insert(program.name, image.map_err(unfit)?);
    }
    containers::obtain_all(images.values())?;
    Ok(Programs::Images(images))
}
