//! Work on several threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// Runs `work` on each item, `jobs` at a time, and hands each result to `deliver` with the item's
/// index as soon as it is there. After an error of either no new work starts, but what is under way
/// is still delivered. Gives the first error of `deliver`.
pub fn as_finished<T: Sync, R: Send, E: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<R, E> + Sync,
    mut deliver: impl FnMut(usize, Result<R, E>) -> Result<(), E>,
) -> Result<(), E> {
    if jobs <= 1 {
        return items.iter().enumerate().try_for_each(|(index, item)| deliver(index, work(item)));
    }
    let next = AtomicUsize::new(0);
    let stop = || next.fetch_max(items.len(), Ordering::Relaxed);
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.min(items.len())] {
            let (next, work) = (&next, &work);
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    let result = work(item);
                    if result.is_err() {
                        stop();
                    }
                    if sender.send((index, result)).is_err() {
                        break;
                    }
                }
            });
        }
        let mut outcome = Ok(());
        for (index, result) in receiver {
            if let Err(error) = deliver(index, result) {
                stop();
                outcome = outcome.and(Err(error));
            }
        }
        outcome
    })
}

/// The same, but each result waits for those of the items before it.
pub(super) fn in_order<T: Sync, R: Send, E: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<R, E> + Sync,
    mut deliver: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (mut waiting, mut due) = (BTreeMap::new(), 0);
    as_finished(items, jobs, work, |index, result| {
        waiting.insert(index, result);
        let mut outcome = Ok(());
        while let Some(result) = waiting.remove(&due) {
            outcome = outcome.and(result.and_then(&mut deliver));
            due += 1;
        }
        outcome
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_arrive_in_order_and_the_first_error_is_returned() {
        let items: Vec<u32> = (0..500).collect();
        let mut seen = Vec::new();
        let work = |&item: &u32| if item >= 400 { Err(item) } else { Ok(item) };
        let outcome = in_order(&items, 8, work, |result| {
            seen.push(result);
            Ok(())
        });
        assert_eq!((outcome, &seen[..]), (Err(400), &items[..400]));
    }
}
