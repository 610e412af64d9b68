//! Bugs under the law `survives`.

use super::diffs::{lowercase_mode, now};
use crate::disruption::{go_panic, hang};
use crate::kind::Phase::{Applied, Plan, Read, Upgrade, Write};
use crate::kind::{Kind, kind};
use crate::schema::{Nesting, flag, immutable, nested, read_only, text, write_only};
use crate::wire::{is_unknown, unknown, unknown_but_not_null};
use serde_json::Value as Json;

pub(super) fn crashes_and_errors() -> Vec<Kind> {
    vec![
        kind("two_crashes", [flag("logging"), flag("metrics")]).on(Write, |step| {
            if step.has("logging") {
                go_panic("expandLogging", "runtime error: index out of range [0] with length 0");
            }
            if step.has("metrics") {
                go_panic("expandMetrics", "assignment to entry in nil map");
            }
        }),
        kind("upgrade_crash", [text("note")]).on(Upgrade, |step| {
            if step.is_outdated && step.has("note") {
                go_panic("upgradeStateV0", "interface conversion: interface {} is string, not int");
            }
        }),
        kind("hang", [flag("enabled")]).on(Write, |step| {
            if step.has("enabled") {
                hang();
            }
        }),
        kind("two_errors", [flag("logging"), flag("metrics")])
            .on(Applied, |step| step.fail_if("logging", "waiting for logging: unexpected state"))
            .on(Applied, |step| step.fail_if("metrics", "reading metrics: empty result")),
        kind("lost", [flag("enabled")]).on(Read, |step| {
            if step.has("enabled") {
                step.value = Json::Null;
            }
        }),
        kind("failed_replacement", [immutable("zone")]).on(Applied, |step| {
            if step.is_create() && step.is_recreated {
                step.fail_if("zone", "attaching to the zone: the old resource still holds it");
            }
        }),
    ]
}

/// The provider reports success with an answer that Terraform core does not accept.
pub(super) fn refused_by_terraform() -> Vec<Kind> {
    let with_etag = |name| kind(name, [flag("enabled"), read_only("etag")]);
    vec![
        kind("invalid_plan", [text("mode")]).on(Plan, lowercase_mode),
        kind("missing_replace_path", [flag("enabled")]).on(Plan, |step| {
            if step.has("enabled") {
                step.replace_paths.push("missing");
            }
        }),
        with_etag("inconsistent_plan").on(Plan, |step| step.set_if("enabled", "etag", now())),
        kind("inconsistent_result", [text("mode")]).on(Applied, lowercase_mode),
        kind("inconsistent_set", [nested("rules", Nesting::Set)]).on(Applied, |step| {
            let Json::Array(rules) = &mut step.value["rules"] else { return };
            for rule in rules {
                rule["value"] = rule["value"].as_str().map(str::to_lowercase).into();
            }
        }),
        with_etag("broken_refinement")
            .on(Plan, |step| {
                if is_unknown(&step.value["etag"]) {
                    step.value["etag"] = unknown_but_not_null();
                }
            })
            .on(Applied, |step| step.set_if("enabled", "etag", Json::Null)),
        with_etag("apply_unknown").on(Applied, |step| step.set_if("enabled", "etag", unknown())),
        with_etag("read_unknown").on(Read, |step| step.set_if("enabled", "etag", unknown())),
        kind("write_only_leak", [write_only("secret")])
            .on(Applied, |step| step.value["secret"] = step.config["secret"].clone()),
    ]
}
