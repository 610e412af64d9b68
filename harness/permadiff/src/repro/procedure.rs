//! The steps by which the real program shows a finding. The script, the drafts and `--confirm` all
//! follow this one list.

use crate::tofu::Refresh;
use permadiff_engine::finding::Finding;
use permadiff_engine::law::Law;
use permadiff_engine::laws::Trial;
use permadiff_engine::violation::Symptom;
use permadiff_engine::{FailureKind, Fault, Target};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Apply,
    /// Apply with `-refresh-only`.
    Refresh,
    Destroy,
    /// Go over to the next configuration.
    Edit,
    /// Drop the resource from the state, and import it.
    Reimport,
    /// Go over from the earlier provider to the one under test.
    Upgrade,
    /// Plan. The finding is there only if the plan is as given.
    Plan(Refresh, Sign),
    /// Note what is there.
    Note(View),
    /// The finding is there only if this differs from what was noted.
    Compare(View),
}

/// What a plan is like when the finding is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Anything,
    Empty,
    Changes,
    /// It shows the causes beside a real edit.
    Noise,
    /// It makes the resource anew.
    Creates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    State,
    Plan,
}

/// The steps for `finding`. `refresh` says how a diff that one more apply settles is seen.
pub(super) fn steps(finding: &Finding, has_edit: bool, refresh: Refresh) -> Vec<Step> {
    use Step::{Apply, Compare, Destroy, Edit, Note, Reimport, Upgrade};
    let plan = |sign| Step::Plan(Refresh::Yes, sign);
    let applied: &[Step] = if has_edit { &[Apply, Edit, Apply] } else { &[Apply] };
    match &finding.symptom {
        Symptom::PerpetualDiff { .. } => [applied, &[Apply, plan(Sign::Changes)]].concat(),
        Symptom::OneOffDiff { .. } => {
            [applied, &[Step::Plan(refresh, Sign::Changes), Apply, plan(Sign::Empty)]].concat()
        }
        Symptom::Drift { .. } => {
            vec![Apply, Note(View::State), Destroy, Edit, Apply, Compare(View::State)]
        }
        Symptom::Rewritten => vec![Note(View::Plan), Edit, Compare(View::Plan)],
        Symptom::UnsteadyRefresh => {
            vec![Apply, Step::Refresh, Note(View::State), Step::Refresh, Compare(View::State)]
        }
        Symptom::MissedChange | Symptom::NeverSent => vec![Apply, Edit, plan(Sign::Empty)],
        Symptom::NeedlessChange { .. } => vec![Apply, plan(Sign::Empty), Edit, plan(Sign::Changes)],
        Symptom::NoisyPlan | Symptom::EchoedDefaults => vec![Apply, Edit, plan(Sign::Noise)],
        Symptom::Failure(failure) if failure.kind == FailureKind::Lost => {
            [applied, &[plan(Sign::Creates)]].concat()
        }
        Symptom::Failure(_) if follows_upgrade(finding) => {
            vec![Apply, Upgrade, plan(Sign::Anything)]
        }
        Symptom::Failure(_) => {
            [applied, &[plan(Sign::Anything), Reimport, plan(Sign::Anything), Destroy]].concat()
        }
        Symptom::InheritedDiff { .. } if finding.law == Law::Imports => {
            vec![Apply, plan(Sign::Empty), Reimport, plan(Sign::Changes)]
        }
        Symptom::InheritedDiff { .. } | Symptom::NewlySent => {
            vec![Apply, plan(Sign::Empty), Upgrade, plan(Sign::Changes)]
        }
    }
}

/// The way in which one of the steps is to fail, if that is the finding.
pub(super) fn failure(finding: &Finding) -> Option<FailureKind> {
    match &finding.symptom {
        Symptom::Failure(failure) if failure.kind != FailureKind::Lost => Some(failure.kind),
        _ => None,
    }
}

/// Whether the provider fails on a state that its earlier version wrote.
pub(super) fn follows_upgrade(finding: &Finding) -> bool {
    matches!(&finding.symptom, Symptom::Failure(failure) if failure.follows_upgrade)
}

/// Whether the finding shows when a result is fed back in.
pub(super) fn has_second_pass(finding: &Finding) -> bool {
    matches!(finding.symptom, Symptom::Drift { .. } | Symptom::Rewritten)
}

/// That result, which [`Step::Edit`] goes over to.
pub(super) fn second_pass(target: Target, finding: &Finding) -> Result<Value, Fault> {
    let mut driver = Trial::open(target, &finding.case.setup)?.driver;
    if finding.symptom == Symptom::Rewritten {
        return driver.plan_create(&finding.case.configuration);
    }
    let state = driver.create(&finding.case.configuration)?;
    driver.stored(state)
}

/// Whether a one-off diff shows in an ordinary plan, or only without refresh.
pub(super) fn refresh(target: Target, finding: &Finding) -> Result<Refresh, Fault> {
    if !matches!(finding.symptom, Symptom::OneOffDiff { .. }) {
        return Ok(Refresh::Yes);
    }
    let (case, mut driver) = (&finding.case, Trial::open(target, &finding.case.setup)?.driver);
    let mut state = driver.create(&case.configuration)?;
    if let Some(edit) = &case.edit {
        state = driver.refresh(state)?;
        state = driver.update(edit, state)?;
    }
    state = driver.refresh(state)?;
    Ok(if driver.plan(case.last(), state)?.is_some() { Refresh::Yes } else { Refresh::No })
}
