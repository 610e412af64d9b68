//! From a case that breaks a law to a finding: shrunk, with its cause, fix and evidence.

mod evidence;
mod filter;
mod shrinking;
mod trigger;

pub use evidence::{Support, weigh};
pub use trigger::{is_triggered, triggers};

use crate::case::Case;
use crate::diff::{Change, Difference, DifferenceKind};
use crate::finding::{Evidence, Finding};
use crate::law::Law;
use crate::laws::{Convergence, Trial, Verdict};
use crate::shrink::{Budget, one_smaller};
use crate::violation::{Signature, Symptom, Violation};
use crate::wire::{Proof, Sender};
use crate::{FailureKind, Fault, Target, Variant, unless_failed};
use filter::Needed;
use serde_json::Value;

/// Replays cases on a target to learn what is behind a violation.
#[derive(Clone, Copy)]
pub struct Investigator<'a> {
    target: Target<'a>,
    budget: Budget,
    /// Findings of `survives`, whose cases are not worth another restart of the provider.
    known_crashes: &'a [Finding],
    /// The paths of the attributes that shrinking leaves in.
    needed: &'a [&'a str],
    /// What a smaller case must be, besides showing its signature.
    condition: Option<Condition<'a>>,
    /// Whether a case shows a signature only if its requests prove it.
    needs_proof: bool,
}

type Condition<'a> = &'a (dyn Fn(&Case) -> Result<bool, Fault> + Sync);

/// Adds to `findings` one for each cause in `violation` that none of them accounts for yet.
pub fn investigate(
    target: Target,
    case: &Case,
    violation: &Violation,
    findings: &mut Vec<Finding>,
) -> Result<(), Fault> {
    for signature in violation.signatures() {
        let accounts_for_it = |own: Vec<Signature>| {
            own.iter().any(|it| it.is_like(&signature)) && own.iter().all(|it| violation.shows(it))
        };
        if !findings.iter().map(Finding::signatures).any(accounts_for_it)
            && let Some(new) = Investigator::new(target).follow(case, &signature)?
            && findings.iter().all(|old| old.id != new.id)
        {
            findings.push(new);
        }
    }
    Ok(())
}

struct Replay {
    violation: Violation,
    /// What reached the twin.
    requests: Vec<Value>,
}

impl<'a> Investigator<'a> {
    pub fn new(target: Target<'a>) -> Self {
        let budget = if target.twin().is_some() { Budget::UNTIMED } else { Budget::TIMED };
        Self {
            target,
            budget,
            known_crashes: &[],
            needed: &[],
            condition: None,
            needs_proof: false,
        }
    }

    pub fn within(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Spares shrinking the attempt to take out the attributes at these `paths`.
    pub fn keeping(self, paths: &'a [&'a str]) -> Self {
        Self { needed: paths, ..self }
    }

    /// Shrinks only to cases that meet `condition`.
    pub fn requiring(self, condition: Condition<'a>) -> Self {
        Self { condition: Some(condition), ..self }
    }

    /// Keeps a trigger of the provider's from being shrunk into one of the emulator's.
    pub fn needing_proof(self, needs_proof: bool) -> Self {
        Self { needs_proof, ..self }
    }

    /// The smallest case that shows `signature`, and the causes of other findings that it cannot
    /// do without; `None` if `case` does not show it.
    pub fn narrow(
        &self,
        case: &Case,
        signature: &Signature,
    ) -> Result<Option<(Case, Vec<Difference>)>, Fault> {
        let Some((small, mut violation)) = self.shrink(case, signature, Variant::Usual, &[])?
        else {
            return Ok(None);
        };
        let other_causes = self.take_other_causes(&small, signature, &mut violation)?;
        Ok(Some((small, other_causes)))
    }

    /// Keeps shrinking away from the failures among `findings`.
    pub fn avoiding(self, findings: &'a [Finding]) -> Self {
        Self { known_crashes: findings, ..self }
    }

    /// Shrinks `case` around `signature` and explains the result; `None` if the case does not show it.
    pub fn follow(&self, case: &Case, signature: &Signature) -> Result<Option<Finding>, Fault> {
        if let Some(finding) = self.follow_as_addition(case, signature)? {
            return Ok(Some(finding));
        }
        let Some(smallest) = self.shrink_and_explain(case, signature, &[])? else {
            return Ok(None);
        };
        Ok(Some(self.shrink_without_guesses(case, signature, &smallest)?.unwrap_or(smallest)))
    }

    /// A needless change for taking something out has the same cause as one for putting it in, and
    /// gets that one's id.
    fn follow_as_addition(
        &self,
        case: &Case,
        signature: &Signature,
    ) -> Result<Option<Finding>, Fault> {
        match (signature, &case.edit) {
            (Signature::Cause(Law::Quiet, cause), Some(edit))
                if cause.change == Change::Removed =>
            {
                let added = DifferenceKind { change: Change::Added, ..cause.clone() };
                let reversed = case.with(edit.clone(), Some(case.configuration.clone()));
                self.follow(&reversed, &Signature::Cause(Law::Quiet, added))
            }
            _ => Ok(None),
        }
    }

    /// A firm finding for `case`, where `smallest` depends on open questions and `case` does not.
    fn shrink_without_guesses(
        &self,
        case: &Case,
        signature: &Signature,
        smallest: &Finding,
    ) -> Result<Option<Finding>, Fault> {
        let (mut open, mut variants) = (smallest.open_questions.clone(), Vec::new());
        // Each pass adds the answers to further questions, of which there are only so many.
        while !open.is_empty() {
            let more = evidence::other_answers(self.target, &open);
            let is_repeat = more.is_empty() || more.iter().any(|it| variants.contains(it));
            if is_repeat || !self.shows_on_each(case, signature, &more)? {
                break;
            }
            variants.extend(more);
            match self.shrink_and_explain(case, signature, &variants)? {
                Some(finding) if finding.evidence == Evidence::Unsure => {
                    open = finding.open_questions
                }
                firm => return Ok(firm),
            }
        }
        Ok(None)
    }

    /// Shrinks to a case that shows `signature` on the backend and on each of its `variants`.
    fn shrink_and_explain(
        &self,
        case: &Case,
        signature: &Signature,
        variants: &[Variant],
    ) -> Result<Option<Finding>, Fault> {
        // A case that fails without the twin's guesses must not shrink into one that needs them.
        let mut attempts = vec![Variant::Usual];
        if self.target.twin().is_some() && signature.law() != Law::Survives {
            attempts.insert(0, Variant::WithoutGuesses);
        }
        for variant in attempts {
            let Some((small, mut violation)) = self.shrink(case, signature, variant, variants)?
            else {
                continue;
            };
            if variant != Variant::Usual {
                match self.replay(&small, signature)? {
                    Some(usual) => violation = usual,
                    None => continue,
                }
            }
            let other_causes = self.take_other_causes(&small, signature, &mut violation)?;
            return Ok(Some(Finding { other_causes, ..self.explain_replayed(&small, violation)? }));
        }
        Ok(None)
    }

    /// The finding that `violation` is, where `case` has been shrunk around it.
    pub fn explain_replayed(
        &self,
        case: &Case,
        mut violation: Violation,
    ) -> Result<Finding, Fault> {
        self.tell_if_perpetual(case, &mut violation)?;
        if violation.law == Law::Survives {
            violation.causes = triggers(case, self.target.schema());
        }
        self.explain(case, violation)
    }

    /// Applies the diff in `violation`, if it is one, and marks it as one-off if that ends it.
    pub fn tell_if_perpetual(&self, case: &Case, violation: &mut Violation) -> Result<(), Fault> {
        if matches!(violation.symptom, Symptom::PerpetualDiff { .. })
            && self.attempt(case, Variant::Usual, &[], |it| it.converges_second_time(case))?
                == Some(true)
        {
            violation.mark_as_one_off();
        }
        Ok(())
    }

    /// The finding that `violation` is, with its fix and its evidence. Both are taken as they stand.
    pub fn explain(&self, case: &Case, violation: Violation) -> Result<Finding, Fault> {
        let model = self.target.model;
        let mut fix = None;
        if violation.law == Law::Converges {
            let hints = violation.signatures();
            fix = self.attempt(case, Variant::Usual, &hints, |it| it.fix(case.last()))?.flatten();
        }
        let mut support = weigh(self.target, case, &violation)?;
        let is_emulated = support.evidence == Evidence::Emulator;
        let proof = if is_emulated { self.proof(case, &violation)? } else { None };
        if proof.is_some() {
            support.evidence = Evidence::ProviderOnly;
            support.add_meanings(self.target, case, &violation);
        }
        let Support { evidence, rules, open_questions } = support;
        Ok(Finding {
            reference: model.compare_with_reference(case, &violation),
            evidence,
            rules,
            open_questions,
            fix,
            proof,
            ..Finding::unweighed(model, case, violation)
        })
    }

    /// A proof that one of the causes of `violation` is the provider's fault. The real `tofu` leaves
    /// no record of whose requests were whose, so what it has shown is replayed.
    fn proof(&self, case: &Case, violation: &Violation) -> Result<Option<Proof>, Fault> {
        let proof_in = |seen: &Violation| {
            violation.signatures().iter().find_map(|signature| seen.proof_of(signature).cloned())
        };
        let can_be_proved = match &violation.symptom {
            Symptom::Failure(failure) => failure.kind == FailureKind::Crash,
            _ => violation.law == Law::Converges,
        };
        let has_wire = self.target.backend.watch(Sender { process: 0, resource: None }).is_some()
            && self
                .target
                .backend
                .sandbox(self.target.model.resource_type(), Variant::Usual)
                .is_none();
        if proof_in(violation).is_some() || !can_be_proved || !has_wire {
            return Ok(proof_in(violation));
        }
        let Some(signature) = violation.signatures().into_iter().next() else { return Ok(None) };
        Ok(self.replay(case, &signature)?.as_ref().and_then(proof_in))
    }

    /// The violation in which `case` shows `signature`, if it does.
    pub fn replay(&self, case: &Case, signature: &Signature) -> Result<Option<Violation>, Fault> {
        let hints = std::slice::from_ref(signature);
        Ok(self.replay_on(Variant::Usual, case, signature, hints)?.map(|it| it.violation))
    }

    /// Whether the plan is empty after the create in `case`, whatever its edit does.
    pub fn converges_before_edit(&self, case: &Case) -> Result<bool, Fault> {
        let convergence = self
            .attempt(case, Variant::Usual, &[], |it| it.create_and_converge(&case.configuration))?;
        Ok(matches!(convergence, Some(Convergence::Converged(_))))
    }

    /// Whether the real service surely accepts `case`, and it shows `signature` without the twin's
    /// guesses and under every answer to the open `questions`.
    pub fn shows_without_guesses(
        &self,
        case: &Case,
        signature: &Signature,
        questions: &[String],
    ) -> Result<bool, Fault> {
        if !self.shows_on_each(case, signature, &evidence::other_answers(self.target, questions))? {
            return Ok(false);
        }
        let hints = std::slice::from_ref(signature);
        let replay = self.replay_on(Variant::WithoutGuesses, case, signature, hints)?;
        Ok(replay.is_some_and(|it| evidence::doubts(self.target, &it.requests).is_empty()))
    }

    fn shows_on_each(
        &self,
        case: &Case,
        signature: &Signature,
        variants: &[Variant],
    ) -> Result<bool, Fault> {
        for &variant in variants {
            if self.replay_on(variant, case, signature, std::slice::from_ref(signature))?.is_none()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn replay_on(
        &self,
        variant: Variant,
        case: &Case,
        signature: &Signature,
        hints: &[Signature],
    ) -> Result<Option<Replay>, Fault> {
        let replay = self.replay_law(signature.law(), variant, case, hints)?;
        Ok(replay.filter(|Replay { violation, .. }| {
            violation.shows(signature)
                && (!self.needs_proof || violation.proof_of(signature).is_some())
        }))
    }

    /// The violation of `law` that `case` shows, whatever its causes are.
    fn replay_law(
        &self,
        law: Law,
        variant: Variant,
        case: &Case,
        hints: &[Signature],
    ) -> Result<Option<Replay>, Fault> {
        let replay = self.attempt(case, variant, hints, |trial| {
            let Verdict::Broken(violation) = trial.check(law, case)? else { return Ok(None) };
            Ok(Some(Replay { violation, requests: trial.driver.requests() }))
        })?;
        Ok(replay.flatten())
    }

    /// Takes `steps` in a trial of their own. Only the environment can end an investigation, so a
    /// refusal or a failure of the provider is `None`.
    fn attempt<T>(
        &self,
        case: &Case,
        variant: Variant,
        hints: &[Signature],
        steps: impl FnOnce(&mut Trial) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let trial = Trial::open_with(self.target, &case.setup, variant, hints);
        unless_failed(trial.and_then(|mut trial| steps(&mut trial)))
    }

    /// Takes out of `violation` the causes that also occur without `signature`. They are findings
    /// of their own, which this case merely cannot do without.
    fn take_other_causes(
        &self,
        case: &Case,
        signature: &Signature,
        violation: &mut Violation,
    ) -> Result<Vec<Difference>, Fault> {
        let (law, signatures, mut others) = (violation.law, violation.signatures(), Vec::new());
        if signatures.len() < 2 {
            return Ok(others);
        }
        let needed = Needed::of(case, self.needed, self.target.schema());
        for smaller in one_smaller(case, self.target.schema()) {
            if needed.is_in(&smaller)
                && let Some(replay) = self.replay_law(law, Variant::Usual, &smaller, &signatures)?
                && !replay.violation.shows(signature)
            {
                let is_there =
                    |it: &mut Difference| replay.violation.shows(&Signature::Cause(law, it.kind()));
                others.extend(violation.causes.extract_if(.., is_there));
            }
        }
        Ok(others)
    }
}
