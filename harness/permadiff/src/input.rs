//! Reads users' files, and standard input, within the limits.

use permadiff_common::{Error, Result};
use permadiff_ecs::input::{self, Definition, Input, Kind, MAX_FILE_BYTES};
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub struct Loaded {
    /// What to call it in messages.
    pub name: String,
    /// Its bytes, if it is one JSON definition, which can be rewritten.
    pub document: Option<Vec<u8>>,
    pub input: Input,
}

impl Loaded {
    /// The definition that `definition` becomes, this being its file after an edit.
    pub fn counterpart(&self, definition: &Definition) -> Option<&Definition> {
        match &self.input.definitions[..] {
            [only] if only.name.is_none() || definition.name.is_none() => Some(only),
            all => all.iter().find(|other| other.name == definition.name),
        }
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The task definitions at `path`: a file, a folder of `.tf` files, or `-` for standard input.
pub fn load(path: &Path) -> Result<Loaded> {
    let name = name_of(path);
    let is_folder = !is_stdin(path) && path.is_dir();
    let folder = if is_folder { path } else { path.parent().unwrap_or(path) };
    let mut document = None;
    let mut input = if is_folder {
        configuration(&files_in(folder)?, None, folder)?
    } else {
        let bytes = read(path)?;
        if path.extension().is_some_and(|it| it == "tf") || input::is_configuration(&bytes) {
            one_of_a_configuration((name.clone(), bytes), folder)?
        } else {
            let input = input::parse(&name, &bytes)?;
            document = input.kind.is_document().then_some(bytes);
            input
        }
    };
    let lock = folder.join(".terraform.lock.hcl");
    let may_be_locked = matches!(input.kind, Kind::Configuration | Kind::Plan);
    if may_be_locked && input.provider_version.is_none() && lock.is_file() {
        input.provider_version = input::locked_version(&read(&lock)?);
    }
    Ok(Loaded { name, document, input })
}

fn name_of(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// One `.tf` file. The rest of its folder is read only if the file does not stand alone.
fn one_of_a_configuration(file: (String, Vec<u8>), folder: &Path) -> Result<Input> {
    let mut files = vec![file];
    let alone = configuration(&files, None, folder);
    let is_whole = |input: &Input| input.definitions.iter().all(|it| it.unknown.is_empty());
    if alone.as_ref().is_ok_and(is_whole) {
        return alone;
    }
    let name = files[0].0.clone();
    let others = files_in(folder).unwrap_or_default();
    files.extend(others.into_iter().filter(|(other, _)| *other != name));
    match (configuration(&files, Some(&name), folder), alone) {
        (Err(_), Ok(input)) => Ok(input),
        (together, _) => together,
    }
}

fn configuration(files: &[(String, Vec<u8>)], only: Option<&str>, folder: &Path) -> Result<Input> {
    let reader =
        |path: &str| read(&Path::new(".").join(folder).join(path)).map_err(|e| e.to_string());
    Ok(input::parse_configuration(files, only, (&folder.to_string_lossy(), &reader))?)
}

/// The files of `folder` that Terraform loads unasked, in its order.
fn files_in(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let failed = |cause| Error::cannot_read(folder, cause);
    let mut names = Vec::new();
    for entry in Path::new(".").join(folder).read_dir().map_err(failed)? {
        let name = entry.map_err(failed)?.file_name().to_string_lossy().into_owned();
        let is_automatic = name.ends_with(".auto.tfvars");
        let is_loaded = is_automatic || name.ends_with(".tf") || name == "terraform.tfvars";
        if is_loaded && !name.starts_with('.') && folder.join(&name).is_file() {
            names.push((is_automatic, name));
        }
    }
    names.sort();
    let paths = names.iter().map(|(_, name)| folder.join(name));
    paths.map(|path| Ok((name_of(&path), read(&path)?))).collect()
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let name = name_of(path);
    let failed = |cause| Error::cannot_read(Path::new(&name), cause);
    let (source, size): (Box<dyn Read>, u64) = if is_stdin(path) {
        (Box::new(std::io::stdin().lock()), 0)
    } else {
        let file = File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        (Box::new(file), size)
    };
    let limit = MAX_FILE_BYTES as u64;
    if size > limit {
        return Err(input::too_large().in_file(&name).into());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    source.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}
