//! Files of hints, read and refused.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const WHOLE: &str = r#"format_version = 1
only = ["p_*"]
leave_out = ["p_hook"]
examples = '''
resource "p_a" "example" {
  rule { port = 80 }
}
'''

[[type]]
match = ["p_a", "p_b*"]
name = "metadata.name"
fixed = { wait = false }
leave_out = ["rule.host"]
exclusive = true
slow_to_destroy = true
[type.values]
owner = ["${p_a.example.id}", 2099-12-31]
"rule.target" = [{ ports = [1, 2.5] }]
"#;

fn refusal(rest: &str) -> String {
    parse(&format!("format_version = 1\n{rest}")).unwrap_err().to_string()
}

#[test]
fn every_key_has_its_place_in_the_hints() {
    let strings = |all: &[&str]| all.iter().map(|it| (*it).to_owned()).collect::<Vec<_>>();
    let table = TypeHints {
        globs: strings(&["p_a", "p_b*"]),
        name: Some("metadata.name".to_owned()),
        fixed: [("wait".to_owned(), json!(false))].into_iter().collect(),
        leave_out: strings(&["rule.host"]),
        values: vec![
            ("rule.target".to_owned(), vec![json!({"ports": [1, 2.5]})]),
            ("owner".to_owned(), vec![json!("${p_a.example.id}"), json!("2099-12-31")]),
        ],
        documents: Vec::new(),
        is_exclusive: Some(true),
        is_slow_to_destroy: true,
    };
    let body = json!({"rule": [{"port": 80}]});
    let expected = Hints {
        only: strings(&["p_*"]),
        leave_out: strings(&["p_hook"]),
        types: vec![table],
        examples: vec![Example { resource_type: "p_a".into(), label: "example".into(), body }],
    };
    assert_eq!(parse(WHOLE), Ok(expected));
}

#[test]
fn a_mistake_is_refused_at_its_line() {
    let table = |line: &str| format!("[[type]]\nmatch = [\"p_a\"]\n{line}");
    for (text, start) in [
        ("onyl = []".to_owned(), "line 2, column 1: unknown field `onyl`"),
        ("only = []".to_owned(), "line 2, column 8: this list needs at least one type"),
        ("[[type]]\nname = \"a\"".to_owned(), "line 2, column 1: missing field `match`"),
        (table("exclusiv = true"), "line 4, column 1: unknown field `exclusiv`"),
        (table("leave_out = [\"a[].b\"]"), "line 4, column 14: this is not the path"),
        (table("fixed = { \"a.b\" = 1 }"), "line 4, column 11: only a top-level attribute"),
        (table("values = { a = 1 }"), "line 4, column 16: invalid type: integer"),
        (table("values = { a = [nan] }"), "line 4, column 12: a number must be finite"),
        (table("values = { a = [\"${p_a.x.id}\"] }"), "line 4, column 12: a value here refers"),
    ] {
        assert!(refusal(&text).starts_with(start), "{}", refusal(&text));
    }
}

#[test]
fn a_mistake_in_an_example_has_the_line_of_the_file() {
    let code = "resource \"p_a\" \"x\" {\r\n  a = var.v\r\n}";
    let problem = refusal(&format!("\r\nexamples = '''\r\n{code}'''"));
    assert_eq!(problem, "line 5, column 7: var.v is not declared");
    let problem = refusal(&format!("examples = {code:?}"));
    assert_eq!(problem, "line 2, column 12: examples:2:7: var.v is not declared");
}

#[test]
fn a_later_format_is_named_as_such() {
    let problem = parse("new_key = 1\nformat_version = 2").unwrap_err();
    assert!(problem.to_string().starts_with("line 2, column 18: this is format 2"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_read_or_refused_at_one_of_its_lines(
        start in 0..WHOLE.len(),
        length in 0..8usize,
        patch in "[\\[\\]{}\"'$=.,#é\n a1]{0,3}",
    ) {
        let mut text = WHOLE.to_owned();
        text.replace_range(start..(start + length).min(WHOLE.len()), &patch);
        match parse(&text) {
            Ok(hints) => prop_assert_eq!(parse(&text.replace('\n', "\r\n")), Ok(hints)),
            Err(problem) => {
                prop_assert!(problem.place.is_some_and(|it| it.line <= text.lines().count() + 1));
            }
        }
    }
}
