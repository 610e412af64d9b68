//! The one path of every ECS call to a backend outside this process.
//!
//! It paces the calls to AWS, waits out throttling and checks each answer. The first failure is
//! kept, and from then on every call fails with it, so that the provider is not blamed for what
//! follows.

mod sweep;

use super::answer::{Answer, Reading};
use super::caller::{Caller, Moved};
use super::delays::Delays;
use super::emulator::{WAYS_TO_ECS, conceal};
use super::fence::Fence;
use super::ledger::{DEREGISTER, DESCRIBE, Ledger, REGISTER};
use super::limiter::Limiter;
use super::operation::Operation;
use super::unique_name;
use super::wire::Wire;
use permadiff_common::terminal;
use serde_json::{Value, json};
use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::Duration;
use tokio::time::sleep;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// About a minute of pauses in all.
const ATTEMPTS_WHEN_THROTTLED: u32 = 18;
const ATTEMPTS_WHEN_AWS_FAILS: u32 = 5;
const ATTEMPTS_WHEN_COLD: u32 = 3;

pub(super) enum Upstream {
    /// The token must never be printed.
    Emulator { token: Option<String>, skips_server_errors: bool },
    /// The fence keeps the calls to this run's own families.
    Aws { fence: Fence, caller: Caller, limiter: Arc<Limiter> },
}

/// Why a call neither succeeded nor was refused.
pub(super) struct CallError {
    /// Worded to follow "the backend NAME", as in "did not answer".
    message: String,
    is_server_error: bool,
}

impl From<CallError> for String {
    fn from(call_error: CallError) -> Self {
        call_error.message
    }
}

pub(super) struct Monitor {
    name: String,
    wire: Wire,
    upstream: Upstream,
    skip_noted: Once,
    ledger: Mutex<Ledger>,
    /// Emulators number revisions without a lock, and AWS turns concurrent attempts away.
    registering: tokio::sync::Mutex<()>,
    pub(super) delays: Delays,
    failure: OnceLock<String>,
    is_forgiving: AtomicBool,
}

impl Monitor {
    pub(super) fn new(name: String, wire: Wire, upstream: Upstream) -> Self {
        Self {
            name,
            wire,
            upstream,
            skip_noted: Once::new(),
            ledger: Mutex::default(),
            registering: tokio::sync::Mutex::default(),
            delays: Delays::default(),
            failure: OnceLock::new(),
            is_forgiving: AtomicBool::new(false),
        }
    }

    pub(super) fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// Records `failure` unless there is an earlier one, and gives the message of the first.
    /// `failure` is worded to follow "the backend NAME".
    pub(super) fn fail(&self, failure: impl Display) -> String {
        self.failure.get_or_init(|| self.message(failure)).clone()
    }

    /// Stops keeping the failures of calls, except on AWS, where one must end the run.
    pub(super) fn forgive_failures(&self) {
        let is_emulator = matches!(self.upstream, Upstream::Emulator { .. });
        self.is_forgiving.store(is_emulator, Ordering::Relaxed);
    }

    fn message(&self, failure: impl Display) -> String {
        let token = match &self.upstream {
            Upstream::Emulator { token, .. } => token.as_deref(),
            Upstream::Aws { .. } => None,
        };
        conceal(&format!("the backend {} {failure}", self.name), token)
    }

    /// Makes a call. The answer is a success or a refusal that ECS could have given.
    pub(super) async fn call(&self, operation: &str, request: Value) -> Result<Answer, String> {
        let _timed = self.delays.begin();
        let _turn = if operation == REGISTER { Some(self.registering.lock().await) } else { None };
        if let Some(failure) = self.failure() {
            return Err(failure.to_owned());
        }
        self.checked(operation, &request).await.map_err(|failure| {
            let is_forgiven = self.is_forgiving.load(Ordering::Relaxed);
            if is_forgiven { self.message(failure) } else { self.fail(failure) }
        })
    }

    /// Gives an emulator that has just started longer than usual to load its ECS.
    pub(super) async fn warm_up(&self) {
        let request = json!({"taskDefinition": unique_name()});
        for _ in 0..ATTEMPTS_WHEN_COLD {
            if self.wire.send(DESCRIBE, &request).await.is_ok() {
                break;
            }
        }
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn reaches_aws(&self) -> bool {
        self.wire.reaches_aws()
    }

    /// Fails every later call, and removes what a run on AWS has registered.
    pub(super) async fn close(&self) -> Result<(), String> {
        self.fail("is closed");
        let Some(fence) = self.fence() else { return Ok(()) };
        let _no_write_under_way = self.registering.lock().await;
        sweep::sweep(self, fence).await
    }

    fn fence(&self) -> Option<&Fence> {
        match &self.upstream {
            Upstream::Aws { fence, .. } => Some(fence),
            Upstream::Emulator { .. } => None,
        }
    }

    async fn checked(&self, operation: &str, request: &Value) -> Result<Answer, String> {
        self.ledger().expect(operation, request);
        let answer = match &self.upstream {
            Upstream::Emulator { .. } if operation == REGISTER => {
                self.register_on_emulator(request).await?
            }
            Upstream::Emulator { .. } => self.send(operation, request).await?,
            Upstream::Aws { fence, caller, .. } => {
                let mut sent = fence.admit(operation, request.clone())?;
                let moved = if operation == REGISTER {
                    caller.move_arns(&mut sent)
                } else {
                    Moved::default()
                };
                fence.reveal(caller.restore(self.send(operation, &sent).await?, moved))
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

    /// Registers `request`. Where allowed, one on which the emulator always fails counts as refused.
    async fn register_on_emulator(&self, request: &Value) -> Result<Answer, String> {
        let failure = match self.send(REGISTER, request).await {
            Err(failure) if failure.is_server_error => failure.message,
            sent => return Ok(sent?),
        };
        if !matches!(self.upstream, Upstream::Emulator { skips_server_errors: true, .. }) {
            return Err(format!(
                "{failure}\nIf it fails only on certain definitions, --skip-server-errors goes on \
                 without them."
            ));
        }
        if !self.fails_only_on(request).await {
            return Err(failure);
        }
        self.skip_noted.call_once(|| {
            terminal::note(terminal::inert(&format!(
                "the backend {} fails on some definitions every time; they count as rejected",
                self.name
            )));
        });
        Ok(Answer::error("ClientException", "the emulator has a server error on this definition"))
    }

    /// Whether `request` fails again, before and after a plain definition succeeds twice. A backend
    /// that is down, or fails now and then, does not follow that pattern.
    async fn fails_only_on(&self, request: &Value) -> bool {
        let fails = async || self.send(REGISTER, request).await.is_err_and(|it| it.is_server_error);
        let plain_succeeds = async || {
            let container = json!({"name": "app", "image": "nginx", "memory": 64});
            let plain = json!({"family": unique_name(), "containerDefinitions": [container]});
            let sent = self.send(REGISTER, &plain).await.map(|answer| answer.read());
            let Ok(Reading::Accepted(answer)) = sent else { return false };
            let arn = &answer["taskDefinition"]["taskDefinitionArn"];
            self.send(DEREGISTER, &json!({"taskDefinition": arn})).await.is_ok()
        };
        fails().await && plain_succeeds().await && plain_succeeds().await && fails().await
    }

    /// Sends a call until it succeeds or is refused. On AWS, every attempt waits for its turn.
    ///
    /// AWS fails now and then by design, so its failures are retried. An emulator's are not: what
    /// it holds afterwards is unknown.
    pub(super) async fn send(&self, operation: &str, request: &Value) -> Result<Answer, CallError> {
        let attempts_on_failure = if self.fence().is_some() { ATTEMPTS_WHEN_AWS_FAILS } else { 1 };
        let (mut throttled, mut failed, mut pause) = (0, 0, FIRST_PAUSE);
        loop {
            if let Upstream::Aws { limiter, .. } = &self.upstream {
                let known = Operation::named(operation)
                    .map_err(|message| CallError { message, is_server_error: false })?;
                sleep(limiter.book(known.quota)).await;
            }
            let sent = self.wire.send(operation, request).await;
            let reading = sent.as_ref().ok().map(Answer::read);
            if let Some(fence) = self.fence() {
                fence.note(operation, request, reading.as_ref());
            }
            let is_server_error = reading == Some(Reading::ServerError);
            let call_error = |message| Err(CallError { message, is_server_error });
            let failure = match (sent, reading) {
                (Ok(answer), Some(Reading::Accepted(_) | Reading::Refused { .. })) => {
                    return Ok(answer);
                }
                (Ok(answer), Some(Reading::Unimplemented)) => {
                    return call_error(format!("has no ECS ({answer})\n{WAYS_TO_ECS}"));
                }
                (Ok(answer), Some(Reading::Throttled)) => {
                    throttled += 1;
                    format!("keeps throttling {operation} ({answer})")
                }
                (Ok(answer), Some(Reading::ServerError)) => {
                    failed += 1;
                    format!("answered {operation} with {answer}")
                }
                (Ok(answer), _) => {
                    return call_error(format!("answered {operation} with {answer}"));
                }
                (Err(cause), _) => {
                    failed += 1;
                    format!("did not answer {operation}: {cause}")
                }
            };
            if throttled >= ATTEMPTS_WHEN_THROTTLED || failed >= attempts_on_failure {
                return call_error(failure);
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limiter::tests::{on_fake_clock, quota};
    use crate::wire::connector;
    use aws_smithy_http_client::proxy::ProxyConfig;
    use axum::http::StatusCode;
    use std::sync::atomic::AtomicU32;

    #[tokio::test]
    async fn every_attempt_on_aws_takes_a_turn_of_the_limiter() {
        static ATTEMPTS: AtomicU32 = AtomicU32::new(0);
        let answer = async || match ATTEMPTS.fetch_add(1, Ordering::Relaxed) {
            0 => (StatusCode::TOO_MANY_REQUESTS, "{}"),
            1 => (StatusCode::INTERNAL_SERVER_ERROR, "{}"),
            _ => (StatusCode::OK, "{}"),
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());

        let limiter = Arc::new(on_fake_clock("1000".parse().unwrap()));
        let upstream = Upstream::Aws {
            fence: Fence::new("run-".into(), 1),
            caller: Caller::new("999988887777".into(), "aws".into()),
            limiter: Arc::clone(&limiter),
        };
        let wire = Wire::to_emulator(&url, "us-east-1", connector(ProxyConfig::disabled()));
        let monitor = Monitor::new("aws".into(), wire, upstream);
        monitor.call(crate::ledger::DELETE, json!({})).await.unwrap();
        assert_eq!(limiter.book(quota(crate::ledger::DELETE)), Duration::from_millis(3));
    }
}
