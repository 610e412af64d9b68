//! Which of a provider's resource types a run generates.

use permadiff_common::{Error, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::generate::from_schema::stem;
use permadiff_engine::hints::{Hints, matches_any};
use std::collections::HashSet;

#[derive(Clone)]
pub(crate) struct Selection {
    pub(crate) types: Vec<String>,
    /// The further types that examples may use as prerequisites.
    pub(crate) prerequisites: Vec<String>,
    /// The types that were asked for, and that the hints leave out.
    pub(crate) left_out: Vec<String>,
}

impl Selection {
    /// Without `globs`, every type is asked for. On a server that is not thrown away, only the
    /// types that the user or the hints name are ever created.
    pub(crate) fn new(
        offered: &[&str],
        globs: &[String],
        hints: &Hints,
        is_throwaway: bool,
    ) -> Result<Self> {
        for glob in globs {
            let glob = std::slice::from_ref(glob);
            let matching = Vec::from_iter(offered.iter().filter(|name| matches_any(glob, name)));
            if matching.is_empty() {
                let examples = offered[..offered.len().min(3)].join(", ");
                return Err(Error::Usage(format!(
                    "--resource {} matches none of the provider's {} types, such as {examples}",
                    glob[0],
                    offered.len()
                )));
            }
            if !matching.iter().any(|name| hints.allows(name)) {
                return Err(Error::Usage(format!(
                    "--resource {}: the hints leave this out, as they do with types that would reach \
                     beyond the run or cannot work on its server",
                    glob[0]
                )));
            }
        }
        let in_hints: HashSet<String> =
            hints.examples.iter().map(|it| stem(&it.resource_type)).collect();
        let (types, prerequisites, left_out) = Default::default();
        let mut selection = Self { types, prerequisites, left_out };
        for &name in offered {
            // It has a generator of its own, which `fuzz` uses if it is named alone.
            if name == RESOURCE_TYPE {
                selection.prerequisites.push(name.to_owned());
                if matches_any(globs, name) {
                    selection.left_out.push(name.to_owned());
                }
                continue;
            }
            let list = match (globs.is_empty() || matches_any(globs, name), hints.allows(name)) {
                (true, true) => &mut selection.types,
                (true, false) => &mut selection.left_out,
                (false, true) if is_throwaway || in_hints.contains(&stem(name)) => {
                    &mut selection.prerequisites
                }
                (false, _) => continue,
            };
            list.push(name.to_owned());
        }
        if selection.types.is_empty() {
            return Err(Error::Usage("the hints leave out every type of the provider".into()));
        }
        Ok(selection)
    }

    pub(super) fn all(&self) -> Vec<&str> {
        self.types.iter().chain(&self.prerequisites).map(String::as_str).collect()
    }
}
