//! The one path of every ECS call to a backend outside this process.
//!
//! It waits out throttling and checks each answer. The first failure is kept, and from then on
//! every call fails with it, so that nothing the subject does afterwards is held against it.

use super::answer::{Answer, Reading};
use super::aws::Fence;
use super::delays::Delays;
use super::emulator::conceal;
use super::ledger::{Ledger, REGISTER};
use super::wire::Wire;
use serde_json::Value;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use tokio::time::sleep;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// About a minute of pauses in all.
const ATTEMPTS_WHEN_THROTTLED: u32 = 18;
const ATTEMPTS_WHEN_AWS_FAILS: u32 = 5;

/// Ways to get an ECS, for when the backend has none.
pub(super) const WAYS_TO_ECS: &str = "\
LocalStack's ECS is a paid feature. Choose one:
  set LOCALSTACK_AUTH_TOKEN to a token whose plan includes ECS, and use LocalStack's own image
  --backend twin   the built-in ECS, which needs nothing and is closest to AWS
  --backend moto   a free emulator; --image picks another, such as MiniStack";

/// A backend under watch.
pub(super) struct Watch {
    /// How messages call the backend.
    name: String,
    /// What must never be printed.
    token: Option<String>,
    wire: Wire,
    /// On AWS, what keeps the calls to this run's own families.
    fence: Option<Fence>,
    ledger: Mutex<Ledger>,
    /// Emulators number revisions without a lock, and AWS turns concurrent attempts away.
    registering: tokio::sync::Mutex<()>,
    pub(super) delays: Delays,
    trouble: OnceLock<String>,
}

impl Watch {
    pub(super) fn new(
        name: String,
        token: Option<String>,
        wire: Wire,
        fence: Option<Fence>,
    ) -> Self {
        let (ledger, registering, delays, trouble) = Default::default();
        Self { name, token, wire, fence, ledger, registering, delays, trouble }
    }

    /// The backend's first failure, if it has failed.
    pub(super) fn trouble(&self) -> Option<&str> {
        self.trouble.get().map(String::as_str)
    }

    /// Keeps `failure`, which continues "the backend NAME", and gives the first failure's message.
    pub(super) fn fail(&self, failure: impl Display) -> String {
        let message = format!("the backend {} {failure}", self.name);
        self.trouble.get_or_init(|| conceal(&message, self.token.as_deref())).clone()
    }

    /// Makes a call. The answer is a success or a refusal that ECS could have given.
    pub(super) async fn call(&self, operation: &str, request: Value) -> Result<Answer, String> {
        let _timed = self.delays.begin();
        let _turn = if operation == REGISTER { Some(self.registering.lock().await) } else { None };
        if let Some(trouble) = self.trouble() {
            return Err(trouble.to_owned());
        }
        self.checked(operation, &request).await.map_err(|failure| self.fail(failure))
    }

    /// What the backend has said so far.
    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the calls so far went to a host of AWS.
    pub(super) fn reaches_aws(&self) -> bool {
        self.wire.reaches_aws()
    }

    /// Fails every later call, and removes what a run on AWS has registered.
    pub(super) async fn close(&self) -> Result<(), String> {
        self.fail("is closed");
        let Some(fence) = &self.fence else { return Ok(()) };
        let _no_write_under_way = self.registering.lock().await;
        fence.sweep(self).await
    }

    async fn checked(&self, operation: &str, request: &Value) -> Result<Answer, String> {
        self.ledger().expect(operation, request);
        let answer = match &self.fence {
            None => self.send(operation, request).await?,
            Some(fence) => {
                fence.reveal(self.send(operation, &fence.admit(operation, request.clone())?).await?)
            }
        };
        let verdict = match answer.read() {
            Reading::Accepted(body) => self.ledger().accepted(operation, request, &body),
            _ => self.ledger().refused(operation, request),
        };
        match verdict {
            Ok(()) => Ok(answer),
            Err(reason) => Err(format!("answered {operation} with nonsense: {reason} ({answer})")),
        }
    }

    /// Sends a call until it succeeds or is refused.
    ///
    /// AWS fails now and then by design, so its failures are retried. An emulator's are not: what
    /// it holds afterwards is unknown.
    pub(super) async fn send(&self, operation: &str, request: &Value) -> Result<Answer, String> {
        let attempts_on_failure = if self.fence.is_some() { ATTEMPTS_WHEN_AWS_FAILS } else { 1 };
        let (mut throttled, mut failed, mut pause) = (0, 0, FIRST_PAUSE);
        loop {
            let sent = self.wire.send(operation, request).await;
            let reading = sent.as_ref().ok().map(Answer::read);
            if let Some(fence) = &self.fence {
                fence.note(operation, request, reading.as_ref());
            }
            let failure = match (sent, reading) {
                (Ok(answer), Some(Reading::Accepted(_) | Reading::Refused { .. })) => {
                    return Ok(answer);
                }
                (Ok(answer), Some(Reading::Unimplemented)) => {
                    return Err(format!("has no ECS ({answer})\n{WAYS_TO_ECS}"));
                }
                (Ok(answer), Some(Reading::Throttled)) => {
                    throttled += 1;
                    format!("keeps throttling {operation} ({answer})")
                }
                (Ok(answer), Some(Reading::ServerError)) => {
                    failed += 1;
                    format!("answered {operation} with {answer}")
                }
                (Ok(answer), _) => return Err(format!("answered {operation} with {answer}")),
                (Err(cause), _) => {
                    failed += 1;
                    format!("did not answer {operation}: {cause}")
                }
            };
            if throttled >= ATTEMPTS_WHEN_THROTTLED || failed >= attempts_on_failure {
                return Err(failure);
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
