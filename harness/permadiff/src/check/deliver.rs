//! Prints the fixes as a patch, or writes them into the user's files.

use super::fix::Change;
use super::{Outcome, note};
use crate::input;
use permadiff_common::{Error, Result, terminal};
use permadiff_hcl::edit::combine;
use permadiff_hcl::text;
use serde_json::{Value, json};
use similar::TextDiff;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

struct ChangedFile {
    path: PathBuf,
    old: String,
    new: String,
}

impl Outcome {
    /// The files that the fixes change. A note says why each other fix is left to the user.
    fn changed_files(&self) -> Result<Vec<ChangedFile>> {
        let (mut files, mut edits) = (Vec::new(), Vec::new());
        let conflicts = self.blocks_that_disagree();
        for verdict in &self.verdicts {
            let Some(resource) = &verdict.resource else { continue };
            let refuse = |why: &str| note(&format!("{} is not corrected: {why}", resource.address));
            match &verdict.fix.change {
                Change::None => {}
                Change::Left(why) => refuse(why),
                Change::Document { path, old, new } => {
                    files.push(ChangedFile {
                        path: path.clone(),
                        old: old.clone(),
                        new: new.clone(),
                    });
                }
                Change::Edits(_)
                    if resource.location.as_ref().is_some_and(|it| conflicts.contains(it)) =>
                {
                    refuse("another instance of its block does not need the same fix");
                }
                Change::Edits(own) => edits.extend(own.iter().cloned()),
            }
        }
        for file in combine(edits)? {
            files.push(ChangedFile { path: file.file, old: file.old_text, new: file.new_text });
        }
        Ok(files)
    }

    /// The locations of the blocks whose instances call for different edits, or some for none.
    fn blocks_that_disagree(&self) -> BTreeSet<&String> {
        let (mut first, mut conflicts) =
            (HashMap::new(), BTreeSet::from_iter(&self.settled_blocks));
        for verdict in &self.verdicts {
            let Some(location) = verdict.resource.as_ref().and_then(|it| it.location.as_ref())
            else {
                continue;
            };
            let edits = match &verdict.fix.change {
                Change::Edits(edits) => Vec::from_iter(edits.iter().map(|it| &it.replacements)),
                _ => Vec::new(),
            };
            if *first.entry(location).or_insert_with(|| edits.clone()) != edits {
                conflicts.insert(location);
            }
        }
        conflicts
    }

    /// What `--fix` prints: a patch, or the corrected definitions if there is only one input and it
    /// is no Terraform configuration.
    pub(crate) fn print_fixes(&self, as_patch: bool) -> Result<()> {
        let without_line_end =
            |text: &str| terminal::print(text.strip_suffix('\n').unwrap_or(text));
        if as_patch {
            let patch = patch(&self.changed_files()?);
            return if patch.is_empty() { Ok(()) } else { without_line_end(&patch) };
        }
        let is_alone = self.diagnoses().count() == 1;
        for verdict in &self.verdicts {
            let is_changed = verdict.diagnosis.as_ref().is_some_and(|it| it.fixed.is_some());
            match (&verdict.fix.text, &verdict.fix.change, &verdict.resource) {
                (Some(text), ..) if is_alone || is_changed => without_line_end(text)?,
                (None, Change::Left(why), Some(resource)) => {
                    note(&format!("{} is not corrected: {why}", resource.address));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds what `--fix` prints to the JSON `document`.
    pub(crate) fn add_fixes(&self, document: &mut Value) -> Result<()> {
        let definitions = self.verdicts.iter().filter(|verdict| verdict.diagnosis.is_some());
        for (index, verdict) in definitions.enumerate() {
            document["definitions"][index]["fixed"] = json!(verdict.fix.text);
        }
        document["patch"] = json!(patch(&self.changed_files()?));
        Ok(())
    }

    pub(crate) fn write_fixes(&mut self) -> Result<()> {
        for ChangedFile { path, old, new } in self.changed_files()? {
            let written = input::read(&path).and_then(|bytes| {
                if !text::decode(&bytes).is_ok_and(|now| now == old) {
                    return Err(Error::cannot_write(&path, "it has changed since it was read"));
                }
                input::write::replace(&path, &bytes, &new)
            });
            match written {
                Ok(()) => note(&format!("rewrote {}", path.display())),
                Err(error) => self.errors.push(error),
            }
        }
        Ok(())
    }
}

/// A unified diff, which `git apply` and `patch -p1` take in the working folder.
fn patch(files: &[ChangedFile]) -> String {
    let working = Path::new(".").canonicalize().unwrap_or_default();
    let one = |ChangedFile { path, old, new }: &ChangedFile| {
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let name = real.strip_prefix(&working).unwrap_or(path).display().to_string();
        let [before, after] = ["a", "b"].map(|side| match format!("{side}/{name}") {
            name if name.contains(|it: char| it.is_control() || it == '"') => format!("{name:?}"),
            name if name.contains(' ') => name + "\t",
            name => name,
        });
        // The text has lost its byte order mark, which is a part of the first line.
        let has_mark =
            input::read(path).is_ok_and(|bytes| bytes.starts_with("\u{feff}".as_bytes()));
        let [old, new] =
            [old, new].map(|text| format!("{}{text}", if has_mark { "\u{feff}" } else { "" }));
        TextDiff::from_lines(&old, &new).unified_diff().header(&before, &after).to_string()
    };
    files.iter().map(one).collect()
}
