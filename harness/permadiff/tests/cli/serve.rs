//! `permadiff serve`, and the server behind it.

use crate::support::{Run, Sandbox};
use permadiff_backends::twin_server::Server;
use permadiff_ecs::twin::Rules;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::net::TcpListener;

fn task(family: &str) -> Value {
    json!({"family": family, "containerDefinitions": [{"name": "c", "image": "i", "memory": 8}]})
}

/// The first container as it is stored, or null if the request fails.
fn register(url: &str, request: &Value) -> Value {
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let target = "AmazonEC2ContainerServiceV20141113.RegisterTaskDefinition";
    let response = agent.post(url).header("X-Amz-Target", target).send(request.to_string());
    let body = response.and_then(|mut it| it.body_mut().read_to_string()).unwrap_or_default();
    let answer: Value = serde_json::from_str(&body).unwrap_or_default();
    answer["taskDefinition"]["containerDefinitions"][0].clone()
}

#[test]
fn serve_prints_its_url_heeds_without_and_ends_on_ctrl_c() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.permadiff(&["serve", "--without", "cpu-default-zero"]).spawn().unwrap();
    let mut url = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
    let container = register(url.trim_end(), &task("web"));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    child.run().exits(0);
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    assert_eq!((&container["essential"], container.get("cpu")), (&json!(true), None));
}

#[test]
fn serve_refuses_a_rule_that_cannot_be_switched_off_and_a_port_in_use() {
    let sandbox = Sandbox::new();
    let serve = |option, value| sandbox.permadiff(&["serve", option, value]).run();
    serve("--without", "no-such-rule").exits(2).stderr_has("no such rule");
    serve("--without", "secrets-order-kept").exits(2).stderr_has("leaves alone");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    serve("--port", &port).exits(3).stderr_has(&format!("127.0.0.1:{port}"));
}

#[test]
fn a_scope_sees_its_own_requests_and_is_forgotten_when_dropped() {
    let server = Server::start(0).unwrap();
    let (scope, other) =
        (server.scope("a-", Rules::default()), server.scope("b-", Rules::default()));
    register(server.url(), &task("a-not valid"));
    let (family, valid) = ("a-valid", task("a-valid"));
    register(server.url(), &valid);
    let received = scope.received();
    assert!(received[0].refusal.is_some() && other.received().is_empty());
    assert_eq!((&received[1].request, &received[1].refusal), (&valid, &None));

    assert_eq!(other.describe(family).unwrap()["revision"], 1);
    drop(scope);
    assert!(other.describe(family).is_err());
}
