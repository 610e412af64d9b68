//! Fixes, for a provider that compares every value.

use permadiff_ecs::normalize::{Reference, Rule};
use permadiff_ecs::reference::NormalizerTarget;
use permadiff_engine::laws::Trial;
use serde_json::{Value, json};

#[test]
fn a_protocol_in_the_wrong_case_is_never_fixed_to_another_protocol() {
    let task = |protocols: &[&str]| {
        let port = |protocol| json!({"containerPort": 53, "hostPort": 53, "protocol": protocol});
        let ports: Value = protocols.iter().map(port).collect();
        let container = json!({"name": "a", "image": "i", "memory": 64, "portMappings": ports});
        json!({"family": "f", "containerDefinitions": [container]})
    };
    let target =
        NormalizerTarget::on_twin(Reference::default().without(Rule::named("protocol").unwrap()));
    let fix = |task| Trial::open(target.target(), &[]).unwrap().fix(&task).unwrap();
    assert_eq!(fix(task(&["UDP"])), Some(task(&["udp"])));
    assert_eq!(fix(task(&["TCP"])), Some(task(&["tcp"])));
    assert_eq!(fix(task(&["TCP", "UDP"])), Some(task(&["tcp", "udp"])));
}
