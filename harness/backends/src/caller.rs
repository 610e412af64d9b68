//! Moves ARNs from the made-up account to the caller's on their way to AWS, and back again.
//!
//! ECS refuses a role of another account. Generated cases, stand-ins and scenarios name the made-up
//! one, and keep it, so that a finding is the same in every account and reveals none.

use super::answer::{Answer, Reading};
use permadiff_ecs::twin::ACCOUNT;
use permadiff_engine::json::change_strings;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

pub(super) struct Caller {
    account: String,
    partition: String,
    /// What was moved in each revision, by its ARN. One that names the caller's account itself
    /// must come back as it is.
    revisions: Mutex<HashMap<String, Moved>>,
}

/// The ARNs of one registration as they were given, by what was sent in their place.
#[derive(Default)]
pub(super) struct Moved(HashMap<String, String>);

impl Caller {
    pub(super) fn new(account: String, partition: String) -> Self {
        Self { account, partition, revisions: Mutex::default() }
    }

    /// Moves the ARNs in a task definition. Tags are left, since other operations read them too.
    pub(super) fn move_arns(&self, definition: &mut Value) -> Moved {
        let (given, moved) = (definition.to_string(), RefCell::new(HashMap::new()));
        let members = definition.as_object_mut().into_iter().flatten();
        for (_, member) in members.filter(|(name, _)| *name != "tags") {
            change_strings(member, &|text| {
                // If the definition has both forms of an ARN, they could not be told apart again.
                let is_new = |own: &String| !given.contains(&Value::from(&**own).to_string());
                if let Some(own) = self.own_arn(text).filter(is_new) {
                    moved.borrow_mut().insert(own.clone(), std::mem::replace(text, own));
                }
            });
        }
        Moved(moved.into_inner())
    }

    /// `answer` with the ARNs as they were given. `moved` is what was moved in its own request.
    pub(super) fn restore(&self, answer: Answer, moved: Moved) -> Answer {
        let mut body = match answer.read() {
            Reading::Accepted(body) => body,
            Reading::Refused { code, message } if !moved.0.is_empty() => {
                let restore =
                    |text: String, (own, given): (&String, &String)| text.replace(own, given);
                return Answer::error(&code, &moved.0.iter().fold(message, restore));
            }
            _ => return answer,
        };
        let Some(arn) = body["taskDefinition"]["taskDefinitionArn"].as_str() else { return answer };
        let mut revisions = self.revisions.lock().unwrap_or_else(PoisonError::into_inner);
        if !moved.0.is_empty() {
            revisions.insert(arn.to_owned(), moved);
        }
        let Some(Moved(moved)) = revisions.get(arn) else { return answer };
        change_strings(&mut body["taskDefinition"], &|text| {
            if let Some(given) = moved.get(text) {
                text.clone_from(given);
            }
        });
        Answer { body: body.to_string().into_bytes(), ..answer }
    }

    fn own_arn(&self, text: &str) -> Option<String> {
        let Self { account, partition, .. } = self;
        match text.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", _, service, region, ACCOUNT, resource] => {
                Some(format!("arn:{partition}:{service}:{region}:{account}:{resource}"))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const MADE_UP: &str = "arn:aws:iam::123456789012:role/task";
    const OWN: &str = "arn:aws-cn:iam::999988887777:role/task";

    fn caller() -> Caller {
        Caller::new("999988887777".into(), "aws-cn".into())
    }

    fn stored(definition: &Value) -> Answer {
        Answer { status: 200, body: json!({"taskDefinition": definition}).to_string().into() }
    }

    #[test]
    fn each_revision_comes_back_as_it_was_given() {
        let caller = caller();
        let roles = [
            ([MADE_UP, MADE_UP], [OWN, OWN]),
            ([OWN, OWN], [OWN, OWN]),
            ([OWN, MADE_UP], [OWN, MADE_UP]),
        ];
        for (revision, (given, expected)) in roles.into_iter().enumerate() {
            let definition = |[task, execution]: [&str; 2]| {
                json!({"taskDefinitionArn": format!("a:{revision}"), "taskRoleArn": task,
                    "executionRoleArn": execution, "tags": [{"key": "role", "value": "a"}]})
            };
            let (given, mut sent) = (definition(given), definition(given));
            let moved = caller.move_arns(&mut sent);
            assert_eq!(sent, definition(expected));
            assert_eq!(caller.restore(stored(&sent), moved).read(), stored(&given).read());
            let described = caller.restore(stored(&sent), Moved::default());
            assert_eq!(described.read(), stored(&given).read());
        }
    }

    #[test]
    fn a_refusal_quotes_the_arn_as_it_was_given() {
        let caller = caller();
        let moved = caller.move_arns(&mut json!({"taskRoleArn": MADE_UP}));
        let refusal =
            |arn| Answer::error("AccessDeniedException", &format!("iam:PassRole on {arn}"));
        assert_eq!(caller.restore(refusal(OWN), moved).read(), refusal(MADE_UP).read());
    }
}
