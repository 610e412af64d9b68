//! The fuzzer finds real providers' bugs by itself, and agrees with the real tofu.

use arbitrary::Unstructured;
use permadiff::internal::{
    Action, Choice, PINNED, Program, ProviderChoice, Refresh, RunningProvider, Setup, Targets,
    Workspace,
};
use permadiff_ecs::{TASK, generate, terraform};
use permadiff_engine::campaign::{Campaign, Observer, Pace, Stats, seeded};
use permadiff_engine::case::Case;
use permadiff_engine::finding::Finding;
use permadiff_engine::generate::bytes;
use permadiff_engine::law::Law;
use permadiff_engine::laws::{Trial, Verdict};
use permadiff_engine::shrink::one_smaller;
use permadiff_engine::{Fault, unless_refused};
use std::sync::Mutex;

fn start(spec: &str, upgrade_from: Option<&str>) -> Targets {
    let mut choice = Choice::from(spec.parse::<ProviderChoice>().expect("a provider"));
    choice.upgrade_from = upgrade_from.map(|spec| spec.parse().expect("a provider"));
    Targets::on_twin(&choice).expect("the provider starts")
}

/// Ends a run once it has firm findings whose ids have all of these beginnings.
struct Wanted<'a>(Mutex<Vec<&'a str>>);

impl Observer for Wanted<'_> {
    fn pace(&self) -> Pace {
        if self.0.lock().expect("no panic").is_empty() { Pace::Abort } else { Pace::Go }
    }

    fn found(&self, finding: &Finding, _: u64, _: &Stats) -> Result<(), Fault> {
        self.0
            .lock()
            .expect("no panic")
            .retain(|id| !finding.id.starts_with(id) || !finding.is_firm());
        Ok(())
    }
}

fn discover(targets: &Targets, law: Law, ids: &[&str]) -> Vec<Finding> {
    let campaign = Campaign { target: targets.task_definition(), laws: &[law], jobs: 4 };
    let found = campaign.run(seeded(1).take(3000), &Wanted(Mutex::new(ids.to_vec()))).findings;
    let named = |id: &&str| {
        found.iter().find(|finding| finding.id.starts_with(id) && finding.is_firm()).cloned()
    };
    let all: Vec<_> = found.iter().map(|finding| &finding.id).collect();
    ids.iter().map(|id| named(id).unwrap_or_else(|| panic!("{id} is not among {all:?}"))).collect()
}

fn verdict(targets: &Targets, law: Law, case: &Case) -> Result<Verdict, Fault> {
    Trial::open(targets.task_definition(), &[])?.check(law, case)
}

#[test]
fn the_open_bugs_of_the_pinned_provider_are_found_minimal_and_fixed() {
    let targets = start(PINNED, None);
    let ids = [
        "converges-user-added-484194",
        "converges-environment-repeated-ba9ae5",
        "converges-environment-incomplete-606253",
    ];
    for finding in discover(&targets, Law::Converges, &ids) {
        assert!(finding.causes.len() == 1, "{finding:?}");
        let fixed = Case::new(finding.fix.clone().unwrap());
        assert_eq!(verdict(&targets, Law::Converges, &fixed).unwrap(), Verdict::Holds);
        for smaller in one_smaller(&finding.case, &TASK) {
            let causes = unless_refused(verdict(&targets, Law::Converges, &smaller))
                .unwrap()
                .and_then(Verdict::violation);
            let is_same = |cause: &permadiff::Difference| cause.kind() == finding.causes[0].kind();
            assert!(!causes.is_some_and(|it| it.causes.iter().any(is_same)), "{smaller:?}");
        }
    }
}

#[test]
fn cutting_corners_hides_no_diff_and_rarely_shows_a_false_one() {
    let targets = start(PINNED, None);
    let target = targets.task_definition();
    let converges = |task: &_, cuts_corners| {
        let mut trial = Trial::open(target, &[]).unwrap();
        if cuts_corners {
            trial.driver.cut_corners();
        }
        let applied = unless_refused(trial.driver.create(task)).unwrap()?;
        Some(trial.plans_empty(task, applied).unwrap().1)
    };
    let (mut verdicts, mut false_leads) = (Vec::new(), 0);
    for index in 0..150 {
        let task = target
            .model
            .generator()
            .unwrap()
            .configuration(&mut Unstructured::new(&bytes(3, index)));
        if target.twin().unwrap().accepts(&task) {
            let (real, guessed) = (converges(&task, false), converges(&task, true));
            assert!(guessed != Some(true) || real == Some(true), "a diff is missed in {task}");
            verdicts.push(real);
            false_leads += usize::from(real != guessed);
        }
    }
    assert!(false_leads <= 3, "{false_leads} cases would be taken twice");
    assert!(verdicts.contains(&Some(true)) && verdicts.contains(&Some(false)));
}

/// Finds `id` on the provider `bad`, and shows that its case passes on `good`.
fn is_found_until_fixed(bad: &str, good: &str, law: Law, id: &str) {
    let finding = discover(&start(bad, None), law, &[id]).remove(0);
    match verdict(&start(good, None), law, &finding.case) {
        Ok(Verdict::Holds) => {}
        Ok(Verdict::Broken(violation)) if violation.symptom.is_advisory() => {}
        Err(Fault::Refused(_)) if law == Law::Survives => {}
        other => panic!("on {good}: {other:?}"),
    }
}

#[test]
#[ignore = "needs aws 5.62.0 and 5.63.0"]
fn the_health_check_bug_is_found() {
    is_found_until_fixed(
        "aws@5.62.0",
        "aws@5.63.0",
        Law::Converges,
        "converges-health-check-added",
    );
}

#[test]
#[ignore = "needs aws 4.67.0 and 5.16.0"]
fn the_efs_bug_that_needs_three_members_is_found() {
    let id = "converges-root-directory-changed";
    is_found_until_fixed("aws@4.67.0", "aws@5.16.0", Law::Converges, id);
}

#[test]
#[ignore = "needs aws 4.34.0 and 4.35.0"]
fn the_panic_on_a_null_container_is_found() {
    is_found_until_fixed(
        "aws@4.34.0",
        "aws@4.35.0",
        Law::Survives,
        "survives-container-definitions-null",
    );
}

#[test]
#[ignore = "needs aws 5.83.1 and 5.84.0"]
fn the_missed_docker_volume_edit_is_found() {
    is_found_until_fixed("aws@5.83.1", "aws@5.84.0", Law::Sensitive, "sensitive-driver-opts");
}

#[test]
#[ignore = "needs aws 2.62.0 and 2.70.0"]
fn the_reshuffled_environment_is_found() {
    is_found_until_fixed("aws@2.62.0", "aws@2.70.0", Law::Quiet, "quiet-environment-reordered");
}

#[test]
#[ignore = "needs aws 5.16.0"]
fn a_member_that_an_upgrade_starts_to_send_is_only_advisory() {
    let targets = start(PINNED, Some("aws@5.16.0"));
    let plain = generate::definition(&mut Unstructured::new(&[]));
    let mut newer = plain.clone();
    newer["containerDefinitions"][0]["restartPolicy"] = serde_json::json!({"enabled": true});
    assert_eq!(verdict(&targets, Law::Upgrades, &Case::new(plain)).unwrap(), Verdict::Holds);
    let violation =
        verdict(&targets, Law::Upgrades, &Case::new(newer)).unwrap().violation().unwrap();
    assert!(violation.symptom.is_advisory());
    assert_eq!(violation.causes[0].path, "containerDefinitions[].restartPolicy");
}

#[test]
#[ignore = "needs tofu"]
fn tofu_gives_the_same_verdict_on_300_generated_cases() {
    let targets = start(PINNED, None);
    let (mut configuration, mut ours) = (String::new(), Vec::new());
    for index in 0.. {
        let generator = targets.task_definition().model.generator().unwrap();
        let mut task = generator.configuration(&mut Unstructured::new(&bytes(2, index)));
        let name = format!("case{index:04}");
        task["family"] = name.as_str().into();
        let mut driver = Trial::open(targets.task_definition(), &[]).unwrap().driver;
        let Some(applied) = unless_refused(driver.create(&task)).unwrap() else { continue };
        let state = driver.refresh(applied).unwrap();
        let action = match driver.plan(&task, state).unwrap() {
            None => Action::Keep,
            Some(plan) if plan.replaces => Action::Replace,
            Some(_) => Action::Update,
        };
        configuration += &terraform::to_hcl(&name, &task);
        ours.push((format!("aws_ecs_task_definition.{name}"), action));
        if ours.len() == 300 {
            break;
        }
    }
    let empty = ours.iter().filter(|(_, action)| *action == Action::Keep).count();
    assert!((100..280).contains(&empty), "{empty} empty plans leave one verdict hardly tested");

    // tofu starts a provider of its own: it shares nothing with the harness but the twin.
    let provider = targets.provider().unwrap();
    let (binary, config) = (&provider.installed().binary, provider.configuration());
    let setup = Setup { name: "aws", binary, config, environment: &RunningProvider::environment() };
    let workspace = Workspace::new(&Program::find().unwrap(), &setup).unwrap();
    workspace.write(&configuration).unwrap();
    workspace.apply().unwrap();
    let plan = workspace.plan(Refresh::Yes).unwrap();
    let theirs: Vec<_> = plan.resources.into_iter().map(|it| (it.address, it.action)).collect();
    assert_eq!(ours, theirs);
}
