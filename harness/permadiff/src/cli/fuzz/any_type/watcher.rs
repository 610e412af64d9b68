//! Shows a run's progress by resource type, and passes its findings on to be saved.

use crate::cli::fuzz::record::Record;
use crate::format::ReportedFinding;
use crate::format::manifest::Origin;
use crate::fuzz::{LABEL, ProviderLanes};
use crate::report::{KnownFile, OutputFolder};
use permadiff_common::terminal;
use permadiff_engine::Fault;
use permadiff_engine::campaign::{Pace, Stats, TypeStats};
use permadiff_engine::explore::Observer;
use permadiff_engine::finding::Finding;
use permadiff_engine::redact::Redactor;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// How many of the types that are being worked on are shown.
const SHOWN_TYPES: usize = 6;
const SECONDS_BETWEEN_DRAWS: f64 = 1.0;
/// Where no progress bar can be drawn, as in a log, a line is written this often.
const SECONDS_BETWEEN_LINES: f64 = 30.0;

pub(super) struct Watcher<'a> {
    record: &'a Record<'a>,
    lanes: &'a ProviderLanes<'a>,
    origin: Origin,
    shown: Mutex<Shown>,
}

/// The counts when progress was last shown.
#[derive(Default)]
struct Shown {
    seconds: f64,
    cases: BTreeMap<String, u64>,
}

impl<'a> Watcher<'a> {
    pub(super) fn new(record: &'a Record<'a>, lanes: &'a ProviderLanes<'a>) -> Self {
        Self { record, lanes, origin: lanes.origin(), shown: Mutex::default() }
    }

    /// Generated values are no secrets, but an error may quote the provider's configuration.
    pub(super) fn redactor(&self) -> Redactor<'static> {
        let mut redactor = Redactor::without_secrets();
        redactor.mark(self.lanes.first().provider().map_or(&[], |it| it.secrets()), &[]);
        redactor
    }

    /// Saves each suspect as a scenario, apart from the findings.
    pub(super) fn save_suspects(
        &self,
        suspects: &[Finding],
        folder: &OutputFolder,
        known: Option<&KnownFile>,
    ) -> permadiff_common::Result<Vec<ReportedFinding>> {
        let (folder, redactor) = (folder.for_suspects(), self.redactor());
        let save = |suspect: &Finding| {
            let mut reported = ReportedFinding::generated(suspect, &redactor);
            let texts =
                self.lanes.first().generated_hcl(&suspect.resource_type, LABEL, &suspect.case);
            folder.save_scenario(&mut reported, &self.origin, texts)?;
            reported.known = known.and_then(|it| it.list.acceptance(&reported));
            Ok(reported)
        };
        suspects.iter().map(save).collect()
    }

    pub(super) fn redacted(&self, stats: &Stats) -> Stats {
        let (mut stats, redactor) = (stats.clone(), self.redactor());
        for reason in stats.types.values_mut().filter_map(|it| it.reason.as_mut()) {
            *reason = redactor.text(reason);
        }
        stats
    }
}

impl Observer for Watcher<'_> {
    fn pace(&self) -> Pace {
        self.record.pace()
    }

    fn progress(&self, stats: &Stats) {
        let bar = &self.record.bar;
        bar.set_position(stats.cases);
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        if self.record.is_checkpoint_due() {
            self.record.progress(&self.redacted(stats));
        }
        let pause = if bar.is_hidden() { SECONDS_BETWEEN_LINES } else { SECONDS_BETWEEN_DRAWS };
        if stats.seconds - shown.seconds < pause {
            return;
        }
        let lines = lines(stats, &shown.cases);
        if bar.is_hidden() {
            terminal::note(format_args!("{} cases, {:.0} s{lines}", stats.cases, stats.seconds));
        } else {
            bar.set_message(lines);
        }
        let cases = stats.types.iter().map(|(name, it)| (name.clone(), it.cases)).collect();
        *shown = Shown { seconds: stats.seconds, cases };
    }

    fn found(&self, found: &Finding, case: u64) -> Result<(), Fault> {
        let finding = ReportedFinding::generated(found, &self.redactor());
        let texts = self.lanes.first().generated_hcl(&found.resource_type, LABEL, &found.case);
        Ok(self.record.save(finding, case, None, &self.origin, texts)?)
    }
}

fn covered(of: &TypeStats) -> usize {
    of.attributes.values().filter(|cases| **cases > 0).count()
}

/// The totals, and a line for each of the types that have had the most cases since `before`.
fn lines(stats: &Stats, before: &BTreeMap<String, u64>) -> String {
    let all = || stats.types.values();
    let mut text = format!(
        "; {} of {} types accepted, {} of {} attributes covered",
        all().filter(|it| it.accepted > 0).count(),
        stats.types.len(),
        all().map(covered).sum::<usize>(),
        all().map(|it| it.attributes.len()).sum::<usize>(),
    );
    let gain =
        |(name, of): &(&String, &TypeStats)| of.cases - before.get(*name).copied().unwrap_or(0);
    let mut busiest = Vec::from_iter(stats.types.iter().filter(|it| gain(it) > 0));
    busiest.sort_by_key(|it| std::cmp::Reverse(gain(it)));
    busiest.truncate(SHOWN_TYPES);
    busiest.sort_by_key(|it| it.0);
    for (name, of) in busiest {
        let (name, attributes) = (terminal::inert(name), of.attributes.len());
        text += &format!(
            "\n  {name:48} {:5} cases, {} of {attributes} attributes",
            of.cases,
            covered(of)
        );
    }
    text
}
