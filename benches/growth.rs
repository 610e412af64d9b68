//! How the time of a command grows from an input of a usual size to one of ten times that.

use permadiff_benches::{Permadiff, Result};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

const REPEATS: usize = 3;
const RUN: &str = "run input --provider reference";
const NORMALIZE: &str = "normalize input";
const FUZZ: &str = "fuzz --provider reference --seed 1 --cases 90 --law converges --out input";

/// One kind of input that can be large.
struct Shape {
    name: &'static str,
    usual: usize,
    /// Writes an input of some size into a folder.
    write: fn(&Permadiff, &Path, usize) -> Result<()>,
    command: &'static str,
}

const SHAPES: [Shape; 9] = [
    Shape {
        name: "resources in a file",
        usual: 500,
        write: |_, folder, size| {
            let role = "execution_role_arn = aws_iam_role.r.arn";
            let text = each(size, |index| definition(index, role, "[]"));
            scenario(&folder.join("input"), &(text + "resource \"aws_iam_role\" \"r\" {}\n"))
        },
        command: NORMALIZE,
    },
    Shape {
        name: "open values in a resource",
        usual: 1000,
        write: |_, folder, size| {
            let entries =
                each(size, |it| format!("{{ name = \"V{it}\", value = data.x.y{it}.v }},\n"));
            scenario(&folder.join("input"), &definition(0, "", &format!("[{entries}]")))
        },
        command: NORMALIZE,
    },
    Shape {
        name: "lookups in a map",
        usual: 1000,
        write: |_, folder, size| {
            let value = r#"lookup(local.all.m, "${k}0", data.x.y.v)"#;
            let entries = format!("[for k in keys(local.all.m) : {{ name = k, value = {value} }}]");
            scenario(&folder.join("input"), &(map(size) + &definition(0, "", &entries)))
        },
        command: NORMALIZE,
    },
    Shape {
        name: "resources that share a map",
        usual: 500,
        write: |_, folder, size| {
            let entries = |index| format!("[{{ name = \"V\", value = local.all.m.V{index} }}]");
            let text = each(size, |index| definition(index, "", &entries(index)));
            scenario(&folder.join("input"), &(map(size) + &text))
        },
        command: NORMALIZE,
    },
    Shape {
        name: "scenarios",
        usual: 80,
        write: |_, folder, size| {
            let main = definition(0, "", "[]");
            (0..size).try_for_each(|index| scenario(&folder.join(format!("input/s{index}")), &main))
        },
        command: RUN,
    },
    Shape {
        name: "resources in a scenario",
        usual: 200,
        write: |_, folder, size| {
            scenario(&folder.join("input"), &each(size, |index| definition(index, "", "[]")))
        },
        command: RUN,
    },
    Shape {
        name: "resources that each need the next",
        usual: 200,
        write: |_, folder, size| {
            let needs = |index| format!("depends_on = [aws_ecs_task_definition.d{}]", index + 1);
            let text = each(size, |index| definition(index, &needs(index), "[]"));
            scenario(&folder.join("input"), &(text + &definition(size, "", "[]")))
        },
        command: RUN,
    },
    Shape {
        name: "entries to prune",
        usual: 500,
        write: stale_entries,
        command: "report input --known known.toml --prune",
    },
    Shape {
        name: "findings to accept",
        usual: 100,
        write: findings,
        command: "report input --known known.toml --accept",
    },
];

fn main() -> Result<()> {
    let permadiff = Permadiff::find()?;
    println!("{:34} {:>6} {:>9} {:>10} {:>6}", "input", "usual", "time", "ten times", "ratio");
    for shape in &SHAPES {
        // The two sizes take turns, so that a slow minute of the machine falls on both.
        let (mut usual, mut large) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..REPEATS {
            usual = usual.min(shape.seconds(&permadiff, shape.usual)?);
            large = large.min(shape.seconds(&permadiff, shape.usual * 10)?);
        }
        let Shape { name, usual: size, .. } = shape;
        println!("{name:34} {size:6} {usual:7.3} s {large:8.3} s {:6.1}", large / usual);
    }
    println!("a ratio of 10 is linear, and one of 100 is quadratic");
    Ok(())
}

impl Shape {
    fn seconds(&self, permadiff: &Permadiff, size: usize) -> Result<f64> {
        let folder = tempfile::tempdir()?;
        (self.write)(permadiff, folder.path(), size)?;
        let list = || fs::read(folder.path().join("known.toml")).ok();
        let (before, started) = (list(), Instant::now());
        run(permadiff, folder.path(), self.command, 0)?;
        let seconds = started.elapsed().as_secs_f64();
        if self.command.contains("--known") && list() == before {
            return Err(format!("{} left the list as it was", self.command).into());
        }
        Ok(seconds)
    }
}

fn run(permadiff: &Permadiff, folder: &Path, line: &str, status: i32) -> Result<()> {
    let output =
        permadiff.in_folder(folder).args(line.split(' ')).stdout(Stdio::null()).output()?;
    if output.status.code() != Some(status) {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{line} ended with {}: {errors}", output.status).into());
    }
    Ok(())
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn definition(index: usize, attribute: &str, environment: &str) -> String {
    format!(
        r#"resource "aws_ecs_task_definition" "d{index}" {{
  family = "f{index}"
  {attribute}
  container_definitions = jsonencode([
    {{ name = "app", image = "nginx", memory = 64, environment = {environment} }}
  ])
}}
"#
    )
}

/// The local `all`, whose `m` is a map of this size.
fn map(size: usize) -> String {
    let entries = each(size, |index| format!("    V{index} = \"{index}\"\n"));
    format!("locals {{\n  all = {{ m = {{\n{entries}  }} }}\n}}\n")
}

fn scenario(folder: &Path, main: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("scenario.toml"), "format_version = 1\ntitle = \"large\"\n")?;
    Ok(fs::write(folder.join("main.tf"), main)?)
}

fn id(index: usize) -> String {
    format!("converges-bug-{index:06}")
}

/// A clean run, and a known list of findings that it could have had.
fn stale_entries(permadiff: &Permadiff, folder: &Path, size: usize) -> Result<()> {
    run(permadiff, folder, FUZZ, 0)?;
    let entry = |index| {
        format!("\n[[known]]\nid = '{}'\nprovider = 'reference'\nreason = 'old'\n", id(index))
    };
    Ok(fs::write(folder.join("known.toml"), format!("format_version = 1\n{}", each(size, entry)))?)
}

/// A run whose one finding is there `size` times, each with an id of its own.
fn findings(permadiff: &Permadiff, folder: &Path, size: usize) -> Result<()> {
    run(permadiff, folder, &format!("{FUZZ} --without essential"), 1)?;
    let file = folder.join("input/report.json");
    let mut report: Value = serde_json::from_slice(&fs::read(&file)?)?;
    let copy = |index| {
        let mut finding = report["findings"][0].clone();
        finding["id"] = json!(id(index));
        finding
    };
    report["findings"] = (0..size).map(copy).collect();
    Ok(fs::write(file, report.to_string())?)
}
