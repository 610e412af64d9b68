//! `scenario.toml`: what a saved case is about, and what is expected of it.

mod expectation;
mod verdict;

pub use expectation::{Cause, Expectation, Expected};
pub use verdict::{Conditions, Surprise};

use permadiff_engine::law::Law;
use permadiff_hcl::text::Problem;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The file that makes a folder a scenario.
pub const MANIFEST: &str = "scenario.toml";
pub const MAIN: &str = "main.tf";
/// The edited configuration, under a name that Terraform does not load.
pub const EDIT: &str = "edit.tf.next";

/// The name of the built-in normalizer, where it stands for a provider.
pub const REFERENCE: &str = "reference";

const FORMAT_VERSION: i64 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Planner {
    #[default]
    Terraform,
    /// That of Pulumi's bridge when it still sent the configuration as the proposed state.
    PulumiClassic,
}

impl fmt::Display for Planner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Terraform => "terraform",
            Self::PulumiClassic => "pulumi-classic",
        })
    }
}

/// The content of `scenario.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format_version: i64,
    pub title: String,
    /// A link to the report that it comes from.
    pub source: Option<String>,
    /// The provider's name, such as `aws`, or `reference`.
    #[serde(default = "default_provider")]
    pub provider: String,
    /// The rules of the reference normalizer that are switched off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<String>,
    /// As `--backend` takes it, or `server` for one that `--provider-config` names.
    #[serde(default = "default_backend")]
    pub backend: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub planner: Planner,
    /// Whether the resources are made on the machine's Docker engine.
    #[serde(default, skip_serializing_if = "is_default")]
    pub docker: bool,
    /// Whether advisory and unsure findings must be expected too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub strict: bool,
    /// Laws to check besides those that are always checked and those that an expectation names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub laws: Vec<Law>,
    /// For `upgrades`: the provider that writes the state, as `--provider` takes it.
    pub upgrade_from: Option<String>,
    /// What is expected. A run to which no entry applies is expected to be clean.
    #[serde(default, rename = "expect", skip_serializing_if = "Vec::is_empty")]
    pub expectations: Vec<Expectation>,
}

/// Where a finding was seen, which the scenario that is saved for it must say.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The manifest, but for its title and its expectations.
    pub manifest: Manifest,
    pub version: Option<semver::Version>,
}

fn default_provider() -> String {
    "aws".to_owned()
}

fn default_backend() -> String {
    "twin".to_owned()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The one key that every format has.
#[derive(Deserialize)]
struct Header {
    format_version: toml::Spanned<i64>,
}

impl Manifest {
    /// A scenario for the AWS provider on the twin, with no expectations.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            title: title.into(),
            source: None,
            provider: default_provider(),
            without: Vec::new(),
            backend: default_backend(),
            planner: Planner::default(),
            docker: false,
            strict: false,
            laws: Vec::new(),
            upgrade_from: None,
            expectations: Vec::new(),
        }
    }

    pub fn parse(text: &str) -> Result<Self, Problem> {
        let problem = |error: toml::de::Error| {
            Problem::at(text, error.span().map_or(0, |span| span.start), error.message())
        };
        // The version comes first, so that a later format is not blamed for its new keys.
        let version = toml::from_str::<Header>(text).map_err(problem)?.format_version;
        if *version.get_ref() != FORMAT_VERSION {
            let cause = format!(
                "this is format {}, and this permadiff reads format {FORMAT_VERSION}",
                version.get_ref()
            );
            return Err(Problem::at(text, version.span().start, cause));
        }
        toml::from_str(text).map_err(problem)
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a manifest holds only strings, integers, lists and tables")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use permadiff_engine::diff::Change;
    use semver::Version;

    const HEAD: &str = "format_version = 1\ntitle = \"t\"\n";

    fn refusal(rest: &str) -> String {
        Manifest::parse(&format!("{HEAD}{rest}")).unwrap_err().to_string()
    }

    #[test]
    fn a_written_manifest_reads_back_the_same() {
        let cause = Cause { path: "a[].b".to_owned(), change: Change::Added };
        let broken = Expected::Broken { law: Law::Upgrades, causes: vec![cause] };
        let mut manifest = Manifest::new("a \"title\"\nwith two lines");
        manifest.upgrade_from = Some("aws@5.0.0".to_owned());
        manifest.planner = Planner::PulumiClassic;
        manifest.expectations = vec![
            Expectation::new(broken, Some(&Version::new(6, 46, 0))),
            Expectation::new(Expected::Clean, None),
        ];
        assert_eq!(Manifest::parse(&manifest.to_toml()), Ok(manifest));
    }

    #[test]
    fn an_unknown_key_is_refused_at_its_line() {
        assert!(refusal("titel = 1").starts_with("line 3, column 1: unknown field `titel`"));
        assert!(refusal("[[expect]]\nclean = true\nlwa = 1").starts_with("line 5, column 1"));
    }

    #[test]
    fn an_expectation_is_either_clean_or_a_law() {
        assert!(refusal("[[expect]]\n").contains("either `clean = true` or a `law`"));
        assert!(refusal("[[expect]]\nclean = true\nlaw = \"quiet\"").starts_with("line 3"));
    }

    #[test]
    fn a_tested_version_must_be_in_the_range() {
        let text = "[[expect]]\nclean = true\nversions = \"5.1.0\"\ntested = [\"5.2.0\"]";
        assert!(refusal(text).ends_with("the tested version 5.2.0 is outside `=5.1.0`"));
    }

    #[test]
    fn a_later_format_is_named_as_such() {
        let problem = Manifest::parse("new_key = 1\nformat_version = 2").unwrap_err();
        assert!(problem.to_string().starts_with("line 2, column 18: this is format 2"));
    }
}
