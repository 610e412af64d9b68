//! The calls that a run leaves out hide no fault, and raise no false one.

use permadiff_ecs::normalize::{Reference, Rule};
use permadiff_ecs::reference::NormalizerLab;
use permadiff_ecs::twin::Rules;
use permadiff_ecs::{TASK, terraform};
use permadiff_engine::campaign::{Campaign, Input, Outcome, ROUND, seeded};
use permadiff_engine::law::Law;
use permadiff_engine::schema::Schema;
use permadiff_engine::{Fault, Ground, Lab, Plan, State, Subject};
use serde_json::Value;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One normalizer for trials that take every step, and another for hasty ones.
struct TwoFaced {
    thorough: NormalizerLab<Reference>,
    hasty: NormalizerLab<Reference>,
    ground: Ground,
    plans: AtomicU64,
}

impl TwoFaced {
    /// Each side lacks the rule that is named for it.
    fn new(thorough: Option<&str>, hasty: Option<&str>) -> Self {
        let lab = |id: Option<&str>| {
            let rule = id.map(|id| Rule::named(id).expect("a rule"));
            NormalizerLab::on_twin(rule.into_iter().fold(Reference::default(), Reference::without))
        };
        Self { thorough: lab(thorough), hasty: lab(hasty), ground: Fidelity::Twin, plans: 0.into() }
    }

    fn fuzz<'a>(&self, laws: &[Law], inputs: impl Iterator<Item = Input<'a>>) -> Outcome {
        Campaign { lab: self, laws, jobs: 2 }.run(inputs, &())
    }
}

impl Lab for TwoFaced {
    fn resource_type(&self) -> &str {
        terraform::RESOURCE_TYPE
    }

    fn schema(&self) -> &'static Schema {
        &TASK
    }

    fn ground(&self) -> Ground {
        self.ground
    }

    fn open(&self, rules: &Rules) -> Result<Box<dyn Subject + '_>, Fault> {
        let (shown, hasty) = (self.thorough.open(rules)?, Some(self.hasty.open(rules)?));
        Ok(Box::new(Face { shown, hasty, plans: &self.plans }))
    }
}

struct Face<'a> {
    shown: Box<dyn Subject + 'a>,
    hasty: Option<Box<dyn Subject + 'a>>,
    plans: &'a AtomicU64,
}

impl Subject for Face<'_> {
    fn hasten(&mut self) {
        self.shown = self.hasty.take().expect("a trial hastens once");
    }

    fn apply(&mut self, definition: &Value, prior: Option<State>) -> Result<State, Fault> {
        self.shown.apply(definition, prior)
    }

    fn refresh(&mut self, state: State) -> Result<State, Fault> {
        self.shown.refresh(state)
    }

    fn plan(&mut self, definition: &Value, state: State) -> Result<Option<Plan>, Fault> {
        self.plans.fetch_add(1, Relaxed);
        self.shown.plan(definition, state)
    }

    fn view(&self, state: State) -> Value {
        self.shown.view(state)
    }

    fn stored(&mut self, state: State) -> Result<Option<Value>, Fault> {
        self.shown.stored(state)
    }

    fn normal_form(&mut self, definition: &Value) -> Result<Value, Fault> {
        self.shown.normal_form(definition)
    }

    fn import(&mut self, state: State) -> Result<Option<State>, Fault> {
        self.shown.import(state)
    }

    fn destroy(&mut self, state: State) -> Result<(), Fault> {
        self.shown.destroy(state)
    }

    fn requests(&self) -> Vec<Value> {
        self.shown.requests()
    }
}

const CONVERGES: &[Law] = &[Law::Converges];

#[test]
fn a_fault_that_only_the_full_steps_show_is_found() {
    let findings =
        TwoFaced::new(Some("essential"), None).fuzz(CONVERGES, seeded(1).take(200)).findings;
    assert_eq!(findings[0].causes[0].path, "containerDefinitions[].essential");
}

#[test]
fn a_breach_that_only_haste_shows_is_no_finding() {
    let outcome = TwoFaced::new(None, Some("essential")).fuzz(CONVERGES, seeded(1).take(200));
    assert_eq!(outcome.findings, []);
    assert!(outcome.stats.unreproduced > 0);
}

#[test]
fn a_corpus_and_any_other_backend_get_no_haste() {
    let lab = TwoFaced::new(None, Some("essential"));
    let corpus = lab.fuzz(CONVERGES, [Input::Bytes(&[])].into_iter()).stats;
    assert_eq!((corpus.checked[&Law::Converges], corpus.unreproduced), (1, 0));
    let lab = TwoFaced { ground: Fidelity::Emulator, ..lab };
    assert_eq!(lab.fuzz(CONVERGES, seeded(1).take(50)).stats.unreproduced, 0);
}

#[test]
fn a_cause_that_is_explained_costs_later_cases_no_plan() {
    let later_plans = |rule| {
        let plans = |cases| {
            let lab = TwoFaced::new(rule, rule);
            lab.fuzz(CONVERGES, seeded(1).take(cases));
            lab.plans.into_inner()
        };
        plans(10 * ROUND) - plans(3 * ROUND)
    };
    let sound = later_plans(None);
    for rule in ["health-check-defaults", "host-port-host"] {
        assert!(later_plans(Some(rule)) <= sound + sound / 50, "{rule}");
    }
}

#[test]
fn a_costly_law_judges_every_case_of_a_short_run_or_of_a_run_of_its_own() {
    let shares = |laws: &[Law], cases| {
        let stats = TwoFaced::new(None, None).fuzz(laws, seeded(1).take(cases)).stats;
        stats.checked[&Law::Imports] * 100 / (stats.cases - stats.rejected)
    };
    let both = &[Law::Converges, Law::Imports];
    assert_eq!([shares(both, 20), shares(&[Law::Imports], 500)], [100, 100]);
    assert!((25..50).contains(&shares(both, 500)));
}
