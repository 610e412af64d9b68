//! The files that a run leaves, `--known`, `--shard` and `permadiff report`.

mod known;
mod merge;
mod nightly;
mod pages;
mod schemas;

use crate::support::{Outcome, Sandbox};
use serde_json::Value;

/// The one finding of the reference normalizer without its rule `essential`.
const ESSENTIAL: &str = "converges-essential-added";

impl Sandbox {
    /// A short run of `converges` on the reference normalizer.
    fn fuzz_reference(&self, options: &str) -> Outcome {
        self.line(&format!(
            "fuzz --provider reference --seed 1 --cases 90 --law converges {options}"
        ))
    }

    fn text_of(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).expect("a file of text")
    }

    fn report_in(&self, folder: &str) -> Value {
        serde_json::from_str(&self.text_of(&format!("{folder}/report.json"))).expect("JSON")
    }

    /// Makes the folder `to` with the report of `from`, changed by `change`.
    fn doctor(&self, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
        let mut report = self.report_in(from);
        change(&mut report);
        self.write(&format!("{to}/report.json"), format!("{report:#}"));
    }

    fn junit_in(&self, folder: &str) -> quick_junit::Report {
        let xml = self.text_of(&format!("{folder}/junit.xml"));
        quick_junit::Report::deserialize_from_str(&xml).expect("JUnit XML")
    }
}
