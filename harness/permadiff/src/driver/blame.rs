//! Whose fault it is when a call fails, and what tells one failure from another.
//!
//! Both engines give a failure the same site, and so the same id.

use super::{ResourceType, RunningProvider};
use permadiff_engine::{Failure, FailureKind, Fault, gist};
use permadiff_tfplugin::{Call, Diagnostic, Error, Step};
use serde_json::Value;

/// How the summaries start with which Terraform refuses a provider's answer.
const REFUSED_ANSWERS: [&str; 4] = [
    "Provider produced",
    "Provider returned",
    "Invalid provider response",
    "Failed to marshal plan",
];

/// What Go says when it cannot reach the proxy on port 0.
const DEAD_PROXY_ERROR: &str = "proxyconnect tcp: dial tcp 127.0.0.1:0";

/// Later words of an error tend to differ from one case to the next.
const WORDS_IN_SITE: usize = 16;

/// What an error that the provider reports means at this step.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rejection {
    /// The configuration is not acceptable.
    Refusal,
    /// The provider fails on a resource that it has made.
    Failure,
}

impl ResourceType {
    pub(super) fn blame<T>(
        &self,
        result: Result<T, Error>,
        rejection: Rejection,
        body: &Value,
    ) -> Result<T, Fault> {
        self.provider.check_backend(result.as_ref().err())?;
        result.map_err(|error| match error.to_string() {
            // It is permadiff that keeps a provider from reaching other hosts.
            message if message.contains(DEAD_PROXY_ERROR) && self.provider.is_explored() => {
                Fault::Refused(message)
            }
            message if message.contains(DEAD_PROXY_ERROR) => Fault::Environment(format!(
                "the provider tried to reach beyond its backend: {message}"
            )),
            // One type among hundreds must not end the run. The report has the reason.
            message
                if matches!(error, Error::Protocol { .. })
                    && self.provider.is_explored_on_emulator() =>
            {
                Fault::Refused(message)
            }
            _ => of_call(error, rejection, body),
        })
    }
}

impl RunningProvider {
    /// A backend that has failed explains anything, even a success.
    pub(super) fn check_backend(&self, error: Option<&Error>) -> Result<(), Fault> {
        if let Some(Error::Hung { timeout, .. }) = error {
            self.backend().account_for_hang(*timeout);
        }
        self.backend().failure().map_or(Ok(()), |failure| Err(Fault::Environment(failure)))
    }
}

/// Whose fault `error` is, where the provider was given `body`.
pub(super) fn of_call(error: Error, rejection: Rejection, body: &Value) -> Fault {
    let message = error.to_string();
    match error {
        Error::Cancelled => Fault::Interrupted,
        Error::Config(_) => Fault::Refused(message),
        Error::Rejected { .. } if rejection == Rejection::Refusal => Fault::Refused(message),
        Error::Rejected { call, diagnostics, .. } => {
            let words = |it: &Diagnostic| site_of_error(&it.summary, &it.detail, body);
            let failure =
                late_error(message, call, diagnostics.iter().map(words).min().unwrap_or_default());
            Failure { is_reported_by_provider: true, ..failure }.into()
        }
        Error::Inconsistent { call, summary, path, .. } => {
            let attribute = match path.as_ref().and_then(|path| path.0.first()) {
                Some(Step::Attribute(name)) => Some(name.as_str()),
                _ => None,
            };
            late_error(message, call, site_of_answer(summary, attribute)).into()
        }
        Error::Hung { call, .. } => {
            Failure::new(FailureKind::Hang, message, vec![call.to_string()]).into()
        }
        Error::Crashed(crash) => {
            let frames = crash.frames.into_iter().map(|frame| frame.function).collect();
            Failure::new(FailureKind::Crash, message, frames).into()
        }
        _ => Fault::Environment(message),
    }
}

/// Whose fault the errors in the real program's `message` are.
pub(super) fn of_program(message: String, rejection: Rejection, body: &Value) -> Fault {
    let mut sites = Vec::new();
    for diagnostic in message.split("\nError: ").skip(1) {
        let (summary, rest) = diagnostic.split_once('\n').unwrap_or((diagnostic, ""));
        // The lines that quote the configuration are indented.
        let detail = Vec::from_iter(rest.lines().filter(|line| !line.starts_with(' '))).join(" ");
        if REFUSED_ANSWERS.iter().any(|start| summary.starts_with(start)) {
            return late_error(
                message.clone(),
                Call::Apply,
                site_of_answer(summary, attribute_in(&detail)),
            )
            .into();
        }
        sites.push(site_of_error(summary, &detail, body));
    }
    match rejection {
        Rejection::Refusal => Fault::Refused(message),
        Rejection::Failure => {
            late_error(message, Call::Apply, sites.into_iter().min().unwrap_or_default()).into()
        }
    }
}

fn late_error(message: String, call: Call, site: String) -> Failure {
    Failure { site, ..Failure::new(FailureKind::ErrorAfterWrite, message, vec![call.to_string()]) }
}

fn site_of_error(summary: &str, detail: &str, body: &Value) -> String {
    let words = gist(&format!("{summary} {detail}"), body);
    Vec::from_iter(words.split(' ').take(WORDS_IN_SITE)).join(" ")
}

/// The program names the attribute in a fixed way only in its details of a plan or a result that
/// differs from what was promised.
fn site_of_answer(summary: &str, attribute: Option<&str>) -> String {
    let summary = summary.split(':').next().unwrap_or(summary);
    match attribute {
        Some(name) if summary.starts_with(REFUSED_ANSWERS[0]) => format!("{summary}: {name}"),
        _ => summary.to_owned(),
    }
}

/// The top-level attribute in the first path of `detail`, as in `.size` or `a.b[0].size[1]`.
fn attribute_in(detail: &str) -> Option<&str> {
    if let Some((_, rest)) = detail.split_once("cty.GetAttrStep{Name:\"") {
        return rest.split('"').next();
    }
    let (_, rest) = ["invalid value for ", "new value for ", "new value: "]
        .iter()
        .find_map(|it| detail.split_once(it))?;
    // A resource that has vanished is "root object" or "Root resource", and has no attribute.
    let path = rest.split(':').next().filter(|it| !it.to_lowercase().starts_with("root "))?;
    let step = path.split('.').nth(if path.starts_with('.') { 1 } else { 2 })?;
    step.split(['[', ' ']).next()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tofu;

    #[test]
    fn a_resource_that_vanishes_in_apply_has_its_own_type_and_no_attribute() {
        let errors = "Error: Provider produced inconsistent result after apply\n\n\
            When applying changes to\nshop_order_line.one, provider\n\"shop\" produced an unexpected\n\
            new value: root object was present, but now absent.\n\nThis is a bug. Report it.";
        let reported =
            tofu::Failure::Reported { command: "tofu apply".into(), errors: errors.into() };
        assert_eq!(reported.resource_type().as_deref(), Some("shop_order_line"));
        let fault = of_program(reported.to_string(), Rejection::Refusal, &Value::Null);
        let Fault::ProviderFailed(failure) = fault else { panic!("{fault}") };
        assert_eq!(failure.site, "Provider produced inconsistent result after apply");
    }
}
