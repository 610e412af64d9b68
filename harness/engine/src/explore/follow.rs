//! From a lead to a finding: shrunk, made plain, replayed from its files, and tried on other types.

use super::Blame;
use super::catalog::TypeId;
use super::leads::Lead;
use super::sharing::Sharing;
use super::worker::Worker;
use crate::case::Case;
use crate::diff::{Change, Difference, DifferenceKind, diff};
use crate::finding::{Finding, OtherType};
use crate::generate::from_schema::{Library, PlaceId};
use crate::id::identify;
use crate::investigate::{Investigator, triggers};
use crate::law::Law;
use crate::path::{Node, nodes};
use crate::probe::is_free_of;
use crate::shrink::Budget;
use crate::violation::{Signature, Violation};
use crate::{Fault, reference};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// A case is its base and little more, so this is rarely reached. Without a clock, it repeats.
const BUDGET: Budget = Budget { candidates: 400, time: None };

/// An emulator is slow, and what it carries is small to begin with.
const BUDGET_ON_EMULATOR: Budget = Budget { candidates: 8, time: None };

const MOST_TRIGGERS_TRIED: usize = 3;

pub(super) struct Followed {
    pub(super) finding: Finding,
    /// Its case before that got the names under which it is saved.
    pub(super) unnamed: Case,
}

impl Followed {
    pub(super) fn is_inherited(&self) -> bool {
        self.finding.causes.iter().any(|cause| Library::is_inherited(&self.unnamed, &cause.path))
    }
}

impl<'a> Worker<'a> {
    fn base_of(self, of: TypeId) -> &'a Value {
        self.catalog.types[of].base.as_ref().map_or(&Value::Null, |base| &base.configuration)
    }

    pub(super) fn follow(self, lead: &Lead, sharing: &Sharing) -> Result<Option<Followed>, Fault> {
        let Lead { of, case, signature, .. } = lead;
        let generator = self.generator(*of);
        // The base is as small as it can be, so only what a case has beyond it is worth cutting.
        let mut needed = generator.set_in(self.base_of(*of));
        needed.extend(generator.places.ids().filter(|&it| !generator.takes_other_values(it)));
        let needed =
            Vec::from_iter(needed.into_iter().map(|it| generator.places[it].pattern.as_str()));
        let can_be_saved = |smaller: &Case| {
            Ok(self.can_be_saved(lead, smaller)? && self.is_own(*of, smaller, signature)?)
        };
        let is_on_emulator = self.run.is_on_emulator();
        let budget = if is_on_emulator { BUDGET_ON_EMULATOR } else { BUDGET };
        let investigator = Investigator::new(self.target(*of)).within(budget);
        let investigator = investigator.keeping(&needed).requiring(&can_be_saved);
        let investigator = investigator.needing_proof(self.run.blame == Blame::Requests);

        let turn = self.turn(*of, &case.configuration);
        let (unnamed, other_causes) = if is_on_emulator && signature.law() == Law::Survives {
            (self.without_idle_triggers(*of, case.clone(), signature)?, Vec::new())
        } else {
            let Some((small, other_causes)) = investigator.narrow(case, signature)? else {
                return Ok(None);
            };
            let inherits = |it: &Case| match signature {
                Signature::Cause(_, kind) => Library::is_inherited(it, &kind.path),
                Signature::Failure(_) => false,
            };
            let must_inherit = is_on_emulator && inherits(case);
            let shows = |it: &Case| {
                Ok((inherits(it) || !must_inherit)
                    && investigator.replay(it, signature)?.is_some()
                    && self.is_own(*of, it, signature)?)
            };
            (self.plainest(*of, small, shows)?, other_causes)
        };
        drop(turn);

        let case = self.named(*of, &unnamed);
        let replayed = self.replay_as_saved(*of, &case, signature)?;
        if self.run.lanes.replays_on_same_server() && signature.law() == Law::Survives {
            self.check_server()?;
        }
        let Some(mut violation) = replayed else { return Ok(None) };
        let is_other =
            |it: &mut Difference| other_causes.iter().any(|other| other.kind() == it.kind());
        let mut other_causes = Vec::from_iter(violation.causes.extract_if(.., is_other));
        if self.run.blame == Blame::Requests {
            // A finding must not be named after a difference that may be the emulator's.
            other_causes.extend(violation.take_unproved_causes());
        }
        if violation.law == Law::Survives {
            violation.causes = self.triggers(*of, &unnamed);
        }

        let turn = self.turn(*of, &case.configuration);
        let mut finding = Finding { other_causes, ..investigator.explain(&case, violation)? };
        drop(turn);
        match self.run.blame {
            Blame::Server => {
                finding.other_types =
                    self.other_types(*of, &finding, &unnamed, signature, sharing)?;
            }
            Blame::Requests if finding.proof.is_none() => return Ok(None),
            Blame::Requests => {}
            Blame::OtherVersion => finding.evidence = finding.evidence.beside_other_version(),
        }
        Ok(Some(Followed { finding, unnamed }))
    }

    /// `case` without those of its apparent triggers that the crash does not need. A full shrink
    /// would restart a large provider too often.
    fn without_idle_triggers(
        self,
        of: TypeId,
        mut case: Case,
        signature: &Signature,
    ) -> Result<Case, Fault> {
        let generator = self.generator(of);
        for trigger in self.triggers(of, &case).iter().take(MOST_TRIGGERS_TRIED) {
            if case.edit.is_some() || self.triggers(of, &case).len() < 2 {
                break;
            }
            let Some(id) = generator.places.at(&trigger.path) else { continue };
            let mut rest = case.configuration.clone();
            match (generator.get(self.base_of(of), id), generator.without(&rest, id)) {
                (Some(plain), _) => generator.put(&mut rest, id, plain.clone()),
                (None, Some(without)) => rest = without,
                (None, None) => continue,
            }
            let Some(setup) = self.catalog.library.setup([&rest]) else { continue };
            let smaller = Case { setup, ..Case::new(rest) };
            if self.replay_as_saved(of, &self.named(of, &smaller), signature)?.is_some() {
                case = smaller;
            }
        }
        Ok(case)
    }

    fn replay_as_saved(
        self,
        of: TypeId,
        case: &Case,
        signature: &Signature,
    ) -> Result<Option<Violation>, Fault> {
        let lanes = self.run.lanes;
        let replay = || lanes.replay_as_saved(self.generator(of).resource_type, case, signature);
        if lanes.replays_side_by_side() && signature.law() != Law::Survives {
            let _turns = (self.turn(of, &case.configuration), self.turn_beside_replays());
            replay()
        } else {
            let _turn = self.turn_alone();
            replay()
        }
    }

    /// Whether the other version, if there is one, takes `case` and does not show `signature`.
    pub(super) fn is_own(
        self,
        of: TypeId,
        case: &Case,
        signature: &Signature,
    ) -> Result<bool, Fault> {
        if self.run.blame != Blame::OtherVersion {
            return Ok(true);
        }
        let other = self.run.lanes.other_version(self.lane, self.generator(of).resource_type);
        other.map_or(Ok(false), |other| is_free_of(other, case, signature))
    }

    /// Whether the files of `smaller` would make the same calls as it does. HCL cannot tell an empty
    /// list of blocks from none, and a scenario is edited only once its plan is empty.
    fn can_be_saved(self, lead: &Lead, smaller: &Case) -> Result<bool, Fault> {
        let generator = self.generator(lead.of);
        let is_empty_block_list = |node: &Node| {
            let place = || generator.places.at(&node.path.pattern(generator.schema));
            node.value.as_array().is_some_and(Vec::is_empty)
                && place().is_some_and(|it| generator.places[it].is_block())
        };
        let empty_block_lists = |case: &Case| {
            let all = case.configurations().flat_map(|it| nodes(it, generator.schema));
            all.filter(is_empty_block_list).count()
        };
        if empty_block_lists(smaller) > empty_block_lists(&lead.case) {
            return Ok(false);
        }
        // The other laws check this themselves.
        if lead.signature.law() == Law::Survives && smaller.edit.is_some() {
            return Investigator::new(self.target(lead.of)).converges_before_edit(smaller);
        }
        Ok(true)
    }

    /// `case` with each value that can be the base's, or its attribute's first, and with only the
    /// prerequisites that it refers to.
    fn plainest(
        self,
        of: TypeId,
        mut case: Case,
        shows: impl Fn(&Case) -> Result<bool, Fault>,
    ) -> Result<Case, Fault> {
        let (generator, library) = (self.generator(of), &self.catalog.library);
        let with_setup =
            |case: Case| Some(Case { setup: library.setup(case.configurations())?, ..case });
        for id in generator.set_in(&case.configuration) {
            let value = generator.get(&case.configuration, id);
            let is_edited = generator.get(case.last(), id) != value;
            if generator.places[id].is_block() || !generator.places[id].is_free || is_edited {
                continue;
            }
            let mut plain = Vec::from_iter(generator.get(self.base_of(of), id).cloned());
            if generator.takes_other_values(id) {
                let has_reference = |it: &Value| !reference::in_value(it).is_empty();
                let has_literal = !generator.known_values(id, library).iter().all(has_reference);
                // A value that is known to do without a prerequisite is plainer than one with it.
                let values = generator.values(id, library).into_iter();
                plain.extend(values.filter(|it| !(has_literal && has_reference(it))));
            }
            if value.is_none_or(|value| plain.contains(value)) || plain.is_empty() {
                continue;
            }
            let mut plainer = case.clone();
            plainer.configurations_mut().for_each(|it| generator.put(it, id, plain[0].clone()));
            if let Some(plainer) = with_setup(plainer)
                && shows(&plainer)?
            {
                case = plainer;
            }
        }
        Ok(with_setup(case.clone()).unwrap_or(case))
    }

    /// `case` under names that no other finding has, so that what one leaves on a server is never
    /// in the way of another.
    fn named(self, of: TypeId, case: &Case) -> Case {
        let resource_type = self.generator(of).resource_type;
        let texts = case.configurations().map(ToString::to_string);
        let hash = Sha256::digest(texts.fold(resource_type.to_owned(), |all, text| all + &text));
        let mut named = case.clone();
        let rename = |resource_type: &str, configuration: &mut Value, suffix: &str| {
            let prefix = format!("t{:02x}{:02x}{suffix}", hash[0], hash[1]);
            let model = self.run.lanes.target(self.lane, resource_type).model;
            if let Some(renamed) = model.rename(configuration, &prefix) {
                *configuration = renamed;
            }
        };
        named.configurations_mut().for_each(|it| rename(resource_type, it, ""));
        for (index, other) in named.setup.iter_mut().enumerate() {
            rename(&other.resource_type, &mut other.configuration, &index.to_string());
        }
        named
    }

    /// What `case` has beyond its base, which is what makes the provider fail.
    fn triggers(self, of: TypeId, case: &Case) -> Vec<Difference> {
        let (base, schema) = (self.base_of(of), self.generator(of).schema);
        let mut causes = triggers(case, schema);
        if case.edit.is_none() && !base.is_null() {
            causes.retain(|cause| cause.at.get(base) != cause.after.as_ref());
            for mut changed in diff(base, &case.configuration, schema) {
                if changed.change == Change::Changed
                    && causes.iter().all(|it| it.path != changed.path)
                {
                    (changed.change, changed.before) = (Change::Added, None);
                    causes.push(changed);
                }
            }
        }
        causes
    }

    /// The other types that have the block in which `finding` lies, and show it too.
    fn other_types(
        self,
        of: TypeId,
        finding: &Finding,
        case: &Case,
        signature: &Signature,
        sharing: &Sharing,
    ) -> Result<Vec<OtherType>, Fault> {
        let (places, mut found) = (&self.generator(of).places, Vec::new());
        let place = finding.causes.first().and_then(|cause| places.at(&cause.path));
        let Some(place) = place.filter(|_| case.edit.is_none()) else { return Ok(found) };
        for (other, _) in self.catalog.based().filter(|it| it.0 != of && !sharing.is_twin(it.0)) {
            let Some((block, its_block)) = self.shared_block(of, place, other) else { continue };
            let Some(moved) = self.transplant((of, block), &case.configuration, (other, its_block))
            else {
                continue;
            };
            let (own, its) =
                (&places[block].pattern, &self.generator(other).places[its_block].pattern);
            let move_kind = |kind: DifferenceKind| DifferenceKind {
                path: kind.path.replacen(own, its, 1),
                ..kind
            };
            let signature = match signature.clone() {
                Signature::Cause(law, kind) => Signature::Cause(law, move_kind(kind)),
                failure => failure,
            };
            let (_turn, target) = (self.turn(other, &moved.configuration), self.target(other));
            if let Some(mut violation) = Investigator::new(target).replay(&moved, &signature)? {
                let kinds = Vec::from_iter(finding.causes.iter().map(|it| move_kind(it.kind())));
                violation.causes.retain(|cause| kinds.iter().any(|it| it.is_like(&cause.kind())));
                let resource_type = target.model.resource_type().to_owned();
                found.push(OtherType { resource_type, id: identify(target.model, &violation).0 });
            }
        }
        Ok(found)
    }

    /// The outermost block around `place` that the type `other` has too, and its place there.
    fn shared_block(self, of: TypeId, place: PlaceId, other: TypeId) -> Option<(PlaceId, PlaceId)> {
        let (own, its) = (&self.generator(of).places, &self.generator(other).places);
        let counterpart = |block: PlaceId| {
            let alike = its
                .ids()
                .filter(|&it| its[it].block_key == own[block].block_key && its[it].is_free);
            Some((block, alike.min_by_key(|&it| its[it].names.len())?))
        };
        own.outwards(place).filter(|&it| own[it].is_block()).filter_map(counterpart).last()
    }

    /// The base of another type, with what `configuration` has in their shared block.
    fn transplant(
        self,
        from: (TypeId, PlaceId),
        configuration: &Value,
        to: (TypeId, PlaceId),
    ) -> Option<Case> {
        let (own, its, library) =
            (self.generator(from.0), self.generator(to.0), &self.catalog.library);
        let mut moved =
            its.with(self.base_of(to.0), to.1, own.get(configuration, from.1)?.clone(), library);
        // The other type may need more in that block than this one does.
        for &id in its.places.inside(Some(to.1)) {
            if let (Some(value), None) = (its.get(self.base_of(to.0), id), its.get(&moved, id)) {
                moved = its.with(&moved, id, value.clone(), library);
            }
        }
        Some(Case { setup: library.setup([&moved])?, ..Case::new(moved) })
    }
}
