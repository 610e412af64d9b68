//! The report as one page that needs no other file, no network and no script.

mod card;
mod fields;
mod sides;
mod timeline;
mod types;

use super::coverage::Coverage;
use super::escape::{visible, web_address};
use super::grid::Grid;
use super::groups::fold_named;
use super::sections::{NOT_REPRODUCED, NOT_REPRODUCED_MEANING, SUSPECTS, Section, UNCONFIRMED};
use super::{Report, scenarios, wording};
use askama::Template;
use card::Stack;
use fields::Fields;
use permadiff_common::Exit;
use timeline::Timeline;
use types::Tile;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    totals: Vec<String>,
    sections: Vec<(Section, Vec<Stack<'a>>)>,
    grid: Option<Grid<'a>>,
    timelines: Vec<Timeline>,
    fields: Option<Fields>,
    coverage: Option<Coverage<'a>>,
    tiles: Vec<Tile<'a>>,
}

pub(super) fn render(report: &Report) -> String {
    let sections = report.sections().into_iter();
    let page = Page {
        report,
        totals: report.totals(),
        sections: sections
            .map(|(own, all)| (own, fold_named(&all).iter().map(Stack::new).collect()))
            .collect(),
        grid: report.grid(),
        timelines: report.columns().iter().filter_map(|it| Timeline::new(it, report)).collect(),
        fields: Fields::new(report),
        coverage: report.coverage(),
        tiles: types::tiles(report),
    };
    // The template escapes markup; what is left to make plain is never part of the markup.
    visible(&page.render().expect("writing to memory does not fail"))
}

impl Page<'_> {
    /// The colour of the verdict.
    fn mood(&self) -> &'static str {
        match self.report.conclude() {
            Ok(Exit::Clean) => "good",
            Ok(_) => "bad",
            Err(_) => "doubtful",
        }
    }

    fn suspects(&self) -> (&'static str, &'static str) {
        SUSPECTS
    }

    fn unconfirmed(&self) -> (&'static str, &'static str) {
        UNCONFIRMED
    }

    fn not_reproduced(&self) -> (&'static str, &'static str) {
        (NOT_REPRODUCED, NOT_REPRODUCED_MEANING)
    }
}

/// A link's text, with its target if it is safe to follow.
struct Link {
    text: String,
    address: Option<String>,
}

impl Link {
    /// A link that shows the site and the telling part of the path.
    fn new(target: &str) -> Self {
        let address = web_address(target);
        let bare = target.split_once("://").map_or(target, |(_, rest)| rest);
        let bare = bare.split(['#', '?']).next().unwrap_or(bare);
        let text = match bare.trim_end_matches('/').split('/').collect::<Vec<_>>()[..] {
            _ if address.is_none() => target.to_owned(),
            ["github.com", owner, name, "issues" | "pull", number] => {
                format!("{owner}/{name}#{number}")
            }
            ["github.com", owner, name, .., last] => format!("{owner}/{name}: {last}"),
            [site, _, .., last] => format!("{site}/…/{last}"),
            _ => bare.to_owned(),
        };
        Self { text, address }
    }
}

/// A count with its thousands set apart.
fn count(number: &u64) -> String {
    indicatif::HumanCount(*number).to_string()
}

/// A span of time, to the precision that a reader wants.
fn time(seconds: &f64) -> String {
    match *seconds {
        seconds @ ..10.0 => format!("{seconds:.1} s"),
        seconds @ ..180.0 => format!("{seconds:.0} s"),
        seconds @ ..7200.0 => format!("{:.0} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}
