//! The task definition API as a state machine: a request in, a response out.

mod definitions;
mod listing;
mod store;
mod tags;

use super::{ACCOUNT, Exception, Refusal, Rules, decode};
use permadiff_engine::schema::{Attribute, Schema};
use serde_json::{Value, json};
use std::sync::LazyLock;
use std::time::Duration;
use store::{Name, Store};

pub use store::Received;

/// What precedes the operation's name in the `X-Amz-Target` header of an ECS call.
pub const TARGET_PREFIX: &str = "AmazonEC2ContainerServiceV20141113.";
const DEFAULT_REGION: &str = "us-east-1";

/// The parameters of every operation but RegisterTaskDefinition.
static PARAMETERS: LazyLock<Schema> = LazyLock::new(|| {
    let texts = ["taskDefinition", "familyPrefix", "status", "sort", "nextToken", "resourceArn"];
    let lists = ["taskDefinitions", "include", "tagKeys"];
    let mut all = Vec::from(texts.map(|name| Attribute::new(name, Schema::text(&[]))));
    all.extend(lists.map(|name| Attribute::new(name, Schema::list(Schema::text(&[])))));
    all.push(Attribute::new("maxResults", Schema::Int(Vec::new())));
    all.push(Attribute::new("tags", Schema::list(tags::schema())));
    Schema::Object(all)
});

#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The `X-Amz-Target` header. It is empty for STS, which names the action in the body.
    pub target: &'a str,
    /// The `Authorization` header. Its region is used, and its signature is not checked.
    pub authorization: &'a str,
    pub body: &'a [u8],
    /// The time since the Unix epoch.
    pub now: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Response {
    fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/x-amz-json-1.1", body: body.to_string() }
    }

    fn xml(status: u16, root: &str, content: &str) -> Self {
        let namespace = "https://sts.amazonaws.com/doc/2011-06-15/";
        let body = format!("<{root} xmlns=\"{namespace}\">{content}</{root}>");
        Self { status, content_type: "text/xml", body }
    }
}

impl From<Refusal> for Response {
    fn from(refusal: Refusal) -> Self {
        Self::json(400, &json!({"__type": refusal.exception.name(), "message": refusal.message}))
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    region: &'a str,
    now: Duration,
}

impl Call<'_> {
    /// The time as ECS writes it: seconds, to the millisecond.
    fn timestamp(self) -> f64 {
        self.now.as_millis() as f64 / 1000.0
    }
}

/// One account's task definitions, and the operations on them.
#[derive(Debug)]
pub struct Service {
    store: Store,
}

impl Default for Service {
    fn default() -> Self {
        Self::new(Rules::default())
    }
}

impl Service {
    /// An empty account. `rules` apply to every family outside a scope.
    pub fn new(rules: Rules) -> Self {
        Self { store: Store::new(rules) }
    }

    /// Answers an ECS request, or STS's GetCallerIdentity.
    pub fn handle(&mut self, request: Request<'_>) -> Response {
        if request.target.is_empty() {
            return caller_identity(request.body);
        }
        self.operate(request).map_or_else(Response::from, |answer| Response::json(200, &answer))
    }

    /// Applies `rules` to the families that start with `prefix`, and records the requests for them.
    /// Where scopes nest, the longest prefix decides.
    pub fn open_scope(&mut self, prefix: &str, rules: Rules) {
        self.store.open_scope(prefix, rules);
    }

    /// Forgets a scope and its families.
    pub fn close_scope(&mut self, prefix: &str) {
        self.store.close_scope(prefix);
    }

    /// The RegisterTaskDefinition requests that [`Self::handle`] got for a scope, oldest first.
    pub fn received(&self, prefix: &str) -> &[Received] {
        self.store.received(prefix)
    }

    /// Registers a definition in the default region, and gives it with its identity.
    pub fn register(&mut self, request: &Value, now: Duration) -> Result<Value, Refusal> {
        let call = Call { region: DEFAULT_REGION, now };
        Ok(definitions::register(&mut self.store, call, request)?["taskDefinition"].take())
    }

    /// The definition that a family, `family:revision` or ARN names, with its identity.
    pub fn describe(&mut self, name: &str) -> Result<Value, Refusal> {
        let call = Call { region: DEFAULT_REGION, now: Duration::ZERO };
        let request = json!({"taskDefinition": name});
        Ok(definitions::describe(&mut self.store, call, &request)?["taskDefinition"].take())
    }

    /// The tags of the revision that a family, `family:revision` or ARN names.
    pub fn tags(&mut self, name: &str) -> Vec<Value> {
        let revision = Name::parse(name, DEFAULT_REGION).and_then(|name| self.store.find(name));
        revision.map(|revision| revision.tags.clone()).unwrap_or_default()
    }

    fn operate(&mut self, request: Request<'_>) -> Result<Value, Refusal> {
        let call = Call { region: region(request.authorization), now: request.now };
        let operation = match request.target.strip_prefix(TARGET_PREFIX).unwrap_or_default() {
            "RegisterTaskDefinition" => return self.receive(call, parse(request.body)?),
            "DescribeTaskDefinition" => definitions::describe,
            "DeregisterTaskDefinition" => definitions::deregister,
            "DeleteTaskDefinitions" => definitions::delete,
            "ListTaskDefinitions" => listing::definitions,
            "ListTaskDefinitionFamilies" => listing::families,
            "TagResource" => tags::tag,
            "UntagResource" => tags::untag,
            "ListTagsForResource" => tags::list,
            _ => {
                let message = format!("The twin does not serve {}.", request.target);
                return Err(Refusal::new(Exception::UnknownOperation, message));
            }
        };
        operation(&mut self.store, call, &decode::decode(&PARAMETERS, &parse(request.body)?)?)
    }

    fn receive(&mut self, call: Call<'_>, request: Value) -> Result<Value, Refusal> {
        let answer = definitions::register(&mut self.store, call, &request);
        self.store.note(Received { request, refusal: answer.as_ref().err().cloned() });
        answer
    }
}

fn parse(body: &[u8]) -> Result<Value, Refusal> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(|cause| {
        Refusal::new(Exception::Serialization, format!("The body is not JSON: {cause}."))
    })
}

/// The region in `Credential=KEY/DATE/REGION/SERVICE/aws4_request`.
fn region(authorization: &str) -> &str {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    let credential = authorization.split_once("/aws4_request").map(|(before, _)| before);
    credential
        .and_then(|credential| credential.rsplit('/').nth(1))
        .filter(|region| !region.is_empty() && region.bytes().all(is_plain))
        .unwrap_or(DEFAULT_REGION)
}

fn invalid(message: impl Into<String>) -> Refusal {
    Refusal::new(Exception::InvalidParameter, message)
}

fn caller_identity(form: &[u8]) -> Response {
    if form.split(|&byte| byte == b'&').any(|pair| pair == b"Action=GetCallerIdentity") {
        let result = format!(
            "<GetCallerIdentityResult><Arn>arn:aws:iam::{ACCOUNT}:root</Arn>\
             <UserId>{ACCOUNT}</UserId><Account>{ACCOUNT}</Account></GetCallerIdentityResult>"
        );
        return Response::xml(200, "GetCallerIdentityResponse", &result);
    }
    let error = "<Error><Type>Sender</Type><Code>InvalidAction</Code><Message>The twin serves \
                 ECS task definitions and STS GetCallerIdentity alone.</Message></Error>";
    Response::xml(400, "ErrorResponse", error)
}

#[cfg(test)]
mod tests;
