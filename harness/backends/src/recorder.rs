//! Hands each request that passes the relay to those who watch its sender.

use permadiff_engine::wire::{Request, Sender, Watch};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub(super) struct Recorder {
    watches: Mutex<HashMap<u64, Watched>>,
    count: AtomicU64,
}

struct Watched {
    sender: Sender,
    requests: Vec<Request>,
    withholds_writes: bool,
}

impl Recorder {
    fn watches(&self) -> MutexGuard<'_, HashMap<u64, Watched>> {
        self.watches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn watch(self: &Arc<Self>, sender: Sender) -> impl Watch + use<> {
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        let watched = Watched { sender, requests: Vec::new(), withholds_writes: false };
        self.watches().insert(number, watched);
        Watching { recorder: Arc::clone(self), number }
    }

    pub(super) fn withholds_writes_of(&self, process: Option<u64>, resource: Option<u64>) -> bool {
        let sender = process.map(|process| Sender { process, resource });
        self.watches().values().any(|it| it.withholds_writes && Some(&it.sender) == sender.as_ref())
    }

    /// A request that does not say whose it is goes to all whose it may be. That can only spoil a
    /// proof, and never make one.
    pub(super) fn note(&self, process: Option<u64>, resource: Option<u64>, request: &Request) {
        for Watched { sender, requests, .. } in self.watches().values_mut() {
            let is_others = process.is_some_and(|it| it != sender.process)
                || resource.zip(sender.resource).is_some_and(|(its, own)| its != own);
            if !is_others {
                requests.push(request.clone());
            }
        }
    }
}

struct Watching {
    recorder: Arc<Recorder>,
    number: u64,
}

impl Watch for Watching {
    fn take(&self) -> Vec<Request> {
        let mut watches = self.recorder.watches();
        watches.get_mut(&self.number).map(|it| std::mem::take(&mut it.requests)).unwrap_or_default()
    }

    fn withhold_writes(&self, withholds: bool) {
        if let Some(watched) = self.recorder.watches().get_mut(&self.number) {
            watched.withholds_writes = withholds;
        }
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.recorder.watches().remove(&self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_goes_to_its_sender_and_to_all_who_may_have_sent_it() {
        let recorder = Arc::new(Recorder::default());
        let watch = recorder.watch(Sender { process: 1, resource: Some(7) });
        let senders = [(Some(1), Some(7)), (Some(1), Some(8)), (Some(2), None), (Some(1), None)];
        for (index, (process, resource)) in senders.into_iter().enumerate() {
            let request = Request { operation: index.to_string(), ..Request::default() };
            recorder.note(process, resource, &request);
        }
        assert_eq!(Vec::from_iter(watch.take().into_iter().map(|it| it.operation)), ["0", "3"]);
        assert_eq!(watch.take(), []);
    }

    #[test]
    fn only_the_writes_of_the_sender_that_asks_for_it_are_withheld() {
        let recorder = Arc::new(Recorder::default());
        let watch = recorder.watch(Sender { process: 1, resource: Some(7) });
        let withheld =
            || [Some(7), Some(8), None].map(|it| recorder.withholds_writes_of(Some(1), it));
        assert_eq!(withheld(), [false; 3]);
        watch.withhold_writes(true);
        assert_eq!(withheld(), [true, false, false]);
    }
}
