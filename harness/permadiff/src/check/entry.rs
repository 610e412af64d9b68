//! The entry in `resources` for a task definition, from what the backend and the plan each show.

use super::{UserTask, Verdict};
use crate::format::diagnosis::{self, Diagnosis};
use crate::format::resource::{Action, Cause, CheckedResource, Status};
use permadiff_ecs::input::{self, Definition, Kind, Skipped};
use permadiff_ecs::terraform::{RESOURCE_TYPE, in_terraform_names};
use permadiff_engine::diff::Difference;
use permadiff_engine::path::{Path, related};
use permadiff_engine::violation::Symptom;

/// The verdict on a resource that is not applied to any backend.
pub(super) fn alone(resource: CheckedResource) -> Verdict {
    let is_checked = match resource.status {
        Status::Unsettled | Status::Settles => true,
        Status::Changes => resource.provider.is_some(),
        Status::Undecided => false,
    };
    Verdict { resource: Some(resource), is_checked, is_in_hcl: true, ..Verdict::default() }
}

pub(super) fn skipped(file: &str, skipped: &Skipped) -> Verdict {
    let mut verdict = undecided(file, &skipped.name, &skipped.reason);
    if let Some(diagnosis) = verdict.diagnosis.as_mut().filter(|_| skipped.is_refused) {
        diagnosis.status = diagnosis::Status::Refused;
        diagnosis.refusal =
            Some(format!("{file}: {} would be refused: {}", skipped.name, skipped.reason));
    }
    verdict
}

/// A definition in a plan, for which no provider can be had.
pub(super) fn unapplied(file: &str, definition: &Definition, reason: &str) -> Verdict {
    let mut verdict = undecided(file, definition.name.as_deref().unwrap_or(file), reason);
    if let (Some(input::Action::Keep), Some(diagnosis)) =
        (&definition.action, &mut verdict.diagnosis)
    {
        (diagnosis.status, verdict.resource) = (diagnosis::Status::Settles, None);
    }
    verdict
}

fn undecided(file: &str, address: &str, reason: &str) -> Verdict {
    let resource = CheckedResource::new(file, address, RESOURCE_TYPE);
    let diagnosis = Diagnosis {
        file: file.to_owned(),
        name: (address != file).then(|| address.to_owned()),
        status: diagnosis::Status::Undecided,
        remarks: vec![reason.to_owned()],
        ..Diagnosis::default()
    };
    Verdict {
        resource: Some(CheckedResource { reason: Some(reason.to_owned()), ..resource }),
        diagnosis: Some(diagnosis),
        ..Verdict::default()
    }
}

pub(super) fn diagnosed(task: &UserTask, mut diagnosis: Diagnosis, provider: &str) -> Verdict {
    let is_in_hcl = task.source.is_some() || task.kind == Kind::Configuration;
    if task.definition.action == Some(input::Action::Keep) {
        return Verdict { diagnosis: Some(diagnosis), ..Verdict::default() };
    }
    let address = diagnosis.name.as_deref().unwrap_or(task.file);
    let mut resource = CheckedResource::new(task.file, address, RESOURCE_TYPE);
    resource.location = task.locate_path(&Path::default());
    resource.provider = Some(provider.to_owned());
    let defects = || diagnosis.findings.iter().filter(|finding| !finding.advisory);
    resource.evidence = defects().map(|finding| finding.evidence).max();
    (resource.status, resource.reason) = match diagnosis.status {
        diagnosis::Status::Settles => (Status::Settles, None),
        diagnosis::Status::Unsettled if defects().any(|it| it.is_firm()) => {
            (Status::Unsettled, None)
        }
        diagnosis::Status::Unsettled => (
            Status::Undecided,
            Some("it does not settle by a rule of the twin that is unsure".into()),
        ),
        diagnosis::Status::Refused => (Status::Undecided, diagnosis.refusal.clone()),
        diagnosis::Status::Undecided => (Status::Undecided, diagnosis.remarks.last().cloned()),
    };
    let is_checked =
        matches!(diagnosis.status, diagnosis::Status::Settles | diagnosis::Status::Unsettled);
    if task.kind == Kind::Plan
        && task.source.is_none()
        && task.definition.state.is_none()
        && defects().next().is_some()
    {
        diagnosis.remarks.push(
            "a plan does not show ignore_changes, which may hide this; see --root-module".into(),
        );
    }
    let named = |it: &Difference| {
        if is_in_hcl || task.kind == Kind::Plan { with_terraform_names(it) } else { it.clone() }
    };
    for cause in &diagnosis.causes {
        let Some(finding) = defects().find(|finding| finding.id == cause.finding) else { continue };
        resource.causes.push(Cause {
            forces_replacement: matches!(
                finding.symptom,
                Symptom::PerpetualDiff { replaces: true }
            ),
            recurs: finding.is_firm(),
            location: cause.location.clone(),
            finding: Some(finding.id.clone()),
            ..Cause::new(named(&cause.difference), true)
        });
    }
    resource.noise = diagnosis.noise.iter().map(named).collect();
    resource.fix = diagnosis.fix.iter().map(named).collect();
    resource.remarks.clone_from(&diagnosis.remarks);
    Verdict {
        resource: Some(resource),
        diagnosis: Some(diagnosis),
        is_checked,
        is_in_hcl,
        ..Verdict::default()
    }
}

pub(super) fn with_terraform_names(difference: &Difference) -> Difference {
    let mut named = difference.clone();
    named.path = in_terraform_names(&difference.path);
    named.place = in_terraform_names(&difference.place);
    named
}

/// Adds what the backend shows of a definition to what its plan, or its folder, shows.
pub(super) fn merge(planned: &mut Verdict, applied: Verdict) {
    let Verdict { resource, diagnosis, is_checked, is_in_hcl, fix, .. } = applied;
    let (Some(own), Some(other), Some(mut diagnosis)) =
        (&mut planned.resource, resource, diagnosis)
    else {
        return;
    };
    let is_new = own.action == Some(Action::Create);
    let is_beyond_the_twin = diagnosis.refusal.is_none()
        && other.provider.is_some()
        && own.causes.iter().any(|cause| cause.checked);
    if !other.causes.is_empty() || other.status == Status::Unsettled {
        let is_told = |cause: &Cause| {
            other.causes.iter().any(|it| related(&it.difference.place, &cause.difference.place))
        };
        own.causes.retain(|cause| {
            !is_told(cause) || cause.origin.as_ref().is_some_and(|it| it.must_recur())
        });
        own.causes.splice(0..0, other.causes);
        own.status = own.status.min(other.status);
        own.fix_drops.clear();
        (own.noise, own.fix, own.evidence) = (other.noise, other.fix, other.evidence);
        own.reason = other.reason.filter(|_| own.status == Status::Undecided);
        planned.is_checked = true;
        planned.fix = fix;
    } else if own.status == Status::Unsettled {
        planned.fix.text = fix.text;
    } else if other.status == Status::Undecided && is_beyond_the_twin {
        // The provider has explained the change, as it does for any other resource.
    } else if other.status == Status::Undecided {
        own.status = Status::Undecided;
        own.reason = planned.doubt.take().or(other.reason);
        planned.is_checked = false;
    } else {
        if is_new {
            own.status = Status::Settles;
        } else if own.provider.is_none() {
            own.reason = planned.doubt.take().or(diagnosis.doubt.take());
            own.status = if own.reason.is_some() { Status::Undecided } else { Status::Changes };
        }
        planned.is_checked = is_checked && own.status != Status::Undecided;
        planned.fix = fix;
    }
    own.remarks.extend(other.remarks.into_iter().filter(|it| Some(it) != own.reason.as_ref()));
    if is_new {
        own.provider = other.provider;
    }
    diagnosis.status = match (diagnosis.status, own.status) {
        (diagnosis::Status::Refused, _) => diagnosis::Status::Refused,
        (_, Status::Unsettled) => diagnosis::Status::Unsettled,
        (diagnosis::Status::Settles, Status::Undecided) => diagnosis::Status::Undecided,
        (status, _) => status,
    };
    (planned.diagnosis, planned.is_in_hcl) = (Some(diagnosis), is_in_hcl);
}
