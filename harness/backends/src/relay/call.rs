//! One call to any service of AWS, in whichever protocol that speaks.

use super::{header, status};
use crate::answer::Answer;
use crate::aws_provider;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method};
use axum::response::{IntoResponse, Response};
use permadiff_engine::wire::Request;
use serde_json::Value;
use url::form_urlencoded;

/// How the names of operations start that change nothing.
const READS: [&str; 7] = ["Get", "Describe", "List", "Head", "BatchGet", "Search", "Lookup"];

/// These say nothing about the resource.
const TRANSPORT_HEADERS: [&str; 12] = [
    "accept",
    "amz-sdk-",
    "authorization",
    "connection",
    "content-length",
    "host",
    "proxy-",
    "smithy-",
    "user-agent",
    "x-amz-content-sha256",
    "x-amz-date",
    "x-amz-target",
];

/// The code of the error that stands for an emulator's failure. No client retries it.
const FAILED: &str = "EmulatorFailed";

pub(super) struct Call {
    pub(super) name: String,
    protocol: Protocol,
    pub(super) process: Option<u64>,
    pub(super) resource: Option<u64>,
    pub(super) request: Request,
}

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Json,
    Query,
    /// Its bodies may be anything, as those of S3 are.
    Rest,
    Cbor,
}

impl Call {
    pub(super) fn of(parts: &Parts, body: &[u8]) -> Self {
        let (path, headers) = (parts.uri.path(), &parts.headers);
        let is_form = header(headers, "content-type").contains("x-www-form-urlencoded");
        let action = form_urlencoded::parse(body).find(|(key, _)| is_form && key == "Action");
        let (name, protocol) = match (header(headers, "x-amz-target").rsplit_once('.'), action) {
            (Some((_, name)), _) => (name.to_owned(), Protocol::Json),
            (_, Some((_, name))) => (name.into_owned(), Protocol::Query),
            _ => match path
                .rsplit_once("/operation/")
                .filter(|_| headers.contains_key("smithy-protocol"))
            {
                Some((_, name)) => (name.to_owned(), Protocol::Cbor),
                None => (format!("{} {}", parts.method, pairs(path.as_bytes())), Protocol::Rest),
            },
        };
        let only_reads = match protocol {
            Protocol::Rest => matches!(parts.method, Method::GET | Method::HEAD),
            _ => READS.iter().any(|verb| name.starts_with(verb)),
        };
        let is_packed = headers.contains_key("content-encoding");
        let text = match serde_json::from_slice::<Value>(body) {
            // Reading it undoes escapes such as `\u003c`.
            Ok(document) => document.to_string(),
            Err(_) if protocol == Protocol::Query => pairs(body),
            Err(_) => String::from_utf8_lossy(body).into_owned(),
        };
        let query = pairs(parts.uri.query().unwrap_or_default().as_bytes());
        let request = Request {
            operation: name.clone(),
            may_write: !only_reads,
            text: format!("{text} {query} {}", own_headers(headers, protocol)),
            is_binary: protocol == Protocol::Cbor,
            // What cannot be read can prove nothing.
            failure: is_packed.then(String::new),
            is_withheld: false,
        };
        let process = aws_provider::process_in(header(headers, "authorization"));
        let resource = aws_provider::resource_in(header(headers, "user-agent"));
        Self { name, protocol, process, resource, request }
    }

    /// Whether the service itself could have given `answer`.
    pub(super) fn could_get(&self, answer: &Answer) -> bool {
        let body = answer.body.trim_ascii();
        answer.status < 500
            && match self.protocol {
                Protocol::Json if body.is_empty() => answer.status == 200,
                Protocol::Json => {
                    serde_json::from_slice(body).is_ok_and(|it: Value| it.is_object())
                }
                Protocol::Query => body.ends_with(b"Response>") || body.ends_with(b"/>"),
                // An emulator's web framework answers so for a path that it does not know.
                Protocol::Rest | Protocol::Cbor => {
                    let is_page =
                        body.get(..9).is_some_and(|it| it.eq_ignore_ascii_case(b"<!doctype"));
                    answer.status < 400
                        || !(is_page || body.eq_ignore_ascii_case(b"Not yet implemented"))
                }
            }
    }

    /// An error that ends this one call. A client that cannot read it fails all the same.
    pub(super) fn refusal(&self, message: &str) -> Response {
        let mut answer = Answer::error(FAILED, message);
        if self.protocol == Protocol::Query {
            let error = format!("<Error><Code>{FAILED}</Code></Error>");
            answer.body = format!("<ErrorResponse>{error}</ErrorResponse>").into_bytes();
            return (status(&answer), [(CONTENT_TYPE, "text/xml")], answer.body).into_response();
        }
        super::ecs_response(answer)
    }
}

/// The names and values of a form or a query, without their escapes.
fn pairs(encoded: &[u8]) -> String {
    let pair = |(key, value): (std::borrow::Cow<str>, std::borrow::Cow<str>)| {
        if value.is_empty() { key.into_owned() } else { format!("{key}={value}") }
    };
    Vec::from_iter(form_urlencoded::parse(encoded).map(pair)).join(" ")
}

/// Only the REST protocols put a resource's values into headers.
fn own_headers(headers: &HeaderMap, protocol: Protocol) -> String {
    let own = headers.iter().filter(|(name, _)| {
        protocol == Protocol::Rest
            && !TRANSPORT_HEADERS.iter().any(|it| name.as_str().starts_with(it))
    });
    let line = |(name, value): (_, &axum::http::HeaderValue)| {
        format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()))
    };
    Vec::from_iter(own.map(line)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(method: &str, uri: &str, header: (&str, &str), body: &str) -> Request {
        let request =
            axum::http::Request::builder().method(method).uri(uri).header(header.0, header.1);
        Call::of(&request.body(()).unwrap().into_parts().0, body.as_bytes()).request
    }

    #[test]
    fn each_protocol_tells_a_read_from_a_write_and_has_its_escapes_undone() {
        let form = ("content-type", "application/x-www-form-urlencoded");
        let calls = [
            call("POST", "/", form, "Action=CreateBox&Label=a%3Ab+c"),
            call("POST", "/", ("x-amz-target", "Boxes.DescribeBox"), r#"{"Label": "a\u003ab c"}"#),
            call("PUT", "/box?tag=a%3Ab+c", ("accept", "*"), ""),
            call("GET", "/box", ("x-amz-meta-label", "a:b c"), ""),
            call(
                "POST",
                "/service/Boxes/operation/ListBoxes",
                ("smithy-protocol", "cbor"),
                "a:b c",
            ),
        ];
        assert_eq!(calls.each_ref().map(|it| it.may_write), [true, false, true, false, false]);
        assert!(calls.iter().all(|it| it.text.contains("a:b c")), "{calls:?}");
    }
}
