//! Sends the same requests to two backends, or recorded ones to one, and gathers the gaps.

mod folder;
mod live;
mod report;

pub(crate) use folder::{Recorder, read_recordings};
pub(crate) use live::LiveBackend;
pub(crate) use report::Report;

use indicatif::ProgressBar;
use permadiff_common::interrupt;
use permadiff_ecs::compare::{Comparison, Outcome, Probe, Recording, Side};
use permadiff_engine::Fault;
use serde_json::Value;

/// A comparison under way. Whatever stops it, what it has found stays here.
pub(crate) struct Run {
    pub(crate) comparison: Comparison,
    /// How many requests both sides have answered, shrinking aside.
    pub(crate) compared: u64,
    recorder: Option<(Side, Recorder)>,
    progress: ProgressBar,
}

impl Run {
    pub(crate) fn new(recorder: Option<(Side, Recorder)>, progress: ProgressBar) -> Self {
        Self { comparison: Comparison::default(), compared: 0, recorder, progress }
    }

    pub(crate) fn send(
        &mut self,
        [a, b]: &mut [LiveBackend; 2],
        probes: impl Iterator<Item = Probe>,
    ) -> Result<(), Fault> {
        for Probe { name, request } in probes {
            let (from_a, from_b) = (ask(a, &request)?, ask(b, &request)?);
            self.comparison.add(&name, &request, &from_a, &from_b);
            self.count();
            self.record(&name, &request, [&from_a, &from_b])?;
        }
        Ok(())
    }

    /// Shrinks each gap. This comes last, so that a limited `allowance` costs no coverage.
    pub(crate) fn shrink(
        &mut self,
        [a, b]: &mut [LiveBackend; 2],
        allowance: usize,
    ) -> Result<(), Fault> {
        let count = self.comparison.gaps().len();
        let mut left = allowance;
        for index in 0..count {
            self.progress.set_message(format!("shrinking {} of {count}", index + 1));
            let share = left / (count - index);
            let mut unused = share;
            self.comparison.shrink(index, &mut unused, |side, request| match side {
                Side::A => ask(a, request),
                Side::B => ask(b, request),
            })?;
            left -= share - unused;
            let gap = &self.comparison.gaps()[index];
            if let Some(task) = &gap.task {
                self.record(&format!("smallest-{}", index + 1), task, [&gap.a, &gap.b])?;
            }
        }
        Ok(())
    }

    /// Sends each recording's request to `a`.
    pub(crate) fn replay(
        &mut self,
        a: &mut LiveBackend,
        recordings: &[(String, Recording)],
    ) -> Result<(), Fault> {
        for (name, recording) in recordings {
            let outcome = ask(a, &recording.request)?;
            self.comparison.add_recorded(name, recording, outcome.clone());
            self.count();
            let number = format!("recording-{}", self.compared);
            self.record(&number, &recording.request, [&outcome, &recording.outcome])?;
        }
        Ok(())
    }

    fn count(&mut self) {
        self.compared += 1;
        self.progress.inc(1);
    }

    fn record(&self, name: &str, request: &Value, [a, b]: [&Outcome; 2]) -> Result<(), Fault> {
        let Some((side, recorder)) = &self.recorder else { return Ok(()) };
        let outcome = if *side == Side::A { a } else { b };
        recorder.write(name, request, outcome).map_err(|it| Fault::Environment(it.to_string()))
    }
}

fn ask(side: &mut LiveBackend, request: &Value) -> Result<Outcome, Fault> {
    if interrupt::requested() { Err(Fault::Interrupted) } else { side.answer(request) }
}
