//! Keeps the output folder up to date while scenarios run.
//!
//! A save writes every outcome so far, so one after each scenario would take quadratic time.

use permadiff_common::{Error, Result};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

/// The pause after a save, as a multiple of the time that it took.
const PAUSE: u32 = 9;

/// Runs `work`, and gives `items` with those that it has added. Meanwhile they are saved as soon as
/// there is a new one, but within a tenth of the time. The last save is the caller's, unless `work`
/// fails.
pub(super) fn saving<T: Send>(
    items: Vec<T>,
    save: impl Fn(&[T]) -> Result<()> + Sync,
    work: impl FnOnce(&dyn Fn(T) -> Result<()>) -> Result<()>,
) -> Result<Vec<T>> {
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let saver = scope.spawn(|| keep_saving(items, receiver, &save));
        // If nobody receives, saving has failed, and that error is the one that is returned.
        let worked =
            work(&|item| sender.send(item).map_err(|it| Error::Environment(it.to_string())));
        drop(sender);
        let items = saver.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        // The failure matters more than any failure to record what came before it.
        worked.inspect_err(|_| drop(save(&items))).map(|()| items)
    })
}

fn keep_saving<T>(
    mut items: Vec<T>,
    new: Receiver<T>,
    save: impl Fn(&[T]) -> Result<()>,
) -> Result<Vec<T>> {
    let mut due = Instant::now();
    while let Ok(first) = new.recv() {
        items.push(first);
        loop {
            match new.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Ok(item) => items.push(item),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Ok(items),
            }
        }
        let started = Instant::now();
        save(&items)?;
        due = Instant::now() + started.elapsed() * PAUSE;
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Mutex;

    #[test]
    fn what_comes_during_a_save_is_saved_together_without_waiting_for_more() {
        let (gate, (counts, saved)) = (Mutex::new(()), mpsc::channel());
        let save = |items: &[u32]| {
            counts.send(items.len()).unwrap();
            drop(gate.lock());
            Ok(())
        };
        let all = saving(vec![0], save, |add| {
            let closed = gate.lock();
            add(1)?;
            assert_eq!(saved.recv(), Ok(2));
            (2..100).try_for_each(add)?;
            drop(closed);
            assert_eq!(saved.recv(), Ok(100));
            Ok(())
        });
        assert_eq!(all.unwrap(), Vec::from_iter(0..100));
    }

    #[test]
    fn a_failure_to_save_ends_the_work_and_is_the_error() {
        let save = |_: &[u32]| Err(Error::Environment("the disk is full".into()));
        let ended = saving(Vec::new(), save, |add| {
            loop {
                add(1)?;
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        assert_eq!(ended.unwrap_err().to_string(), "the disk is full");
    }

    #[test]
    fn work_that_fails_leaves_all_its_items_saved() {
        let last = Mutex::new(Vec::new());
        let save = |items: &[u32]| {
            *last.lock().unwrap() = items.to_vec();
            Ok(())
        };
        let ended = saving(Vec::new(), save, |add| {
            (0..3).try_for_each(add)?;
            Err(Error::Environment("the pipe is closed".into()))
        });
        assert_eq!(ended.unwrap_err().to_string(), "the pipe is closed");
        assert_eq!(*last.lock().unwrap(), [0, 1, 2]);
    }
}
