//! The known list accepts what it should, and keeps what people wrote in it.

use super::*;
use serde_json::json;

const ID: &str = "converges-host-port-added-0a1b2c";

fn finding(evidence: ReportedEvidence) -> ReportedFinding {
    let symptom = json!({"kind": "perpetual-diff", "replaces": true});
    serde_json::from_value(json!({
        "id": ID, "law": "converges", "resource_type": "aws_ecs_task_definition", "symptom": symptom,
        "advisory": false, "causes": [], "noise": 0, "evidence": evidence, "rules": [],
        "open_questions": [], "task": {},
    }))
    .unwrap()
}

fn list_of(finding: &ReportedFinding) -> KnownList {
    let mut list = KnownList::default();
    list.update(&[Entry::new(finding, "first".into())], &[]).unwrap();
    list
}

#[test]
fn an_entry_accepts_no_firmer_finding_than_its_own() {
    use ReportedEvidence::{Aws, Documented, Emulator, Recorded, Unsure};
    let accepts = |listed, seen| list_of(&finding(listed)).acceptance(&finding(seen)).is_some();
    assert!(accepts(Unsure, Unsure) && accepts(Recorded, Unsure) && accepts(Documented, Aws));
    assert!(!accepts(Unsure, Documented) && !accepts(Emulator, Recorded));
    let advice = ReportedFinding { advisory: true, ..finding(Recorded) };
    assert!(list_of(&advice).acceptance(&finding(Recorded)).is_none());
}

#[test]
fn two_bugs_with_one_id_each_keep_their_reason() {
    let mut list = list_of(&finding(ReportedEvidence::Recorded));
    list.update(&[Entry::new(&finding(ReportedEvidence::Unsure), "second".into())], &[]).unwrap();
    let reason = |evidence| list.acceptance(&finding(evidence)).unwrap().reason;
    assert_eq!(
        [ReportedEvidence::Recorded, ReportedEvidence::Unsure].map(reason),
        ["first", "second"]
    );
}

#[test]
fn changes_leave_the_rest_of_the_text_as_it_was() {
    let head = "# ours\nformat_version = 1 # keep\n";
    let one = "\n# about one\n[[known]]\nid = 'quiet-a-1'\nreason = '''\n# two\nlines''' # why\n";
    let two = "\n# about two\n[[known]]\nreason   = \"b\"\nid = 'quiet-b-2'\n# the end";
    for line_end in ["\n", "\r\n"] {
        let spell = |parts: &[&str]| parts.concat().replace('\n', line_end);
        let mut list = KnownList::parse(&spell(&[head, one, two])).unwrap();
        let added =
            Entry::new(&finding(ReportedEvidence::Recorded), "a \"b\" \\ \u{1b} [[known]]".into());
        list.update(std::slice::from_ref(&added), &[]).unwrap();
        assert_eq!(list.entries()[2], added);
        list.update(&[], &[added, list.entries()[0].clone()]).unwrap();
        assert_eq!(list.text(), spell(&[head, two, "\n"]));
    }
}

#[test]
fn a_heading_outlives_the_entries_below_it() {
    let entry = |id| format!("\n# about {id}\n[[known]]\nid = 'quiet-{id}-1'\nreason = ''\n");
    let cause = "\n[[cause]]\naddress = 'a.b'\nreason = ''\n";
    let [a, b, c, d] = ["a", "b", "c", "d"].map(entry);
    let head = "format_version = 1\n\n# First part\n";
    let mut list =
        KnownList::parse(&[head, &a, &b, cause, &c, "\n# Last part\n", &d].concat()).unwrap();
    list.update(&[], &[0, 1, 3].map(|index| list.entries()[index].clone())).unwrap();
    assert_eq!(list.text(), [head, cause, &c, "\n# Last part\n"].concat());
}

#[test]
fn a_change_that_is_already_made_is_not_made_again() {
    let mut list = list_of(&finding(ReportedEvidence::Recorded));
    let before = list.text().to_owned();
    let [listed, absent] = [ReportedEvidence::Recorded, ReportedEvidence::Unsure]
        .map(|evidence| [Entry::new(&finding(evidence), "second".into())]);
    list.update(&listed, &absent).unwrap();
    assert_eq!(list.text(), before);
}

#[test]
fn a_list_of_inline_tables_is_read_but_not_changed() {
    let text = "format_version = 1\nknown = [{id = 'quiet-a-1', reason = ''}, {id = 'quiet-b-1', reason = ''}]\n";
    let mut list = KnownList::parse(text).unwrap();
    assert!(
        list.update(&[Entry::new(&finding(ReportedEvidence::Aws), String::new())], &[]).is_err()
    );
    assert!(list.update(&[], &[list.entries()[0].clone()]).is_err());
    assert_eq!(list.text(), text);
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let entry = "[[known]]\nid = 'quiet-a-1'\nreason = ''\n";
    for (text, expected) in [
        ("format_version = 2\nnew = 1".into(), "line 1, column 18: this is format 2"),
        (entry.to_owned(), "line 1, column 1: this known list does not say"),
        (
            format!("format_version = 1\n{entry}{entry}"),
            "line 5, column 1: quiet-a-1 is listed twice",
        ),
        (format!("format_version = 1\n{entry}url = ''"), "line 5, column 1: unknown field `url`"),
        (
            format!("format_version = 1\n{}", entry.replace("quiet", "x")),
            "line 2, column 1: \"x-a-1\" is no",
        ),
    ] {
        let problem = KnownList::parse(&text).unwrap_err().to_string();
        assert!(problem.starts_with(expected), "{problem}");
    }
}
