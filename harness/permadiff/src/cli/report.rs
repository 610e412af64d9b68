//! `permadiff report`: the output folders of earlier runs as one report, and the known list's update.

use super::options;
use crate::format::MergedRun;
use crate::format::Report;
use crate::format::ReportedFinding;
use crate::format::known::Entry;
use crate::format::manifest::REFERENCE;
use crate::report::{KnownFile, OutputFolder, REPORT_JSON, common, wording};
use permadiff_common::terminal;
use permadiff_common::{Exit, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Output folders of `fuzz`, `run` or `report`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    known: options::Known,
    /// Add each finding that fails to the known list, which is made if need be
    #[arg(long, requires = "known")]
    accept: bool,
    /// The reason to give for what is accepted [default: the finding's cause]
    #[arg(long, value_name = "TEXT", requires = "accept")]
    reason: Option<String>,
    /// The link to give for what is accepted
    #[arg(long, value_name = "URL", requires = "accept")]
    link: Option<String>,
    /// Take the findings that were not reproduced off the known list
    #[arg(long, requires = "known")]
    prune: bool,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let mut known = match &args.known.known {
        Some(path) if args.accept => Some(KnownFile::load_or_start(path)?),
        _ => args.known.load()?,
    };
    let (folders, mut parts): (Vec<_>, Vec<_>) =
        args.folders.iter().map(|path| open(path)).collect::<Result<_>>()?;
    Report::share_ids(&mut parts);
    let out = OutputFolder::claim_for_report(&args.output.out)?;

    let merge = |known: Option<&KnownFile>| {
        let mut parts = parts.clone();
        // Each part is judged by itself, so that a finding which fails in one fails in all.
        for (folder, part) in folders.iter().zip(&mut parts) {
            if let Some(known) = known {
                part.accept(&known.list);
            }
            part.findings.iter_mut().for_each(|it| OutputFolder::locate_scenario(folder, it));
        }
        let mut report = Report::merge(parts);
        report.strict = args.output.strict;
        if let Some(known) = known {
            report.name_unreproduced(&known.list);
        }
        report
    };
    if let Some(known) = &mut known
        && (args.accept || args.prune)
    {
        let report = merge(Some(known));
        args.update(known, &report)?;
    }
    let mut report = merge(known.as_ref());
    report.findings.iter_mut().try_for_each(|finding| out.adopt_scenario(finding))?;
    let saved = out.save_report(&report);
    out.print(&report, args.output.json)?;
    saved.and_then(|()| report.conclude())
}

/// The output folder at `path`, which may name its report.json, and its report.
fn open(path: &Path) -> Result<(&Path, Report)> {
    match path.parent() {
        Some(folder) if path.is_file() => Ok((folder, Report::load(path)?)),
        _ => Ok((path, Report::load(&path.join(REPORT_JSON))?)),
    }
}

/// The provider whose runs alone may prune the entry of `finding`, if one can be named.
fn provider_of(finding: &ReportedFinding, report: &Report) -> Option<String> {
    let runs = report.runs.iter().filter(|run| run.sightings(finding).next().is_some());
    let name = |run: &MergedRun| {
        // A local build has a path and no version, and the path holds on one machine only.
        let is_release = !run.stats.types.is_empty() && run.provider_name() != run.provider;
        (is_release || run.provider == REFERENCE).then(|| run.provider_name().to_owned())
    };
    common(runs.map(name))
}

impl Args {
    fn update(&self, known: &mut KnownFile, report: &Report) -> Result<()> {
        let entry = |finding: &ReportedFinding| {
            let reason = self.reason.clone().unwrap_or_else(|| {
                format!("{}: {}", wording::headline(finding).0, wording::causes(finding).join("; "))
            });
            let provider = provider_of(finding, report);
            Entry { link: self.link.clone(), provider, ..Entry::new(finding, reason) }
        };
        let failing = report.findings.iter().filter(|it| self.accept && it.fails(report.strict));
        let added: Vec<Entry> = failing.map(entry).collect();
        let removed = if self.prune { &report.not_reproduced[..] } else { &[] };
        known.update(&added, removed)?;
        for entry in added {
            terminal::note(format_args!("accepted {}", entry.id));
        }
        for entry in removed {
            terminal::note(format_args!("pruned {}", entry.id));
        }
        Ok(())
    }
}
