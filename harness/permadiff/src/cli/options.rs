//! The options that several commands share.

use crate::cases::{self, Cases, Overrides};
use crate::format::manifest::Planner;
use crate::providers::Source;
use crate::report::KnownFile;
use crate::run::Settings;
use crate::targets::{CALL_TIMEOUT, Choice, ProviderChoice, ProviderFile};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use permadiff_common::Result;
use permadiff_ecs::normalize::Rule;
use permadiff_engine::law::Law;
use std::path::PathBuf;
use std::time::Duration;

/// What is tested, and against what.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Provider and backend")]
pub(super) struct UnderTest {
    /// NAME@VERSION, NAME@latest, a binary's path, or `reference` [default: aws@6.46.0]
    #[arg(long, value_name = "SPEC")]
    pub(super) provider: Option<ProviderChoice>,
    /// Take providers only from this source
    #[arg(long)]
    pub(super) source: Option<Source>,
    /// Switch off a rule of the reference normalizer
    #[arg(long, value_name = "RULE", value_parser = Rule::named)]
    pub(super) without: Vec<&'static Rule>,
    /// Whose way of planning to follow: terraform or pulumi-classic [default: terraform]
    #[arg(long, value_parser = planner)]
    pub(super) planner: Option<Planner>,
    /// How long one call may take before the provider counts as hung [default: 60s; when fuzzing
    /// from a schema, 10s, or 40s on an emulator]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub(super) call_timeout: Option<Duration>,
    #[command(flatten)]
    pub(super) backend: permadiff_backends::Options,
}

impl UnderTest {
    pub(super) fn settings(&self, scenarios: &Scenarios) -> Result<Settings> {
        Ok(Settings {
            source: self.source,
            launch: self.backend.launch.clone(),
            provider_file: scenarios
                .provider_config
                .as_deref()
                .map(ProviderFile::load)
                .transpose()?,
            call_timeout: self.call_timeout.unwrap_or(CALL_TIMEOUT),
            laws: scenarios.laws.clone(),
            strict: false,
            shrink_into: None,
        })
    }

    pub(super) fn load_cases(
        &self,
        cases: &cases::Options,
        scenarios: &Scenarios,
    ) -> Result<Cases> {
        let overrides = Overrides { planner: self.planner, backend: self.backend.backend.clone() };
        Cases::load(cases, overrides, self.settings(scenarios)?)
    }

    /// The options with their defaults filled in.
    pub(super) fn choice(&self) -> Choice {
        Choice {
            source: self.source,
            without: self.without.clone(),
            planner: self.planner.unwrap_or_default(),
            call_timeout: self.call_timeout.unwrap_or(CALL_TIMEOUT),
            ..self.provider.clone().unwrap_or_default().into()
        }
    }
}

/// The help of `--law` where it narrows what is sought.
pub(super) const ONLY_THIS_LAW: &str = "Look only for findings under this law; may be repeated";

/// The options of the commands that take scenarios.
#[derive(Clone, clap::Args)]
#[group(skip)]
pub(super) struct Scenarios {
    /// Check this law too, besides those of each scenario; may be repeated
    #[arg(long = "law", value_name = "LAW", value_parser = law(), value_delimiter = ',')]
    pub(super) laws: Vec<Law>,
    /// A file with a `provider` block, for a server of your own
    #[arg(long, value_name = "FILE")]
    provider_config: Option<PathBuf>,
}

/// Where results go.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    /// The output folder
    #[arg(long, value_name = "DIR", default_value = "permadiff.out")]
    pub(super) out: PathBuf,
    /// Print one JSON document; progress and notes stay on standard error
    #[arg(long)]
    pub(super) json: bool,
    /// Exit 1 for advisory and unsure findings too
    #[arg(long)]
    pub(super) strict: bool,
}

/// The findings that are accepted.
#[derive(Clone, clap::Args)]
#[group(skip)]
pub(super) struct Known {
    /// A list of accepted findings, which are reported but do not fail the run
    #[arg(long, value_name = "FILE")]
    pub(super) known: Option<PathBuf>,
}

impl Known {
    pub(super) fn load(&self) -> Result<Option<KnownFile>> {
        self.known.as_deref().map(KnownFile::load).transpose()
    }
}

/// A span of time such as `90s`, `10m` or `1h30m`. A bare number is seconds.
pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let spelled = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    let parsed = spelled.parse::<jiff::SignedDuration>().ok().filter(|span| span.is_positive());
    parsed
        .map(|span| span.unsigned_abs())
        .ok_or("expected a time such as 90s, 10m or 2h".to_owned())
}

/// Reads a law. Listing the names gives them to the help and to shell completion.
pub(super) fn law() -> impl TypedValueParser<Value = Law> {
    PossibleValuesParser::new(Law::ALL.iter().map(|law| law.name())).try_map(|name| name.parse())
}

fn planner(name: &str) -> Result<Planner, String> {
    let known = [Planner::Terraform, Planner::PulumiClassic];
    let found = known.into_iter().find(|planner| planner.to_string() == name);
    found.ok_or("expected terraform or pulumi-classic".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_write_them() {
        let seconds = |text| duration(text).map(|span| span.as_secs()).ok();
        assert_eq!(["90", "90s", "10m", "1h30m"].map(seconds), [90, 90, 600, 5400].map(Some));
        assert_eq!(["0", "-5s", "soon", "inf"].map(seconds), [None; 4]);
    }
}
