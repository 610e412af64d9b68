//! The texts to try for an attribute that holds JSON, made from the shape that the hints give.

use super::distinct;
use crate::hints::Document;
use serde_json::Value;

impl Document {
    /// The least document, then that with each other member, then with each of those left empty,
    /// and last the whole.
    pub(super) fn texts(&self) -> Vec<Value> {
        let grown = grown(&self.least, &self.most, &|member| Some(member.clone()));
        let emptied = self::grown(&self.least, &self.most, &emptied);
        let all = [self.least.clone()].into_iter().chain(grown).chain(emptied);
        distinct(all.chain([self.most.clone()]).map(|document| document.to_string().into()))
    }
}

/// `least` with one member of `most` that it lacks, in the form that `change` gives it.
fn grown(least: &Value, most: &Value, change: &dyn Fn(&Value) -> Option<Value>) -> Vec<Value> {
    let mut all = Vec::new();
    match (least, most) {
        (Value::Object(own), Value::Object(members)) => {
            for (key, member) in members {
                let values = match own.get(key) {
                    Some(inner) => grown(inner, member, change),
                    None => Vec::from_iter(change(member)),
                };
                for value in values {
                    let mut larger = own.clone();
                    larger.insert(key.clone(), value);
                    all.push(larger.into());
                }
            }
        }
        (Value::Array(own), Value::Array(items)) => {
            for (index, (inner, item)) in own.iter().zip(items).enumerate() {
                for value in grown(inner, item, change) {
                    let mut larger = own.clone();
                    larger[index] = value;
                    all.push(larger.into());
                }
            }
        }
        _ => {}
    }
    all
}

fn emptied(member: &Value) -> Option<Value> {
    Some(match member {
        Value::Array(_) => Value::Array(Vec::new()),
        Value::Object(_) => Value::Object(serde_json::Map::new()),
        Value::String(_) => "".into(),
        Value::Bool(_) => false.into(),
        Value::Number(_) => 0.into(),
        Value::Null => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_member_is_tried_alone_and_empty_at_any_depth() {
        let least = json!({"rules": [{"port": 1}]});
        let most = json!({"rules": [{"port": 2, "open": true}], "labels": ["a"]});
        let expected = [
            least.clone(),
            json!({"rules": [{"port": 1, "open": true}]}),
            json!({"rules": [{"port": 1}], "labels": ["a"]}),
            json!({"rules": [{"port": 1, "open": false}]}),
            json!({"rules": [{"port": 1}], "labels": []}),
            most.clone(),
        ];
        assert_eq!(Document { least, most }.texts(), expected.map(|it| json!(it.to_string())));
    }
}
