//! A finding's `symptom`: its `kind`, and the members that this kind has.

use permadiff_engine::violation::Symptom;
use permadiff_engine::{Failure, FailureKind};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

/// The `kind`, and whether the plan replaces the resource if the symptom is a plan.
pub(super) fn summary(symptom: &Symptom) -> (&'static str, Option<bool>) {
    match *symptom {
        Symptom::PerpetualDiff { replaces } => ("perpetual-diff", Some(replaces)),
        Symptom::OneOffDiff { replaces } => ("one-off-diff", Some(replaces)),
        Symptom::NeedlessChange { replaces } => ("needless-change", Some(replaces)),
        Symptom::InheritedDiff { replaces } => ("inherited-diff", Some(replaces)),
        Symptom::Drift { .. } => ("drift", None),
        Symptom::Rewritten => ("rewritten", None),
        Symptom::UnsteadyRefresh => ("unsteady-refresh", None),
        Symptom::MissedChange => ("missed-change", None),
        Symptom::NeverSent => ("never-sent", None),
        Symptom::NoisyPlan => ("noisy-plan", None),
        Symptom::EchoedDefaults => ("echoed-defaults", None),
        Symptom::NewlySent => ("newly-sent", None),
        Symptom::Failure(Failure { kind: FailureKind::Crash, .. }) => ("crash", None),
        Symptom::Failure(Failure { kind: FailureKind::Hang, .. }) => ("hang", None),
        Symptom::Failure(Failure { kind: FailureKind::Lost, .. }) => ("lost", None),
        Symptom::Failure(_) => ("error-after-write", None),
    }
}

pub(super) fn serialize<S: Serializer>(symptom: &Symptom, out: S) -> Result<S::Ok, S::Error> {
    let written = match (symptom, summary(symptom)) {
        (_, (kind, Some(replaces))) => json!({"kind": kind, "replaces": replaces}),
        (Symptom::Drift { cycle }, (kind, _)) => json!({"kind": kind, "cycle": cycle}),
        (Symptom::Failure(Failure { message, frames, site, .. }), (kind, _)) => {
            json!({"kind": kind, "message": message, "frames": frames, "site": site})
        }
        (_, (kind, _)) => json!({"kind": kind}),
    };
    written.serialize(out)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Members {
    kind: String,
    replaces: bool,
    cycle: Option<usize>,
    message: String,
    frames: Vec<String>,
    site: Option<String>,
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Symptom, D::Error> {
    // The first release wrote `kind` twice for a failure. A `Value` keeps the second, which counts.
    let members = Members::deserialize(Value::deserialize(input)?).map_err(D::Error::custom)?;
    let Members { kind, replaces, cycle, message, frames, site } = members;
    let failure = |kind| {
        let failure = Failure::new(kind, message.clone(), frames.clone());
        Symptom::Failure(Failure { site: site.clone().unwrap_or(failure.site.clone()), ..failure })
    };
    let all = [
        Symptom::PerpetualDiff { replaces },
        Symptom::OneOffDiff { replaces },
        Symptom::NeedlessChange { replaces },
        Symptom::InheritedDiff { replaces },
        Symptom::Drift { cycle },
        Symptom::Rewritten,
        Symptom::UnsteadyRefresh,
        Symptom::MissedChange,
        Symptom::NeverSent,
        Symptom::NoisyPlan,
        Symptom::EchoedDefaults,
        Symptom::NewlySent,
        failure(FailureKind::Crash),
        failure(FailureKind::Hang),
        failure(FailureKind::Lost),
        failure(FailureKind::ErrorAfterWrite),
    ];
    let found = all.into_iter().find(|symptom| summary(symptom).0 == kind);
    found.ok_or_else(|| D::Error::custom(format!("unknown symptom `{kind}`")))
}
