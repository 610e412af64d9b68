//! Bugs that show as a wrong plan or a wrong state, with no error.

use crate::kind::Phase::{Applied, Plan, Read, Upgrade, Write};
use crate::kind::{Kind, Step, kind};
use crate::schema::{
    DYNAMIC, LIST, MAP, attribute, defaulted, flag, immutable, read_only, sensitive, text,
    write_only,
};
use crate::wire::{VALUE, dynamic, unknown};
use serde_json::{Value as Json, json};
use std::time::UNIX_EPOCH;

pub(super) fn converges() -> Vec<Kind> {
    vec![
        kind("perpetual_update", [text("mode")]).on(Write, lowercase_mode),
        kind("perpetual_replacement", [immutable("mode")]).on(Write, lowercase_mode),
        kind("regression", [text("mode")]).on(Write, |step| {
            if ([1, 2, 0]..[1, 4, 0]).contains(&step.version) {
                lowercase_mode(step);
            }
        }),
        kind("one_off_diff", [text("note")]).on(Write, |step| {
            if step.is_create() {
                drop_note(step);
            }
        }),
        kind("update_not_sent", [text("note")]).on(Write, |step| {
            if !step.is_create() {
                step.value["note"] = step.stored["note"].clone();
            }
        }),
        kind("map_value_diff", [attribute("tags", MAP)]).on(Write, |step| {
            let Json::Object(tags) = &mut step.value["tags"] else { return };
            for value in tags.values_mut() {
                *value = value.as_str().map(str::to_lowercase).into();
            }
        }),
        kind("sensitive_diff", [sensitive("password")])
            .on(Write, |step| step.rewrite("password", str::to_lowercase)),
        kind("null_to_empty_list", [flag("enabled"), attribute("rules", LIST)])
            .on(Read, |step| fill_if_enabled(step, "rules", json!([]))),
        kind("null_to_empty_string", [flag("enabled"), text("note")])
            .on(Read, |step| fill_if_enabled(step, "note", json!(""))),
        kind("null_to_typed_null", [flag("enabled"), attribute("anything", DYNAMIC)])
            .on(Read, |step| {
                fill_if_enabled(step, "anything", dynamic(json!("string"), Json::Null))
            }),
        kind("tuple_to_list", [attribute("anything", DYNAMIC)]).on(Read, |step| {
            let items = step.value["anything"][VALUE].clone();
            if items.as_array().is_some_and(|items| items.iter().all(Json::is_string)) {
                step.value["anything"] = dynamic(json!(["list", "string"]), items);
            }
        }),
        kind("always_unknown", [flag("enabled"), read_only("etag")])
            .on(Plan, |step| step.set_if("enabled", "etag", unknown())),
        kind("always_changed", [flag("enabled"), read_only("etag")]).on(Plan, |step| {
            if step.has("enabled") {
                step.rewrite("etag", |etag| format!("{etag}+"));
            }
        }),
        kind("own_id", [defaulted("id")])
            .on(Read, |step| step.value["id"] = step.value["name"].clone()),
        kind("write_only_replacement", [write_only("secret")]).on(Plan, |step| {
            if !step.config["secret"].is_null() {
                step.replace_paths.push("secret");
            }
        }),
    ]
}

/// Bugs under the laws `sensitive` and `quiet`.
pub(super) fn edits() -> Vec<Kind> {
    vec![
        kind("missed_change", [text("note")])
            .on(Plan, |step| step.keep_prior_if_same("note", |_| String::new())),
        // The note is kept in the state, and goes nowhere else.
        kind("never_sent", [text("note")])
            .legacy()
            .on(Write, drop_note)
            .on(Applied, |step| step.value["note"] = step.config["note"].clone())
            .on(Read, |step| step.keep_prior("note"))
            .on(Plan, |step| step.keep_prior_if_same("note", |_| String::new())),
        // The server ignores case, but the diff is suppressed only for the spelling last applied.
        kind("needless_change", [text("mode")])
            .legacy()
            .on(Write, lowercase_mode)
            .on(Applied, |step| step.private = step.config["mode"].to_string())
            .on(Plan, |step| {
                let spelling = step.config["mode"].to_string();
                if step.private.is_empty() || step.private == spelling {
                    step.keep_prior_if_same("mode", str::to_lowercase);
                }
            }),
        kind("noisy_plan", [text("note"), defaulted("zone")]).on(Plan, |step| {
            if step.config["zone"].is_null() && step.value["note"] != step.prior["note"] {
                step.rewrite("zone", |zone| format!("{zone}+"));
            }
        }),
    ]
}

/// Bugs under the laws `fixpoint` and `idempotent`.
pub(super) fn repeats() -> Vec<Kind> {
    vec![
        kind("drift", [text("path")])
            .legacy()
            .on(Write, |step| step.rewrite("path", add_slash))
            .on(Plan, |step| step.keep_prior_if_same("path", trim_slashes)),
        kind("rewritten", [text("path")])
            .legacy()
            .on(Write, |step| step.rewrite("path", trim_slashes))
            .on(Plan, |step| step.rewrite("path", add_slash))
            .on(Plan, |step| step.keep_prior_if_same("path", trim_slashes)),
        // A read-only attribute may well be a clock, so this one is a control.
        kind("clock", [flag("enabled"), read_only("checked_at")])
            .on(Read, |step| step.set_if("enabled", "checked_at", now())),
        kind("unsteady_refresh", [flag("enabled"), defaulted("checked_at")])
            .on(Read, |step| step.set_if("enabled", "checked_at", now())),
    ]
}

/// Bugs under the laws `imports` and `upgrades`.
pub(super) fn inherited() -> Vec<Kind> {
    vec![
        kind("import_loses", [text("note")]).on(Read, |step| step.keep_prior("note")),
        kind("upgrade_diff", [text("note")])
            .on(Read, |step| step.keep_prior_if_same("note", str::to_lowercase))
            .on(Upgrade, |step| {
                if step.is_outdated {
                    step.rewrite("note", str::to_uppercase);
                }
            }),
        kind("newly_sent", [text("note")])
            .legacy()
            .on(Write, |step| {
                if step.version < [2, 0, 0] {
                    drop_note(step);
                }
            })
            .on(Plan, |step| {
                if step.version < [2, 0, 0] {
                    ignore_note(step);
                }
            }),
    ]
}

pub(super) fn lowercase_mode(step: &mut Step) {
    step.rewrite("mode", str::to_lowercase);
}

pub(super) fn now() -> String {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string()
}

fn drop_note(step: &mut Step) {
    step.value["note"] = Json::Null;
}

fn ignore_note(step: &mut Step) {
    if !step.is_create() {
        step.keep_prior("note");
    }
}

fn fill_if_enabled(step: &mut Step, name: &str, value: Json) {
    if step.value[name].is_null() {
        step.set_if("enabled", name, value);
    }
}

fn add_slash(path: &str) -> String {
    format!("{path}/")
}

fn trim_slashes(path: &str) -> String {
    path.trim_end_matches('/').to_owned()
}
