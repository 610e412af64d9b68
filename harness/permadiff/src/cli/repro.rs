//! `permadiff repro`: findings as folders that stand alone, with issue drafts.

use super::options;
use crate::bench::SubjectSpec;
use crate::bisect::Bisector;
use crate::error::{Error, Exit, Result};
use crate::report::{self, OutputFolder, Report, wording};
use crate::repro::{self, Maker, Repro};
use crate::specimen::{self, Specimen};
use crate::terminal::{self, inert};
use crate::tofu::Program;
use console::style;
use permadiff_core::finding::Finding;
use semver::Version;
use serde_json::{Value, json};
use std::time::Instant;

#[derive(clap::Args)]
#[command(
    mut_arg("without", |arg| arg.hide(true)),
    mut_arg("strict", |arg| arg.help("Write advisory and unsure findings too, beside firm ones"))
)]
pub(super) struct Args {
    #[command(flatten)]
    specimen: specimen::Options,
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
    subject: options::Subject,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let start = Instant::now();
    let spec = match &args.subject.provider {
        Some(SubjectSpec::Provider(spec)) if args.subject.without.is_empty() => Some(spec.clone()),
        None if args.subject.without.is_empty() => None,
        _ => {
            return Err(Error::Usage("a repro is of a real provider, not of the reference".into()));
        }
    };
    let specimen = Specimen::load(&args.specimen, &args.subject.choices())?;
    let program = args.confirm.then(Program::find).transpose()?;
    OutputFolder::create(&args.output.out)?;
    let provider = specimen.locate(&spec.map_or_else(|| specimen.usual_provider(), Ok)?)?;
    let scratch =
        tempfile::tempdir().map_err(|cause| Error::cannot_write(&std::env::temp_dir(), cause))?;
    let stand = specimen.on(&provider, Some(scratch.path()))?;
    let findings = worth_filing(specimen.findings(&stand)?, &specimen, args.output.strict);

    let (program, keep_values) = (program.as_ref(), args.keep_values);
    let maker =
        Maker { specimen: &specimen, stand: &stand, provider: &provider, program, keep_values };
    let mut repros = Vec::new();
    for finding in &findings {
        terminal::note(format_args!("reproducing {}", finding.id));
        match maker.make(finding)? {
            Ok(repro) => repros.push(repro),
            Err(paths) => terminal::note(format_args!(
                "{} is not written: it needs your own value at {}; --keep-values keeps that",
                finding.id,
                paths.join(", ")
            )),
        }
    }
    drop(stand);
    try_others(&args.also, &specimen, &mut repros)?;
    let folder = args.output.out.join("repro");
    for repro in &mut repros {
        repro.write(&folder.join(&repro.finding.id))?;
    }
    if repros.len() > 1 {
        OutputFolder::create(&folder)?.write("README.md", repro::index(&repros))?;
    }

    let mut report = Report::new(provider.to_string(), specimen.manifest.backend.clone());
    report.stats.seconds = start.elapsed().as_secs_f64();
    if args.output.json {
        let mut document = json!(report);
        document["findings"] = repros.iter().map(as_json).collect();
        terminal::print(format_args!("{document:#}"))?;
    } else if findings.is_empty() {
        let setting = format!("{} on {}", report.provider, report.backend);
        terminal::print(inert(&format!(
            "{} shows {} with {setting}",
            specimen.name,
            specimen.sought()
        )))?;
    } else if !repros.is_empty() {
        terminal::print(repros.iter().map(as_text).collect::<Vec<_>>().join("\n\n"))?;
    }
    for repro in repros.iter().filter(|repro| repro.is_refuted()) {
        let warning = inert(&format!("{}: {}", repro.finding.id, repro.standing()));
        terminal::note(style(warning).for_stderr().red().bold());
    }
    let is_whole = !findings.is_empty() && repros.len() == findings.len();
    Ok(if is_whole && !repros.iter().any(Repro::is_refuted) { Exit::Clean } else { Exit::Findings })
}

/// Beside a firm finding, an advisory or unsure one is written only if it was asked for.
fn worth_filing(findings: Vec<Finding>, specimen: &Specimen, strict: bool) -> Vec<Finding> {
    let takes_all = strict || !findings.iter().any(Finding::is_firm);
    let is_taken = |finding: &Finding| {
        takes_all || finding.is_firm() || specimen.ranges(finding).next().is_some()
    };
    let (taken, left): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_taken);
    for finding in left {
        terminal::note(format_args!(
            "note: {} is advisory or unsure; --strict writes it too",
            finding.id
        ));
    }
    taken
}

fn try_others(versions: &[Version], specimen: &Specimen, repros: &mut [Repro]) -> Result<()> {
    let bisector = Bisector::new(specimen, false)?;
    let findings: Vec<Finding> = repros.iter().map(|repro| repro.finding.clone()).collect();
    for version in versions.iter().filter(|_| !findings.is_empty()) {
        for (repro, presence) in repros.iter_mut().zip(bisector.probe(version, &findings)?) {
            repro.others.push((version.clone(), presence));
        }
    }
    Ok(())
}

fn as_json(repro: &Repro) -> Value {
    let mut finding = json!(repro.finding);
    finding["confirmed"] = json!(repro.confirmation.as_ref().map(|_| !repro.is_refuted()));
    finding["confirmation"] = json!(repro.confirmation);
    finding["versions"] =
        repro.others.iter().map(|(version, it)| (version.to_string(), json!(it))).collect();
    finding["kept"] = json!(repro.kept);
    finding
}

fn as_text(repro: &Repro) -> String {
    let mut rows = wording::rows(&repro.finding);
    rows.extend(
        repro.others.iter().map(|(version, presence)| ("version", format!("{version} {presence}"))),
    );
    rows.push(("status", repro.standing()));
    if repro.is_verbatim() {
        rows.push((
            "review",
            "names and values are the scenario's own: read them before you file".into(),
        ));
    }
    rows.extend(
        repro.kept.iter().map(|path| ("review", format!("your own value is kept at {path}"))),
    );
    report::block(&repro.finding, &rows)
}
