//! The short ids that findings on task definitions have.

use permadiff_ecs::TASK;
use permadiff_engine::diff::diff;
use permadiff_engine::id;
use permadiff_engine::law::Law;
use permadiff_engine::violation::Symptom;
use serde_json::{Value, json};

fn id_of(before: Value, after: Value) -> String {
    let task = |container| json!({"containerDefinitions": [container]});
    let causes = diff(&task(before), &task(after), &TASK);
    id::short(
        Law::Converges,
        "aws_ecs_task_definition",
        &Symptom::PerpetualDiff { replaces: true },
        &causes,
    )
}

#[test]
fn an_id_is_fixed_and_ignores_values() {
    let one = id_of(json!({"name": "a"}), json!({"name": "a", "user": "0"}));
    assert_eq!(one, id_of(json!({"name": "b"}), json!({"name": "b", "user": "1"})));
    assert_eq!(one, "converges-user-added-484194");
}

#[test]
fn two_forms_at_one_path_have_two_ids() {
    let kept = json!({"name": "A", "value": "1"});
    let beside =
        |other| id_of(json!({"environment": [kept, other]}), json!({"environment": [kept]}));
    assert_ne!(beside(kept.clone()), beside(json!({"name": "B"})));
}
