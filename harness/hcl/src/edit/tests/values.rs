//! Tests that edit lists, objects, strings and JSON text.

use super::*;
use proptest::prelude::*;

#[test]
fn list_items_move_with_their_comments() {
    assert_value(
        "[\n    # About c.\n    \"c\", # Last.\n    \"gone\",\n    \"a\"\n  ]",
        json!(["c", "gone", "a"]),
        json!(["a", "b", "c"]),
        "[\n    \"a\",\n    \"b\",\n    # About c.\n    \"c\" # Last.\n  ]",
    );
}

#[test]
fn a_comment_above_a_removed_key_stays() {
    let (current, wanted) = (json!({"x": 1, "y": 2}), json!({"x": 1}));
    assert_value(
        "{\n    x = 1\n    # Why.\n    y = 2\n  }",
        current,
        wanted,
        "{\n    x = 1\n    # Why.\n  }",
    );
}

#[test]
fn a_key_is_added_beside_an_expression_in_the_style_of_its_neighbours() {
    let current = text(json!([{"image": "i"}]));
    let wanted = text(json!([{"image": "i", "user": "${0}", "add": []}]));
    assert_value(
        "jsonencode([{ image = var.i }])",
        current.clone(),
        wanted.clone(),
        r#"jsonencode([{ image = var.i, user = "$${0}", add = [] }])"#,
    );
    assert_value(
        "jsonencode([{\n    \"image\" : var.i,\n  }])",
        current,
        wanted,
        "jsonencode([{\n    \"image\" : var.i,\n    \"user\" : \"$${0}\",\n    \"add\" : [],\n  }])",
    );
}

#[test]
fn a_new_item_joins_brackets_that_share_a_line() {
    let (current, wanted) = (json!([{"x": 1}]), json!([{"x": 1}, {"y": 2}]));
    assert_value(
        "[{\n    x = 1\n  }]",
        current,
        wanted,
        "[{\n    x = 1\n    }, {\n    y = 2\n  }]",
    );
}

#[test]
fn a_number_that_terraform_converts_stays_a_number() {
    assert_value("256", json!("256"), json!("512"), "512");
}

#[test]
fn json_in_a_heredoc_keeps_its_interpolations() {
    assert_value(
        "<<-END\n    {\n      \"cpu\": ${var.cpu},\n      \"gone\": null\n    }\n  END",
        text(json!({"cpu": 1, "gone": null})),
        text(json!({"cpu": 1, "log": {"to": "%{x}"}})),
        "<<-END\n    {\n      \"cpu\": ${var.cpu},\n      \"log\": {\n        \"to\": \"%%{x}\"\n      }\n    }\n  END",
    );
}

#[test]
fn json_in_a_quoted_string_is_escaped_again() {
    let (current, wanted) = (text(json!({"x": "i", "y": 1})), text(json!({"x": "i", "z": "\n"})));
    assert_value(
        r#""{\"x\":\"${var.i}\",\"y\":1}""#,
        current,
        wanted,
        r#""{\"x\":\"${var.i}\",\"z\":\"\\n\"}""#,
    );
}

#[test]
fn a_heredoc_stays_one_while_its_text_ends_a_line() {
    let before = "<<-END\n    old\n  END";
    assert_value(
        before,
        json!("old\n"),
        json!("new\n ${x}\n"),
        "<<-END\n    new\n     $${x}\n  END",
    );
    assert_value(before, json!("old\n"), json!("old"), "\"old\"");
}

#[test]
fn no_comma_follows_the_end_of_a_heredoc() {
    let (current, wanted) = (json!(["x\n"]), json!(["x\n", "y"]));
    assert_value(
        "[\n    <<END\nx\nEND\n  ]",
        current,
        wanted,
        "[\n    <<END\nx\nEND\n    ,\n    \"y\"\n  ]",
    );
}

fn document() -> impl Strategy<Value = Value> {
    let strings = prop::sample::select(vec!["", "a", "b", "a b", "${x}", "\"#,\n", "é"]);
    let scalar = prop_oneof![
        Just(Value::Null),
        (-1..3).prop_map(Value::from),
        strings.prop_map(Value::from)
    ];
    let any = scalar.prop_recursive(3, 16, 4, |inner| {
        let key = prop::sample::select(vec!["a", "long", "for", "x y"]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(key, inner, 0..4).prop_map(Value::from_iter),
        ]
    });
    prop::collection::vec(any, 0..4).prop_map(Value::from)
}

/// The value of a literal.
fn read(expression: &hcl_edit::expr::Expression) -> Value {
    use hcl_edit::expr::{Expression, ObjectKey};
    let key = |key: &ObjectKey| match key {
        ObjectKey::Ident(name) => name.as_str().to_owned(),
        ObjectKey::Expression(name) => name.as_str().unwrap().to_owned(),
    };
    match expression {
        Expression::String(text) => text.as_str().into(),
        Expression::Array(items) => items.iter().map(read).collect(),
        Expression::Object(entries) => {
            entries.iter().map(|(name, it)| (key(name), read(it.expr()))).collect()
        }
        Expression::FuncCall(call) => text(read(call.args.get(0).unwrap())),
        Expression::HeredocTemplate(it) => {
            it.template.get(0).unwrap().as_literal().unwrap().as_str().into()
        }
        other => other.as_number().map(|it| it.as_i64().unwrap()).into(),
    }
}

proptest! {
    #[test]
    fn any_literal_document_is_edited_into_any_other(current in document(), wanted in document()) {
        let literal = crate::write::literal(&current);
        let sources = [
            format!("jsonencode({literal})"),
            format!("jsonencode({})", literal.replace('\n', " # A, b.\n// C.\n")),
            format!("jsonencode({})", current.to_string().replace("${", "$${")),
            format!("<<END\n{}\nEND", format!("{current:#}").replace("${", "$${")),
            crate::write::quoted(&current.to_string()),
        ];
        let bodies = [&current, &wanted].map(|it| json!({"a": it.to_string()}));
        for source in sources {
            let before = resource(&format!("\n  a = {source}\n"));
            let after = edit_files(&[("main.tf", &before)], &bodies[0], &bodies[1]).unwrap();
            let after = after.first().unwrap_or(&before);
            let body = hcl_edit::parser::parse_body(after).unwrap();
            let value = read(&body.blocks().next().unwrap().body.get_attribute("a").unwrap().value);
            prop_assert_eq!(&value.as_str().unwrap().parse::<Value>().unwrap(), &wanted, "{}", after);
        }
    }
}
