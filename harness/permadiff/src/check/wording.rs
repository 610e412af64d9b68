//! The words for a resource of a plan or a folder, which every form of output shares.

use crate::explain::JSON_TEXT;
use crate::format::resource::{Action, Cause, CheckedResource, Origin, Status};
use crate::report::wording::{self, Row, contrast, value};
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Change, Difference, Form};

/// More causes than this are counted and not shown. The JSON has them all.
const MOST_CAUSES: usize = 20;

/// The kind of verdict, and what follows the resource's address in a sentence on it.
pub(super) fn headline(resource: &CheckedResource) -> (&'static str, String) {
    let is_replaced = resource.causes.iter().any(|cause| cause.forces_replacement);
    let done = match resource.action {
        Some(Action::Create) => "created",
        Some(Action::Delete) => "destroyed",
        Some(Action::Replace) => "replaced",
        Some(Action::Update) => "updated",
        None => "changed",
    };
    match resource.status {
        Status::Unsettled if is_replaced => ("perpetual diff", "is replaced on every apply".into()),
        Status::Unsettled => ("perpetual diff", format!("is {done} on every apply")),
        Status::Undecided if resource.action.is_none() => ("undecided", "gets no verdict".into()),
        Status::Undecided => ("undecided", format!("is {done} by this plan")),
        Status::Changes => ("changes", format!("is {done} by this plan")),
        Status::Settles => ("settles", "plans empty once applied".into()),
    }
}

pub(super) fn rows(resource: &CheckedResource) -> Vec<Row> {
    let mut rows = Vec::new();
    for cause in resource.causes.iter().take(MOST_CAUSES) {
        rows.extend(cause_rows(resource, cause));
    }
    if let more @ 1.. = resource.causes.len().saturating_sub(MOST_CAUSES) {
        rows.push(("cause", format!("and {more} more")));
    }
    rows.extend(resource.reason.iter().map(|reason| ("reason", reason.clone())));
    rows.extend(noise(&resource.noise));
    // A fix for what may be an edit would only take the edit back.
    if resource.status == Status::Unsettled {
        rows.extend(fix_rows(resource));
    }
    if let Some(evidence) = resource.evidence.filter(|_| resource.status == Status::Unsettled) {
        let judge =
            resource.provider.iter().map(|provider| format!("; planned again with {provider}"));
        rows.push((
            "evidence",
            wording::evidence_label(evidence).to_owned() + &String::from_iter(judge),
        ));
    }
    rows.extend(resource.remarks.iter().map(|remark| ("note", remark.clone())));
    rows.extend(known(resource));
    rows
}

pub(super) fn known(resource: &CheckedResource) -> Option<Row> {
    let known = resource.known.as_ref()?;
    let link = known.link.as_deref().unwrap_or_default();
    Some(("known", format!("{} {link}", known.reason).trim_end().to_owned()))
}

pub(super) fn cause_rows(resource: &CheckedResource, cause: &Cause) -> Vec<Row> {
    let is_edit = !cause.recurs && cause.origin.is_none() && resource.status == Status::Unsettled;
    let label = match (cause.checked || cause.origin.is_some(), is_edit) {
        (false, _) => "unchecked",
        (true, true) => "edit",
        (true, false) => "cause",
    };
    let location = cause.location.iter().map(|it| format!(" ({it})"));
    let mut rows = vec![(label, sentence(cause) + &String::from_iter(location))];
    rows.extend(cause.origin.as_ref().map(|it| (label, format!("  {}", origin(it, cause.recurs)))));
    rows
}

pub(super) fn sentence(cause: &Cause) -> String {
    let Cause { difference, forces_replacement, .. } = cause;
    let (asked, held) = contrast(difference);
    let is =
        |side: &Option<serde_json::Value>, text: &str| side.as_ref().is_some_and(|it| it == text);
    let what = match difference.change {
        _ if is(&difference.before, UNKNOWN) => "it is known only after apply".to_owned(),
        _ if difference.before.is_none() && difference.after.is_none() => "it changes".to_owned(),
        _ if is(&difference.before, JSON_TEXT) && is(&difference.after, JSON_TEXT) => {
            "the JSON text differs in its layout".to_owned()
        }
        Change::Added => format!("the state holds {held}, which the configuration does not"),
        Change::Removed => format!("the configuration has {asked}, which the state does not"),
        Change::Changed => format!("the configuration has {asked}, and the state {held}"),
        Change::Reordered => "the state has it in another order".to_owned(),
    };
    let effect = if *forces_replacement { "; this forces the replacement" } else { "" };
    format!("{}: {what}{effect}", difference.place)
}

pub(super) fn origin(origin: &Origin, recurs: bool) -> String {
    match origin {
        Origin::Function { function, location } => {
            let call = function.as_ref().map(|name| format!("{name}()"));
            let call = call.unwrap_or("a function such as timestamp() or uuid()".to_owned());
            let at = String::from_iter(location.iter().map(|it| format!(" at {it}")));
            format!(
                "{call}{at} gives a new value on every run: use a fixed value, or ignore_changes"
            )
        }
        Origin::Follows { address } => format!("it follows from the change to {address}"),
        Origin::ReadAtApply { address, waits_for } => {
            let why = waits_for.iter().map(|it| format!(", since it waits for the change to {it}"));
            format!("{address} is read only at apply{}", String::from_iter(why))
        }
        Origin::Fight { address } => {
            format!("{address} manages this too, and each undoes the other: set it in one place")
        }
        Origin::Drift if recurs => {
            "it has changed since the apply, or the apply never stored it".to_owned()
        }
        Origin::Drift => "drift: it has changed outside Terraform since the last apply".to_owned(),
        Origin::OtherAttribute { place } => format!("it came back as {place}"),
        Origin::Provider => "the provider sets it, as from its default_tags".to_owned(),
        Origin::TimeStamp => "both are time stamps".to_owned(),
    }
}

fn fix_rows(resource: &CheckedResource) -> Vec<Row> {
    if resource.fix.is_empty() {
        return Vec::new();
    }
    let instruction = |step: &Difference| match &step.after {
        Some(text) if text == JSON_TEXT => format!("write {} as the state has it", step.place),
        Some(_) if step.change == Change::Added && step.place.ends_with(']') => {
            format!("add {} to {}", value(&step.after), step.path.trim_end_matches("[]"))
        }
        _ => wording::instruction(step),
    };
    let mut lines = Vec::from_iter(resource.fix.iter().take(MOST_CAUSES).map(instruction));
    lines.push("(checked: the plan is then empty)".to_owned());
    if !resource.fix_drops.is_empty() {
        lines.push(format!(
            "this only makes the file match what runs: unless that means the same, it drops what \
             you asked for in {}",
            resource.fix_drops.join(", ")
        ));
    }
    lines.into_iter().map(|line| ("fix", line)).collect()
}

pub(super) fn noise(noise: &[Difference]) -> Option<Row> {
    let harmless = wording::harmless(noise.len())?;
    Some(("noise", format!("{harmless}: {}", names(noise))))
}

/// The last name in the path of each difference, once: enough to know them in a plan.
pub(super) fn names(differences: &[Difference]) -> String {
    let mut names: Vec<String> = Vec::new();
    for difference in differences {
        let last = difference.path.rsplit('.').next().unwrap_or_default().trim_end_matches("[]");
        let name = match (difference.change, difference.form) {
            (Change::Reordered, _) => format!("the order of {last}"),
            (_, Form::Respelled) => "the case of keys".to_owned(),
            _ => last.to_owned(),
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.join(", ")
}

/// Such as `1 unsettled, 2 changes`. What a known list accepts is counted apart.
pub(super) fn totals<'a>(resources: impl Iterator<Item = &'a CheckedResource>) -> String {
    let mut counts = [
        ("unsettled", "unsettled", 0),
        ("undecided", "undecided", 0),
        ("known", "known", 0),
        ("changes", "change", 0),
        ("settles", "settle", 0),
    ];
    for resource in resources {
        let kind = match resource.status {
            Status::Unsettled | Status::Undecided if resource.known.is_some() => 2,
            Status::Unsettled => 0,
            Status::Undecided => 1,
            Status::Changes => 3,
            Status::Settles => 4,
        };
        counts[kind].2 += 1;
    }
    let total: usize = counts.iter().map(|it| it.2).sum();
    let parts = counts.iter().filter(|it| it.2 > 0);
    let parts =
        parts.map(|(one, many, count)| format!("{count} {}", if *count == 1 { one } else { many }));
    match total {
        0 => "no resource changes".to_owned(),
        _ => {
            format!("{}: {}", wording::counted(total, "resource"), Vec::from_iter(parts).join(", "))
        }
    }
}
