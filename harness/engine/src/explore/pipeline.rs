//! Work on several lanes whose results are taken in a fixed order.
//!
//! Each piece of work says how many further pieces may start before its result is needed. What is
//! started therefore never depends on timing, and yet one slow piece leaves no lane idle.

use crate::Fault;
use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError, mpsc};

pub(super) trait Schedule {
    type Work: Send;
    type Done: Send;

    /// The next piece of work, and how many more may start before its result is taken. With `None`
    /// the next result is taken at once, and if there is none the run ends.
    fn next(&mut self) -> Result<Option<(Self::Work, u64)>, Fault>;

    fn take(&mut self, done: Self::Done) -> Result<(), Fault>;

    /// Whether results are taken as they come instead. That is for work of which some pieces take
    /// hundreds of times as long as others, and it makes a run depend on timing.
    fn is_impatient(&self) -> bool {
        false
    }
}

/// `perform` is given the number of its lane. The first fault ends the run.
pub(super) fn run<S: Schedule>(
    schedule: &mut S,
    lanes: usize,
    perform: impl Fn(usize, S::Work) -> Result<S::Done, Fault> + Sync,
) -> Result<(), Fault> {
    let (to_lanes, work) = mpsc::sync_channel::<(u64, S::Work)>(0);
    let (to_schedule, results) = mpsc::channel();
    let (work, perform) = (&Mutex::new(work), &perform);
    let next_work = || work.lock().unwrap_or_else(PoisonError::into_inner).recv();
    std::thread::scope(|scope| {
        for (lane, to_schedule) in vec![to_schedule; lanes].into_iter().enumerate() {
            scope.spawn(move || {
                while let Ok((number, work)) = next_work() {
                    // Without an answer, the schedule would wait for ever.
                    let done = catch_unwind(AssertUnwindSafe(|| perform(lane, work)));
                    let done = done.unwrap_or_else(|_| Err(broken()));
                    if to_schedule.send((number, done)).is_err() {
                        break;
                    }
                }
            });
        }
        if schedule.is_impatient() {
            feed_impatiently(schedule, lanes, to_lanes, &results)
        } else {
            feed(schedule, to_lanes, &results)
        }
    })
}

fn feed<S: Schedule>(
    schedule: &mut S,
    to_lanes: mpsc::SyncSender<(u64, S::Work)>,
    results: &mpsc::Receiver<(u64, Result<S::Done, Fault>)>,
) -> Result<(), Fault> {
    let (mut pending, mut arrived) = (BTreeSet::<(u64, u64)>::new(), HashMap::new());
    let mut started = 0;
    loop {
        for (number, done) in results.try_iter() {
            arrived.insert(number, done?);
        }
        let is_due = pending.first().is_some_and(|&(due, _)| due < started);
        if !is_due && let Some((work, slack)) = schedule.next()? {
            to_lanes.send((started, work)).map_err(|_| broken())?;
            pending.insert((started + slack, started));
            started += 1;
            continue;
        }
        let Some((_, wanted)) = pending.pop_first() else { return Ok(()) };
        let done = loop {
            if let Some(done) = arrived.remove(&wanted) {
                break done;
            }
            let (number, done) = results.recv().map_err(|_| broken())?;
            arrived.insert(number, done?);
        };
        schedule.take(done)?;
    }
}

fn feed_impatiently<S: Schedule>(
    schedule: &mut S,
    lanes: usize,
    to_lanes: mpsc::SyncSender<(u64, S::Work)>,
    results: &mpsc::Receiver<(u64, Result<S::Done, Fault>)>,
) -> Result<(), Fault> {
    let mut busy = 0;
    loop {
        if busy < lanes
            && let Some((work, _)) = schedule.next()?
        {
            to_lanes.send((0, work)).map_err(|_| broken())?;
            busy += 1;
        } else if busy == 0 {
            return Ok(());
        } else {
            let (_, done) = results.recv().map_err(|_| broken())?;
            busy -= 1;
            schedule.take(done?)?;
        }
    }
}

fn broken() -> Fault {
    Fault::Environment("permadiff itself has failed on a case; please report this".into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    /// Each piece of work is the sum of the results so far, so it tells what had been taken by then.
    #[derive(Default)]
    struct Sums {
        started: Vec<u64>,
        sum: u64,
    }

    impl Schedule for Sums {
        type Work = u64;
        type Done = u64;

        fn next(&mut self) -> Result<Option<(u64, u64)>, Fault> {
            if self.started.len() == 40 {
                return Ok(None);
            }
            self.started.push(self.sum);
            Ok(Some((self.sum, self.started.len() as u64 % 7)))
        }

        fn take(&mut self, done: u64) -> Result<(), Fault> {
            self.sum += done;
            Ok(())
        }
    }

    #[test]
    fn what_is_started_depends_neither_on_the_lanes_nor_on_timing() {
        let started = |lanes| {
            let mut sums = Sums::default();
            let perform = |lane, work| {
                std::thread::sleep(Duration::from_millis(lane as u64 % 3));
                Ok(work % 5 + 1)
            };
            run(&mut sums, lanes, perform).unwrap();
            (sums.started, sums.sum)
        };
        assert!(started(1).1 >= 40);
        assert_eq!(started(1), started(8));
    }

    #[test]
    fn a_panic_on_a_lane_ends_the_run_as_our_own_fault() {
        let ended = run(&mut Sums::default(), 2, |_, _| panic!("on purpose"));
        assert!(ended.unwrap_err().to_string().contains("permadiff itself has failed"));
    }
}
