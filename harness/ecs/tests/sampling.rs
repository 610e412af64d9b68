//! The calls that a run leaves out hide no fault, and raise no false one.

use permadiff_ecs::TaskDefinition;
use permadiff_ecs::normalize::{Reference, Rule};
use permadiff_ecs::reference::{InProcess, NormalizerTarget};
use permadiff_engine::campaign::{Campaign, Input, Outcome, ROUND, random, seeded};
use permadiff_engine::case::Prerequisite;
use permadiff_engine::law::Law;
use permadiff_engine::schema::Schema;
use permadiff_engine::{
    Backend, Driver, Fault, Fidelity, OpenDriver, Plan, StateId, Target, Variant,
};
use serde_json::Value;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One normalizer for trials that make every call, and another for those that skip some.
struct TwoNormalizers {
    thorough: NormalizerTarget<Reference>,
    skipping: NormalizerTarget<Reference>,
    /// Whether the second is only for trials that also cut corners.
    differs_in_corners: bool,
    backend: &'static dyn Backend,
    plans: AtomicU64,
}

impl TwoNormalizers {
    /// Each side lacks the rule that is named for it.
    fn new(thorough: Option<&str>, skipping: Option<&str>) -> Self {
        let without = |id: Option<&str>| {
            NormalizerTarget::on_twin(match id {
                Some(id) => Reference::default().without(Rule::named(id).expect("a rule")),
                None => Reference::default(),
            })
        };
        let (thorough, skipping) = (without(thorough), without(skipping));
        Self { thorough, skipping, differs_in_corners: false, backend: &InProcess, plans: 0.into() }
    }

    fn fuzz<'a>(&self, laws: &[Law], inputs: impl Iterator<Item = Input<'a>>) -> Outcome {
        let model = &TaskDefinition::default();
        let target = Target { model, backend: self.backend, drivers: self };
        let outcome = Campaign { target, laws, jobs: 2 }.run(inputs, &());
        assert!(outcome.fault.is_none(), "{:?}", outcome.fault);
        outcome
    }
}

impl OpenDriver for TwoNormalizers {
    fn open(
        &self,
        setup: &[Prerequisite],
        variant: Variant,
    ) -> Result<Box<dyn Driver + '_>, Fault> {
        Ok(Box::new(SwitchingDriver {
            current: self.thorough.target().drivers.open(setup, variant)?,
            skipping: Some(self.skipping.target().drivers.open(setup, variant)?),
            differs_in_corners: self.differs_in_corners,
            plans: &self.plans,
        }))
    }
}

struct Emulator;

impl Backend for Emulator {
    fn name(&self) -> String {
        "emulator".to_owned()
    }

    fn fidelity(&self) -> Fidelity {
        Fidelity::Emulator
    }

    fn provider_configuration(&self, _: &Schema) -> Value {
        Value::Null
    }
}

struct SwitchingDriver<'a> {
    current: Box<dyn Driver + 'a>,
    skipping: Option<Box<dyn Driver + 'a>>,
    differs_in_corners: bool,
    plans: &'a AtomicU64,
}

impl Driver for SwitchingDriver<'_> {
    fn skip_redundant_calls(&mut self) {
        if !self.differs_in_corners {
            self.cut_corners();
        }
    }

    fn cut_corners(&mut self) {
        if let Some(skipping) = self.skipping.take() {
            self.current = skipping;
        }
    }

    fn create(&mut self, configuration: &Value) -> Result<StateId, Fault> {
        self.current.create(configuration)
    }

    fn update(&mut self, configuration: &Value, state: StateId) -> Result<StateId, Fault> {
        self.current.update(configuration, state)
    }

    fn refresh(&mut self, state: StateId) -> Result<StateId, Fault> {
        self.current.refresh(state)
    }

    fn plan(&mut self, configuration: &Value, state: StateId) -> Result<Option<Plan>, Fault> {
        self.plans.fetch_add(1, Relaxed);
        self.current.plan(configuration, state)
    }

    fn plan_create(&mut self, configuration: &Value) -> Result<Value, Fault> {
        self.current.plan_create(configuration)
    }

    /// A normalizer has no import, and these tests count how often that law is sampled.
    fn import(&mut self, state: StateId) -> Result<StateId, Fault> {
        Ok(state)
    }

    fn destroy(&mut self, state: StateId) -> Result<(), Fault> {
        self.current.destroy(state)
    }

    fn view(&self, state: StateId) -> Value {
        self.current.view(state)
    }

    fn stored(&mut self, state: StateId) -> Result<Value, Fault> {
        self.current.stored(state)
    }

    fn requests(&self) -> Vec<Value> {
        self.current.requests()
    }
}

const CONVERGES: &[Law] = &[Law::Converges];

#[test]
fn a_fault_that_only_the_full_steps_show_is_found() {
    let findings =
        TwoNormalizers::new(Some("essential"), None).fuzz(CONVERGES, seeded(1).take(200)).findings;
    assert_eq!(findings[0].causes[0].path, "containerDefinitions[].essential");
}

#[test]
fn a_violation_that_shows_only_when_calls_are_skipped_is_no_finding() {
    let outcome = TwoNormalizers::new(None, Some("essential")).fuzz(CONVERGES, seeded(1).take(200));
    assert_eq!(outcome.findings, []);
    assert!(outcome.stats.unreproduced > 0);
}

#[test]
fn a_violation_that_shows_only_when_corners_are_cut_is_not_even_followed() {
    let run = |skipping| {
        let normalizers =
            TwoNormalizers { differs_in_corners: true, ..TwoNormalizers::new(None, skipping) };
        let outcome = normalizers.fuzz(CONVERGES, random(1).take(200));
        (outcome, normalizers.plans.into_inner())
    };
    let ((misled, more_plans), (sound, plans)) = (run(Some("essential")), run(None));
    assert!(more_plans > 2 * plans, "no corner was cut");
    assert_eq!((misled.findings, misled.unconfirmed.len()), (Vec::new(), 0));
    assert_eq!((misled.stats.cases, misled.stats.checked), (200, sound.stats.checked));
}

#[test]
fn a_corpus_and_any_other_backend_skip_no_calls() {
    let normalizers = TwoNormalizers::new(None, Some("essential"));
    let corpus = normalizers.fuzz(CONVERGES, [Input::Bytes(&[])].into_iter()).stats;
    assert_eq!((corpus.checked[&Law::Converges], corpus.unreproduced), (1, 0));
    let normalizers = TwoNormalizers { backend: &Emulator, ..normalizers };
    assert_eq!(normalizers.fuzz(CONVERGES, seeded(1).take(50)).stats.unreproduced, 0);
}

#[test]
fn a_cause_that_is_explained_costs_later_cases_no_plan() {
    let later_plans = |rule| {
        let plans = |cases| {
            let normalizers = TwoNormalizers::new(rule, rule);
            normalizers.fuzz(CONVERGES, seeded(1).take(cases));
            normalizers.plans.into_inner()
        };
        plans(10 * ROUND) - plans(3 * ROUND)
    };
    let sound = later_plans(None);
    for rule in ["health-check-defaults", "host-port-host"] {
        assert!(later_plans(Some(rule)) <= sound + sound / 50, "{rule}");
    }
}

#[test]
fn a_costly_law_judges_the_first_case_a_share_of_the_others_and_all_in_a_run_of_its_own() {
    let shares = |laws: &[Law], inputs: &mut dyn Iterator<Item = Input>| {
        let stats = TwoNormalizers::new(None, None).fuzz(laws, inputs).stats;
        stats.checked[&Law::Imports] * 100 / (stats.cases - stats.rejected)
    };
    let both = &[Law::Converges, Law::Imports];
    assert_eq!(shares(both, &mut seeded(1).take(1)), 100);
    assert_eq!(shares(&[Law::Imports], &mut seeded(1).take(500)), 100);
    assert!((25..50).contains(&shares(both, &mut random(1).take(500))));
}
