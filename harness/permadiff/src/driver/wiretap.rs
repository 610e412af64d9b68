//! The requests about one resource, as the backend's relay has seen them.

use super::ResourceType;
use super::names::without_prefixes;
use permadiff_engine::json::change_strings;
use permadiff_engine::wire::{Apply, EMULATOR_FAILED, Request, Watch};
use permadiff_engine::{FailureKind, Fault};
use serde_json::Value;
use std::borrow::Cow;

pub(super) struct Wiretap {
    watch: Box<dyn Watch>,
    pub(super) last_apply: Option<Apply>,
}

impl Wiretap {
    /// `None` if the backend does not see requests. Otherwise the calls of `of` are marked.
    pub(super) fn on(of: &mut Cow<ResourceType>) -> Option<Self> {
        let (watch, meta) = of.provider.watch()?;
        if let Some(meta) = meta {
            of.to_mut().resource = of.resource.with_meta(meta);
        }
        Some(Self { watch, last_apply: None })
    }

    pub(super) fn withhold_writes(&self, withholds: bool) {
        self.watch.withhold_writes(withholds);
    }

    /// `result` of a call that was no apply, with the emulator blamed if it has failed meanwhile.
    pub(super) fn after_call<T>(&self, result: Result<T, Fault>) -> Result<T, Fault> {
        let requests = self.watch.take();
        result.map_err(|fault| unless_emulator_failed(fault, &requests))
    }

    /// The same for an apply, which is also noted. `edited_from` is `None` for a create.
    pub(super) fn after_apply(
        &mut self,
        result: Result<(), Fault>,
        edited_from: Option<&Value>,
        (configuration, mut body): (&Value, Value),
    ) -> Result<(), Fault> {
        let mut requests = self.watch.take();
        let result = result.map_err(|mut fault| {
            if let Fault::ProviderFailed(failure) = &mut fault {
                failure.is_before_any_request = failure.kind == FailureKind::Crash
                    && edited_from.is_none()
                    && requests.is_empty();
            }
            unless_emulator_failed(fault, &requests)
        });
        for Request { operation, text, .. } in &mut requests {
            (*operation, *text) = (without_prefixes(operation), without_prefixes(text));
        }
        change_strings(&mut body, &|text| *text = without_prefixes(text));
        let (edited_from, configuration) = (edited_from.cloned(), configuration.clone());
        self.last_apply = Some(Apply { edited_from, configuration, body, requests });
        result
    }
}

fn unless_emulator_failed(fault: Fault, requests: &[Request]) -> Fault {
    let failure = requests.iter().filter_map(|it| it.failure.as_deref()).find(|it| !it.is_empty());
    match (&fault, failure) {
        (Fault::Refused(_) | Fault::ProviderFailed(_), Some(failure)) => {
            Fault::Refused(format!("{EMULATOR_FAILED}: it {}", without_prefixes(failure)))
        }
        _ => fault,
    }
}
