//! Reads users' files, and standard input, within the limits, and writes those files back.

pub(crate) mod lock;
pub(crate) mod plan;
pub(crate) mod walk;
pub(crate) mod write;

use permadiff_common::{Error, Result};
use permadiff_ecs::input::{self, Definition, Input, Kind, MAX_FILE_BYTES, Skipped};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The source address of the provider that has task definitions.
pub(crate) const AWS: &str = "hashicorp/aws";

const STDIN: &str = "<stdin>";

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
    let mut loaded = if is_folder(path) { load_folder(path)? } else { parse(path, &read(path)?)? };
    let input = &mut loaded.input;
    if matches!(input.kind, Kind::Configuration | Kind::Plan) && input.provider_version.is_none() {
        input.provider_version = lock::locked_versions(folder_of(path))?.remove(AWS);
    }
    if let Some(Skipped { name, reason, .. }) =
        input.skipped.first().filter(|_| input.definitions.is_empty())
    {
        return Err(Error::Usage(format!("{name} cannot be read: {reason}")));
    }
    let passed_over =
        input.skipped.iter().map(|it| format!("{} is passed over: {}", it.name, it.reason));
    input.notes.extend(passed_over);
    Ok(loaded)
}

pub(crate) fn is_folder(path: &Path) -> bool {
    !is_stdin(path) && path.is_dir()
}

/// `path` if it is a folder, and else the folder that it lies in.
pub(crate) fn folder_of(path: &Path) -> &Path {
    if is_folder(path) { path } else { path.parent().unwrap_or(path) }
}

/// Whether the file at `path`, which holds `bytes`, is a part of a Terraform configuration.
pub(crate) fn is_configuration(path: &Path, bytes: &[u8]) -> bool {
    let name = path.to_string_lossy();
    [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|end| name.ends_with(end))
        || input::is_configuration(bytes)
}

pub(crate) fn load_folder(folder: &Path) -> Result<Loaded> {
    let input = configuration(&files_in(folder)?, None, folder)?;
    Ok(Loaded { name: name_of(folder), document: None, input })
}

/// The task definitions in the file at `path`, which holds `bytes`.
pub(crate) fn parse(path: &Path, bytes: &[u8]) -> Result<Loaded> {
    let name = name_of(path);
    if path.extension().is_some_and(|it| it == "tf") || input::is_configuration(bytes) {
        let input = one_of_a_configuration((name.clone(), bytes.to_vec()), folder_of(path))?;
        return Ok(Loaded { name, document: None, input });
    }
    let input = input::parse(&name, bytes)?;
    Ok(Loaded { name, document: input.kind.is_document().then(|| bytes.to_vec()), input })
}

pub(crate) fn name_of(path: &Path) -> String {
    if is_stdin(path) { STDIN.to_owned() } else { path.display().to_string() }
}

/// One `.tf` file, with the values that the rest of its folder gives it. If the folder does not
/// load as a whole, the file is read with the folder's values files alone.
fn one_of_a_configuration(file: (String, Vec<u8>), folder: &Path) -> Result<Input> {
    let name = file.0.clone();
    let mut files = vec![file];
    if name != STDIN {
        files.extend(files_in(folder).unwrap_or_default().into_iter().filter(|it| it.0 != name));
    }
    configuration(&files, Some(&name), folder).or_else(|together| {
        files.retain(|(other, _)| *other == name || other.contains(".tfvars"));
        configuration(&files, None, folder).map_err(|_| together)
    })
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
        if input::is_loaded(&name) && folder.join(&name).is_file() {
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
