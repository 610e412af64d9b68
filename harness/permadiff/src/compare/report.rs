//! The result of a comparison, for a person and as JSON.

use console::{style, truncate_str};
use permadiff_common::terminal::inert;
use permadiff_ecs::compare::Gap;
use permadiff_ecs::twin::Effect;
use permadiff_engine::diff::Change;
use serde_json::{Value, json};
use std::fmt::{self, Display};

const FORMAT_VERSION: u64 = 1;

/// The most columns of one value on the terminal. The JSON has it whole.
const WIDEST: usize = 400;

pub(crate) struct Report<'a> {
    pub(crate) sides: [String; 2],
    /// The seed of the generated cases, if there were any.
    pub(crate) seed: Option<u64>,
    pub(crate) compared: u64,
    pub(crate) stopped: Option<String>,
    pub(crate) gaps: &'a [Gap],
}

impl Report<'_> {
    pub(crate) fn to_json(&self) -> Value {
        json!({
            "format_version": FORMAT_VERSION,
            "a": self.sides[0],
            "b": self.sides[1],
            "seed": self.seed,
            "stats": {"compared": self.compared},
            "stopped": self.stopped,
            "findings": Value::from_iter(self.gaps.iter().map(|gap| gap_json(gap, &self.sides))),
        })
    }

    fn rows(&self, gap: &Gap) -> Vec<(&'static str, String)> {
        let [a, b] = &self.sides;
        let mut rows = Vec::new();
        for difference in &gap.differences {
            let shown =
                |value: &Option<Value>| value.as_ref().map_or("nothing".into(), Value::to_string);
            let (place, before, after) = (&difference.place, &difference.before, &difference.after);
            let verb = if difference.change == Change::Reordered { "orders it" } else { "has" };
            rows.push(("at", place.clone()));
            rows.push(("", format!("{a} {verb} {}", shown(before))));
            rows.push(("", format!("{b} {verb} {}", shown(after))));
        }
        if gap.differences.is_empty() {
            for (label, side, outcome) in [("outcome", a, &gap.a), ("", b, &gap.b)] {
                let message = outcome.message().map(|it| format!(": {it}")).unwrap_or_default();
                rows.push((label, format!("{side} {}{message}", outcome.verdict())));
            }
        }
        if let Some(rule) = gap.rule {
            let signature = if rule.effect() == Effect::Refuses { "Refused: " } else { "" };
            rows.push(("rule", format!("{signature}{} ({})", rule.summary, rule.confidence)));
        }
        rows.extend(gap.answers.iter().map(|it| ("fits", format!("{}: {}", it.id, it.summary))));
        rows.push(match &gap.task {
            Some(task) => ("case", task.to_string()),
            None => ("file", gap.origin.clone()),
        });
        rows
    }
}

fn title(gap: &Gap, [a, b]: &[String; 2]) -> String {
    match (gap.rule, gap.differences.first()) {
        (Some(rule), _) => rule.id.to_owned(),
        (None, Some(difference)) => format!("{} {}", difference.path, difference.change),
        (None, None) => format!("{a} {}, {b} {}", gap.a.verdict(), gap.b.verdict()),
    }
}

fn gap_json(gap: &Gap, sides: &[String; 2]) -> Value {
    json!({
        "title": title(gap, sides),
        "rules": Vec::from_iter(gap.rule.map(|rule| rule.id)),
        "evidence": gap.rule.map(|rule| rule.confidence),
        "answers": Vec::from_iter(gap.answers.iter().map(|answer| answer.id)),
        "causes": gap.differences,
        "a": gap.a,
        "b": gap.b,
        "task": gap.task,
        "origin": gap.origin,
        "requests": gap.requests,
    })
}

impl Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line =
            |text: &str| truncate_str(&inert(text).replace('\n', " "), WIDEST, "...").into_owned();
        for gap in self.gaps {
            writeln!(out, "{}", style(line(&title(gap, &self.sides))).bold())?;
            for (label, text) in self.rows(gap) {
                writeln!(out, "  {:<8} {}", style(label).dim(), line(&text))?;
            }
            writeln!(out)?;
        }
        let [a, b] = self.sides.each_ref().map(|side| line(side));
        let verdict = match self.gaps.len() {
            0 => "agree".to_owned(),
            1 => "differ in 1 way".to_owned(),
            count => format!("differ in {count} ways"),
        };
        let plural = if self.compared == 1 { "" } else { "s" };
        let seed = self.seed.map(|seed| format!(" (seed {seed})")).unwrap_or_default();
        let stopped = if self.stopped.is_some() { "; the run ended early" } else { "" };
        write!(out, "{a} and {b} {verdict} on {} request{plural}{seed}{stopped}", self.compared)
    }
}
