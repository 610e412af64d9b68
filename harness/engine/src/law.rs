//! The names of the laws.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A property that must hold for every valid case. The order is by harm, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Law {
    /// A meaningful edit gives a non-empty plan.
    Sensitive,
    /// The provider neither crashes nor hangs, fails after a write, or loses the resource.
    Survives,
    /// After apply the plan is empty, with and without refresh.
    Converges,
    /// State written by an earlier version plans empty.
    Upgrades,
    /// An imported resource plans empty.
    Imports,
    /// The backend's answer, applied again, reads back the same.
    Fixpoint,
    /// Normalizing twice equals normalizing once.
    Idempotent,
    /// The plan for an edit shows that edit alone, and a meaningless edit plans nothing.
    Quiet,
}

impl Law {
    /// Every law, the most harmful to break first.
    pub const ALL: &[Self] = &[
        Self::Sensitive,
        Self::Survives,
        Self::Converges,
        Self::Upgrades,
        Self::Imports,
        Self::Fixpoint,
        Self::Idempotent,
        Self::Quiet,
    ];

    /// The name on the command line and in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sensitive => "sensitive",
            Self::Survives => "survives",
            Self::Converges => "converges",
            Self::Upgrades => "upgrades",
            Self::Imports => "imports",
            Self::Fixpoint => "fixpoint",
            Self::Idempotent => "idempotent",
            Self::Quiet => "quiet",
        }
    }

    /// Whether the law judges an edit, and so says nothing of a case that has none.
    pub fn needs_edit(self) -> bool {
        matches!(self, Self::Sensitive | Self::Quiet)
    }
}

impl fmt::Display for Law {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Law {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|law| law.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|law| law.name()).collect();
            format!("there is no law `{name}`; the laws are {}", names.join(", "))
        })
    }
}
