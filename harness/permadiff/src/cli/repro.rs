//! `permadiff repro`: findings as folders that stand alone, with issue drafts.

use super::options;
use crate::bisect::Bisector;
use crate::cases::{self, Cases, Overrides};
use crate::format::{OnVersion, Report};
use crate::providers::ProviderSpec;
use crate::report::{self, OutputFolder, wording};
use crate::repro::{self, Built, Repro, ReproBuilder};
use crate::run::Found;
use crate::targets::ProviderChoice;
use crate::tofu::Program;
use console::style;
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Exit, Result, interrupt};
use semver::Version;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

#[derive(clap::Args)]
#[command(
    mut_arg("without", |arg| arg.hide(true)),
mut_arg("laws", |arg| arg.help(options::ONLY_THIS_LAW)),
    mut_arg("strict", |arg| arg.help("Write advisory and unsure findings even if there are others"))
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
    let overrides = Overrides {
        planner: args.under_test.planner,
        backend: args.under_test.backend.backend.clone(),
    };
    let each =
        Cases::load_each(&args.cases, overrides, args.under_test.settings(&args.scenarios)?)?;
    let program = args.confirm.then(Program::find).transpose()?;
    OutputFolder::create(&args.output.out)?
        .refuse_foreign("repro/README.md", |text| text.starts_with(repro::INDEX_HEADING))?;
    let folder = args.output.out.join("repro");
    let mut work = Work {
        args,
        program,
        providers: BTreeSet::new(),
        ids: BTreeSet::new(),
        repros: Vec::new(),
    };
    // Of many scenarios, one that cannot be run costs no other.
    let mut worst = Exit::Clean;
    for (index, cases) in each.iter().enumerate() {
        let written = work.repros.len();
        match work.reproduce(index, cases, spec.as_ref()) {
            Ok(0) if each.len() > 1 => {
                terminal::note(inert(&format!("note: {} shows {}", cases.name, cases.nothing())));
            }
            Ok(_) => {}
            Err(error)
                if each.len() == 1
                    || interrupt::requested()
                    || cases.backend_failure().is_some() =>
            {
                return Err(error);
            }
            Err(error) => {
                terminal::note(inert(&format!("{} is left out:", cases.name)));
                terminal::error(&error);
                worst = worst.max(error.exit());
            }
        }
        // A long run that ends early keeps what it has.
        write(&mut work.repros[written..], &folder)?;
    }
    for version in &args.also {
        try_other(version, &each, &mut work.repros)?;
        write(&mut work.repros, &folder)?;
    }
    let (count, cases) = (work.ids.len(), &each[0]);
    let repros = Vec::from_iter(work.repros.into_iter().map(|(_, repro)| repro));
    if repros.len() > 1 {
        OutputFolder::create(&folder)?.write("README.md", repro::index(&repros))?;
    }

    let mut report = Report::new(Vec::from_iter(work.providers).join(", "), cases.backend.name());
    report.provider_source = Some(cases.published_address()?.source());
    report.image = cases.server();
    report.stats.seconds = start.elapsed().as_secs_f64();
    if args.output.json {
        let mut document = json!(report);
        document["findings"] = repros.iter().map(as_json).collect();
        terminal::print(format_args!("{document:#}"))?;
    } else if count == 0 && each.len() == 1 {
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
    let is_whole = count > 0 && repros.len() == count && !repros.iter().any(Repro::is_refuted);
    Ok(worst.max(if is_whole { Exit::Clean } else { Exit::Findings }))
}

struct Work<'a> {
    args: &'a Args,
    program: Option<Program>,
    /// The providers that have been run.
    providers: BTreeSet<String>,
    /// The findings that have been seen, whether or not they got a repro.
    ids: BTreeSet<String>,
    /// Each with the index of the cases that it comes from.
    repros: Vec<(usize, Repro)>,
}

impl Work<'_> {
    /// Builds a repro for each new finding of `cases`. Returns how many findings they show.
    fn reproduce(
        &mut self,
        index: usize,
        cases: &Cases,
        spec: Option<&ProviderSpec>,
    ) -> Result<usize> {
        let spec = spec.cloned().map_or_else(|| cases.usual_provider(), Ok)?;
        let (provider, targets) = (cases.locate(&spec)?, cases.start(&spec)?);
        self.providers.insert(provider.to_string());
        let findings =
            worth_filing(cases.findings(&targets, true)?, cases, self.args.output.strict);
        let (program, keep_values, count) =
            (self.program.as_ref(), self.args.keep_values, findings.len());
        let builder = ReproBuilder {
            cases,
            targets: &targets,
            spec: &spec,
            provider: &provider,
            program,
            keep_values,
        };
        let earlier = self.ids.clone();
        for found in findings.into_iter().filter(|it| !earlier.contains(&it.finding.id)) {
            let id = found.finding.id.clone();
            terminal::note(format_args!("reproducing {id}"));
            match builder.build(found)? {
                Built::Repro(repro) => self.repros.push((index, *repro)),
                Built::NeedsValues(paths) => terminal::note(format_args!(
                    "{id} is not written: it needs your own value at {}; --keep-values keeps that",
                    paths.join(", ")
                )),
                Built::HoldsSecret => terminal::note(format_args!(
                    "{id} is not written: it holds a sensitive value; --keep-values keeps that"
                )),
            }
            self.ids.insert(id);
        }
        Ok(count)
    }
}

fn write(repros: &mut [(usize, Repro)], folder: &Path) -> Result<()> {
    repros.iter_mut().try_for_each(|(_, it)| it.write(&folder.join(&it.found.reported.id)))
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

fn try_other(version: &Version, each: &[Cases], repros: &mut [(usize, Repro)]) -> Result<()> {
    // Many scenarios fetch the version only once.
    let is_shared = each.len() > 1 && !repros.is_empty();
    let held = if is_shared { Some(Bisector::new(&each[0], false)?.hold(version)) } else { None };
    for own in repros.chunk_by_mut(|one, other| one.0 == other.0) {
        let results = match &held {
            Some(Err(cause)) if !interrupt::requested() => {
                vec![OnVersion::Skipped(cause.to_string()); own.len()]
            }
            _ => Bisector::new(&each[own[0].0], false)?
                .probe(version, &Vec::from_iter(own.iter().map(|it| &it.1.found)))?,
        };
        for ((_, repro), result) in own.iter_mut().zip(results) {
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
