use super::*;
use crate::law::Law;
use crate::violation::{Symptom, Violation};
use serde_json::json;

fn request(operation: &str, text: &str) -> Request {
    let may_write = !operation.starts_with("Get");
    Request { operation: operation.into(), may_write, text: text.into(), ..Request::default() }
}

/// The rules that blame the provider if applying `configuration` leaves `state`.
fn rules(old: Option<Value>, configuration: Value, state: Value, sent: &[Request]) -> Vec<Rule> {
    let causes = diff(&configuration, &state, &Schema::Any);
    let body = configuration.clone();
    let apply = Apply { edited_from: old, configuration, body, requests: sent.to_vec() };
    apply.proofs(&causes, &Schema::Any).into_iter().map(|proof| proof.rule).collect()
}

#[test]
fn an_edit_is_the_providers_fault_only_where_it_was_edited_and_if_nothing_was_written() {
    let (old, new) =
        (json!({"on": true, "label": "alpha"}), json!({"on": false, "label": "alpha"}));
    let (read, write) = (request("GetBox", ""), request("PutBox", "{}"));
    let after = |state: &Value, sent: &[Request]| {
        rules(Some(old.clone()), new.clone(), state.clone(), sent)
    };
    assert_eq!(after(&old, std::slice::from_ref(&read)), [Rule::NoWrite]);
    assert_eq!(after(&old, &[write.clone(), read.clone()]), []);
    assert_eq!(after(&json!({"on": false}), &[write]), []);
    assert_eq!(after(&old, &[Request { failure: Some("HTTP 500".into()), ..read }]), []);
}

#[test]
fn a_value_counts_as_never_sent_only_if_no_other_form_of_it_can_have_gone_out() {
    for (value, sent, is_proved) in [
        (json!("alpha"), "Name=box", true),
        (json!("alpha"), "Label=ALPHA", false),
        (json!("alpha"), "Data=YWxwaGE=", false),
        (json!("192.0.2.77"), "Subnet=192.0.2.0/24", true),
        (json!("arn:aws:kms:us-east-1:1:key/k77"), "KeyId=k77", false),
        (json!("INFREQUENT_ACCESS"), "Name=box", false),
        (json!("Enabled"), "On=true", false),
        (json!("2099-01-02T03:04:05Z"), "At=4070999045", false),
        (json!(2), "Version=2011-01-01", true),
        (json!(2), "Seconds=120", false),
        (json!(1), "Name=box", false),
        (json!(false), "Name=box", false),
        (json!([{"mode": "fast", "label": "alpha"}]), "Mode=fast", false),
    ] {
        let proved = rules(None, json!({"it": value}), json!({}), &[request("CreateBox", sent)]);
        assert_eq!(proved == [Rule::NeverSent], is_proved, "{value} in {sent}");
    }
}

#[test]
fn what_the_provider_has_decided_by_an_answer_or_after_a_refused_write_proves_nothing() {
    let (old, new) = (json!({"shelf": "alpha"}), json!({"shelf": "beta"}));
    let edit = |sent| rules(Some(old.clone()), new.clone(), old.clone(), &[sent]);
    assert_eq!(edit(request("GetBox", "Name=box")), [Rule::NoWrite]);
    assert_eq!(edit(request("GetShelf", "Name=beta")), []);
    let in_capitals = json!({"shelf": "BETA"});
    assert_eq!(rules(Some(old.clone()), new.clone(), in_capitals, &[request("GetBox", "")]), []);

    let create = |sent| rules(None, new.clone(), json!({}), &[sent]);
    assert_eq!(create(request("CreateBox", "Name=box")), [Rule::NeverSent]);
    assert_eq!(create(request("GetBox", "Name=box")), []);
    assert_eq!(create(Request { is_withheld: true, ..request("CreateBox", "Name=box") }), []);
}

#[test]
fn an_update_need_not_send_again_what_the_create_has_sent() {
    let (old, new) = (json!({"labels": ["alpha"]}), json!({"labels": ["alpha", "beta"]}));
    let edit = |state, sent| rules(Some(old.clone()), new.clone(), state, &[request("Add", sent)]);
    assert_eq!(edit(json!({"labels": ["beta"]}), "Label=beta"), []);
    assert_eq!(edit(old.clone(), "Name=box"), [Rule::NeverSent]);
}

#[test]
fn a_proved_diff_keeps_only_the_causes_that_are_proved() {
    let configuration = json!({"area": "north", "shelf": "beta"});
    let causes = diff(&configuration, &json!({}), &Schema::Any);
    let kept_and_taken = |sent: &str| {
        let (body, configuration) = (configuration.clone(), configuration.clone());
        let requests = vec![request("CreateBox", sent)];
        let apply = Apply { edited_from: None, configuration, body, requests };
        let symptom = Symptom::PerpetualDiff { replaces: false };
        let mut violation = Violation::new(Law::Converges, symptom, causes.clone());
        violation.proofs = apply.proofs(&causes, &Schema::Any);
        let taken = violation.take_unproved_causes();
        [violation.causes, taken].map(|them| Vec::from_iter(them.into_iter().map(|it| it.path)))
    };
    assert_eq!(kept_and_taken("Area=north"), [["shelf"], ["area"]]);
    assert_eq!(kept_and_taken("Area=north&Shelf=beta"), [vec!["area", "shelf"], vec![]]);
}
