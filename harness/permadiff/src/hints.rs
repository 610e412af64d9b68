//! Where the generator's hints come from: the built-in files, the user's file, and folders of code.

mod folder;
#[cfg(test)]
mod tests;

pub use folder::{Examples, examples};

use crate::format;
use crate::input;
use permadiff_common::Result;
use permadiff_engine::hints::Hints;
use permadiff_hcl::text;
use std::path::Path;

const BUILT_IN: [(&str, &str); 5] = [
    ("aws", include_str!("../hints/aws-documents.toml")),
    ("aws", include_str!("../hints/aws.toml")),
    ("kubernetes", include_str!("../hints/kubernetes.toml")),
    ("postgresql", include_str!("../hints/postgresql.toml")),
    ("vault", include_str!("../hints/vault.toml")),
];

/// The hints for AWS, and for a provider with a built-in server. They are empty for any other.
pub fn built_in(provider_name: &str) -> Hints {
    let mut hints = Hints::default();
    for (_, text) in BUILT_IN.iter().filter(|(name, _)| *name == provider_name) {
        hints.extend(format::hints::parse(text).expect("a test reads every built-in file"));
    }
    hints
}

pub fn load(path: &Path) -> Result<Hints> {
    let hints = text::decode(&input::read(path)?).and_then(|text| format::hints::parse(&text));
    Ok(hints.map_err(|problem| problem.in_file(path.display()))?)
}
