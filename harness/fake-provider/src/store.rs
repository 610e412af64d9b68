//! The server that the provider manages: one JSON document for each resource.

use crate::Result;
use serde_json::Value as Json;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

#[derive(Default)]
pub(crate) struct Store {
    pub(crate) directory: Option<PathBuf>,
    /// Holds the documents if there is no directory.
    memory: BTreeMap<String, Json>,
    /// What this process has deleted.
    pub(crate) deleted: BTreeSet<String>,
}

/// A file name for a resource, whatever characters its name has.
pub(crate) fn key(type_name: &str, name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    format!("{type_name}.{}.json", name.bytes().map(escape).collect::<String>())
}

impl Store {
    /// Null if there is no such resource.
    pub(crate) fn get(&self, key: &str) -> Result<Json> {
        match &self.directory {
            None => Ok(self.memory.get(key).cloned().unwrap_or_default()),
            Some(directory) if !directory.join(key).exists() => Ok(Json::Null),
            Some(directory) => Ok(serde_json::from_slice(&fs::read(directory.join(key))?)?),
        }
    }

    pub(crate) fn put(&mut self, key: &str, document: &Json) -> Result<()> {
        if let Some(directory) = &self.directory {
            fs::create_dir_all(directory)?;
            fs::write(directory.join(key), document.to_string())?;
        } else {
            self.memory.insert(key.to_owned(), document.clone());
        }
        Ok(())
    }

    pub(crate) fn delete(&mut self, key: &str) -> Result<()> {
        match &self.directory {
            Some(directory) if directory.join(key).exists() => {
                fs::remove_file(directory.join(key))?
            }
            _ => drop(self.memory.remove(key)),
        }
        self.deleted.insert(key.to_owned());
        Ok(())
    }
}
