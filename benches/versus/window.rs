//! What a fuzzing run does and uses between two moments.

use permadiff_benches::Reading;

pub struct Window<'a> {
    pub start: &'a Reading,
    pub end: &'a Reading,
}

impl Window<'_> {
    /// Accepted cases a second.
    pub fn rate(&self) -> f64 {
        self.accepted() / (self.end.stats.seconds - self.start.stats.seconds)
    }

    pub fn accepted(&self) -> f64 {
        self.gain(|it| it.stats.cases - it.stats.rejected)
    }

    /// The harness's share of the CPU time that was used.
    pub fn harness_share(&self) -> f64 {
        self.gain(|it| it.harness_ticks) / self.gain(|it| it.busy_ticks)
    }

    /// The share of their time in which the cores were busy.
    pub fn busy(&self) -> f64 {
        self.gain(|it| it.busy_ticks) / self.gain(|it| it.machine_ticks)
    }

    pub fn gain(&self, count: impl Fn(&Reading) -> u64) -> f64 {
        count(self.end).saturating_sub(count(self.start)) as f64
    }
}
