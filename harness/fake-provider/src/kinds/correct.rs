//! Types with no bug, on which any finding is a false alarm.

use crate::kind::Phase::{Applied, Import, Plan, Read, Upgrade, Write};
use crate::kind::{Kind, Step, kind};
use crate::schema::Nesting::{Group, List, Map, Set, Single};
use crate::schema::{
    Attribute, DYNAMIC, LIST, MAP, attribute, block, defaulted, flag, nested, sensitive, text,
    write_only,
};
use crate::wire::{VALUE, dynamic, unknown};
use serde_json::{Value as Json, json};

/// What the legacy SDK reads back for an attribute that is not set.
fn empties() -> [(&'static str, Json); 4] {
    [("description", json!("")), ("items", json!([])), ("names", json!([])), ("tags", json!({}))]
}

pub(super) fn kinds() -> Vec<Kind> {
    let modern = [
        attribute("anything", DYNAMIC),
        attribute("point", r#"["object",{"x":"number","y":"number"}]"#),
        nested("one", Single),
        nested("ordered", List),
        nested("unordered", Set),
        nested("by_key", Map),
        block("settings", Single),
        block("limits", Group),
        block("labelled", Map),
    ];
    vec![
        kind("plain", []),
        with_common_attributes("framework", &modern)
            .on(Read, |step| step.keep_prior_if_same("policy", compact)),
        with_common_attributes("legacy", &[])
            .legacy()
            .on(Read, |step| {
                for (name, empty) in empties() {
                    if step.value[name].is_null() {
                        step.value[name] = empty;
                    }
                }
            })
            .on(Plan, |step| {
                for (name, empty) in empties() {
                    if step.value[name].is_null() && step.prior[name] == empty {
                        step.keep_prior(name);
                    }
                }
            }),
        // OpenTofu takes an unknown from an upgrade for null, and passes an import's to the read.
        kind("early_unknowns", [text("note")])
            .on(Import, |step| step.value["note"] = unknown())
            .on(Upgrade, |step| {
                if !step.has("note") {
                    step.value["note"] = unknown();
                }
            }),
        kind("open_types", [attribute("labels", DYNAMIC)])
            .on(Applied, declare_members_dynamic)
            .on(Read, declare_members_dynamic),
    ]
}

fn with_common_attributes(name: &str, own: &[Attribute]) -> Kind {
    let common = [
        flag("enabled"),
        attribute("size", r#""number""#),
        attribute("items", LIST),
        attribute("names", r#"["set","string"]"#),
        attribute("ports", r#"["set","number"]"#),
        attribute("tags", MAP),
        text("policy"),
        sensitive("password"),
        write_only("secret"),
        defaulted("region"),
        block("rule", Set),
        block("step", List),
    ];
    kind(name, [&common, own].concat())
        .on(Write, |step| step.rewrite("policy", compact))
        .on(Plan, |step| step.keep_prior_if_same("policy", compact))
}

fn compact(policy: &str) -> String {
    policy.parse::<Json>().map_or(policy.to_owned(), |json| json.to_string())
}

/// Spells an object of strings another way, as the Kubernetes provider does. It is the same value.
fn declare_members_dynamic(step: &mut Step) {
    let Some(members) = step.value["labels"][VALUE].as_object() else { return };
    let types: Json = members.keys().map(|name| (name, "string")).collect();
    if step.value["labels"] == dynamic(json!(["object", types]), members.clone().into()) {
        let types: Json = members.keys().map(|name| (name, "dynamic")).collect();
        let wrapped = members.iter().map(|(name, it)| (name, dynamic(json!("string"), it.clone())));
        step.value["labels"] = dynamic(json!(["object", types]), wrapped.collect());
    }
}
