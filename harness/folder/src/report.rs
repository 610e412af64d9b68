//! Merges what the worlds of one resource gave into its entries of the evaluation.

mod attempt;
mod failure;
mod finding;
mod recurring;

use crate::evaluation::{Evaluated, Evaluation, Recurring, Undecided};
use crate::plan::Outcome;
use crate::program::{Item, Program};
use crate::trial::{Attempt, Trial};
use attempt::Reader;
use finding::Finding;

/// `outcomes` yields one outcome for each case of `trial`, in their order.
pub(crate) fn report(
    program: &Program<'_>,
    trial: &Trial<'_>,
    outcomes: &mut impl Iterator<Item = Outcome>,
    evaluation: &mut Evaluation,
) {
    let (reader, target) = (Reader { program, trial }, trial.target);
    let mut results = Vec::new();
    for attempt in &trial.attempts {
        let own: Vec<Outcome> = outcomes.by_ref().take(attempt.cases().count()).collect();
        results.push((attempt, reader.read(attempt, &own)));
    }
    evaluation.notes.extend(drop_wrong_guesses(trial, &mut results));

    let tried: Vec<usize> = results.iter().flat_map(|(it, _)| it.worlds.clone()).collect();
    let mut groups: Vec<(Finding, Vec<usize>)> = Vec::new();
    for (attempt, findings) in results {
        for finding in findings {
            match groups.iter_mut().find(|(known, _)| known.is_same(&finding)) {
                Some((_, worlds)) => worlds.extend(&attempt.worlds),
                None => groups.push((finding, attempt.worlds.clone())),
            }
        }
    }
    if groups.is_empty() && target.is_definition() {
        let address = target.address();
        evaluation.notes.push(format!("{address} has no instances, so it is not checked"));
    }
    let resource_type = target.resource_type();
    for (finding, worlds) in groups {
        let others: Vec<usize> = tried.iter().copied().filter(|it| !worlds.contains(it)).collect();
        let when = trial.worlds.describe(&worlds, &others);
        match finding {
            Finding::Definition { definition, body, notes } => {
                evaluation.notes.extend(notes);
                let ignored = target.block.ignore_changes();
                evaluation.definitions.push(Evaluated {
                    definition: *definition,
                    body,
                    when,
                    ignored,
                });
            }
            Finding::Recurring { address, path, function, place } => {
                let resource_type = resource_type.to_owned();
                evaluation.recurring.push(Recurring {
                    address,
                    resource_type,
                    path,
                    function,
                    place,
                    when,
                });
            }
            Finding::Undecided { address, reason, is_refused, .. } => {
                if evaluation.undecided.iter().any(|known| known.address == address) {
                    continue;
                }
                // Only a refusal in every world is certain to be the user's.
                let is_refused = is_refused && when.is_none();
                let reason = when.map_or(reason.clone(), |when| format!("if {when}: {reason}"));
                let undecided = Undecided::new(address, resource_type, reason);
                evaluation.undecided.push(Undecided { is_refused, ..undecided });
            }
        }
    }
    evaluation.notes.extend(what_was_tried(trial));
}

/// Drops the worlds that share a guess with which the configuration always fails, since it cannot
/// be in use with that value. Gives a note on each such guess.
fn drop_wrong_guesses(
    trial: &Trial<'_>,
    results: &mut Vec<(&Attempt<'_>, Vec<Finding>)>,
) -> Vec<String> {
    let mut notes = Vec::new();

    for (index, choice) in trial.worlds.choices.iter().enumerate() {
        for (option, pick) in choice.options.iter().enumerate() {
            let takes_it = |attempt: &Attempt<'_>| {
                attempt.worlds.iter().all(|&world| trial.worlds.all[world][index] == option)
            };
            let (with, without): (Vec<_>, Vec<_>) = results.iter().partition(|it| takes_it(it.0));
            let fails = |it: &&(_, Vec<Finding>)| it.1.iter().any(|it| it.may_come_from(pick));
            let works = |it: &&(_, Vec<Finding>)| !it.1.is_empty() && !fails(it);
            if !with.is_empty() && with.iter().all(fails) && without.iter().any(works) {
                results.retain(|(attempt, _)| !takes_it(attempt));
                let (address, name) = (trial.target.address(), &choice.name);
                notes.push(format!("{address} is not valid if {name} {pick}, so that is left out"));
            }
        }
    }
    notes
}

fn what_was_tried(trial: &Trial<'_>) -> Option<String> {
    let worlds = &trial.worlds;
    let mut names: Vec<&str> = worlds.choices.iter().map(|choice| choice.name.as_str()).collect();
    names.dedup();
    let how = if worlds.is_exhaustive { "" } else { ", in pairs but not in every combination" };
    let (address, count) = (trial.target.address(), trial.attempts.len());
    let is_workspace = trial.slice.made_up.keys().any(|node| node.item == Item::Workspace);
    match names.join(", ") {
        _ if !trial.target.is_definition() => None,
        names if !names.is_empty() => {
            Some(format!("{address} is tried with {count} sets of values for {names}{how}"))
        }
        _ if is_workspace => {
            Some("no workspace is selected, so it is taken to be `default`".into())
        }
        _ => None,
    }
}
