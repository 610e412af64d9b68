//! Has `tofu` or `terraform` plan many cases at once, each as a module of one configuration.

use crate::generate::{CHECKED, Generated, generate};
use crate::program::Program;
use crate::rewrite::{Case, alias};
use permadiff_common::ScratchFolder;
use permadiff_common::{Error, Result};
use permadiff_hcl::Address;
use permadiff_hcl::tree::Place;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// The size of one configuration, in expressions. Planning takes more than linear time.
const BATCH_NODES: usize = 600;

/// Keeps the user's own settings from applying to the generated configuration.
const ENVIRONMENT: [(&str, &str); 7] = [
    ("CHECKPOINT_DISABLE", "1"),
    ("TF_CLI_ARGS", ""),
    ("TF_CLI_ARGS_plan", ""),
    ("TF_CLI_ARGS_show", ""),
    ("TF_CLI_CONFIG_FILE", "empty.tfrc"),
    ("TF_DATA_DIR", ".terraform"),
    ("TF_WORKSPACE", "default"),
];

/// Runs `tofu` or `terraform`.
pub trait Runner {
    /// Runs the program in `folder`, with `environment` added. An error ends the evaluation, so a
    /// program that merely exits with a failure is none.
    fn run(
        &self,
        folder: &Path,
        arguments: &[&str],
        environment: &[(&str, &str)],
    ) -> Result<Output>;
}

pub struct Output {
    pub is_success: bool,
    /// Needed after a failure too, since it holds the diagnostics.
    pub stdout: String,
    pub stderr: String,
}

/// One instance of the resource that is checked.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub(crate) address: Address,
    pub(crate) body: Value,
    /// In the form of a plan's `after_sensitive`.
    pub(crate) sensitive: Value,
    /// Likewise, of its `after_unknown`.
    pub(crate) unknown: Value,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Failure {
    pub(crate) place: Option<Place>,
    pub(crate) summary: String,
    /// It may quote values.
    pub(crate) detail: String,
    /// The variables that the failing expression reads.
    pub(crate) variables: Vec<String>,
}

pub(crate) type Outcome = Result<Vec<Instance>, Failure>;

/// The outcome of each case, in their order.
pub(crate) fn plan(
    program: &Program<'_>,
    cases: &[&Case<'_>],
    runner: &dyn Runner,
) -> Result<Vec<Outcome>> {
    let (mut batches, mut size) = (Vec::<Vec<usize>>::new(), 0);
    for (index, case) in cases.iter().enumerate() {
        size += case.slice.nodes.len();
        match batches.last_mut() {
            Some(batch) if size <= BATCH_NODES => batch.push(index),
            _ => {
                batches.push(vec![index]);
                size = case.slice.nodes.len();
            }
        }
    }
    let mut outcomes = BTreeMap::new();
    while let Some(mut batch) = batches.pop() {
        let generated = |&index: &usize| (index, generate(program, cases[index], &name(index)));
        let generated: BTreeMap<usize, Generated> = batch.iter().map(generated).collect();
        match run(&generated, runner)? {
            Ok(plan) => {
                outcomes.extend(
                    batch.iter().map(|&index| (index, instances(&plan, index, cases[index]))),
                );
            }
            Err(diagnostics) => {
                // A failed plan is not saved, so the cases that are not to blame run again.
                let before = batch.len();
                for diagnostic in &diagnostics {
                    let (index, failure) = blame(diagnostic, &generated);
                    if let Some(index) = index.or(batch.first().copied().filter(|_| before == 1)) {
                        outcomes.entry(index).or_insert(Err(failure));
                    }
                }
                batch.retain(|index| !outcomes.contains_key(index));
                if batch.len() == before {
                    batches.push(batch.split_off(before / 2));
                }
                batches.extend(Some(batch).filter(|batch| !batch.is_empty()));
            }
        }
    }
    Ok(outcomes.into_values().collect())
}

fn name(index: usize) -> String {
    format!("case{index}")
}

/// The plan, or else at least one error.
fn run(
    cases: &BTreeMap<usize, Generated>,
    runner: &dyn Runner,
) -> Result<Result<Value, Vec<Value>>> {
    let folder = ScratchFolder::new()?;
    write(folder.path(), cases)?;
    let arguments = ["plan", "-json", "-input=false", "-lock=false", "-refresh=false", "-out=plan"];
    let mut output = runner.run(folder.path(), &arguments, &ENVIRONMENT)?;
    if output.is_success {
        output = runner.run(folder.path(), &["show", "-json", "plan"], &ENVIRONMENT)?;
        let plan = output.stdout.lines().find_map(|line| serde_json::from_str(line).ok());
        let unreadable = json!({"summary": "Its plan cannot be read"});
        return Ok(plan.ok_or_else(|| vec![unreadable]));
    }
    let messages = output.stdout.lines().filter_map(|it| serde_json::from_str::<Value>(it).ok());
    let errors: Vec<Value> = (messages.map(|message| message["diagnostic"].clone()))
        .filter(|diagnostic| diagnostic["severity"] == "error")
        .collect();
    if errors.is_empty() {
        let cause = output.stderr.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        return Ok(Err(vec![json!({"summary": "The plan failed", "detail": cause})]));
    }
    Ok(Err(errors))
}

fn write(folder: &Path, cases: &BTreeMap<usize, Generated>) -> Result<()> {
    let put = |path: &str, text: &str| {
        let path = folder.join(path);
        let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.and_then(|()| std::fs::write(&path, text)).map_err(|it| Error::cannot_write(&path, it))
    };
    let (mut root, mut manifest) =
        (String::new(), vec![json!({"Key": "", "Source": "", "Dir": "."})]);
    for (&index, case) in cases {
        let name = name(index);
        root += &format!("module \"{name}\" {{\nsource = \"./{name}\"\n}}\n");
        for (path, file) in &case.files {
            put(path, &file.text)?;
        }
        for (scope, folder) in &case.modules {
            let key = [std::slice::from_ref(&name), scope].concat().join(".");
            let source = format!("./{}", scope.last().map_or(name.clone(), |call| alias(call)));
            manifest.push(json!({"Key": key, "Source": source, "Dir": folder}));
        }
    }
    put("main.tf", &root)?;
    put("empty.tfrc", "")?;
    // With this file, which `get` would write, nothing has to be installed.
    put(".terraform/modules/modules.json", &json!({"Modules": manifest}).to_string())
}

fn blame(diagnostic: &Value, cases: &BTreeMap<usize, Generated>) -> (Option<usize>, Failure) {
    let text = |key: &str| {
        let text = diagnostic[key].as_str().unwrap_or_default().to_owned();
        cases
            .keys()
            .fold(text, |text, &index| text.replace(&format!("module.{}.", name(index)), ""))
    };
    let range = &diagnostic["range"];
    let path = range["filename"].as_str().unwrap_or_default();
    let line = range["start"]["line"].as_u64().and_then(|line| line.try_into().ok()).unwrap_or(0);
    let found = cases.iter().find_map(|(index, case)| Some((*index, case.files.get(path)?)));
    let values = diagnostic["snippet"]["values"].as_array().into_iter().flatten();
    let read = values.filter_map(|value| value["traversal"].as_str());
    let variables = read.filter(|it| it.starts_with("var.")).map(str::to_owned).collect();
    let place = found.and_then(|(_, file)| file.place(line));
    (
        found.map(|(index, _)| index),
        Failure { place, summary: text("summary"), detail: text("detail"), variables },
    )
}

fn instances(plan: &Value, index: usize, case: &Case<'_>) -> Outcome {
    let (start, mut instances) = (format!("module.{}.", name(index)), Vec::new());
    for resource in plan["resource_changes"].as_array().into_iter().flatten() {
        let address = resource["address"].as_str().and_then(|it| it.strip_prefix(&start));
        let (Some(address), true) = (address, resource["name"] == CHECKED) else { continue };
        let change = &resource["change"];
        let failure = |summary: &str| Failure { summary: summary.to_owned(), ..Failure::default() };
        let unknown = change["after_unknown"]["input"].clone();
        if holds_true(&unknown) && !case.is_unknown {
            return Err(failure("A part of it is not known until apply"));
        }
        instances.push(Instance {
            address: Address::parse(address).map_err(|_| failure("Its address cannot be read"))?,
            body: change["after"]["input"].clone(),
            sensitive: change["after_sensitive"]["input"].clone(),
            unknown,
        });
    }
    Ok(instances)
}

/// Whether a plan's tree of marks has any.
pub(crate) fn holds_true(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(holds_true),
        Value::Object(members) => members.values().any(holds_true),
        _ => *marks == true,
    }
}
