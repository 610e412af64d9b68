//! What the table's verdict on an edit rests on.

use super::{judge, meaning};
use crate::request_for;
use crate::twin::{self, Effect, Rule, Rules};
use permadiff_engine::diff::{Difference, Form};
use permadiff_engine::finding::Evidence;
use permadiff_engine::investigate::Support;
use permadiff_engine::model::Meaning;
use serde_json::Value;

/// The rules that show the edit to mean nothing. Any other verdict comes from the API reference.
pub(crate) fn support(before: &Value, after: &Value) -> Support {
    let Some(rules) = rules_behind(before, after) else {
        return Support::from(Evidence::Documented);
    };
    let weakest = rules.iter().map(|rule| Evidence::from(rule.confidence)).min();
    let rules = rules.iter().map(|rule| rule.id.to_owned()).collect();
    Support { rules, ..Support::from(weakest.unwrap_or(Evidence::Recorded)) }
}

fn rules_behind(before: &Value, after: &Value) -> Option<Vec<&'static Rule>> {
    if meaning(before, after) != Meaning::Meaningless {
        return None;
    }
    let (usual, requests) = (Rules::default().lenient(), [before, after].map(request_for));
    let is_stored_alike =
        |rules: &Rules| twin::register(&requests[0], rules) == twin::register(&requests[1], rules);
    if is_stored_alike(&usual) {
        let rewriting = twin::all_rules().filter(|rule| rule.effect() == Effect::Rewrites);
        return Some(rewriting.filter(|rule| !is_stored_alike(&usual.without(rule.id))).collect());
    }
    if !judge(before, after).iter().all(|(difference, _)| is_of_an_empty_value(difference)) {
        return None;
    }
    Some(Vec::from_iter(twin::rule("explicit-empties-echoed")))
}

fn is_of_an_empty_value(difference: &Difference) -> bool {
    difference.before.iter().chain(&difference.after).all(|value| Form::of(value) == Form::Empty)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_verdict_is_as_firm_as_its_source() {
        let before = json!({"family": "f", "containerDefinitions": [
            {"name": "a", "image": "i", "memory": 8}
        ]});
        let of_adding = |key: &str, value: Value| {
            let mut after = before.clone();
            after["containerDefinitions"][0][key] = value;
            let Support { evidence, rules, .. } = support(&before, &after);
            (evidence, rules.join(" "))
        };
        let recorded = |rule: &str| (Evidence::Recorded, rule.to_owned());
        assert_eq!(of_adding("dockerLabels", json!({})), recorded("explicit-empties-echoed"));
        assert_eq!(of_adding("essential", json!(true)), recorded("essential-default-true"));
        assert_eq!(of_adding("user", json!("nobody")), (Evidence::Documented, String::new()));
    }
}
