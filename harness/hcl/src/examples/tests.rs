//! Examples from configurations, pages and Go tests.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn collect(add: impl FnOnce(&mut Collector)) -> Collector {
    let mut collector = Collector::new("p");
    add(&mut collector);
    collector
}

fn configuration(files: &[&str]) -> Collector {
    let files: Vec<_> = files.iter().map(|text| (*text).to_owned()).collect();
    collect(|it| it.add_configuration(&files))
}

fn bodies(collector: &Collector) -> Json {
    collector.examples.iter().map(|it| it.body.clone()).collect()
}

fn refusal(text: &str) -> String {
    read_strictly(Source::new("e.tf", text)).unwrap_err().to_string()
}

#[test]
fn what_can_be_computed_is_kept_and_each_other_attribute_is_dropped() {
    let main = r#"
        resource "p_a" "x" {
          count      = 2
          depends_on = [p_b.y]
          size       = var.size + 1
          document   = jsonencode({ a = local.a })
          script     = <<-END
            one
          END
          open       = var.open
          indexed    = "n${count.index}"
          looked_up  = data.p_c.z.id
          foreign    = other_thing.z.id
          content    = file("main.tf")
          escaped    = "$${not.a.reference}"
          nothing    = null
          rule {
            port = 80
            host = var.open
            lifecycle {}
          }
          dynamic "rule" {
            for_each = [443]
            content { port = rule.value }
          }
          lifecycle { prevent_destroy = true }
        }
        resource "other_thing" "z" {}
        resource "plural_thing" "z" {}"#;
    let rest = "variable \"size\" { default = 1 }\nvariable \"open\" {}\nlocals { a = true }";
    let expected = json!([{
        "size": 2,
        "document": "{\"a\":true}",
        "script": "one\n",
        "rule": [{"port": 80, "lifecycle": [{}]}, {"port": 443}],
    }]);
    assert_eq!(bodies(&configuration(&[main, rest])), expected);
}

#[test]
fn a_reference_is_kept_only_where_the_value_holds_it_unchanged() {
    let text = r#"
        resource "p_a" "user" {
          plain   = p_b.used.metadata.0.name
          within  = ["${p_b.used.metadata[0].name}/x"]
          encoded = jsonencode({ id = p_b.used.id })
          changed = upper(p_b.used.id)
          whole   = p_b.used
          missing = p_b.absent.id
          itself  = p_a.user.id
        }
        resource "p_b" "used" {}"#;
    let expected = json!([{
        "plain": "${p_b.used_1.metadata[0].name}",
        "within": ["${p_b.used_1.metadata[0].name}/x"],
        "encoded": "{\"id\":\"${p_b.used_1.id}\"}",
    }, {}]);
    assert_eq!(bodies(&configuration(&[text])), expected);
}

#[test]
fn equal_examples_are_merged_across_snippets_but_not_within_one() {
    let page = |size: u8| {
        format!(
            "```hcl\nresource \"p_a\" \"x\" {{ size = {size} }}\n\
             resource \"p_b\" \"y\" {{ a = p_a.x.id }}\n```\n"
        )
    };
    let collector = collect(|it| it.add_markdown(&(page(1) + &page(1) + &page(2))));
    let expected =
        json!([{"size": 1}, {"a": "${p_a.x_1.id}"}, {"size": 2}, {"a": "${p_a.x_3.id}"}]);
    assert_eq!(bodies(&collector), expected);
    let twins = configuration(&["resource \"p_a\" \"x\" {}\nresource \"p_a\" \"y\" {}"]);
    assert_eq!(twins.examples.len(), 2);
}

#[test]
fn a_reference_prefers_the_resource_in_its_own_file() {
    let first = "resource \"p_a\" \"x\" { size = 1 }";
    let second = "resource \"p_a\" \"x\" { size = 2 }\nresource \"p_b\" \"y\" { a = p_a.x.id }";
    assert_eq!(configuration(&[first, second]).examples[2].body, json!({"a": "${p_a.x_2.id}"}));
}

#[test]
fn a_broken_block_is_counted_and_costs_no_other() {
    let page = "Text with ```ticks``` in it.\r\n\r\n1. A list\r\n\r\n   ~~~terraform\r\n   \
        resource \"p_a\" \"broken\" {\r\n     a = <your value>\r\n   }\r\n   \
        resource \"q_a\" \"foreign\" { = }\r\n   \
        resource \"p_a\" \"whole\" {\r\n     ...\r\n     a = <<END\r\n   text\r\n   END\r\n   }\r\n   \
        $ tofu apply\r\n   ~~~\r\nresource \"p_a\" \"prose\" {}\r\n";
    let collector = collect(|it| it.add_markdown(page));
    assert_eq!(bodies(&collector), json!([{"a": "text\n"}]));
    assert_eq!(collector.unreadable_blocks, 1);
}

#[test]
fn the_verbs_of_a_go_test_give_names_and_nothing_else() {
    let go = r#"
        // A stray ` in a comment, /* and */ a "quote.
        var tick, text = '`', "a \" and a `"
        func config(name string) string {
            return fmt.Sprintf(`%s
        resource "p_a" "%[1]s" {
          name      = "%[1]s-a"
          role_name = %q
          image     = "repo/%s"
          size      = %d
          enabled   = %t
          later     = %%s
          share     = "25%%"
          joined    = "` + name + `"
          %s
          kept      = 1
        }`, name)
        }"#;
    let collector = collect(|it| it.add_go(go));
    let body = json!({"name": "example-a", "role_name": "example", "share": "25%", "kept": 1});
    assert_eq!(bodies(&collector), json!([body]));
    assert_eq!(collector.examples[0].label, "example_1");
}

#[test]
fn deep_nesting_and_long_chains_end_without_a_crash() {
    for (open, close) in [("a {\n", "}\n"), ("a = [", "]"), ("a = (", ")")] {
        let nest = open.repeat(5000) + &close.repeat(5000);
        let text = format!("resource \"p_a\" \"x\" {{\n{nest}\n}}\nresource \"p_b\" \"y\" {{}}");
        assert_eq!(configuration(&[&text]).examples.last().unwrap().resource_type, "p_b");
    }
    let link = |n: usize| format!("resource \"p_a\" \"x{n}\" {{ next = p_a.x{}.id }}\n", n + 1);
    assert_eq!(configuration(&[&(0..500).map(link).collect::<String>()]).examples.len(), 500);
}

#[test]
fn the_strict_reader_keeps_order_and_labels() {
    let text = "resource \"p_a\" \"x\" { b = p_b.y.id }\nresource \"p_b\" \"y\" {}";
    let examples = read_strictly(Source::new("e.tf", text)).unwrap();
    assert_eq!((&*examples[0].label, &examples[0].body), ("x", &json!({"b": "${p_b.y.id}"})));
    assert_eq!(examples[1].label, "y");
}

#[test]
fn the_strict_reader_names_the_line_of_what_it_would_drop() {
    for (line, start) in [
        ("a = var.v", "e.tf:2:5: var.v is not declared"),
        ("a = p_b.absent.id", "e.tf:2:5: p_b.absent.id is not declared"),
        ("a = upper(p_b.y.id)", "e.tf:2:11: p_b.y.id can be used only as it is"),
        ("a = file(\"e.tf\")", "e.tf:2:5: file: cannot read e.tf: an example cannot read files"),
        ("a = \"$${b}\"", "e.tf:2:1: an example cannot hold `${`"),
        ("count = 2", "e.tf:2:1: an example cannot have `count`"),
        ("a = p_a.x.id", "e.tf:1:1: p_a.x depends on a cycle"),
        ("}\ndata \"p_c\" \"z\" {", "e.tf:3:1: `data` blocks cannot be examples"),
        ("}\nresource \"p_c\" \"a.b\" {", "e.tf:3:1: a type and a label hold only"),
    ] {
        let text = format!("resource \"p_a\" \"x\" {{\n{line}\n}}\nresource \"p_b\" \"y\" {{}}");
        assert!(refusal(&text).starts_with(start), "{}", refusal(&text));
    }
}

/// Lines of code, most of them in blocks that are whole.
fn code() -> impl Strategy<Value = String> {
    const LINE: &str = "[ab] = (1|%[sqd]|p_[ab]\\.[xy]\\.id|\"\\$?\\$\\{p_[ab]\\.[xy]\\.id\\}é\")|c \\{\\}|\
        ```|`|\\.\\.\\.|[{}\"%é\\\\/' ]{0,3}";
    let block = ("\"p_[ab]\" \"[xy]\"", prop::collection::vec(LINE, 0..3))
        .prop_map(|(labels, lines)| format!("resource {labels} {{\n{}\n}}\n", lines.join("\n")));
    prop::collection::vec(block, 0..6).prop_map(|blocks| blocks.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn labels_are_unique_and_references_resolve_whatever_is_read(text in code()) {
        let collector = collect(|it| {
            it.add_go(&format!("`{text}`"));
            it.add_markdown(&format!("```\n{text}"));
            it.add_configuration(std::slice::from_ref(&text));
        });
        let strict = read_strictly(Source::new("e.tf", &text)).unwrap_or_default();
        for examples in [collector.examples, strict] {
            let addresses: HashSet<_> =
                examples.iter().map(|it| format!("{}.{}", it.resource_type, it.label)).collect();
            prop_assert_eq!(addresses.len(), examples.len());
            for address in examples.iter().flat_map(|it| references(&it.body)) {
                prop_assert!(addresses.contains(address), "{}", address);
            }
        }
    }
}
