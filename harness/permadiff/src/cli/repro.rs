//! `permadiff repro`: findings as folders that stand alone, with issue drafts.

use super::options;
use crate::bisect::Bisector;
use crate::cases::{self, Cases};
use crate::format::Report;
use crate::report::{self, OutputFolder, wording};
use crate::repro::{self, Built, Repro, ReproBuilder};
use crate::run::Found;
use crate::targets::ProviderChoice;
use crate::tofu::Program;
use console::style;
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Exit, Result};

use semver::Version;
use serde_json::{Value, json};
use std::time::Instant;

#[derive(clap::Args)]
#[command(
    mut_arg("without", |arg| arg.hide(true)),
mut_arg("laws", |arg| arg.help(options::ONLY_THIS_LAW)),
    mut_arg("strict", |arg| arg.help("Write advisory and unsure findings too, beside firm ones"))
)]
pub(super) struct Args {
    #[command(flatten)]
    cases: cases::Options,
    /// Have the real tofu or terraform reproduce each finding, and quote its plan
    #[arg(long)]
    confirm: bool,
    /// Try each finding on these versions too, for the list of affected ones
    #[arg(long, value_name = "VERSION", value_delimiter = ',')]
    also: Vec<Version>,
    /// Keep those of your values that a finding cannot do without
    #[arg(long)]
    keep_values: bool,
    #[command(flatten)]
    scenarios: options::Scenarios,
    #[command(flatten)]
    under_test: options::UnderTest,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let start = Instant::now();
    let spec = match &args.under_test.provider {
        Some(ProviderChoice::Real(spec)) if args.under_test.without.is_empty() => {
            Some(spec.clone())
        }
        None if args.under_test.without.is_empty() => None,
        _ => {
            return Err(Error::Usage("a repro is of a real provider, not of the reference".into()));
        }
    };
    let cases = args.under_test.load_cases(&args.cases, &args.scenarios)?;
    let program = args.confirm.then(Program::find).transpose()?;
    OutputFolder::create(&args.output.out)?;
    let spec = spec.map_or_else(|| cases.usual_provider(), Ok)?;
    let (provider, targets) = (cases.locate(&spec)?, cases.start(&spec)?);
    let findings = worth_filing(cases.findings(&targets, true)?, &cases, args.output.strict);

    let (program, keep_values, count) = (program.as_ref(), args.keep_values, findings.len());
    let builder = ReproBuilder {
        cases: &cases,
        targets: &targets,
        provider: &provider,
        program,
        keep_values,
    };
    let mut repros = Vec::new();
    for found in findings {
        let id = found.finding.id.clone();
        terminal::note(format_args!("reproducing {id}"));
        match builder.build(found)? {
            Built::Repro(repro) => repros.push(*repro),
            Built::NeedsValues(paths) => terminal::note(format_args!(
                "{id} is not written: it needs your own value at {}; --keep-values keeps that",
                paths.join(", ")
            )),
        }
    }
    drop(targets);
    try_others(&args.also, &cases, &mut repros)?;
    let folder = args.output.out.join("repro");
    for repro in &mut repros {
        repro.write(&folder.join(&repro.found.reported.id))?;
    }
    if repros.len() > 1 {
        OutputFolder::create(&folder)?.write("README.md", repro::index(&repros))?;
    }

    let mut report = Report::new(provider.to_string(), cases.backend.name());
    report.provider_source = Some(cases.published_address()?.source());
    report.stats.seconds = start.elapsed().as_secs_f64();
    if args.output.json {
        let mut document = json!(report);
        document["findings"] = repros.iter().map(as_json).collect();
        terminal::print(format_args!("{document:#}"))?;
    } else if count == 0 {
        let setting = format!("{} on {}", report.provider, report.backend);
        terminal::print(inert(&format!(
            "{} shows {} with {setting}",
            cases.name,
            cases.nothing()
        )))?;
    } else if !repros.is_empty() {
        terminal::print(repros.iter().map(as_text).collect::<Vec<_>>().join("\n\n"))?;
    }
    for repro in repros.iter().filter(|repro| repro.is_refuted()) {
        let warning = inert(&format!("{}: {}", repro.found.reported.id, repro.status()));
        terminal::note(style(warning).for_stderr().red().bold());
    }
    let is_whole = count > 0 && repros.len() == count;
    Ok(if is_whole && !repros.iter().any(Repro::is_refuted) { Exit::Clean } else { Exit::Findings })
}

/// Beside a firm finding, an advisory or unsure one is written only if it was asked for.
fn worth_filing(mut findings: Vec<Found>, cases: &Cases, strict: bool) -> Vec<Found> {
    if strict || !findings.iter().any(|it| it.finding.is_firm()) {
        return findings;
    }
    let is_left =
        |it: &mut Found| !it.finding.is_firm() && cases.expectations(&it.reported).is_empty();
    for Found { finding, .. } in findings.extract_if(.., is_left) {
        terminal::note(format_args!(
            "note: {} is advisory or unsure; --strict writes it too",
            finding.id
        ));
    }
    findings
}

fn try_others(versions: &[Version], cases: &Cases, repros: &mut [Repro]) -> Result<()> {
    if repros.is_empty() {
        return Ok(());
    }
    let bisector = Bisector::new(cases, false)?;
    for version in versions {
        let results =
            bisector.probe(version, &Vec::from_iter(repros.iter().map(|it| &it.found)))?;
        for (repro, result) in repros.iter_mut().zip(results) {
            repro.others.push((version.clone(), result));
        }
    }
    Ok(())
}

fn as_json(repro: &Repro) -> Value {
    let mut finding = json!(repro.found.reported);
    finding["confirmed"] = json!(repro.confirmation.as_ref().map(|_| !repro.is_refuted()));
    finding["confirmation"] = json!(repro.confirmation);
    finding["versions"] =
        repro.others.iter().map(|(version, it)| (version.to_string(), json!(it))).collect();
    finding["kept"] = json!(repro.kept);
    finding
}

fn as_text(repro: &Repro) -> String {
    let mut rows = wording::rows(&repro.found.reported);
    rows.extend(
        repro.others.iter().map(|(version, presence)| ("version", format!("{version} {presence}"))),
    );
    rows.push(("status", repro.status()));
    if repro.is_verbatim {
        rows.push((
            "review",
            "names and values are the scenario's own: read them before you file".into(),
        ));
    }
    rows.extend(
        repro.kept.iter().map(|path| ("review", format!("your own value is kept at {path}"))),
    );
    report::block(&repro.found.reported, &rows)
}
