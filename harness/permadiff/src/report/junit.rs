//! The report as JUnit XML: a test for each scenario, each fuzzed finding, and each law without one.

use super::escape::visible;
use super::sections::Section;
use super::text::plain_rows;
use super::{Report, scenarios, wording};
use crate::format::ReportedFinding;
use crate::format::{Outcome, Status};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

pub(super) fn render(report: &Report) -> String {
    let mut suite = TestSuite::new(visible(&report.setting()));
    suite.set_time(Duration::try_from_secs_f64(report.stats.seconds).unwrap_or_default());
    suite.set_system_out(report.effort());
    suite.add_test_cases(report.scenarios.iter().map(of_scenario));
    let mut fuzzed = report.runs();
    fuzzed.retain(|run| run.scenarios.is_empty());
    for finding in &report.findings {
        if fuzzed.iter().any(|run| run.found.contains_key(&finding.id)) {
            suite.add_test_case(of_finding(finding, report.strict));
        }
    }
    for (law, cases) in report.stats.checked.iter() {
        let status = match cases {
            _ if fuzzed.is_empty() => break,
            _ if report.findings.iter().any(|finding| finding.law == *law) => continue,
            0 if report.is_excused(*law) => status(None, "a normalizer has nothing to import"),
            0 => status(Some(NonSuccessKind::Error), "no case was checked under this law"),
            _ => TestCaseStatus::success(),
        };
        suite.add_test_case(test(law.name(), "holds", status));
    }
    if let Some(coverage) = report.coverage() {
        suite.set_system_out(format!("{}\n{}", report.effort(), coverage.totals()));
        for (name, reason) in &coverage.never_accepted {
            let status = status(None, &format!("never accepted: {reason}"));
            suite.add_test_case(test("type", name, status));
        }
        if !coverage.left_out.is_empty() {
            let status = status(None, &coverage.left_out.join(", "));
            suite.add_test_case(test("type", "left out by hints", status));
        }
    }
    for suspect in &report.suspects {
        let kind = suspect
            .fails(report.strict)
            .then_some(NonSuccessKind::Failure)
            .filter(|_| report.strict);
        suite.add_test_case(test("suspects", &suspect.id, status(kind, &suspect.line())));
    }
    for unconfirmed in &report.unconfirmed {
        let status = status(report.strict.then_some(NonSuccessKind::Error), &unconfirmed.line());
        suite.add_test_case(test("unconfirmed", &unconfirmed.violation, status));
    }
    if let Some(why) = &report.unfinished {
        suite.add_test_case(test("run", "finishes", status(Some(NonSuccessKind::Error), why)));
    }
    for entry in &report.not_reproduced {
        let mut case = test("known", &entry.id, TestCaseStatus::success());
        case.set_system_out(visible(&format!("known, but not reproduced: {}", entry.reason)));
        suite.add_test_case(case);
    }
    let mut document = quick_junit::Report::new("permadiff");
    document.add_test_suite(suite);
    document.to_string().expect("writing to memory does not fail")
}

fn of_scenario(outcome: &Outcome) -> TestCase {
    let reasons = scenarios::reasons(outcome);
    let status = match outcome.status {
        Status::Met => TestCaseStatus::success(),
        Status::Unmet => status(Some(NonSuccessKind::Failure), &reasons),
        Status::Invalid | Status::Failed => status(Some(NonSuccessKind::Error), &reasons),
        Status::Skipped => status(None, &reasons),
    };
    let mut case = test("scenario", &scenarios::name(outcome), status);
    case.set_time(Duration::try_from_secs_f64(outcome.seconds).unwrap_or_default());
    let findings = outcome.findings.iter().map(|it| format!("{}\n{}\n", it.id, plain_rows(it)));
    case.set_system_out(visible(&findings.collect::<String>()));
    case
}

fn of_finding(finding: &ReportedFinding, strict: bool) -> TestCase {
    let (kind, sentence) = wording::headline(finding);
    let mut status = match &finding.known {
        _ if finding.is_refuted() => {
            status(Some(NonSuccessKind::Error), Section::Refuted.meaning())
        }
        Some(known) => status(None, &format!("known: {}", known.reason)),
        None if finding.fails(strict) => status(Some(NonSuccessKind::Failure), &sentence),
        None => {
            status(None, &format!("{}: {sentence}", Section::of(finding).title().to_lowercase()))
        }
    };
    status.set_type(kind).set_description(visible(&plain_rows(finding)));
    let mut case = test(finding.law.name(), &finding.id, status);
    if let Some(group) = &finding.group {
        case.add_property(("group", visible(group).as_str()));
    }
    case
}

/// A failure or an error; without a `kind`, a skipped test.
fn status(kind: Option<NonSuccessKind>, message: &str) -> TestCaseStatus {
    let mut status = kind.map_or_else(TestCaseStatus::skipped, TestCaseStatus::non_success);
    status.set_message(visible(message));
    status
}

fn test(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(visible(name), status);
    case.set_classname(format!("permadiff.{class}"));
    case
}
