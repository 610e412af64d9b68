//! The versions in a `.terraform.lock.hcl` file.

use permadiff_common::Result;
use permadiff_hcl::text;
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
    Ok(parse(&text::decode(&bytes).map_err(|problem| problem.in_file(path.display()))?))
}

/// Terraform writes this file itself, with each version on a line of its own.
fn parse(text: &str) -> BTreeMap<String, Version> {
    let (mut versions, mut provider) = (BTreeMap::new(), None);
    for line in text.lines().map(str::trim) {
        let Some(quoted) = line.split('"').nth(1) else { continue };
        if line.starts_with("provider") {
            provider = quoted.split_once('/').map(|(_host, address)| address.to_ascii_lowercase());
        } else if line.starts_with("version") {
            versions.extend(provider.take().zip(quoted.parse().ok()));
        }
    }
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_provider_has_its_own_version() {
        let text = "provider \"r/a/b\" {\r\n  version = \"1.2.3\"\r\n  hashes = [\"h1:x\"]\r\n}\r\n\
                    provider \"r/Other/c\" {\n  constraints = \"2.0.0\"\n  version = \"4.5.6\"\n}\n";
        let expected = [("a/b", Version::new(1, 2, 3)), ("other/c", Version::new(4, 5, 6))];
        assert_eq!(parse(text), expected.map(|(name, it)| (name.to_owned(), it)).into());
    }
}
