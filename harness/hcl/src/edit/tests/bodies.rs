//! Tests that edit attributes and nested blocks.

use super::*;

#[test]
fn signs_and_comments_stay_aligned() {
    assert_body(
        r#"
  cpu     = "1 vCPU" # One core.
  role    = var.role # Shared.
  dropped = true

  other = 1
"#,
        json!({"cpu": "1 vCPU", "role": "r", "dropped": true, "other": 1, "default": 1}),
        json!({"cpu": "1024", "role": "r", "dropped": null, "other": 1, "default": 2}),
        r#"
  cpu  = "1024"   # One core.
  role = var.role # Shared.

  other   = 1
  default = 2
"#,
    );
}

#[test]
fn a_group_that_was_not_aligned_is_left_so() {
    let (current, wanted) = (json!({"a": 1, "long": 2}), json!({"a": 3, "long": 2, "bb": 4}));
    assert_body("\n\ta = 1\n\tlong = 2\n", current, wanted, "\n\ta = 3\n\tlong = 2\n\tbb = 4\n");
}

#[test]
fn a_block_on_one_line_is_opened_for_a_new_attribute() {
    assert_body(
        "\n  rule {}\n  other_rule { a = 1 }\n",
        json!({"rule": [{"a": null}], "other_rule": [{"a": 1}]}),
        json!({"rule": [{"a": "x"}], "other_rule": [{"a": 2, "bb": 3}]}),
        "\n  rule {\n    a = \"x\"\n  }\n  other_rule {\n    a  = 2\n    bb = 3\n  }\n",
    );
}

#[test]
fn a_new_block_goes_before_lifecycle_without_what_is_unset() {
    assert_body(
        "\n  a = 1\n\n  lifecycle {}\n",
        json!({"a": 1, "rule": []}),
        json!({"a": 1, "rule": [{"x": 1, "y": null, "z": [], "inner_rule": [{"w": null}]}], "b": 2}),
        "\n  a = 1\n  b = 2\n\n  rule {\n    x = 1\n\n    inner_rule {}\n  }\n\n  lifecycle {}\n",
    );
}

#[test]
fn removed_blocks_leave_no_empty_line() {
    assert_body(
        "\n  a = 1\n\n  rule { x = 1 }\n\n  rule {}\n",
        json!({"a": 1, "rule": [{"x": 1}, {"x": null}]}),
        json!({"a": 1, "rule": []}),
        "\n  a = 1\n",
    );
}

#[test]
fn blocks_of_a_set_are_matched_by_content_and_keep_their_order() {
    assert_body(
        "\n  rule { port = 443 }\n  rule { port = \"80\" }\n",
        json!({"rule": [{"port": 80}, {"port": 443}]}),
        json!({"rule": [{"port": 81}, {"port": 443}]}),
        "\n  rule { port = 443 }\n  rule { port = 81 }\n",
    );
}

#[test]
fn blocks_move_with_their_comments_and_their_edits() {
    assert_body(
        "\n  # B.\n  rule {\n    id = \"b\"\n    x  = 1\n  }\n\n  rule { id = \"a\" }\n",
        json!({"rule": [{"id": "b", "x": 1}, {"id": "a"}]}),
        json!({"rule": [{"id": "a"}, {"id": "b", "x": 2}, {"id": "c"}]}),
        "\n  rule { id = \"a\" }\n\n  # B.\n  rule {\n    id = \"b\"\n    x  = 2\n  }\n\n  rule {\n    id = \"c\"\n  }\n",
    );
}

#[test]
fn a_written_block_beside_a_dynamic_one_is_edited() {
    assert_body(
        "\n  dynamic \"rule\" {}\n  rule { id = \"a\" }\n",
        json!({"rule": [{"id": "x"}, {"id": "y"}, {"id": "a"}]}),
        json!({"rule": [{"id": "x"}, {"id": "y"}, {"id": "A"}]}),
        "\n  dynamic \"rule\" {}\n  rule { id = \"A\" }\n",
    );
}

#[test]
fn blocks_that_cannot_be_told_apart_are_edited_if_all_change_alike() {
    let block =
        |port, kind| format!("  rule {{\n    port = var.{port}\n    kind = \"{kind}\"\n  }}\n");
    assert_body(
        &format!("\n{}{}", block("a", "TCP"), block("b", "TCP")),
        json!({"rule": [{"port": 1, "kind": "TCP"}, {"port": 2, "kind": "TCP"}]}),
        json!({"rule": [{"port": 1, "kind": "tcp"}, {"port": 2, "kind": "tcp"}]}),
        &format!("\n{}{}", block("a", "tcp"), block("b", "tcp")),
    );
}

#[test]
fn values_that_mean_the_same_give_no_edit() {
    let current = json!({"a": "{\"x\": 1.0, \"y\": 2}", "b": null, "rule": [], "default": 1});
    let wanted = json!({"a": "{\"y\":2,\"x\":1}", "c": [], "rule": null});
    let edited = edit_files(&[("main.tf", &resource("\n  a = var.a\n"))], &current, &wanted);
    assert_eq!(edited, Ok(Vec::new()));
}
