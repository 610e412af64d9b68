//! The violations that cases have shown, and which of them are worth following.

use super::catalog::{Catalog, TypeId};
use super::worker::Judged;
use super::{Blame, Doubt, DoubtReason};
use crate::FailureKind;
use crate::case::Case;
use crate::diff::{Change, Form};
use crate::finding::Finding;
use crate::generate::from_schema::Library;
use crate::law::Law;
use crate::violation::{Signature, Violation};
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

/// How often one violation is followed before it is left as unconfirmed.
const MOST_ATTEMPTS: usize = 3;

/// A case that has shown something new.
#[derive(Clone)]
pub(super) struct Lead {
    pub(super) of: TypeId,
    /// The index of the case in the run.
    pub(super) index: u64,
    pub(super) case: Case,
    pub(super) signature: Signature,
    /// The other new signatures of its violation. They often end in the same finding, so they wait.
    companions: Vec<Signature>,
}

/// What two violations share if they are one bug.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key {
    /// A crash is one piece of code, whatever the type.
    Crash(String),
    /// Any other failure, by the key of its type.
    Failure(u64, &'static str, String),
    /// A diff after a create, by the key of its attribute, which shared blocks have in common.
    Created(u64, Cause),
    /// A diff after an edit. Each type has update code of its own, so this has its key and the path.
    /// The form is left out, since an edit that is lost is lost whatever its value is.
    Edited(u64, String, Law, Change),
    /// A diff at an attribute that a prerequisite was made to set, with the key of the type.
    Inherited(u64, String, Law),
}

type Cause = (Law, Change, Form);

pub(super) struct Leads {
    blame: Blame,
    waiting: VecDeque<Lead>,
    /// Those that are waiting, are being followed or have been explained.
    taken: HashSet<Key>,
    explained: HashSet<Key>,
    attempts: HashMap<Key, usize>,
    doubts: BTreeMap<Key, Doubt>,
    /// The first case that has shown each thing for which the provider could not be blamed.
    suspects: BTreeMap<Key, (TypeId, Case, Violation)>,
    pub(super) unreproduced: u64,
}

fn key(catalog: &Catalog, of: TypeId, signature: &Signature, is_edit: bool) -> Key {
    let places = &catalog.types[of].generator.places;
    match signature {
        Signature::Failure(it) if it.kind == FailureKind::Crash => Key::Crash(it.site.clone()),
        Signature::Failure(it) => Key::Failure(places.key, it.kind.name(), it.site.clone()),
        Signature::Cause(law, kind) => {
            let (change, form) = kind.fault();
            match places.at(&kind.path) {
                Some(place) if !is_edit => {
                    let place = &places[place];
                    Key::Created(
                        if place.is_block() { place.block_key } else { place.key },
                        (*law, change, form),
                    )
                }
                _ => Key::Edited(places.key, kind.path.clone(), *law, change),
            }
        }
    }
}

/// The key of what `case` has shown.
fn key_in(catalog: &Catalog, of: TypeId, signature: &Signature, case: &Case) -> Key {
    match signature {
        Signature::Cause(law, kind) if Library::is_inherited(case, &kind.path) => {
            Key::Inherited(catalog.types[of].generator.places.key, kind.path.clone(), *law)
        }
        _ => key(catalog, of, signature, case.edit.is_some()),
    }
}

/// `violation` with only the causes that `signature` stands for.
fn around(violation: &Violation, signature: &Signature) -> Violation {
    let mut alone = Violation { sides: None, patched: None, ..violation.clone() };
    if let Signature::Cause(_, kind) = signature {
        alone.causes.retain(|cause| cause.kind() == *kind);
    }
    alone
}

impl Leads {
    pub(super) fn new(blame: Blame) -> Self {
        let (waiting, taken, explained, attempts, doubts, suspects) = Default::default();
        Self { blame, waiting, taken, explained, attempts, doubts, suspects, unreproduced: 0 }
    }

    /// Takes in what a case has shown, and says whether any of it is new.
    pub(super) fn note(
        &mut self,
        catalog: &Catalog,
        of: TypeId,
        index: u64,
        judged: &Judged,
        laws: &[Law],
    ) -> bool {
        for (case, violation) in &judged.unanswered {
            for signature in violation.signatures() {
                let lead =
                    Lead { of, index, case: case.clone(), signature, companions: Vec::new() };
                self.doubt(catalog, lead, DoubtReason::NoAnswer);
            }
        }
        let before = self.waiting.len();
        for (case, violation) in
            judged.examination.violations.iter().filter(|it| laws.contains(&it.1.law))
        {
            let mut new = violation.signatures();
            new.retain(|signature| {
                let own = key_in(catalog, of, signature, case);
                if self.blame != Blame::Server && violation.proof_of(signature).is_none() {
                    let seen = || (of, case.clone(), around(violation, signature));
                    self.suspects.entry(own.clone()).or_insert_with(seen);
                    if self.blame == Blame::Requests {
                        return false;
                    }
                }
                let plain = key(catalog, of, signature, false);
                let is_repeat = match own {
                    Key::Inherited(..) => {
                        self.blame == Blame::Server && self.explained.contains(&plain)
                    }
                    _ => self.taken.contains(&plain),
                };
                !is_repeat
                    && self.attempts.get(&own).is_none_or(|&attempts| attempts < MOST_ATTEMPTS)
                    && self.taken.insert(own)
            });
            self.queue(of, index, case, new);
        }
        self.waiting.len() > before
    }

    fn queue(&mut self, of: TypeId, index: u64, case: &Case, mut signatures: Vec<Signature>) {
        if !signatures.is_empty() {
            let signature = signatures.remove(0);
            self.waiting.push_back(Lead {
                of,
                index,
                case: case.clone(),
                signature,
                companions: signatures,
            });
        }
    }

    pub(super) fn next(&mut self) -> Option<Lead> {
        self.waiting.pop_front()
    }

    /// Ends a lead that the other version shows too.
    pub(super) fn dismiss(&mut self, mut lead: Lead) {
        let companions = std::mem::take(&mut lead.companions);
        self.queue(lead.of, lead.index, &lead.case, companions);
    }

    /// Those whose value is [inherited](Library::is_inherited) come first.
    pub(super) fn take_suspects(&mut self) -> impl Iterator<Item = (TypeId, Case, Violation)> {
        let mut suspects = Vec::from_iter(std::mem::take(&mut self.suspects));
        suspects.retain(|(key, _)| !self.explained.contains(key));
        suspects.sort_by_key(|(key, _)| !matches!(key, Key::Inherited(..)));
        suspects.into_iter().map(|(_, suspect)| suspect)
    }

    pub(super) fn conclude(
        &mut self,
        catalog: &Catalog,
        mut lead: Lead,
        finding: Option<&Finding>,
    ) {
        let (of, is_edit) = (lead.of, lead.case.edit.is_some());
        let own = key_in(catalog, of, &lead.signature, &lead.case);
        if let Some(finding) = finding {
            let found = finding.signatures().into_iter();
            for key in found
                .map(|it| key(catalog, of, &it, finding.case.edit.is_some()))
                .chain([own.clone()])
            {
                self.doubts.remove(&key);
                self.taken.insert(key.clone());
                self.explained.insert(key);
            }
        }
        let mut companions = std::mem::take(&mut lead.companions);
        companions.retain(|it| {
            [is_edit, false]
                .iter()
                .all(|&edit| !self.explained.contains(&key(catalog, of, it, edit)))
        });
        self.queue(of, lead.index, &lead.case, companions);
        if !self.explained.contains(&own) {
            self.unreproduced += 1;
            self.taken.remove(&own);
            *self.attempts.entry(own).or_default() += 1;
            self.doubt(catalog, lead, DoubtReason::GoneWhenReplayed);
        }
    }

    fn doubt(
        &mut self,
        catalog: &Catalog,
        Lead { of, case, signature, .. }: Lead,
        reason: DoubtReason,
    ) {
        let key = key_in(catalog, of, &signature, &case);
        let resource_type = catalog.types[of].generator.resource_type.to_owned();
        self.doubts.entry(key).or_insert(Doubt { resource_type, case, signature, reason });
    }

    /// All that was seen and is no finding. `unfinished` are the leads that were being followed.
    pub(super) fn into_doubts(mut self, catalog: &Catalog, unfinished: Vec<Lead>) -> Vec<Doubt> {
        for lead in std::mem::take(&mut self.waiting).into_iter().chain(unfinished) {
            self.doubt(catalog, lead, DoubtReason::NeverReplayed);
        }
        let mut doubts = Vec::from_iter(self.doubts.into_values());
        doubts.sort_by_cached_key(|it| (it.resource_type.clone(), it.signature.to_string()));
        doubts
    }
}
