//! Prints what a folder evaluates to: `evaluate FOLDER [NAME=VALUE | FILE.tfvars]...`.

#[path = "../tests/support/mod.rs"]
mod support;

use permadiff_common::Result;
use permadiff_folder::{Assignment, Settings, evaluate};
use permadiff_hcl::{Dialect, Tree};

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let tree = Tree::load(arguments.next().unwrap_or_else(|| ".".to_owned()), Dialect::OpenTofu)?;
    let assignment = |argument: String| match argument.split_once('=') {
        Some((name, value)) => Assignment::Var { name: name.to_owned(), value: value.to_owned() },
        None => Assignment::VarFile(argument.into()),
    };
    let settings = Settings {
        assignments: arguments.map(assignment).collect(),
        environment: std::env::vars().collect(),
        ..Settings::default()
    };
    let evaluation = evaluate(&tree, &settings, &support::Tofu)?;
    for it in &evaluation.definitions {
        let address = it.definition.name.as_deref().unwrap_or_default();
        println!(
            "definition {address} [{}] {}",
            it.when.as_deref().unwrap_or("always"),
            it.definition.task
        );
    }
    for it in &evaluation.recurring {
        println!("recurring {} {} {}() {}", it.address, it.path, it.function, it.place);
    }
    for it in &evaluation.undecided {
        let word = if it.is_refused { "refused" } else { "undecided" };
        println!("{word} {} {}: {}", it.resource_type, it.address, it.reason);
    }
    evaluation.notes.iter().for_each(|note| println!("note {note}"));
    Ok(())
}
