//! Keeps the calls to AWS well below ECS's quotas, which the account's real deployments share.

use super::operation::Quota;
use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// A burst takes at most one part in so many of a bucket.
const PARTS_OF_BUCKET: u32 = 4;

/// How long a write may have to wait for those of the other jobs. A provider's step makes several,
/// and must end within its time limit.
const LONGEST_QUEUE: Duration = Duration::from_secs(8);

/// The share of each of ECS's default refill rates that a run may take. Registrations and
/// deregistrations are refilled at one a second, so it is also their number in a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate(f64);

impl Rate {
    /// More jobs than these would only wait for each other.
    pub(super) fn most_jobs(self) -> usize {
        (LONGEST_QUEUE.mul_f64(self.0).as_secs() as usize).max(1)
    }
}

impl Default for Rate {
    fn default() -> Self {
        Self(0.25)
    }
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rate = text.parse().ok().filter(|rate| (0.01..=1000.0).contains(rate));
        rate.map(Self).ok_or("expected a number from 0.01 to 1000, such as 0.25")
    }
}

pub(super) struct Limiter {
    rate: Rate,
    clock: fn() -> Instant,
    /// When each bucket will have got back all the tokens that are taken or promised.
    full_at: Mutex<HashMap<Quota, Instant>>,
}

impl Limiter {
    pub(super) fn new(rate: Rate, clock: fn() -> Instant) -> Self {
        Self { rate, clock, full_at: Mutex::default() }
    }

    /// The process's one limiter. A command may open AWS several times, as for each provider.
    pub(super) fn shared(rate: Rate) -> Arc<Self> {
        static SHARED: OnceLock<Arc<Limiter>> = OnceLock::new();
        Arc::clone(SHARED.get_or_init(|| Arc::new(Self::new(rate, Instant::now))))
    }

    /// Books the next turn for a call, and says how long the caller must wait for it.
    pub(super) fn book(&self, quota: Quota) -> Duration {
        let interval = (Duration::from_secs(1) / quota.refill_per_second).div_f64(self.rate.0);
        let burst = (quota.capacity / PARTS_OF_BUCKET).max(1);
        let mut buckets = self.full_at.lock().unwrap_or_else(PoisonError::into_inner);
        let now = (self.clock)();
        let full_at = buckets.entry(quota).or_insert(now);
        *full_at = now.max(*full_at) + interval;
        (*full_at - now).saturating_sub(interval * burst)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::ledger::{DELETE, DEREGISTER, DESCRIBE, REGISTER};
    use crate::operation::Operation;
    use std::cell::Cell;

    thread_local! {
        static NOW: Cell<Instant> = Cell::new(Instant::now());
    }

    /// A limiter whose clock moves only when the test moves it.
    pub(crate) fn on_fake_clock(rate: Rate) -> Limiter {
        Limiter::new(rate, || NOW.get())
    }

    pub(crate) fn quota(operation: &str) -> Quota {
        Operation::named(operation).unwrap().quota
    }

    #[test]
    fn registering_and_deregistering_share_a_bucket_that_reading_leaves_alone() {
        let limiter = on_fake_clock(Rate::default());
        let waits = [REGISTER, DEREGISTER].repeat(4).into_iter().map(|it| limiter.book(quota(it)));
        assert_eq!(Vec::from_iter(waits.map(|it| it.as_secs())), [0, 0, 0, 0, 0, 4, 8, 12]);
        assert_eq!(limiter.book(quota(DESCRIBE)), Duration::ZERO);
    }

    #[test]
    fn any_number_of_jobs_leaves_three_quarters_of_each_bucket_to_others() {
        for (operation, jobs) in [(REGISTER, 1), (REGISTER, 16), (DESCRIBE, 64), (DELETE, 4)] {
            let (limiter, quota) = (on_fake_clock(Rate::default()), quota(operation));
            let (capacity, refill) =
                (f64::from(quota.capacity), f64::from(quota.refill_per_second));
            let (mut tokens, mut last) = (capacity, NOW.get());
            for round in 0..50 {
                // Being idle earns no larger burst.
                NOW.set(last + Duration::from_secs(if round == 25 { 3600 } else { 0 }));
                for _ in 0..jobs {
                    let sent = NOW.get() + limiter.book(quota);
                    let refilled = (sent - last).as_secs_f64() * refill / 4.0;
                    (tokens, last) = (capacity.min(tokens + refilled) - 1.0, sent);
                    assert!(tokens > capacity * 0.75 - 0.001, "{operation}: {tokens} are left");
                }
            }
        }
    }

    #[test]
    fn a_process_has_one_limiter() {
        assert!(Arc::ptr_eq(&Limiter::shared(Rate::default()), &Limiter::shared(Rate::default())));
    }

    #[test]
    fn a_rate_is_a_number_in_range_and_bounds_the_jobs() {
        for text in ["0", "-1", "NaN", "inf", "1e9", "fast"] {
            assert!(text.parse::<Rate>().is_err(), "{text}");
        }
        assert_eq!(
            ["0.01", "0.25", "2"].map(|it| it.parse::<Rate>().unwrap().most_jobs()),
            [1, 2, 16]
        );
    }
}
