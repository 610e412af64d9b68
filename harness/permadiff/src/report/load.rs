//! Reads report.json back.

use crate::format::{FORMAT_VERSION, Report};
use permadiff_common::{Error, Result};
use permadiff_engine::diff::{Change, Form};
use permadiff_engine::id::is_id;
use permadiff_hcl::text::{self, Problem};
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;

#[derive(Deserialize)]
#[serde(expecting = "a report of permadiff")]
struct Header {
    format_version: u64,
}

impl Report {
    pub fn load(file: &Path) -> Result<Self> {
        let bytes = std::fs::read(file).map_err(|cause| Error::cannot_read(file, cause))?;
        let report = text::decode(&bytes).and_then(|text| Self::parse(&text));
        Ok(report.map_err(|problem| problem.in_file(file.display()))?)
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let problem = |error: serde_json::Error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            Problem::at_json(
                text,
                &error,
                format!("this is not a report that can be read: {cause}"),
            )
        };
        let place_of = |word: &str| text.find(&Value::from(word).to_string()).unwrap_or(0);
        // The version comes first, so that a later format is not blamed for its new members.
        let version = serde_json::from_str::<Header>(text).map_err(problem)?.format_version;
        if version != u64::from(FORMAT_VERSION) {
            let cause = format!(
                "this is format {version}, and this permadiff reads format {FORMAT_VERSION}"
            );
            return Err(Problem::at(text, place_of("format_version"), cause)
                .help("use the permadiff that wrote it"));
        }
        let mut report: Self = serde_json::from_str(text).map_err(problem)?;
        let of_scenarios = report.scenarios.iter_mut().flat_map(|outcome| &mut outcome.findings);
        for finding in report.findings.iter_mut().chain(&mut report.suspects).chain(of_scenarios) {
            // An id becomes the name of a folder.
            if !is_id(&finding.id) {
                let cause = format!("{:?} is no finding's id", finding.id);
                return Err(Problem::at(text, place_of(&finding.id), cause));
            }
            // JSON writes a null value as it writes none, so the form has to tell them apart.
            for cause in finding.causes.iter_mut().filter(|cause| cause.form == Form::Null) {
                match cause.change {
                    Change::Removed => cause.before = Some(Value::Null),
                    _ => cause.after = Some(Value::Null),
                }
            }
            finding.complete();
        }
        Ok(report)
    }
}
