//! Work on several threads whose results are taken in a fixed order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// Runs `work` on each item, `jobs` at a time, and hands each result to `deliver` in the items'
/// order, as early as that allows. After an error no new work starts; what had been finished is
/// still delivered, and the first error is returned.
pub fn in_order<T: Sync, R: Send, E: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<R, E> + Sync,
    mut deliver: impl FnMut(&T, R) -> Result<(), E>,
) -> Result<(), E> {
    if jobs <= 1 {
        return items.iter().try_for_each(|item| deliver(item, work(item)?));
    }
    let next = AtomicUsize::new(0);
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        for _ in 0..jobs.min(items.len()) {
            let (sender, next, work) = (sender.clone(), &next, &work);
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    let result = work(item);
                    if result.is_err() {
                        next.fetch_max(items.len(), Ordering::Relaxed);
                    }
                    if sender.send((index, result)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        let (mut waiting, mut due, mut outcome) = (BTreeMap::new(), 0, Ok(()));
        for (index, result) in receiver {
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(&due) {
                if let Err(error) = result.and_then(|result| deliver(&items[due], result)) {
                    next.fetch_max(items.len(), Ordering::Relaxed);
                    outcome = outcome.and(Err(error));
                }
                due += 1;
            }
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
        let outcome = in_order(&items, 8, work, |_, result| {
            seen.push(result);
            Ok(())
        });
        assert_eq!((outcome, &seen[..]), (Err(400), &items[..400]));
    }
}
