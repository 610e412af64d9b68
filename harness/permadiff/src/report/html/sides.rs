//! Two documents line by line, with each changed line marked as cause or noise.

use crate::format::ReportedFinding;
use crate::report::wording::schema_of;
use permadiff_engine::diff::Difference;
use permadiff_engine::path::{Path, Step, related, within};
use permadiff_engine::schema::Schema;
use permadiff_engine::violation::Symptom;
use serde_json::Value;
use similar::{Algorithm, DiffTag};

/// Longer runs of unchanged lines keep this many at each end.
const CONTEXT: usize = 6;

pub(super) struct SideBySide {
    /// What the left side is, and the right one if there is one.
    pub(super) titles: (&'static str, Option<&'static str>),
    pub(super) rows: Vec<Row>,
}

pub(super) enum Row {
    Lines {
        left: Option<String>,
        right: Option<String>,
        mark: Mark,
    },
    /// So many unchanged lines.
    Gap(usize),
}

/// What a row is to the finding, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Same,
    Noise,
    /// A difference that is neither: another finding's cause, or the edit.
    Other,
    Cause,
}

impl Mark {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Noise => "noise",
            Self::Other => "other",
            Self::Cause => "cause",
        }
    }
}

/// A line of a document, and where in the document it is.
struct Line {
    text: String,
    pattern: String,
    place: String,
}

impl Line {
    /// What two lines share when they are the same. A bracket needs its place to tell which it is.
    fn key(&self) -> (&str, &str) {
        let text = self.text.trim_end_matches(',');
        (if matches!(text.trim_start(), "{" | "}") { &self.place } else { &self.pattern }, text)
    }

    fn mark(&self, causes: &[Difference], noise: &[Difference]) -> Mark {
        let depth = |all: &[Difference]| {
            all.iter().filter(|it| within(&self.place, &it.place)).map(|it| it.place.len()).max()
        };
        // The innermost difference has the line. The place of an added element is only its index.
        let is_near = |all: &[Difference]| all.iter().any(|it| related(&self.pattern, &it.path));
        match (depth(causes), depth(noise)) {
            (None, None) if is_near(causes) => Mark::Cause,
            (None, None) if is_near(noise) => Mark::Noise,
            (None, None) => Mark::Other,
            (cause, noise) if cause >= noise => Mark::Cause,
            _ => Mark::Noise,
        }
    }
}

impl SideBySide {
    pub(super) fn new(finding: &ReportedFinding) -> Self {
        let schema = schema_of(finding);
        let cut;
        let (left, right, noise, titles) = match (&finding.sides, &finding.edit) {
            // A state has every attribute of its schema, which would be thousands of lines in all.
            (Some(sides), _) if !finding.is_of_task_definition() => {
                cut = [&sides.sent, &sides.returned].map(|it| toward(&finding.causes, it, ""));
                (&cut[0], &cut[1], &sides.noise[..], ("Configured", "In the state"))
            }
            (Some(sides), _) => (&sides.sent, &sides.returned, &sides.noise[..], titles(finding)),
            (None, Some(edit)) => (&finding.task, edit, &[][..], ("Applied", "Edited to")),
            (None, None) => {
                let is_cause =
                    |line: &Line| finding.causes.iter().any(|it| within(&line.place, &it.place));
                let rows = lines(&finding.task, schema).into_iter().map(|line| {
                    let mark = if is_cause(&line) { Mark::Cause } else { Mark::Same };
                    Row::Lines { left: Some(line.text), right: None, mark }
                });
                return Self { titles: ("Sent", None), rows: fold(rows.collect()) };
            }
        };
        let right = arranged_like(right, left, schema);
        let rows = compare(&lines(left, schema), &lines(&right, schema), &finding.causes, noise);
        Self { titles: (titles.0, Some(titles.1)), rows: fold(rows) }
    }
}

/// `value`, which is at `path`, with only the members that hold one of `causes` or lie in one.
fn toward(causes: &[Difference], value: &Value, path: &str) -> Value {
    let element = format!("{path}[]");
    match value {
        Value::Array(items) => items.iter().map(|item| toward(causes, item, &element)).collect(),
        Value::Object(members) => {
            let is_map = causes.iter().any(|cause| within(&cause.path, &element));
            let member = |(key, member): (&String, &Value)| {
                let below = match path {
                    _ if is_map => element.clone(),
                    "" => key.clone(),
                    _ => format!("{path}.{key}"),
                };
                let is_on_the_way = causes.iter().any(|cause| related(&cause.path, &below));
                is_on_the_way.then(|| (key.clone(), toward(causes, member, &below)))
            };
            members.iter().filter_map(member).collect()
        }
        _ => value.clone(),
    }
}

fn titles(finding: &ReportedFinding) -> (&'static str, &'static str) {
    match finding.symptom {
        Symptom::Drift { .. } | Symptom::Rewritten | Symptom::UnsteadyRefresh => {
            ("First pass", "Second pass")
        }
        Symptom::NoisyPlan | Symptom::EchoedDefaults => ("Planned for the edit", "In the state"),
        _ => ("Sent", "Came back"),
    }
}

fn compare(left: &[Line], right: &[Line], causes: &[Difference], noise: &[Difference]) -> Vec<Row> {
    let keys = [left, right].map(|lines| lines.iter().map(Line::key).collect::<Vec<_>>());
    let mut rows = Vec::new();
    for step in similar::capture_diff_slices(Algorithm::Myers, &keys[0], &keys[1]) {
        let (tag, old, new) = step.as_tag_tuple();
        let (mut old, mut new) = (&left[old], &right[new]);
        while !old.is_empty() || !new.is_empty() {
            // Only two lines of one member share a row.
            let ahead =
                old.first().map(|line| new.iter().position(|it| it.pattern == line.pattern));
            let pair = match ahead {
                Some(Some(0)) => [old.split_off_first(), new.split_off_first()],
                Some(None) => [old.split_off_first(), None],
                _ => [None, new.split_off_first()],
            };
            let marks = pair.iter().flatten().map(|line| line.mark(causes, noise));
            let mark =
                if tag == DiffTag::Equal { Mark::Same } else { marks.max().unwrap_or(Mark::Same) };
            let [left, right] = pair.map(|line| line.map(|line| line.text.clone()));
            rows.push(Row::Lines { left, right, mark });
        }
    }
    rows
}

fn fold(rows: Vec<Row>) -> Vec<Row> {
    let is_same = |row: &Row| matches!(row, Row::Lines { mark: Mark::Same, .. });
    let (mut folded, mut rows) = (Vec::new(), rows.into_iter().peekable());
    while rows.peek().is_some() {
        let mut same: Vec<Row> = std::iter::from_fn(|| rows.next_if(is_same)).collect();
        if same.len() > 4 * CONTEXT {
            let hidden = same.len() - 2 * CONTEXT;
            same.splice(CONTEXT..CONTEXT + hidden, [Row::Gap(hidden)]);
        }
        folded.extend(same.into_iter().chain(rows.next()));
    }
    folded
}

/// `value` with its members in the order of `model`'s, since that order means nothing.
fn arranged_like(value: &Value, model: &Value, schema: &'static Schema) -> Value {
    match (value, model) {
        (Value::Object(members), Value::Object(models)) => {
            let place = |key: &str| models.keys().position(|it| it.eq_ignore_ascii_case(key));
            let mut members: Vec<_> = members.iter().map(|it| (place(it.0), it)).collect();
            members.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
            let arrange = |(place, (key, member)): (Option<usize>, (&String, &Value))| {
                let model = place.and_then(|place| models.values().nth(place));
                let model = model.unwrap_or(&Value::Null);
                (key.clone(), arranged_like(member, model, schema.member(key)))
            };
            members.into_iter().map(arrange).collect()
        }
        (Value::Array(items), Value::Array(models)) => {
            let element = schema.element();
            let arrange = |(index, item): (usize, &Value)| {
                let name = element.key_of(item);
                let named = models.iter().find(|it| name.is_some() && element.key_of(it) == name);
                let model = named.or(models.get(index)).unwrap_or(&Value::Null);
                arranged_like(item, model, element)
            };
            items.iter().enumerate().map(arrange).collect()
        }
        _ => value.clone(),
    }
}

fn lines(root: &Value, schema: &'static Schema) -> Vec<Line> {
    let mut lines = Vec::new();
    print(root, &Path::default(), "", &mut |path, text| {
        let text = "  ".repeat(path.0.len()) + &text;
        lines.push(Line { text, pattern: path.pattern(schema), place: path.place(root, schema) });
    });
    lines
}

fn print(value: &Value, path: &Path, comma: &str, out: &mut impl FnMut(&Path, String)) {
    let key = match path.0.last() {
        Some(Step::Key(key)) => format!("{}: ", Value::from(key.as_str())),
        _ => String::new(),
    };
    let (open, close, children): (_, _, Vec<_>) = match value {
        Value::Object(members) if !members.is_empty() => {
            ('{', '}', members.iter().map(|(key, it)| (Step::Key(key.clone()), it)).collect())
        }
        Value::Array(items) if !items.is_empty() => {
            ('[', ']', items.iter().enumerate().map(|(at, it)| (Step::Index(at), it)).collect())
        }
        _ => return out(path, format!("{key}{value}{comma}")),
    };
    out(path, format!("{key}{open}"));
    let last = children.len() - 1;
    for (index, (step, child)) in children.into_iter().enumerate() {
        print(child, &path.join(step), if index == last { "" } else { "," }, out);
    }
    out(path, format!("{close}{comma}"));
}
