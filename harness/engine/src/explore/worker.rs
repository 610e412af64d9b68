//! What one lane does with a piece of work: it judges cases, and repairs those that are refused.

mod judge;
mod rehearse;

use super::Exploration;
use super::catalog::{Catalog, TypeId};
use crate::case::Case;
use crate::examine::Examination;
use crate::generate::from_schema::{PlaceId, TypeGenerator};
use crate::law::Law;
use crate::violation::Violation;
use crate::wire::EMULATOR_FAILED;
use crate::{Fault, Target, gist, reference};
use serde_json::Value;
use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(20);

/// A refusal that so many repairs in a row leave as it is has been misread.
const MOST_REPAIRS_OF_ONE: usize = 6;
/// So many bases must be refused before the server counts as lost.
const CONTROLS: usize = 3;

/// Keeps cases apart that would disturb each other.
pub(super) struct Turns {
    /// For each type, held by a case that cannot share the server with another of that type.
    types: Vec<Mutex<()>>,
    /// Shared by all cases on the lanes' server.
    server: RwLock<()>,
    other_server: RwLock<()>,
}

impl Turns {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let types = catalog.types.iter().map(|_| Mutex::default()).collect();
        Self { types, server: RwLock::default(), other_server: RwLock::default() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Worker<'a> {
    pub(super) run: &'a Exploration<'a>,
    pub(super) catalog: &'a Catalog<'a>,
    pub(super) turns: &'a Turns,
    pub(super) lane: usize,
    pub(super) depth: Depth,
}

/// How far a case is taken. On an emulator, the steps that can end in no proof are the costly ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Whole,
    /// An edit is given up at its first write, if that holds the new values.
    UnsentEdits,
    /// A create is given up at its first write.
    FirstWrite,
}

/// A search for an accepted configuration.
pub(super) struct Search {
    /// Each is tried in turn, with its repairs.
    pub(super) starts: Vec<Value>,
    pub(super) focus: Option<PlaceId>,
    /// Whether a repair may give the focus another value.
    pub(super) may_change_focus: bool,
    pub(super) most_attempts: usize,
}

/// What came of one case, after any repairs.
#[derive(Default)]
pub(super) struct Judged {
    /// The configuration that was created, if one was.
    pub(super) created: Option<Value>,
    /// Whether that was also planned again and destroyed.
    pub(super) is_completed: bool,
    /// The violations are those of every attempt, and all else is of the last.
    pub(super) examination: Examination,
    /// The cases in which a call outlasted its deadline.
    pub(super) unanswered: Vec<(Case, Violation)>,
}

impl Judged {
    pub(super) fn has_emulator_failed(&self) -> bool {
        self.examination.refusal.as_ref().is_some_and(|it| it.contains(EMULATOR_FAILED))
    }

    pub(super) fn has_provider_failed(&self) -> bool {
        self.own_violations().any(|it| it.law == Law::Survives)
    }

    /// Puts `later` in its place, and keeps what has been seen.
    pub(super) fn supersede(&mut self, mut later: Self) {
        later.examination.violations.splice(..0, std::mem::take(&mut self.examination.violations));
        later.unanswered.append(&mut self.unanswered);
        *self = later;
    }

    /// The violations of the configuration that was created.
    pub(super) fn own_violations(&self) -> impl Iterator<Item = &Violation> {
        let all = self.examination.violations.iter().chain(&self.unanswered);
        let is_own =
            |case: &Case| case.edit.is_none() && Some(&case.configuration) == self.created.as_ref();
        all.filter(move |(case, _)| is_own(case)).map(|(_, violation)| violation)
    }
}

impl<'a> Worker<'a> {
    pub(super) fn generator(self, of: TypeId) -> &'a TypeGenerator<'a> {
        &self.catalog.types[of].generator
    }

    pub(super) fn target(self, of: TypeId) -> Target<'a> {
        self.run.lanes.target(self.lane, self.generator(of).resource_type)
    }

    /// Without a name or a prerequisite of its own, a resource may be the same one as another's.
    fn is_exclusive(self, of: TypeId, configuration: &Value) -> bool {
        let generator = self.generator(of);
        let is_nameless = generator.name.is_none() && reference::in_value(configuration).is_empty();
        generator.hints.is_exclusive.unwrap_or(is_nameless)
    }

    /// Whether two resources like the base of a type cannot exist at once.
    pub(super) fn takes_turns(self, of: TypeId) -> bool {
        let base = self.catalog.types[of].base.as_ref();
        base.is_some_and(|it| self.is_exclusive(of, &it.configuration))
    }

    /// The right to make resources like `configuration`.
    pub(super) fn turn(
        self,
        of: TypeId,
        configuration: &Value,
    ) -> (Option<MutexGuard<'a, ()>>, RwLockReadGuard<'a, ()>) {
        let own = self.is_exclusive(of, configuration).then(|| &self.turns.types[of]);
        let own = own.map(|lock| lock.lock().unwrap_or_else(PoisonError::into_inner));
        (own, self.turns.server.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// The right to replay a saved case, with nothing else on its server.
    pub(super) fn turn_alone(self) -> RwLockWriteGuard<'a, ()> {
        let is_shared = self.run.lanes.replays_on_same_server();
        let lock = if is_shared { &self.turns.server } else { &self.turns.other_server };
        lock.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The right to replay a saved case while others are replayed too.
    pub(super) fn turn_beside_replays(self) -> RwLockReadGuard<'a, ()> {
        self.turns.other_server.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether work that `began` then has waited so long for an emulator that it should try no more.
    pub(super) fn has_no_more_time(self, began: Instant) -> bool {
        self.run.is_on_emulator() && began.elapsed() > PATIENCE
    }

    /// A repair is kept if it leads to a refusal that has not been seen, and is then repaired too.
    pub(super) fn search(self, of: TypeId, search: &Search) -> Result<Judged, Fault> {
        let (generator, library) = (self.generator(of), &self.catalog.library);
        let (mut judged, mut tried, mut refusals) =
            (Judged::default(), HashSet::new(), HashSet::new());
        let began = Instant::now();
        for (index, start) in search.starts.iter().enumerate() {
            // Each later start is owed one attempt.
            let most = search.most_attempts.saturating_sub(search.starts.len() - index - 1);
            let mut waiting = vec![start.clone()];
            while let Some(candidate) = waiting.pop() {
                if tried.len() >= most && candidate != *start {
                    break;
                }
                if !tried.insert(candidate.to_string()) {
                    continue;
                }
                judged.supersede(self.judge(of, &candidate, &[])?);
                if judged.created.is_some() || !judged.unanswered.is_empty() {
                    return Ok(judged);
                }
                if judged.has_emulator_failed() || self.has_no_more_time(began) {
                    return Ok(judged);
                }
                if let Some(message) = &judged.examination.refusal
                    && tried.len() < most
                    && refusals.insert(gist(message, &candidate))
                {
                    let mut repairs = generator.repairs(&candidate, message, search.focus, library);
                    if let Some(focus) = search.focus.filter(|_| !search.may_change_focus) {
                        repairs
                            .retain(|it| generator.get(it, focus) == generator.get(start, focus));
                    }
                    repairs.retain(|it| !tried.contains(&it.to_string()));
                    let most = if search.focus.is_some() { MOST_REPAIRS_OF_ONE } else { most };
                    waiting.extend(repairs.into_iter().take(most).rev());
                }
            }
        }
        Ok(judged)
    }

    /// Fails if the server no longer takes what it took before. Only the provider can reach a
    /// server of the user's, so nothing else tells its end from a refusal.
    pub(super) fn check_server(self) -> Result<(), Fault> {
        let mut bases = Vec::from_iter(self.catalog.based());
        // A leftover can stand in the way of a resource that has no fresh name.
        bases.sort_by_key(|(of, base)| self.is_exclusive(*of, &base.configuration));
        let mut failure = None;
        for &(of, base) in bases.iter().cycle().take(CONTROLS) {
            let judged = self.judge_once(of, &base.configuration, &[])?;
            if judged.created.is_some() {
                return Ok(());
            }
            let violations = judged.examination.violations.iter().chain(&judged.unanswered);
            let said = violations.flat_map(|it| it.1.signatures()).map(|it| it.to_string()).next();
            failure = Some((of, judged.examination.refusal.or(said).unwrap_or_default()));
        }
        let Some((of, reason)) = failure else { return Ok(()) };
        Err(Fault::Environment(format!(
            "the server seems to have stopped: it no longer takes a {} that it took before: {reason}",
            self.generator(of).resource_type
        )))
    }
}
