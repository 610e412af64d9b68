//! The summary of a check for a pull request or a job's page.

use super::{Outcome, wording};
use crate::format::resource::{CheckedResource, Status};
use crate::report::escape::{code, fence, prose};

/// GitHub takes 65,536 characters in a comment.
const MOST_BYTES: usize = 60_000;

pub(super) fn render(outcome: &Outcome) -> String {
    let mut page =
        format!("## permadiff check\n\n**{}**\n", prose(&wording::totals(outcome.resources())));
    let problems = outcome.messages().chain(outcome.gaps.iter().cloned());
    let problems = problems.map(|it| format!("\n### Not checked\n\n{}\n", fence("text", &it)));
    let mut resources =
        Vec::from_iter(outcome.resources().filter(|it| it.status != Status::Settles));
    resources.sort_by_key(|resource| (resource.known.is_some(), resource.status));
    let mut left_out = 0;
    for part in problems.chain(resources.into_iter().map(section)) {
        if page.len() + part.len() <= MOST_BYTES {
            page += &part;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        page += &format!("\n{left_out} more did not fit here. The JSON has them all.\n");
    }
    page
}

fn section(resource: &CheckedResource) -> String {
    let (kind, sentence) = wording::headline(resource);
    let (address, file) = (code(&resource.address), code(&resource.file));
    let kind = if resource.known.is_some() { "known" } else { kind };
    let title = format!("\n**{kind}**: {address} {sentence} ({file})\n");
    let rows = wording::rows(resource).into_iter().map(|(label, line)| format!("{label:9} {line}"));
    match Vec::from_iter(rows).join("\n") {
        rows if rows.is_empty() => title,
        rows => format!("{title}\n{}\n", fence("text", &rows)),
    }
}
