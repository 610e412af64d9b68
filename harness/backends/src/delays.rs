//! How long a backend has kept its callers waiting lately.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A wait shorter than this cannot explain a hang, so it is not recorded.
const NOTABLE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Delays(Mutex<Record>);

#[derive(Default)]
struct Record {
    under_way: Vec<Instant>,
    /// When each ended and how long it took. Each took longer than all that follow it.
    ended: Vec<(Instant, Duration)>,
}

/// A call under way, until this is dropped.
pub(super) struct Timed<'a>(&'a Delays, Instant);

impl Delays {
    pub(super) fn begin(&self) -> Timed<'_> {
        let start = Instant::now();
        self.record().under_way.push(start);
        Timed(self, start)
    }

    /// The longest wait of a call that is under way, or ended within the last `span`.
    pub(super) fn longest(&self, span: Duration) -> Duration {
        let record = self.record();
        let ended = record.ended.iter().filter(|(end, _)| end.elapsed() <= span);
        let under_way = record.under_way.iter().map(Instant::elapsed);
        ended.map(|&(_, took)| took).chain(under_way).max().unwrap_or_default()
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Timed<'_> {
    fn drop(&mut self) {
        let (mut record, took) = (self.0.record(), self.1.elapsed());
        if let Some(place) = record.under_way.iter().position(|start| *start == self.1) {
            record.under_way.swap_remove(place);
        }
        if took >= NOTABLE {
            record.ended.retain(|&(_, earlier)| earlier > took);
            record.ended.push((Instant::now(), took));
        }
    }
}
