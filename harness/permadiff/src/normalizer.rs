//! The library: the reference normalizer, and the fuzzer for a normalizer of your own.

use crate::format::ReportedFinding;
use permadiff_ecs::TASK;
use permadiff_ecs::normalize::{Normalizer, Reference};
use permadiff_ecs::reference::NormalizerTarget;
use permadiff_engine::campaign::{self, Campaign, Outcome};
use permadiff_engine::diff::Difference;
use permadiff_engine::law::Law;
use permadiff_engine::redact::Redactor;
use serde_json::Value;
use std::fmt;

/// The canonical form of `task`: a RegisterTaskDefinition object, or what ECS stored for one.
///
/// ```
/// use serde_json::json;
///
/// let stored = json!({"containerDefinitions": [{"name": "app", "cpu": 0, "mountPoints": []}]});
/// assert_eq!(permadiff::normalize(&stored), json!({"containerDefinitions": [{"name": "app"}]}));
/// ```
pub fn normalize(task: &Value) -> Value {
    Reference::default().normalize(task)
}

/// Whether two definitions have one canonical form, so that a plan between them should be empty.
///
/// ```
/// use serde_json::json;
///
/// assert!(permadiff::equivalent(&json!({"cpu": "1 vCPU"}), &json!({"cpu": "1024"})));
/// ```
pub fn equivalent(one: &Value, other: &Value) -> bool {
    normalize(one) == normalize(other)
}

/// The differences between the canonical forms of two definitions: what a plan should show.
///
/// ```
/// use serde_json::json;
///
/// let before = json!({"containerDefinitions": [{"name": "app", "memory": 128, "essential": true}]});
/// let after = json!({"containerDefinitions": [{"name": "app", "memory": 256}]});
/// let differences = permadiff::diff(&before, &after);
/// assert_eq!(differences.len(), 1);
/// assert_eq!(differences[0].place, "containerDefinitions[app].memory");
/// ```
pub fn diff(before: &Value, after: &Value) -> Vec<Difference> {
    permadiff_engine::diff::diff(&normalize(before), &normalize(after), &TASK)
}

/// Fuzzes `normalizer` against the twin, in this process, and gives each fault once, shrunk.
///
/// The result depends only on `seed` and `cases`. Faults that rest on a guess about ECS are left
/// out. A few thousand cases take a few seconds.
///
/// ```
/// use serde_json::Value;
///
/// fn careless(task: &Value) -> Value {
///     let mut form = permadiff::normalize(task);
///     form.as_object_mut().map(|members| members.remove("pidMode"));
///     form
/// }
///
/// let faults = permadiff::fuzz_normalizer(careless, 1, 1000);
/// assert_eq!(faults[0].law(), permadiff::Law::Sensitive);
/// assert_eq!(faults[0].causes()[0].path, "pidMode");
/// ```
pub fn fuzz_normalizer(
    normalizer: impl Normalizer,
    seed: u64,
    cases: usize,
) -> Vec<Counterexample> {
    let normalizer = NormalizerTarget::on_twin(normalizer);
    let campaign = Campaign { target: normalizer.target(), laws: Law::ALL, jobs: 1 };
    // Callers have chosen their seeds and counts for these cases, which a sweep would displace.
    let Outcome { findings, fault, .. } = campaign.run(campaign::random(seed).take(cases), &());
    // An empty list would say that every case was tried.
    assert!(fault.is_none(), "the run ended early: {fault:?}");
    let firm = findings.iter().filter(|finding| finding.is_firm());
    let mut reported =
        Vec::from_iter(firm.map(|it| ReportedFinding::new(it, &Redactor::without_secrets())));
    reported.sort_by_key(ReportedFinding::harm);
    reported.into_iter().map(Counterexample).collect()
}

/// A smallest case on which a normalizer breaks a law. It prints as `permadiff fuzz` prints it.
#[derive(Clone)]
pub struct Counterexample(ReportedFinding);

impl Counterexample {
    /// The same for one fault across seeds and releases.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The law that is broken.
    pub fn law(&self) -> Law {
        self.0.law
    }

    /// The differences that break it.
    pub fn causes(&self) -> &[Difference] {
        &self.0.causes
    }

    /// The definition, as a RegisterTaskDefinition object.
    pub fn task(&self) -> &Value {
        &self.0.task
    }

    /// The whole definition after the edit, where the fault needs one.
    pub fn edit(&self) -> Option<&Value> {
        self.0.edit.as_ref()
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = crate::report::wording::rows(&self.0);
        rows.push(("task", self.task().to_string()));
        out.write_str(&crate::report::block(&self.0, &rows))
    }
}

/// As [`fmt::Display`], so that a failed assertion reads well.
impl fmt::Debug for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\n{self}\n")
    }
}
