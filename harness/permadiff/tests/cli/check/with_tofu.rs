//! Known causes in a realistic definition, with the real tofu to make the plans and try the fixes.

use super::shop::{self, Mistake, SECRET};
use super::{assert_hidden, causes};
use crate::support::{Run, Sandbox};
use permadiff::internal::{
    AttachedWorkspace, Choice, PINNED, Program, ProviderChoice, Refresh, Targets,
};
use permadiff_ecs::terraform::{self, RESOURCE_TYPE};
use serde_json::Value;
use std::error::Error;

use std::time::Duration;

/// Each mistake is found, alone, in the configuration and in tofu's plan; each fix settles under
/// tofu; and the definition without a mistake is clean.
fn found_and_fixed(provider: &str, mistakes: &[Mistake]) -> Result<(), Box<dyn Error>> {
    let choice = Choice {
        call_timeout: Duration::from_secs(120),
        ..provider.parse::<ProviderChoice>()?.into()
    };
    let targets = Targets::on_twin(&choice)?;
    let running = targets.provider().ok_or("no provider")?;
    let attached = AttachedWorkspace::new(&Program::find()?, running, |it| it == RESOURCE_TYPE)?;
    let tofu = attached.workspace();
    let resource = |name: &str, mut task: Value| {
        task["family"] = name.into();
        terraform::to_hcl(name, &task)
    };
    let broken: String = mistakes.iter().map(|it| resource(it.name, it.hidden())).collect();
    let sandbox = Sandbox::new();
    let main = broken.clone() + &resource("clean", shop::clean());
    sandbox.write("main.tf", &main);
    tofu.write(&main)?;
    tofu.apply()?;
    sandbox.write("plan.json", tofu.plan(Refresh::Yes)?.json);
    let mut edited = shop::clean();
    edited["containerDefinitions"][0]["memory"] = 512.into();
    tofu.write(&(broken + &resource("clean", edited)))?;
    sandbox.write("edited.json", tofu.plan(Refresh::Yes)?.json);

    let args = ["check", "main.tf", "plan.json", "edited.json", "--provider", provider, "--json"];
    let outcome = sandbox.permadiff(&[&args[..], &["--fix"]].concat()).run().exits(1);
    let mut report = outcome.json();
    let mut fixed = String::new();
    for definition in report["definitions"].as_array_mut().ok_or("no definitions")? {
        let text = definition["fixed"].take();
        let name = definition["name"].as_str().and_then(|it| it.rsplit('.').next());
        let mistake = mistakes.iter().find(|mistake| Some(mistake.name) == name);
        assert_eq!(causes(definition), mistake.map_or(&[][..], |it| it.causes), "{definition:#}");
        assert_eq!(definition["unexplained"], Value::Array(Vec::new()), "{definition:#}");
        let edits = definition["edits"].as_array().into_iter().flatten();
        let edits: Vec<&Value> = edits.map(|edit| &edit["place"]).collect();
        match (definition["file"].as_str(), mistake) {
            (Some("main.tf"), _) => fixed += text.as_str().ok_or("no fix")?,
            (Some("edited.json"), None) => assert_eq!(edits, ["containerDefinitions[web].memory"]),
            _ => assert!(edits.is_empty(), "{definition:#}"),
        }
    }
    assert_eq!(report["stats"]["cases"], 3 * (mistakes.len() + 1));
    assert!(fixed.contains(SECRET), "the fixed definitions keep their values");
    // Like the fixed definitions, the patch is the user's own text.
    assert!(report["patch"].take().is_string());
    let unfixed = crate::support::Outcome { stdout: report.to_string(), ..outcome };
    assert_hidden(SECRET, &sandbox, &unfixed);

    tofu.write(&fixed)?;
    tofu.apply()?;
    let plan = tofu.plan(Refresh::Yes)?;
    assert!(plan.is_empty(), "{}", plan.text);
    sandbox.write("fixed.tf", fixed);
    sandbox.write("plan.json", plan.json);
    let args = ["check", "fixed.tf", "plan.json", "--provider", provider, "--strict"];
    sandbox.permadiff(&args).run().exits(0);
    Ok(())
}

#[test]
#[ignore = "needs tofu"]
fn the_causes_on_the_pinned_provider_are_found_and_fixed() {
    let mistakes = [shop::FIRELENS, shop::DUPLICATE, shop::VALUELESS, shop::HOST_MODE];
    found_and_fixed(PINNED, &mistakes).unwrap();
}

#[test]
#[ignore = "needs tofu and aws 4.67.0"]
fn the_causes_that_later_releases_ended_are_found_and_fixed() {
    found_and_fixed("aws@4.67.0", &[shop::HEALTH_CHECK, shop::EFS_ROOT]).unwrap();
}
