//! An error of `tofu` or `terraform`, as the reason why a resource is undecided.

use super::attempt::Reader;

use crate::plan::Failure;
use crate::program::{Item, Node};

/// How many made-up values a reason names.
const MAX_NAMES: usize = 6;

/// Whether the error is one that a wrong key, an empty list or a null causes.
pub(super) fn is_of_the_values(failure: &Failure) -> bool {
    const SIGNS: [&str; 4] = ["Invalid index", "null", "empty list", "lookup failed"];
    SIGNS.iter().any(|sign| failure.summary.contains(sign) || failure.detail.contains(sign))
}

pub(super) fn reason(reader: &Reader<'_>, failure: &Failure) -> String {
    let Reader { program, trial } = reader;
    let mut reason = failure.place.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
    reason += &failure.summary;
    if trial.slice.nodes.iter().any(|node| may_be_secret(reader, node)) {
        reason += " (the details may hold a sensitive value)";
    } else if let Some(detail) = failure.detail.split("\n\n").next().filter(|it| !it.is_empty()) {
        let words: Vec<&str> = detail.trim_end_matches('.').split_whitespace().collect();
        reason += &format!(": {}", words.join(" "));
    }
    if !failure.variables.is_empty() {
        reason += &format!("; it reads {}", failure.variables.join(", "));
    }
    let open = trial.slice.made_up.keys().filter(|node| program.code(node).is_none());
    let mut names: Vec<String> = open.take(MAX_NAMES + 1).map(ToString::to_string).collect();
    if let Some(last) = names.get_mut(MAX_NAMES) {
        *last = "others".to_owned();
    }
    if !names.is_empty() {
        reason += &format!("; values are made up for {}", names.join(", "));
    }
    reason += "; give variables with --var or --var-file, or check a saved plan";
    trial.markers.named(&reason)
}

fn may_be_secret(Reader { program, .. }: &Reader<'_>, node: &Node) -> bool {
    let Some(code) = program.code(node) else { return false };
    let block = match &node.item {
        Item::Variable(name) => program.variable(&node.scope, name),
        Item::Output(name) => program.module(&node.scope).and_then(|it| it.outputs.get(name)),
        Item::Attribute { owner, name } if crate::generate::is_secret(owner, name) => return true,
        _ => None,
    };
    let mark = block.and_then(|block| block.attribute("sensitive"));
    mark.is_some_and(|it| it.value.as_bool() != Some(false))
        || code.source.text.contains("sensitive")
}
