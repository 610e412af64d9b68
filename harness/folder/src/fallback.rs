//! What the built-in evaluator, which reads one module's `.tf` files, would miss or misjudge.

use crate::inputs::Inputs;
use crate::program::Program;
use crate::survey::{Survey, Target};
use crate::trace::{Demand, Tracer};
use crate::{program, trial};
use permadiff_hcl::Tree;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Beyond {
    /// Of a task definition, or of a module call.
    pub address: String,
    pub reason: String,
}

/// The task definitions and modules that only `tofu` or `terraform` can evaluate.
pub fn beyond_the_evaluator(tree: &Tree) -> Vec<Beyond> {
    let program = Program::new(tree, Inputs::default());
    let survey = Survey::of(&program, None, false);
    let definitions = survey.targets.iter().filter_map(|target| {
        let reason =
            format!("{}, which takes tofu or terraform to read", obstacle(&program, target)?);
        Some(Beyond { address: target.address(), reason })
    });
    let modules = survey
        .missing
        .iter()
        .map(|it| Beyond { address: it.address.clone(), reason: it.reason.clone() });
    definitions.chain(modules).collect()
}

fn obstacle(program: &Program<'_>, target: &Target<'_>) -> Option<String> {
    if !target.scope.is_empty() {
        return Some("it is in a module".to_owned());
    }
    if is_special(target.block.file.path()) {
        return Some(format!("it is in {}", target.block.file.path().display()));
    }
    let mut tracer = Tracer::effects(program);
    trial::ask_for(&mut tracer, target, Demand::attribute);
    let nodes = tracer.finish().nodes;
    if let Some(node) = nodes.iter().find(|node| !node.scope.is_empty()) {
        return Some(format!("it depends on module.{}", node.scope[0]));
    }
    // A file of another kind may override or hide anything that the definition uses.
    let root = program.tree.root();
    let blocks = nodes.iter().filter_map(|node| match &node.item {
        program::Item::Variable(name) => root.variables.get(name),
        _ => None,
    });
    let blocks: Vec<_> = blocks.chain([target.block]).collect();
    let attributes =
        blocks.iter().flat_map(|it| &it.attributes).map(|it| it.file.path().to_owned());
    let nested = blocks.iter().flat_map(|it| &it.blocks).map(|it| it.file.path().to_owned());
    let used = nodes.iter().filter_map(|node| Some(program.code(node)?.source.place(0)?.file));
    let file = attributes.chain(nested).chain(used).find(|file| is_special(file))?;
    Some(format!("it depends on {}", file.display()))
}

fn is_special(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    !name.ends_with(".tf") || name == "override.tf" || name.ends_with("_override.tf")
}
