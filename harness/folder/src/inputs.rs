//! The values of the root module's variables, and the workspace, in Terraform's precedence.

use crate::code::{Text, literal};
use crate::types::Type;
use permadiff_common::{Error, Result};
use permadiff_hcl::hcl_edit::{Span, parser};
use permadiff_hcl::text::{self, Problem};
use permadiff_hcl::tree::{Module, Place};
use permadiff_hcl::write::quoted;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// What the command line and the environment say about a folder.
#[derive(Clone, Default)]
pub struct Settings {
    /// In the order of the command line.
    pub assignments: Vec<Assignment>,
    /// Of these, `TF_VAR_*`, `TF_WORKSPACE` and `TF_DATA_DIR` are read.
    pub environment: BTreeMap<String, String>,
    pub workspace: Option<String>,
    /// Restricts the check to the resources and module calls in this file of the root module.
    pub only: Option<PathBuf>,
}

#[derive(Clone)]
pub enum Assignment {
    /// `--var NAME=VALUE`.
    Var { name: String, value: String },
    /// `--var-file`. A relative path starts at the current directory.
    VarFile(PathBuf),
}

#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) values: BTreeMap<String, Text>,
    /// Nothing if none is selected.
    pub(crate) workspace: Option<String>,
    /// The values files that lie in the folder, but that nothing told us to read.
    pub(crate) unread: Vec<PathBuf>,
}

impl Inputs {
    pub(crate) fn read(root: &Module, settings: &Settings) -> Result<Self> {
        let mut inputs = Self { workspace: workspace(root, settings), ..Self::default() };
        for (key, value) in &settings.environment {
            if let Some(name) = key.strip_prefix("TF_VAR_")
                && root.variables.contains_key(name)
            {
                inputs.assign(root, name, value)?;
            }
        }
        let (automatic, mut unread): (Vec<_>, _) =
            values_files(&root.folder).into_iter().partition(|path| rank(path).is_some());
        for wanted in 0..3 {
            for path in automatic.iter().filter(|path| rank(path) == Some(wanted)) {
                inputs.read_file(path)?;
            }
        }
        for assignment in &settings.assignments {
            match assignment {
                Assignment::Var { name, value } => inputs.assign(root, name, value)?,
                Assignment::VarFile(path) => {
                    inputs.read_file(path)?;
                    unread.retain(|other| other.canonicalize().ok() != path.canonicalize().ok());
                }
            }
        }
        Ok(Self { unread, ..inputs })
    }

    fn assign(&mut self, root: &Module, name: &str, value: &str) -> Result<()> {
        let Some(variable) = root.variables.get(name) else {
            let folder = dot_if_empty(&root.folder).display();
            return Err(Error::Usage(format!("--var {name}: {folder} declares no such variable")));
        };
        let is_text = variable.attribute("type").is_none()
            || matches!(Type::of(variable), Type::Bool | Type::Number | Type::String);
        let expression = if is_text { quoted(value) } else { value.trim().to_owned() };
        // Only one whole expression may go into the generated files.
        if parser::parse_expr(&expression).is_err() {
            let cause = format!("the value given for var.{name} is not an expression of its type");
            return Err(Error::Usage(cause));
        }
        self.values.insert(name.to_owned(), Text::expression(&expression, Some(variable.place())));
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> Result<()> {
        let text = read_text(path)?;
        let mut cursor = text::Cursor::new(&text);
        let mut place = |offset| {
            let text::Place { line, column } = cursor.place(offset);
            Place { file: path.to_owned(), line, column }
        };
        if path.extension().is_some_and(|extension| extension == "json") {
            let Ok(Value::Object(values)) = serde_json::from_str(&text) else {
                return Err(Error::cannot_read(path, "it is not a JSON object"));
            };
            for (name, value) in values {
                self.values.insert(name, Text::expression(&literal(&value), Some(place(0))));
            }
            return Ok(());
        }
        let body = parser::parse_body(&text).map_err(|error| {
            Problem::at(&text, error.location().offset(), error.message()).in_file(path.display())
        })?;
        for attribute in body.attributes() {
            let span = attribute.value.span().unwrap_or_default();
            let written = text.get(span.clone()).unwrap_or_default();
            let value = Text::expression(written, Some(place(span.start)));
            self.values.insert(attribute.key.as_str().to_owned(), value);
        }
        Ok(())
    }
}

/// The text of a values file or a template.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let metadata = path.metadata().map_err(|error| Error::cannot_read(path, error))?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(Error::cannot_read(path, "it is not a regular file of at most 4 MiB"));
    }
    let bytes = std::fs::read(path).map_err(|error| Error::cannot_read(path, error))?;
    Ok(text::decode(&bytes).map_err(|problem| problem.in_file(path.display()))?.into_owned())
}

pub(crate) fn dot_if_empty(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

fn workspace(root: &Module, settings: &Settings) -> Option<String> {
    let variable = |name| settings.environment.get(name).filter(|it| !it.is_empty()).cloned();
    settings.workspace.clone().or_else(|| variable("TF_WORKSPACE")).or_else(|| {
        let data_dir = variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".to_owned());
        let name = read_text(&root.folder.join(data_dir).join("environment")).ok()?;
        Some(name.trim().to_owned()).filter(|name| !name.is_empty())
    })
}

fn values_files(folder: &Path) -> Vec<PathBuf> {
    let entries = dot_if_empty(folder).read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut paths: Vec<_> = names
        .filter(|name| name.ends_with(".tfvars") || name.ends_with(".tfvars.json"))
        .map(|name| folder.strip_prefix(".").unwrap_or(folder).join(name))
        .collect();
    paths.sort();
    paths
}

/// When Terraform reads this file unasked, if it does. Later files win.
fn rank(path: &Path) -> Option<u8> {
    match path.file_name()?.to_str()? {
        "terraform.tfvars" => Some(0),
        "terraform.tfvars.json" => Some(1),
        name if name.trim_end_matches(".json").ends_with(".auto.tfvars") => Some(2),
        _ => None,
    }
}
