//! `check` on a saved plan beside the real `tofu`, and on plans of growing size.

use permadiff::internal::{
    Program, ProviderChoice, Refresh, RunningProvider, Setup, Targets, Workspace,
};
use permadiff_benches::{Permadiff, Result, short_configuration};
use procfs::process::Process;
use serde_json::{Value, json};
use std::process::Stdio;
use std::time::{Duration, Instant};

const REPEATS: usize = 3;

/// Each kind's type, the attribute that is edited, and its value before and after the edit.
fn kinds() -> [(&'static str, &'static str, Value, Value); 4] {
    let policy = |action: &str| {
        let statement = json!({"Effect": "Allow", "Action": action, "Resource": "*"});
        Value::from(json!({"Version": "2012-10-17", "Statement": [statement]}).to_string())
    };
    [
        ("aws_cloudwatch_log_group", "retention_in_days", json!(7), json!(30)),
        ("aws_sqs_queue", "delay_seconds", json!(5), json!(10)),
        ("aws_sns_topic", "display_name", json!("old"), json!("new")),
        ("aws_iam_policy", "policy", policy("s3:GetObject"), policy("s3:PutObject")),
    ]
}

fn main() -> Result<()> {
    let (permadiff, program) = (Permadiff::find()?, Program::find()?);
    let targets = Targets::on_twin(&ProviderChoice::default().into())?;
    let provider = targets.provider().ok_or("the default is no real provider")?;
    let environment = &RunningProvider::untuned_environment();
    let (binary, config) = (&provider.installed().binary, &short_configuration(provider));
    let workspace = Workspace::new(&program, &Setup { name: "aws", binary, config, environment })?;

    edit(&workspace, 100)?;
    let plan: Value = serde_json::from_str(&workspace.plan(Refresh::No)?.json)?;
    workspace.set_state(None)?;
    workspace.write("resource \"aws_cloudwatch_log_group\" \"one\" {}\n")?;
    let (mut tofu, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..REPEATS {
        let started = Instant::now();
        workspace.printed_plan()?;
        tofu.push(started.elapsed().as_secs_f64());
        ours.push(check(&permadiff, &plan, 1)?.0);
    }
    let [tofu, ours] = [tofu, ours].map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        seconds[REPEATS / 2]
    });
    println!("tofu plans 1 resource in {tofu:.1} s, and check explains 100 in {ours:.1} s");
    println!("ratio: {:.2} (target: below 1)", ours / tofu);

    let [(few, little), (many, much)] =
        [check(&permadiff, &plan, 5)?, check(&permadiff, &plan, 50)?];
    println!("500 resources: {few:.1} s, {little:.0} MiB; 5,000: {many:.1} s, {much:.0} MiB");
    println!("ratios: time {:.1}, memory {:.1} (target: at most 10)", many / few, much / little);
    Ok(())
}

/// Gives `workspace` a state of `count` resources, and a configuration that edits each.
fn edit(workspace: &Workspace, count: usize) -> Result<()> {
    let (mut text, mut resources) = (String::new(), Vec::new());
    for (index, (kind, attribute, old, new)) in kinds().iter().cycle().take(count).enumerate() {
        let name = format!("r{index}");
        text += &format!(
            "resource \"{kind}\" \"{name}\" {{\n  name = \"{name}\"\n  {attribute} = {new}\n}}\n"
        );
        // Each type drops the attributes that it lacks.
        let attributes = json!({
            "id": name, "name": name, "region": "us-east-1", *attribute: old,
            "fifo_topic": false, "fifo_queue": false, "path": "/"
        });
        resources.push(json!({
            "mode": "managed", "type": kind, "name": name, "instances": [{"attributes": attributes}],
            "provider": "provider[\"registry.opentofu.org/hashicorp/aws\"]"
        }));
    }
    let state = json!({"version": 4, "serial": 1, "resources": resources});
    workspace.write_file("terraform.tfstate", state.to_string())?;
    Ok(workspace.write(&text)?)
}

/// The seconds and the peak MiB of permadiff's own process, on `plan` with each resource there
/// `copies` times.
fn check(permadiff: &Permadiff, plan: &Value, copies: usize) -> Result<(f64, f64)> {
    let changes = plan["resource_changes"].as_array().ok_or("the plan changes nothing")?;
    let copied = (0..copies).flat_map(|copy| {
        changes.iter().cloned().map(move |mut change| {
            change["address"] =
                format!("{}[{copy}]", change["address"].as_str().unwrap_or("")).into();
            change
        })
    });
    let (mut plan, folder) = (plan.clone(), tempfile::tempdir()?);
    plan["resource_changes"] = copied.collect();
    let file = folder.path().join("plan.json");
    std::fs::write(&file, plan.to_string())?;

    let started = Instant::now();
    let mut command = permadiff.command(&["check", "--strict"], folder.path());
    let mut child = command.arg(&file).stdout(Stdio::null()).spawn()?;
    let (process, mut peak) = (Process::new(child.id().try_into()?)?, 0);
    while child.try_wait()?.is_none() {
        peak = peak.max(process.status().ok().and_then(|it| it.vmhwm).unwrap_or(0));
        std::thread::sleep(Duration::from_millis(5));
    }
    // Under --strict, this means that the provider has judged every resource.
    if !child.wait()?.success() {
        return Err("check left a resource undecided".into());
    }
    Ok((started.elapsed().as_secs_f64(), peak as f64 / 1024.0))
}
