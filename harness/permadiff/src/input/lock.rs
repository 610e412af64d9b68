//! The versions in a `.terraform.lock.hcl` file.

use permadiff_common::Result;
use permadiff_hcl::Source;
use permadiff_hcl::hcl_edit::structure::Block;
use permadiff_hcl::text::{self, Problem};
use semver::Version;
use std::collections::BTreeMap;
use std::path::Path;

/// The version of each provider that the lock file in `folder` selects, by `NAMESPACE/NAME`.
pub(crate) fn locked_versions(folder: &Path) -> Result<BTreeMap<String, Version>> {
    let path = folder.join(".terraform.lock.hcl");
    if !path.is_file() {
        return Ok(BTreeMap::new());
    }
    let bytes = super::read(&path)?;
    let text = text::decode(&bytes).map_err(|problem| problem.in_file(path.display()))?;
    Ok(parse(&Source::new(path.display().to_string(), &text))?)
}

fn parse(source: &Source) -> Result<BTreeMap<String, Version>, Problem> {
    let locked = |provider: &Block| {
        let (_host, address) = provider.labels.first()?.split_once('/')?;
        let version = provider.body.get_attribute("version")?.value.as_str()?.parse().ok()?;
        Some((address.to_ascii_lowercase(), version))
    };
    Ok(source.body()?.get_blocks("provider").filter_map(locked).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions(text: &str) -> Result<BTreeMap<String, Version>, Problem> {
        parse(&Source::new("lock", text))
    }

    #[test]
    fn each_provider_has_its_own_version() {
        let text = "provider \"r/a/b\" {\r\n  version = \"1.2.3\"\r\n  hashes = [\"h1:x\"]\r\n}\r\n\
                    provider \"r/Other/c\" {\n  constraints = \"2.0.0\"\n  version = \"4.5.6\"\n}\n";
        let expected = [("a/b", Version::new(1, 2, 3)), ("other/c", Version::new(4, 5, 6))];
        assert_eq!(versions(text), Ok(expected.map(|(name, it)| (name.to_owned(), it)).into()));
    }

    #[test]
    fn a_version_in_a_comment_does_not_count() {
        let text = "/*\nprovider \"r/a/old\" {\n  version = \"1.0.0\"\n}\n*/\n\
                    provider \"r/a/b\" { version = \"2.0.0\" }\n";
        assert_eq!(versions(text), Ok([("a/b".to_owned(), Version::new(2, 0, 0))].into()));
    }

    #[test]
    fn an_unfinished_merge_is_refused_at_its_line() {
        let text = "provider \"r/a/b\" {\n<<<<<<< ours\n  version = \"1.0.0\"\n=======\n";
        assert!(versions(text).unwrap_err().to_string().starts_with("lock:2:1: "));
    }
}
