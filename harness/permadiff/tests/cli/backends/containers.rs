//! Real emulators in real containers, from the images that localstack/build-images makes.

use super::{PROVIDER, REFERENCE, findings, finished, fuzz, interrupt};
use crate::support::{Outcome, Run, Sandbox, wait_until};
use permadiff_backends::{Launch, Need};
use permadiff_engine::schema::{Attribute, Schema};
use std::process::{Child, Command};

const MINISTACK: &str = "localhost/permadiff/ministack";
const LOCALSTACK: &str = "localhost/permadiff/localstack";

fn docker(args: &[&str]) -> String {
    let output = Command::new("docker").args(args).output().expect("docker is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// One column of the containers that the process has started and not removed.
fn containers_of(process: u32, column: &str) -> String {
    let filter = format!("label=permadiff.process={process}");
    docker(&["ps", "--all", "--filter", &filter, "--format", column])
}

/// Waits for `child`, which must leave no container behind.
#[track_caller]
fn tidily(child: Child) -> Outcome {
    let (process, outcome) = (child.id(), child.run());
    assert_eq!(containers_of(process, "{{.Names}}"), "", "{outcome}");
    outcome
}

fn run(command: &mut Command) -> Outcome {
    tidily(command.spawn().expect("the command starts"))
}

/// A run on MiniStack that is past its start and would go on for long.
fn long_run(sandbox: &Sandbox) -> Child {
    let words = format!("--image {MINISTACK} --time 10m");
    let child = fuzz(sandbox, REFERENCE, "localstack", &words).spawn().expect("the command starts");
    wait_until("the run has begun", || sandbox.path("permadiff.out/report.json").exists());
    child
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn every_law_checks_both_subjects_on_moto_and_ministack() {
    for image in ["localhost/permadiff/moto", MINISTACK] {
        for subject in [REFERENCE, PROVIDER] {
            let words = format!("--image {image} --cases 8");
            // A law that checked no case would have made the status 3.
            let report = finished(&run(&mut fuzz(&Sandbox::new(), subject, "moto", &words)));
            assert_eq!(report["image"], image);
            for finding in findings(&report) {
                assert_ne!(finding["law"], "survives", "{finding}");
                // Both emulators would take a definition without containers.
                assert!(finding["task"]["containerDefinitions"][0].is_object(), "{finding}");
            }
        }
    }
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn open_source_localstack_serves_ec2() {
    let launch = Launch { image: Some(LOCALSTACK.to_owned()), ..Launch::default() };
    let backend = launch.start(&"localstack".parse().unwrap(), Need::Other).unwrap();
    let block = |name, inner| Schema::Object(vec![Attribute::new(name, inner)]);
    let configuration = backend.provider_configuration(&block(
        "endpoints",
        Schema::List(block("ec2", Schema::Any).into()),
    ));
    let url = configuration["endpoints"][0]["ec2"].as_str().unwrap();
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let signed = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request";
    let form = [("Action", "CreateVpc"), ("CidrBlock", "10.7.0.0/16"), ("Version", "2016-11-15")];
    let mut answer = agent.post(url).header("authorization", signed).send_form(form).unwrap();
    let answer = answer.body_mut().read_to_string().unwrap();
    assert!(answer.contains("<cidrBlock>10.7.0.0/16</cidrBlock>"), "{answer}");
    assert_eq!(backend.failure(), None);
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn open_source_localstack_is_refused_for_ecs() {
    let outcome = run(&mut fuzz(&Sandbox::new(), PROVIDER, "localstack", "")).exits(3);
    let outcome = outcome.stderr_has("has no ECS").stderr_has("LOCALSTACK_AUTH_TOKEN");
    assert_eq!(outcome.stderr_has("--backend twin").stdout, "");
}

/// LocalStack's own image cannot be had without a registry, so a stand-in exits as it does.
#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn the_token_reaches_the_container_and_is_never_printed() {
    let script = r#"CMD echo "cannot activate [$LOCALSTACK_AUTH_TOKEN]"; exit 55"#;
    let image = format!("localhost/permadiff/unlicensed:{}", std::process::id());
    let template = docker(&["create", "--pull", "never", MINISTACK]);
    docker(&["commit", "--change", script, &template, &image]);
    docker(&["rm", &template]);
    let sandbox = Sandbox::new();
    let mut command = fuzz(&sandbox, PROVIDER, "localstack", &format!("--image {image}"));
    let without = run(&mut command);
    let with = run(command.env("LOCALSTACK_AUTH_TOKEN", "ls-made-up"));
    docker(&["rmi", &image]);

    without.exits(3).stderr_has("LOCALSTACK_AUTH_TOKEN is not set").stderr_has("--backend twin");
    let with = with.exits(3).stderr_has("is rejected").stderr_has("cannot activate [(token)]");
    assert!(!with.to_string().contains("ls-made-up"), "{with}");
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_container_is_bound_to_loopback_and_removed_on_ctrl_c() {
    let sandbox = Sandbox::new();
    let child = long_run(&sandbox);
    let ports = containers_of(child.id(), "{{.Ports}}");
    interrupt(&child);
    tidily(child).exits(3).stderr_has("interrupted");
    assert!(ports.starts_with("127.0.0.1:") && !ports.contains(','), "{ports}");
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_container_that_is_still_starting_is_removed_on_ctrl_c() {
    let sandbox = Sandbox::new();
    let child = fuzz(&sandbox, REFERENCE, "localstack", "").spawn().unwrap();
    wait_until("it exists", || !containers_of(child.id(), "{{.Names}}").is_empty());
    interrupt(&child);
    tidily(child).exits(3).stderr_has("interrupted");
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_container_that_dies_ends_the_run() {
    let sandbox = Sandbox::new();
    let child = long_run(&sandbox);
    docker(&["kill", &containers_of(child.id(), "{{.Names}}")]);
    let outcome = tidily(child).exits(3).stderr_has(MINISTACK).stderr_has("did not answer");
    assert!(findings(&outcome.json()).is_empty(), "{outcome}");
}

#[test]
#[ignore = "needs Docker"]
fn a_missing_local_image_is_not_pulled() {
    let words = "--image localhost/permadiff/absent";
    let outcome = run(&mut fuzz(&Sandbox::new(), REFERENCE, "moto", words));
    outcome.exits(3).stderr_has("never pulled").stderr_has("localstack/build-images");
}
