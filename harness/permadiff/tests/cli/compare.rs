//! `permadiff compare`.

use crate::support::{Run, Sandbox};
use permadiff_backends::twin_server::Server;
use permadiff_ecs::twin::{self, Effect, Rules};
use serde_json::{Value, json};

fn titles(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().expect("a list of findings");
    findings.iter().filter_map(|finding| finding["title"].as_str()).collect()
}

#[test]
fn the_twin_agrees_with_itself_on_every_probe_and_case() {
    let sandbox = Sandbox::new();
    let probes = twin::all_rules().count() + twin::answers().count();
    let outcome = sandbox.permadiff(&["compare", "twin", "twin", "--cases", "30"]).run().exits(0);
    outcome.stdout_has(&format!("twin and twin agree on {} requests", probes + 30));
    let saved = std::fs::read_to_string(sandbox.path("permadiff.out/comparison.json")).unwrap();
    assert!(saved.contains(r#""findings": []"#), "{saved}");
}

#[test]
fn what_a_backend_lacks_is_reported_shrunk_and_found_again_in_its_recordings() {
    let lacking = ["host-port-awsvpc", "cpu-sum"];
    let rules = lacking.iter().fold(Rules::default(), |rules, id| rules.without(id));
    let (sandbox, server) = (Sandbox::new(), Server::with_rules(0, rules).unwrap());
    let compare = |args: &[&str]| sandbox.permadiff(&["compare"]).args(args).run();

    let args = ["twin", server.url(), "--cases", "20", "--json", "--record", "saved"];
    let live = compare(&args).exits(1).json();
    assert_eq!(titles(&live), lacking);
    let port = &live["findings"][0];
    assert_eq!(port["causes"][0]["path"], "containerDefinitions[].portMappings[].hostPort");
    assert_eq!(
        port["task"]["containerDefinitions"][0]["portMappings"],
        json!([{"containerPort": 80}])
    );
    assert_eq!(live["findings"][1]["a"]["verdict"], "refused");

    let mut replayed = Vec::from_iter(
        titles(&compare(&["twin", "saved", "--json"]).exits(1).json())
            .into_iter()
            .map(String::from),
    );
    replayed.sort_by_key(|title| title != lacking[0]);
    assert_eq!(replayed, lacking);
    compare(&[server.url(), "saved"]).exits(0);
    compare(&["twin", "saved/rule-cpu-sum.json"]).exits(1).stdout_has("twin refused");
    compare(&args).exits(2).stderr_has("record into a new folder");
}

#[test]
fn bad_recordings_and_arguments_are_usage_errors() {
    let sandbox = Sandbox::new();
    let compare = |args: &[&str]| sandbox.permadiff(&["compare"]).args(args).run().exits(2);
    sandbox.write("none/notes.txt", "");
    compare(&["twin", "none"]).stderr_has("none holds no .json recordings");
    sandbox.write("bad/a.json", "{\n  \"response\": 7\n}");
    compare(&["twin", "bad"]).stderr_has("a.json:2:15: \"response\" must be a JSON object");
    compare(&["twin", "bad", "--cases", "1"]).stderr_has("need two backends");
    compare(&["twin", "motto"]).stderr_has("no such file or folder");
    compare(&["twin", "aws"]).stderr_has("--allow-real-aws");
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn the_emulators_lack_the_rewrites_that_the_manual_says_they_lack() {
    let reports = ["moto", "ministack"].map(|name| {
        let image = format!("localhost/permadiff/{name}");
        let args =
            ["compare", "twin", "moto", "--image", &image, "--cases=0", "--no-shrink", "--json"];
        Sandbox::new().permadiff(&args).run().exits(1).json()
    });
    let [moto, ministack] = reports.each_ref().map(titles);
    for gap in
        ["health-check-defaults", "host-port-awsvpc", "firelens-user-zero", "env-hashmap-order"]
    {
        assert!(moto.contains(&gap), "{gap}: {moto:?}");
    }

    let mut table = String::new();
    for rule in twin::all_rules().filter(|rule| rule.effect() == Effect::Rewrites) {
        let cell = |gaps: &[&str]| if gaps.contains(&rule.id) { "no" } else { "yes" };
        // Without a collapse there is no surviving value to ask about.
        if rule.id != "env-duplicate-last-wins" {
            let (id, confidence) = (rule.id, rule.confidence);
            table +=
                &format!("| `{id}` | {confidence} | {} | {} |\n", cell(&moto), cell(&ministack));
        }
    }
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/fidelity.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    assert!(manual.contains(&table), "docs/fidelity.md should hold:\n{table}");
}
