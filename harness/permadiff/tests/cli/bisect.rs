//! `permadiff bisect`.

use crate::support::{Run, Sandbox};
use serde_json::json;

/// A health check that was fixed in 5.63.0, beside a log router that no version mends.
fn two_bugs() -> String {
    let mut app = json!({"name": "app", "image": "nginx", "memory": 64, "healthCheck": {"command": ["CMD", "true"]}});
    let router = json!({"name": "router", "image": "fluent", "memory": 64, "firelensConfiguration": {"type": "fluentbit"}});
    app["logConfiguration"] = json!({"logDriver": "awsfirelens"});
    json!({"family": "two", "containerDefinitions": [app, router]}).to_string()
}

#[test]
fn a_range_or_a_file_that_is_wrong_is_refused_before_anything_is_fetched() {
    let sandbox = Sandbox::new();
    sandbox.write("task.json", two_bugs());
    let bisect = |file, from, to| {
        let mut command =
            sandbox.permadiff(&["bisect", file, "--from", from, "--to", to, "--source", "cache"]);
        command.env("PERMADIFF_CACHE", sandbox.path("cache")).run().exits(2)
    };
    bisect("task.json", "5.1", "5.2.0").stderr_has("all three numbers");
    bisect("task.json", "5.1.0", "v5.1.0").stderr_has("the same version");
    bisect("none.json", "5.1.0", "5.2.0").stderr_has("cannot read none.json");
}

#[test]
#[ignore = "needs aws 5.62.0 and 5.63.0"]
fn the_fix_of_one_finding_is_found_beside_another_that_stays() {
    let sandbox = Sandbox::new();
    sandbox.write("task.json", two_bugs());
    for version in ["aws@5.62.0", "aws@5.63.0"] {
        sandbox.permadiff(&["providers", "fetch", version]).run().exits(0);
    }
    let arguments = [
        "bisect",
        "task.json",
        "--from",
        "5.62.0",
        "--to",
        "5.63.0",
        "--source",
        "cache",
        "--json",
    ];
    let result = sandbox.permadiff(&arguments).run().exits(0).json();
    assert_eq!([&result["last_with"], &result["first_without"]], ["5.62.0", "5.63.0"]);
    assert_eq!(result["exact"], true);
    let cause = result["findings"][0]["causes"][0]["path"].as_str().unwrap();
    assert!(cause.starts_with("containerDefinitions[].healthCheck."), "{cause}");

    // They were in the cache before, so they are not the bisection's to remove.
    sandbox
        .permadiff(&["providers", "list", "--source", "cache"])
        .run()
        .stdout_has("aws@5.62.0")
        .stdout_has("aws@5.63.0");
}
