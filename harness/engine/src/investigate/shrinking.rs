//! Shrinks a case while it still shows one signature.

use super::evidence::{answers_otherwise, doubts};
use super::filter::{Filter, Needed};
use super::{Investigator, Replay};
use crate::case::Case;
use crate::diff::diff;
use crate::law::Law;
use crate::shrink::shrink;
use crate::violation::{Signature, Violation};
use crate::{Fault, Variant};
use serde_json::Value;
use std::collections::BTreeSet;
use std::convert::Infallible;

impl Investigator<'_> {
    /// The smallest case that shows `signature` on `variant` and on each of the `others`.
    pub(super) fn shrink(
        &self,
        case: &Case,
        signature: &Signature,
        variant: Variant,
        others: &[Variant],
    ) -> Result<Option<(Case, Violation)>, Fault> {
        let filter = Filter::new(self.target, case, signature, self.known_crashes);
        let needed = Needed::of(case, self.needed, self.target.schema());
        let mut last: Option<(Violation, BTreeSet<&str>)> = None;
        let small = shrink(case, self.target.schema(), self.budget, |candidate| {
            if !needed.is_in(candidate) || !filter.admits(candidate) {
                return Ok(false);
            }
            let hints =
                last.as_ref().map_or_else(|| vec![signature.clone()], |it| it.0.signatures());
            let Some(Replay { violation, requests }) =
                self.replay_on(variant, candidate, signature, &hints)?
            else {
                return Ok(false);
            };
            // A case that the real service surely accepts must not shrink into one that it may refuse.
            let doubts = doubts(self.target, &requests);
            if last.as_ref().is_some_and(|(_, earlier)| !doubts.is_subset(earlier)) {
                return Ok(false);
            }
            for &other in others {
                if answers_otherwise(self.target, other, &requests)
                    && self.replay_on(other, candidate, signature, &hints)?.is_none()
                {
                    return Ok(false);
                }
            }
            if let Some(condition) = self.condition
                && candidate != case
                && !condition(candidate)?
            {
                return Ok(false);
            }
            last = Some((violation, doubts));
            Ok::<_, Fault>(true)
        })?;
        Ok(small.zip(last.map(|(violation, _)| violation)))
    }

    /// The least of `case` in which the twin, or the edit, still makes the difference that
    /// `signature` names. That takes no provider to find, and nearly always shows the signature too,
    /// which spares most of the replays of shrinking.
    pub fn preshrink(&self, case: &Case, signature: &Signature) -> Option<Case> {
        let (twin, schema) = (self.target.twin()?, self.target.schema());
        let Signature::Cause(law, cause) = signature else { return None };
        let answer = |written: &Value| twin.answer(&schema.canonical(written), Variant::Usual);
        let differences = |candidate: &Case| {
            let stored = answer(&candidate.configuration)?;
            let other = match (law, &candidate.edit) {
                (Law::Converges, None) => &stored,
                (Law::Sensitive | Law::Quiet, Some(edit)) => answer(edit).and(Some(edit))?,
                _ => return None,
            };
            Some(diff(&candidate.configuration, other, schema))
        };
        let keeps = |candidate: &Case| {
            let found = differences(candidate).unwrap_or_default();
            Ok::<_, Infallible>(found.iter().any(|difference| difference.kind() == *cause))
        };
        shrink(case, schema, self.budget, keeps).ok()?
    }
}
