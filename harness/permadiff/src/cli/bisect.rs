//! `permadiff bisect`: the release that fixed or introduced a finding.

use super::options;
use crate::bisect::{Bisection, Bisector, Boundary};
use crate::cases;
use crate::format::{OnVersion, Report, TriedVersion};
use crate::providers::{self, Release};
use crate::report::{self, OutputFolder, wording};
use console::style;
use permadiff_common::terminal;
use permadiff_common::{Error, Exit, Result};
use semver::Version;
use serde_json::{Value, json};
use std::time::Instant;

const BISECT_JSON: &str = "bisect.json";

#[derive(clap::Args)]
#[command(
    mut_arg("provider", |arg| arg.hide(true)),
    mut_arg("without", |arg| arg.hide(true)),
    mut_arg("laws", |arg| arg.help(options::ONLY_THIS_LAW)),
mut_arg("strict", |arg| arg.hide(true))
)]
pub(super) struct Args {
    #[command(flatten)]
    cases: cases::Options,
    /// One end of the range
    #[arg(long, value_name = "VERSION")]
    from: Release,
    /// The other end, or `latest`
    #[arg(long, value_name = "VERSION")]
    to: Release,
    /// Leave the versions that are fetched in the cache
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    scenarios: options::Scenarios,
    #[command(flatten)]
    under_test: options::UnderTest,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    if args.under_test.provider.is_some() || !args.under_test.without.is_empty() {
        let cause =
            "bisect takes its providers from --from and --to, so it has no --provider or --without";
        return Err(Error::Usage(cause.into()));
    }
    if args.from == args.to {
        return Err(Error::Usage("--from and --to are the same version".into()));
    }
    let start = Instant::now();
    let cases = args.under_test.load_cases(&args.cases, &args.scenarios)?;
    let out = OutputFolder::create(&args.output.out)?;
    out.refuse_foreign_document(BISECT_JSON)?;
    let address = cases.address()?;
    let ends = [&args.from, &args.to];
    let offered = providers::versions(&address, args.under_test.source, |offered| {
        ends.iter().all(|end| !matches!(end, Release::Exact(end) if !offered.contains(end)))
    })?;
    let versions = in_range(offered, ends)?;
    let range = format!("{address} {} to {}", versions[0], versions[versions.len() - 1]);
    terminal::note(format_args!("bisecting {} versions: {range}", versions.len()));
    let bisection = Bisector::new(&cases, args.keep)?.run(versions, args.under_test.source)?;

    let mut report = Report::new(address.to_string(), cases.backend.name());
    report.provider_source = Some(cases.published_address()?.source());
    report.image = cases.server();
    report.stats.seconds = start.elapsed().as_secs_f64();
    let mut fields = Vec::new();
    if let Some(bisection) = &bisection {
        report.findings.push(bisection.finding.clone());
        report.stats.cases = bisection.steps.len() as u64;
        fields = members(bisection);
    }
    let mut document = json!(report);
    for (name, value) in fields {
        document[name] = value;
    }
    out.write(BISECT_JSON, format!("{document:#}\n"))?;
    terminal::print(match &bisection {
        _ if args.output.json => format!("{document:#}"),
        Some(bisection) => text(bisection, &range),
        None => format!(
            "{} shows {} at either end of {range}",
            terminal::inert(&cases.name),
            cases.nothing()
        ),
    })?;
    Ok(if bisection.is_some_and(|it| it.boundary.is_some()) { Exit::Clean } else { Exit::Findings })
}

/// The versions of `offered` between `ends`, which may come in either order. There are at least two.
fn in_range(mut offered: Vec<Version>, ends: [&Release; 2]) -> Result<Vec<Version>> {
    let mut ends = ends.map(|end| match end {
        Release::Exact(version) => version.clone(),
        Release::Latest => offered.last().cloned().unwrap_or(Version::new(0, 0, 0)),
    });
    ends.sort();
    offered.retain(|version| (&ends[0]..=&ends[1]).contains(&version));
    if offered.len() < 2 {
        return Err(Error::Usage(format!(
            "fewer than two versions from {} to {} are on offer; widen the range, or try another --source",
            ends[0], ends[1]
        )));
    }
    for end in ends.iter().filter(|end| !offered.contains(end)) {
        terminal::note(format_args!("note: {end} is not on offer, so the range ends short of it"));
    }
    Ok(offered)
}

fn members(bisection: &Bisection) -> Vec<(&'static str, Value)> {
    let mut members = vec![("steps", json!(bisection.steps))];
    if let Some(boundary) = &bisection.boundary {
        let (last, first) = if bisection.oldest_has_it {
            ("last_with", "first_without")
        } else {
            ("last_without", "first_with")
        };
        members.extend([
            (last, json!(boundary.before)),
            (first, json!(boundary.after)),
            ("exact", json!(boundary.is_exact())),
            ("gap", json!(boundary.between)),
        ]);
    }
    members
}

fn text(bisection: &Bisection, range: &str) -> String {
    let finding = &bisection.finding;
    let verdict = match &bisection.boundary {
        None => format!("both ends of {range} have it, so there is nothing to bisect"),
        Some(boundary) => conclusion(boundary, bisection),
    };
    format!("{}\n\n{}", report::block(finding, &wording::rows(finding)), style(verdict).bold())
}

fn conclusion(boundary: &Boundary, bisection: &Bisection) -> String {
    let Boundary { before, after, between } = boundary;
    let (verb, state) = if bisection.oldest_has_it {
        ("fixed", "the last with it")
    } else {
        ("introduced", "the last without it")
    };
    if boundary.is_exact() {
        return format!("{verb} in {after} ({before} is {state})");
    }
    let is_skipped = |version: &&Version| {
        let is_it = |step: &&TriedVersion| step.version == **version;
        bisection
            .steps
            .iter()
            .find(is_it)
            .is_some_and(|step| matches!(step.result, OnVersion::Skipped(_)))
    };
    let (skipped, untried): (Vec<_>, Vec<_>) = between.iter().partition(is_skipped);
    let mut gap = Vec::new();
    if !skipped.is_empty() {
        let names: Vec<_> = skipped.iter().map(ToString::to_string).collect();
        gap.push(format!("{} could not tell", names.join(", ")));
    }
    if !untried.is_empty() {
        gap.push(format!("{} more were not tried", untried.len()));
    }
    if gap.is_empty() {
        gap.push("the source offers no release between them; another --source may".to_owned());
    }
    format!("{verb} after {before} and no later than {after}\ngap: {}", gap.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_takes_its_ends_in_either_order_and_steps_inside_a_missing_one() {
        let offered = || (1..=5).map(|minor| Version::new(5, minor * 2, 0)).collect();
        let range = |from: &str, to: &str| {
            let found = in_range(offered(), [&from.parse().unwrap(), &to.parse().unwrap()]);
            found.map(|versions| versions.iter().map(|it| it.minor).collect::<Vec<_>>()).ok()
        };
        assert_eq!(range("latest", "5.5.0"), Some(vec![6, 8, 10]));
        assert_eq!(range("5.3.0", "5.5.0"), None);
    }
}
