//! The life of a resource. Each verdict here is the one that OpenTofu 1.11 gives.

use crate::{Fake, Outcome, launch};
use libtest_mimic::Trial;
use permadiff_tfplugin::Planner::Core;
use permadiff_tfplugin::{Action, Call, Error, Plan, Provider, Resource, State, typed, unknown};
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    trials![
        a_resource_lives_its_whole_life_under_both_protocols,
        every_type_converges_while_its_bug_is_not_set_off,
        answers_that_terraform_refuses_are_refused_in_its_words,
        plans_after_an_apply_are_those_of_terraform,
        the_legacy_type_system_excuses_an_invalid_plan,
        the_final_plan_fills_in_unknowns_and_keeps_the_action,
        a_failed_apply_carries_what_it_left,
        references_keep_their_types,
        a_state_file_is_adopted_through_the_upgrade,
        unknowns_from_an_upgrade_or_an_import_are_tolerated,
    ]
}

/// Takes the steps of `tofu apply`.
fn apply(resource: &Resource, config: &Json, prior: Option<&State>) -> Result<State, Error> {
    resource.validate(config)?;
    let first = resource.plan(config, prior, Core)?;
    resource.apply(&resource.final_plan(&first, config, Core)?)
}

/// Creates a resource, and returns the plan that follows.
fn plan_after_apply(fake: &Fake, kind: &str, mut config: Json) -> Result<Plan, Error> {
    config["name"] = "a".into();
    let resource = fake.provider.resource(&format!("fake_{kind}"))?;
    let refreshed = resource.refresh(&apply(&resource, &config, None)?)?;
    resource.plan(&config, refreshed.as_ref(), Core)
}

fn a_resource_lives_its_whole_life_under_both_protocols() -> Outcome {
    for protocol in ["5", "6"] {
        let fake = Fake::start(protocol, |_| {})?;
        let resource = fake.provider.resource("fake_framework")?;
        let attributes = &resource.schema().block.attributes;
        assert!(attributes["secret"].write_only);
        assert_eq!(attributes.contains_key("ordered"), protocol == "6");

        let rules = json!([{ "value": "x" }, { "value": "y" }]);
        let mut state = None;
        for (config, action) in [
            (json!({ "name": "a", "rule": rules, "secret": "s" }), Action::Create),
            (json!({ "name": "a", "rule": rules, "secret": "s" }), Action::NoOp),
            (json!({ "name": "a", "description": 1 }), Action::Update),
            (json!({ "name": "b" }), Action::Replace),
        ] {
            assert_eq!(resource.plan(&config, state.as_ref(), Core)?.action, action);
            state = resource.refresh(&apply(&resource, &config, state.as_ref())?)?;
        }
        let state = state.ok_or("it is gone")?;
        assert!(resource.import("a")?.is_none());
        assert_eq!(resource.import("b")?.ok_or("it was not found")?.value, state.value);
        let twin = apply(&resource, &json!({ "name": "b" }), None).err().ok_or("it was made")?;
        assert!(twin.to_string().contains("already exists"), "{twin}");
        resource.destroy(&state)?;
        assert!(resource.refresh(&state)?.is_none());
    }
    Ok(())
}

fn every_type_converges_while_its_bug_is_not_set_off() -> Outcome {
    let fake = Fake::plain()?;
    for name in fake.provider.resource_types() {
        let plan = plan_after_apply(&fake, &name["fake_".len()..], json!({ "description": "d" }))?;
        assert!(plan.is_empty(), "{name}");
    }
    Ok(())
}

fn answers_that_terraform_refuses_are_refused_in_its_words() -> Outcome {
    let fake = Fake::plain()?;
    let enabled = json!({ "enabled": true });
    let mut judged = 0;
    for case in permadiff_fake_provider::cases() {
        let Some(expected) = case.expected.filter(|it| it.symptom == "inconsistent") else {
            continue;
        };
        let config = match expected.attribute {
            "rules" => json!({ "rules": [{ "value": "A" }] }),
            name @ ("mode" | "secret") => json!({ name: "A" }),
            _ => enabled.clone(),
        };
        let outcome = plan_after_apply(&fake, case.name, config);
        let Err(Error::Inconsistent { call, summary, path, partial, .. }) = outcome else {
            return Err(format!("{}: {outcome:?}", case.name).into());
        };
        assert_eq!(Some(summary), expected.message, "{}", case.name);
        assert_eq!(path.ok_or("no path")?.to_string(), expected.attribute);
        assert_eq!(partial.is_some(), call == Call::Apply, "{}", case.name);
        judged += 1;
    }
    assert_eq!(judged, 9);
    Ok(())
}

fn plans_after_an_apply_are_those_of_terraform() -> Outcome {
    let list = typed(json!(["list", "string"]), json!(["a"]));
    for (kind, config, action) in [
        ("write_only_replacement", json!({ "secret": "s" }), Action::Replace),
        ("tuple_to_list", json!({ "anything": ["a"] }), Action::Update),
        ("tuple_to_list", json!({ "anything": list }), Action::NoOp),
        ("null_to_typed_null", json!({ "enabled": true }), Action::Update),
        ("open_types", json!({ "labels": { "k": "v" } }), Action::NoOp),
        ("framework", json!({ "ordered": [{ "extra": 1 }] }), Action::NoOp),
        ("framework", json!({ "ordered": [null] }), Action::NoOp),
    ] {
        assert_eq!(plan_after_apply(&Fake::plain()?, kind, config)?.action, action, "{kind}");
    }
    Ok(())
}

fn the_legacy_type_system_excuses_an_invalid_plan() -> Outcome {
    let resource = Fake::plain()?.provider.resource("fake_rewritten")?;
    let plan = resource.plan(&json!({ "name": "a", "path": "p" }), None, Core)?;
    assert!(plan.legacy_type_system);
    assert_eq!(plan.planned.to_json()["path"], "p/");
    Ok(())
}

fn the_final_plan_fills_in_unknowns_and_keeps_the_action() -> Outcome {
    let fake = Fake::plain()?;
    let resource = fake.provider.resource("fake_plain")?;
    let config = |name: Json, description: Json| json!({"name": name, "description": description});
    let state = apply(&resource, &config("a".into(), "d".into()), None)?;

    let update = resource.plan(&config("a".into(), unknown()), Some(&state), Core)?;
    assert!(matches!(resource.apply(&update), Err(Error::Config(_))));
    assert!(resource.final_plan(&update, &config("a".into(), "d".into()), Core)?.is_empty());
    let renamed = config("b".into(), "d".into());
    let changed = resource.final_plan(&update, &renamed, Core);
    assert!(matches!(changed, Err(Error::Inconsistent { path: None, .. })), "{changed:?}");

    let replace = resource.plan(&config(unknown(), "d".into()), Some(&state), Core)?;
    let replaced = resource.apply(&resource.final_plan(&replace, &renamed, Core)?)?;
    assert_eq!(replaced.value.to_json()["id"], "b");
    assert!(resource.refresh(&state)?.is_none());
    Ok(())
}

fn unknowns_from_an_upgrade_or_an_import_are_tolerated() -> Outcome {
    let fake = Fake::plain()?;
    let resource = fake.provider.resource("fake_early_unknowns")?;
    let state = apply(&resource, &json!({ "name": "a" }), None)?;
    assert_eq!(resource.adopt(&state.value.to_json(), 0)?.value, state.value);
    assert_eq!(resource.import("a")?.ok_or("it was not found")?.value, state.value);
    Ok(())
}

fn a_failed_apply_carries_what_it_left() -> Outcome {
    let outcome = plan_after_apply(&Fake::plain()?, "two_errors", json!({ "logging": true }));
    let Err(Error::Rejected { call: Call::Apply, partial: Some(left), .. }) = outcome else {
        return Err(format!("{outcome:?}").into());
    };
    assert_eq!(left.value.to_json()["logging"], true);
    Ok(())
}

fn references_keep_their_types() -> Outcome {
    let fake = Fake::plain()?;
    let resource = fake.provider.resource("fake_framework")?;
    let config = json!({ "name": "a", "ports": [10, 9], "anything": [1], "rule": [{}] });
    let value = apply(&resource, &config, None)?.value;
    let block = &resource.schema().block;
    let json = block.to_typed_json(&value);
    assert_eq!(json["ports"], typed(json!(["set", "number"]), json!([9, 10])));
    assert_eq!(json["description"], typed(json!("string"), Json::Null));
    assert_eq!(json["anything"], json!([1]));
    assert_eq!(block.convert(&json)?, value);
    assert_eq!(block.convert(&value.to_config_json())?, value);
    Ok(())
}

fn a_state_file_is_adopted_through_the_upgrade() -> Outcome {
    let fake = Fake::plain()?;
    let resource = fake.provider.resource("fake_framework")?;
    let config = json!({ "name": "a", "anything": { "k": [1] }, "tags": { "k": "v" } });
    let state = apply(&resource, &config, None)?;
    let mut attributes: Json = state.stored_json().parse()?;
    attributes["since_removed"] = true.into();
    assert_eq!(resource.adopt(&attributes, 0)?.value, state.value);

    let later = Provider::start(launch(fake.marks.path(), "2.0.0", "6")?)?;
    let attributes = json!({ "id": "a", "name": "a", "note": "n" });
    let upgraded = later.resource("fake_upgrade_diff")?.adopt(&attributes, 0)?;
    assert_eq!((upgraded.schema_version, &upgraded.value.to_json()["note"]), (1, &json!("N")));
    Ok(())
}
