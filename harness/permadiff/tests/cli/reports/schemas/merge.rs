//! Shards, versions and providers merge, and a known list hears only from runs that could find it.

use super::{counts, trimmed};
use crate::support::Sandbox;
use serde_json::{Value, json};

#[test]
fn shards_cover_their_union_and_a_bug_in_a_shared_block_stays_one_finding() {
    let sandbox = Sandbox::new();
    let (on_order, mut on_door) = (trimmed("shop_order", "note"), trimmed("shop_door", "note"));
    on_door["types"] = json!(["shop_door", "shop_order"]);
    on_door["other_ids"] = json!([on_order["id"]]);
    for (shard, attributes, finding) in [
        ("1", json!({"note": 1, "size": 0, "colour": 0}), on_order),
        ("2", json!({"note": 2, "size": 1, "colour": 0}), on_door),
    ] {
        let types = json!({"shop_order": counts(attributes)});
        sandbox.schema_run(shard, "shop@1.0.0", types, vec![finding]);
        sandbox.doctor(shard, shard, |report| report["shard"] = format!("{shard}/2").into());
    }
    let merged = sandbox.line("report 1 2 --json --out all").exits(1).json();
    let stats = &merged["stats"]["types"]["shop_order"];
    assert_eq!(["cases", "accepted", "attributes", "covered"].map(|it| &stats[it]), [20, 16, 3, 2]);
    assert_eq!(merged["findings"].as_array().unwrap().len(), 1);
    assert_eq!(merged["findings"][0]["types"], json!(["shop_door", "shop_order"]));
    assert_eq!(sandbox.line("report all 1 --json").exits(1).json()["stats"], merged["stats"]);

    sandbox.line("report 1 2 --known known.toml --accept").exits(0).stdout_has("1 known");
    assert_eq!(sandbox.text_of("known.toml").matches("[[known]]").count(), 1);
}

#[test]
fn a_version_lacks_a_finding_only_if_its_run_had_the_type_and_the_attribute() {
    let sandbox = Sandbox::new();
    let order = |cases: u64| json!({"shop_order": counts(json!({"note": cases, "size": 1}))});
    let door = json!({"shop_door": counts(json!({"note": 1}))});
    sandbox.schema_run("1", "shop@1.0.0", order(1), vec![trimmed("shop_order", "note")]);
    sandbox.schema_run("2", "shop@2.0.0", order(1), vec![]);
    sandbox.schema_run("3", "shop@3.0.0", order(0), vec![]);
    sandbox.schema_run("4", "shop@4.0.0", door, vec![]);
    let bank = json!({"bank_account": counts(json!({"note": 1}))});
    sandbox.schema_run("bank", "bank@1.0.0", bank, vec![trimmed("bank_account", "note")]);

    let outcome = sandbox.line("report 1 2 3 4 bank").exits(1);
    outcome.stdout_has("2 findings: ").stdout_has("3 of 3 types accepted");
    let summary = sandbox.text_of("permadiff.out/summary.md");
    let grid = summary.split_once("### By version").unwrap().1;
    assert!(grid.contains("| **found** | not found | not checked | not checked |"), "{grid}");
    assert!(!grid.contains("bank"), "{grid}");
}

const KNOWN: &str = r#"format_version = 1
[[known]]
id = "converges-user-added-484194"
evidence = "emulator"
reason = "of a task definition"
[[known]]
id = "converges-shop-safe-code-changed-0123456789ab"
resource_type = "shop_safe"
reason = "of a type that was never accepted"
[[known]]
id = "converges-bank-account-note-changed-0123456789ab"
resource_type = "bank_account"
reason = "of another provider"
[[known]]
id = "converges-shop-order-size-changed-0123456789ab"
provider = "reference"
reason = "written by hand, without its type"
"#;

#[test]
fn only_a_whole_run_of_its_provider_on_its_type_prunes_an_entry() {
    let sandbox = Sandbox::new();
    let types =
        json!({"shop_order": counts(json!({"note": 1})), "shop_safe": counts(json!({"code": 0}))});
    sandbox.schema_run("bad", "shop@1.0.0", types.clone(), vec![trimmed("shop_order", "note")]);
    sandbox.schema_run("fixed", "shop@2.0.0", types, vec![]);
    sandbox.write("known.toml", KNOWN);
    sandbox.line("report bad --known known.toml --accept --prune").exits(0);
    let accepted = sandbox.text_of("known.toml");
    assert!(accepted.starts_with(KNOWN) && accepted.contains("provider = \"shop\""), "{accepted}");

    for (member, value) in [
        ("unfinished", Value::from("killed")),
        ("shard", "1/2".into()),
        ("backend", "moto".into()),
        ("provider", "other/shop@2.0.0".into()),
    ] {
        sandbox.doctor("fixed", member, |report| report[member] = value);
        sandbox
            .line(&format!("report {member} --known known.toml --prune"))
            .stdout_has("no findings");
        assert_eq!(sandbox.text_of("known.toml"), accepted, "{member}");
    }
    sandbox.fuzz_reference("--out tasks").exits(0);
    let outcome = sandbox.line("report fixed tasks --known known.toml --prune").exits(0);
    outcome.stderr_has("pruned converges-shop-order-note");
    assert_eq!(sandbox.text_of("known.toml"), KNOWN);
}
