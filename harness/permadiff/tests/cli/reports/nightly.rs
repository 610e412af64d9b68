//! The script behind the workflows.

use super::ESSENTIAL;
use crate::support::{Outcome, Run, Sandbox};
use std::process::{Command, Stdio};

fn nightly(sandbox: &Sandbox, step: &[&str]) -> Outcome {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/nightly"));
    command.args(step).current_dir(sandbox.path("")).env_remove("LOCALSTACK_AUTH_TOKEN").envs([
        ("PERMADIFF", env!("CARGO_BIN_EXE_permadiff")),
        ("NIGHTLY_PROVIDER", "reference"),
        ("NIGHTLY_OPTIONS", "--cases 60 --law converges --without essential"),
        ("NIGHTLY_SEED", "3"),
        ("NIGHTLY_SHARDS", "2"),
        ("NIGHTLY_KNOWN", "known.toml"),
        ("GITHUB_STEP_SUMMARY", "job.md"),
    ]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).run()
}

#[test]
fn the_night_is_red_on_a_new_finding_or_a_lost_shard_and_green_on_a_known_one() {
    let sandbox = Sandbox::new();
    sandbox.write("known.toml", "format_version = 1\n");
    let plan = nightly(&sandbox, &["plan"]).exits(0);
    assert_eq!(plan.stdout, "provider=reference\nseed=3\nshards=[1,2]\nlocalstack=false\n");

    nightly(&sandbox, &["all"]).exits(1);
    assert!(sandbox.text_of("job.md").contains(ESSENTIAL));
    sandbox.line("report nightly.out/report --known known.toml --accept").exits(0);
    nightly(&sandbox, &["report"]).exits(0);

    std::fs::remove_dir_all(sandbox.path("nightly.out/runs/shard-2")).unwrap();
    nightly(&sandbox, &["report"]).exits(3).stderr_has("shard 2/2 is missing");
    nightly(&sandbox, &["shard", "3"]).exits(2);
    nightly(&sandbox, &["shard", "2"]).exits(0);
    nightly(&sandbox, &["report"]).exits(0);
}
