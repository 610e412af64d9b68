//! Makes a case as small as it can be while something stays true of it.

mod moves;

use crate::case::Case;
use crate::schema::Schema;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// When a shrink stops, even if its case could be smaller still.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub candidates: usize,
    pub time: Option<Duration>,
}

impl Budget {
    /// For a twin, which answers at once. Without a clock, the result repeats on any machine.
    pub const UNTIMED: Self = Self { candidates: 2000, time: None };
    /// For a backend on which one replay may take many seconds.
    pub const TIMED: Self = Self { time: Some(Duration::from_secs(600)), ..Self::UNTIMED };
}

/// The smallest case reached from `case` through candidates that `keeps` accepts; `None` if it does
/// not accept `case` itself.
///
/// Within the budget the result is minimal: `keeps` has rejected it without any one optional
/// member or element. No candidate is offered twice, and the largest cuts come first, since an
/// accepted candidate can cost a provider restart.
pub fn shrink<E>(
    case: &Case,
    schema: &Schema,
    budget: Budget,
    mut keeps: impl FnMut(&Case) -> Result<bool, E>,
) -> Result<Option<Case>, E> {
    if !keeps(case)? {
        return Ok(None);
    }
    let started = Instant::now();
    let mut best = case.clone();
    let mut tried = HashSet::from([text(case)]);
    let mut phase = 0;
    while let Some(passes) = moves::PHASES.get(phase) {
        let start = best.clone();
        for pass in *passes {
            // Candidates ahead of an accepted one were just rejected; the next sweep retries them.
            let mut position = 0;
            'pass: loop {
                for candidate in pass(&best.clone(), schema).skip(position) {
                    let is_late = budget.time.is_some_and(|time| started.elapsed() > time);
                    if tried.len() >= budget.candidates || is_late {
                        return Ok(Some(best));
                    }
                    if tried.insert(text(&candidate)) && keeps(&candidate)? {
                        best = candidate;
                        continue 'pass;
                    }
                    position += 1;
                }
                break;
            }
        }
        phase = if best == start { phase + 1 } else { 0 };
    }
    Ok(Some(best))
}

/// Every case that lacks one optional member or element of `case`.
pub fn one_smaller(case: &Case, schema: &Schema) -> Vec<Case> {
    moves::remove_one(case, schema).collect()
}

/// Equality of JSON ignores the order of members, and a driver may not.
fn text(case: &Case) -> String {
    case.configurations().map(ToString::to_string).collect()
}
