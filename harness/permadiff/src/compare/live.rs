//! A running backend as one side of a comparison.

use permadiff_backends::AwsBackend;
use permadiff_ecs::compare::Outcome;
use permadiff_ecs::family;
use permadiff_ecs::twin::ACCOUNT;
use permadiff_engine::{Fault, Variant};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;

/// How many answers are remembered. Gaps shrink through many of the same small requests.
const REMEMBERED: usize = 4096;

/// A backend that has shown that it stores a task definition.
pub(crate) struct LiveBackend {
    backend: Arc<dyn AwsBackend>,
    /// Takes the place of the twin's in requests, since AWS refuses another account's roles.
    account: String,
    answers: HashMap<String, Outcome>,
}

impl LiveBackend {
    pub(crate) fn open(backend: Arc<dyn AwsBackend>) -> Result<Self, Fault> {
        let account = account_of(backend.as_ref())?;
        backend.forgive_failures();
        Ok(Self { backend, account, answers: HashMap::new() })
    }

    pub(super) fn answer(&mut self, request: &Value) -> Result<Outcome, Fault> {
        let text = request.to_string();
        if let Some(known) = self.answers.get(&text) {
            return Ok(known.clone());
        }
        let sent = serde_json::from_str(&text.replace(ACCOUNT, &self.account));
        let outcome = self.attempt(sent.as_ref().unwrap_or(request))?;
        if self.answers.len() >= REMEMBERED {
            self.answers.clear();
        }
        self.answers.insert(text, outcome.clone());
        Ok(outcome)
    }

    /// A failure is the request's doing only if the backend stores a plain definition, fails on
    /// the request a second time, and is still well after that. Any other ends the run.
    fn attempt(&self, request: &Value) -> Result<Outcome, Fault> {
        match self.round_trip(request) {
            Err(Fault::Environment(failure)) => {
                let is_well = || account_of(self.backend.as_ref()).is_ok();
                if is_well() && self.round_trip(request).is_err() && is_well() {
                    Ok(Outcome::Failed(failure))
                } else {
                    Err(Fault::Environment(failure))
                }
            }
            other => other,
        }
    }

    fn round_trip(&self, request: &Value) -> Result<Outcome, Fault> {
        match self.backend.task_definitions(Variant::Usual).round_trip(request) {
            Ok(answer) => Ok(Outcome::stored(answer)),
            Err(Fault::Refused(message)) => {
                Ok(Outcome::Refused(message.replace(&self.account, ACCOUNT)))
            }
            Err(fault) => Err(fault),
        }
    }
}

/// Registers the plainest of definitions, and reads the account from its ARN.
fn account_of(backend: &dyn AwsBackend) -> Result<String, Fault> {
    let container = json!({"name": "app", "image": "busybox", "memory": 64});
    let request = json!({"family": "control", "containerDefinitions": [container]});
    let sandbox = backend.task_definitions(Variant::Usual);
    let request = family::with_prefix(&request, sandbox.prefix());
    let arn = sandbox.register(&request).map_err(|fault| match fault {
        Fault::Refused(message) => Fault::Environment(format!(
            "the backend {} refuses even a minimal task definition: {message}",
            backend.name()
        )),
        other => other,
    })?;
    sandbox.read(&arn)?;
    let is_account =
        |id: &&str| id.len() == ACCOUNT.len() && id.bytes().all(|it| it.is_ascii_digit());
    Ok(arn.split(':').nth(4).filter(is_account).unwrap_or(ACCOUNT).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use permadiff_backends::TaskDefinitions;
    use permadiff_ecs::reference::Registry;
    use permadiff_engine::schema::Schema;
    use permadiff_engine::{Backend, Fidelity, Sandbox};
    use std::sync::Mutex;

    const OWN: &str = "999988887777";

    /// Stores one definition as it is, and like AWS takes no role of another account.
    #[derive(Default)]
    struct OtherAccount(Mutex<Value>);

    impl Backend for OtherAccount {
        fn name(&self) -> String {
            "other".into()
        }

        fn fidelity(&self) -> Fidelity {
            Fidelity::Emulator
        }

        fn provider_configuration(&self, _: &Schema) -> Value {
            Value::Null
        }
    }

    impl Registry for OtherAccount {
        fn round_trip(&self, request: &Value, variant: Variant) -> Result<Value, Fault> {
            self.task_definitions(variant).round_trip(request)
        }
    }

    impl AwsBackend for OtherAccount {
        fn task_definitions(&self, _: Variant) -> Box<dyn TaskDefinitions + '_> {
            Box::new(self)
        }
    }

    impl Sandbox for &OtherAccount {
        fn prefix(&self) -> &str {
            "t-"
        }

        fn read(&self, arn: &str) -> Result<Value, Fault> {
            self.describe(arn)
        }

        fn writes(&self) -> usize {
            0
        }
    }

    impl TaskDefinitions for &OtherAccount {
        fn register(&self, request: &Value) -> Result<String, Fault> {
            if request.to_string().contains(ACCOUNT) {
                return Err(Fault::Refused("Role is not valid".into()));
            }
            self.0.lock().unwrap().clone_from(request);
            Ok(format!("arn:aws:ecs:us-east-1:{OWN}:task-definition/t-a:1"))
        }

        fn describe(&self, _: &str) -> Result<Value, Fault> {
            Ok(self.0.lock().unwrap().clone())
        }
    }

    #[test]
    fn a_role_goes_out_in_the_backends_account_and_comes_back_in_the_twins() {
        let request =
            json!({"family": "a", "taskRoleArn": format!("arn:aws:iam::{ACCOUNT}:role/r")});
        let mut live = LiveBackend::open(Arc::new(OtherAccount::default())).unwrap();
        assert_eq!(live.answer(&request).unwrap(), Outcome::Stored(request));
    }
}
