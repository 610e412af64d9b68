//! The fuzzer passes a correct normalizer, and finds each fault that is put into one.

use permadiff_ecs::TASK;
use permadiff_ecs::normalize::{Normalizer, RULES, Reference, Rule};
use permadiff_ecs::reference::NormalizerTarget;
use permadiff_engine::campaign::{Campaign, Observer, Outcome, Pace, Stats, seeded};
use permadiff_engine::case::Case;
use permadiff_engine::diff::Change;
use permadiff_engine::finding::{Evidence, Finding};
use permadiff_engine::investigate::Investigator;
use permadiff_engine::law::Law;
use permadiff_engine::laws::{Trial, Verdict};
use permadiff_engine::path::nodes;
use permadiff_engine::{Fault, Skip};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering};

const LAWS: [Law; 7] = [
    Law::Sensitive,
    Law::Survives,
    Law::Converges,
    Law::Imports,
    Law::Fixpoint,
    Law::Idempotent,
    Law::Quiet,
];

fn fuzz(
    normalizer: impl Normalizer,
    cases: usize,
    jobs: usize,
    observer: &dyn Observer,
) -> Outcome {
    let normalizer = NormalizerTarget::on_twin(normalizer);
    let campaign = Campaign { target: normalizer.target(), laws: &LAWS, jobs };
    let outcome = campaign.run(seeded(7).take(cases), observer);
    // An observer that stops the run interrupts it. Any other fault would leave the test empty.
    assert!(matches!(outcome.fault, None | Some(Fault::Interrupted)), "{:?}", outcome.fault);
    outcome
}

#[derive(Default)]
struct UntilFirst(AtomicBool);

impl Observer for UntilFirst {
    fn pace(&self) -> Pace {
        if self.0.load(Ordering::Relaxed) { Pace::Abort } else { Pace::Go }
    }

    fn found(&self, _: &Finding, _: u64, _: &Stats) -> Result<(), Fault> {
        self.0.store(true, Ordering::Relaxed);
        Ok(())
    }
}

fn first_finding(normalizer: impl Normalizer) -> Option<Finding> {
    fuzz(normalizer, 30_000, 1, &UntilFirst::default()).findings.pop()
}

fn without(ids: &[&str]) -> Reference {
    ids.iter()
        .map(|id| Rule::named(id).expect("a rule"))
        .fold(Reference::default(), Reference::without)
}

/// The reference with each container changed afterwards.
fn tampering(change: impl Fn(&mut Value) + Sync) -> impl Normalizer {
    move |task: &Value| {
        let mut form = Reference::default().normalize(task);
        let containers = form.get_mut("containerDefinitions").and_then(Value::as_array_mut);
        containers.into_iter().flatten().filter(|it| it.is_object()).for_each(&change);
        form
    }
}

#[test]
fn the_reference_keeps_every_law() {
    let outcome = fuzz(Reference::default(), 4000, 2, &());
    assert_eq!(outcome.findings, []);
    assert_eq!(outcome.stats.unreproduced, 0);
    let Stats { mut checked, skipped, .. } = outcome.stats;
    // A normalizer imports nothing, so that law must not count as checked.
    assert_eq!(checked.remove(&Law::Imports), Some(0));
    assert!(skipped[&(Law::Imports, Skip::NoImport)] > 800, "{skipped:?}");
    assert!(checked.values().all(|&cases| cases > 800), "{checked:?}");
}

#[test]
fn a_member_that_an_edit_gives_another_meaning_is_no_noise() {
    let task = |mode| {
        let ports = json!([{"containerPort": 80, "hostPort": 80}]);
        let container = json!({"name": "a", "image": "b", "memory": 8, "portMappings": ports});
        json!({"family": "f", "networkMode": mode, "containerDefinitions": [container]})
    };
    let normalizer = NormalizerTarget::on_twin(Reference::default());
    let mut trial = Trial::open(normalizer.target(), &[]).unwrap();
    let case = Case::edited(task("awsvpc"), task("bridge"));
    assert_eq!(trial.check(Law::Quiet, &case).unwrap(), Verdict::Holds);
}

#[test]
fn without_any_one_rule_a_small_counterexample_is_found() {
    for rule in RULES {
        let finding = first_finding(without(&[rule.id]))
            .unwrap_or_else(|| panic!("{} is not missed", rule.id));
        // The largest is a proxy with the four properties without which ECS might refuse it.
        assert!(
            nodes(&finding.case.configuration, &TASK).len() <= 25,
            "{}: {}",
            rule.id,
            finding.case.configuration
        );
        let comparison = finding.reference.unwrap();
        assert!(
            comparison.passes && comparison.rules.contains(&rule.id.into()),
            "{}: {comparison:?}",
            rule.id
        );
    }
}

#[test]
fn a_missing_host_port_rule_gives_the_cause_its_fix_and_its_evidence() {
    let finding = first_finding(without(&["host-port-awsvpc"])).unwrap();
    assert_eq!(finding.case.configuration["networkMode"], "awsvpc");
    assert_eq!(
        finding.case.configuration["containerDefinitions"][0]["portMappings"],
        json!([{"containerPort": 80}])
    );
    let mut fixed = finding.case.configuration.clone();
    fixed["containerDefinitions"][0]["portMappings"][0]["hostPort"] = json!(80);
    assert_eq!(finding.fix, Some(fixed));
    assert_eq!(
        (finding.evidence, finding.rules),
        (Evidence::Recorded, vec!["host-port-awsvpc".into()])
    );
}

#[test]
fn an_unsure_finding_does_not_hide_a_sure_one_with_its_cause() {
    let evidence = |ids| fuzz(without(ids), 1500, 1, &()).findings.pop().map(|it| it.evidence);
    assert_eq!(evidence(&["host-port-host"]), Some(Evidence::Unsure));
    assert_eq!(evidence(&["host-port-host", "host-port-awsvpc"]), Some(Evidence::Recorded));
}

#[test]
fn a_sure_case_does_not_shrink_into_one_that_ecs_may_refuse() {
    let finding = first_finding(without(&["health-check-defaults"])).unwrap();
    assert_eq!(
        finding.case.configuration["containerDefinitions"][0]["healthCheck"],
        json!({"command": ["CMD-SHELL"]})
    );
    assert_eq!((finding.evidence, finding.causes.len()), (Evidence::Recorded, 3));
}

#[test]
fn a_sure_case_does_not_shrink_into_one_that_needs_a_guess() {
    let normalizer = NormalizerTarget::on_twin(|task: &Value| {
        let is_authorized = task.to_string().contains("authorizationConfig");
        without(if is_authorized { &["efs-root-directory"] } else { &[] }).normalize(task)
    });
    let finding = |authorization| {
        let efs = json!({"fileSystemId": "fs-1", "transitEncryption": "ENABLED",
            "authorizationConfig": authorization});
        let case = Case::new(json!({"family": "f",
            "containerDefinitions": [{"name": "a", "image": "b", "memory": 8}],
            "volumes": [{"name": "data", "efsVolumeConfiguration": efs}]}));
        let mut trial = Trial::open(normalizer.target(), &[]).unwrap();
        let signatures =
            trial.check(Law::Converges, &case).unwrap().violation().unwrap().signatures();
        Investigator::new(normalizer.target()).follow(&case, &signatures[0]).unwrap().unwrap()
    };
    assert_eq!(finding(json!({})).evidence, Evidence::Unsure);
    assert_eq!(finding(json!({"iam": "DISABLED"})).evidence, Evidence::Recorded);
}

#[test]
fn adding_and_removing_what_means_nothing_are_one_finding() {
    let findings = fuzz(without(&["empty-maps"]), 3000, 2, &()).findings;
    let ids: Vec<_> = findings
        .iter()
        .map(|it| &*it.id)
        .filter(|id| id.starts_with("quiet-docker-labels"))
        .collect();
    assert_eq!(ids, ["quiet-docker-labels-empty-97cd72"]);
}

#[test]
fn a_needless_change_rests_on_the_source_of_its_meaning() {
    let finding = first_finding(without(&["empty-maps"])).unwrap();
    assert_eq!(
        (finding.law, finding.evidence, finding.rules),
        (Law::Quiet, Evidence::Recorded, vec!["explicit-empties-echoed".into()])
    );
}

#[test]
fn a_rule_that_is_too_eager_breaks_sensitive() {
    let finding = first_finding(tampering(|container| {
        if let Some(Value::Array(words)) = container.get_mut("command") {
            words.sort_by_key(Value::to_string);
        }
    }));
    let finding = finding.unwrap();
    let cause = (finding.causes[0].path.as_str(), finding.causes[0].change);
    assert_eq!(
        (finding.law, cause),
        (Law::Sensitive, ("containerDefinitions[].command", Change::Reordered))
    );
    assert_eq!(finding.evidence, Evidence::Documented);
    assert_eq!(
        finding.case.configuration["containerDefinitions"][0]["command"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn a_value_rewritten_on_every_pass_breaks_idempotent() {
    let finding = first_finding(tampering(|container| {
        if let Some(Value::String(directory)) = container.get_mut("workingDirectory") {
            directory.push('/');
        }
    }));
    let finding = finding.unwrap();
    assert_eq!(
        (finding.law, finding.causes[0].path.as_str()),
        (Law::Idempotent, "containerDefinitions[].workingDirectory")
    );
}

#[test]
fn a_panic_breaks_survives() {
    let finding = first_finding(tampering(|container| {
        assert!(container.get("hostname").is_none(), "no host names here");
    }));
    let finding = finding.unwrap();
    assert_eq!(
        (finding.law, finding.causes[0].path.as_str()),
        (Law::Survives, "containerDefinitions[].hostname")
    );
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let found = |jobs| {
        let faulty = without(&["environment-repeats", "health-check-defaults", "secrets-order"]);
        let findings = fuzz(faulty, 1000, jobs, &()).findings;
        findings.into_iter().map(|it| (it.id, it.case)).collect::<Vec<_>>()
    };
    let alone = found(1);
    assert_eq!(alone.len(), 3, "{alone:?}");
    assert_eq!(alone, found(5));
}
