//! ECS calls through aws-sdk-ecs, with the JSON of request and answer kept as it is.
//!
//! The SDK's types cannot tell an absent number from 0, so one operation carries every call: an
//! interceptor puts the real target and body in before signing, and takes the answer's bytes out.

use super::answer::Answer;
use super::endpoint::is_aws;
use aws_sdk_ecs::config::interceptors::{
    AfterDeserializationInterceptorContextRef, BeforeTransmitInterceptorContextMut,
};
use aws_sdk_ecs::config::retry::RetryConfig;
use aws_sdk_ecs::config::timeout::TimeoutConfig;
use aws_sdk_ecs::config::{
    BehaviorVersion, Builder, ConfigBag, Credentials, Intercept, Region, RuntimeComponents,
    SharedHttpClient,
};
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use aws_smithy_http_client::{Connector, proxy::ProxyConfig};
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::{SharedHttpConnector, http_client_fn};
use aws_smithy_types::body::SdkBody;
use permadiff_ecs::twin::TARGET_PREFIX;
use serde_json::Value;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// How long one answer may take. A cold emulator needs seconds to load a service.
pub(super) const ANSWER_LIMIT: Duration = Duration::from_secs(40);

/// This is below any server's keep-alive time, so that no call is sent on a connection that the
/// server is closing.
const IDLE_LIMIT: Duration = Duration::from_secs(1);

/// A client for one ECS endpoint. It sends each call once.
pub(super) struct Wire {
    client: aws_sdk_ecs::Client,
    /// The URL that the SDK resolved for the first call.
    resolved: Arc<OnceLock<String>>,
}

impl Wire {
    /// A client for an emulator. It reads no variable and no file, and has made-up credentials.
    pub(super) fn to_emulator(url: &str, region: &str, connector: SharedHttpConnector) -> Self {
        Self::new(
            Builder::new()
                .behavior_version(BehaviorVersion::latest())
                .http_client(http_client(connector))
                .endpoint_url(url)
                .region(Region::new(region.to_owned()))
                .credentials_provider(Credentials::new("test", "test", None, None, "permadiff")),
        )
    }

    pub(super) fn new(config: Builder) -> Self {
        let timeouts = TimeoutConfig::builder().operation_timeout(ANSWER_LIMIT).build();
        let config = config.retry_config(RetryConfig::disabled()).timeout_config(timeouts);
        Self { client: aws_sdk_ecs::Client::from_conf(config.build()), resolved: Arc::default() }
    }

    /// Whether the first call went to a host of AWS, which settings of the SDK can prevent.
    pub(super) fn reaches_aws(&self) -> bool {
        self.resolved.get().and_then(|url| url.parse().ok()).is_some_and(|url| is_aws(&url))
    }

    /// Sends `request` to `operation`. The error says why no answer came.
    pub(super) async fn send(&self, operation: &str, request: &Value) -> Result<Answer, String> {
        let answer = Arc::new(OnceLock::new());
        let verbatim = Verbatim {
            target: format!("{TARGET_PREFIX}{operation}"),
            body: request.to_string(),
            resolved: Arc::clone(&self.resolved),
            answer: Arc::clone(&answer),
        };
        let carrier = self.client.list_task_definition_families();
        let sent = carrier.customize().interceptor(verbatim).send().await;
        match (answer.get(), sent) {
            (Some(answer), _) => Ok(answer.clone()),
            (None, Err(cause)) => Err(root_cause(&cause)),
            (None, Ok(_)) => Err("the answer has no body".to_owned()),
        }
    }
}

/// Sends HTTP and HTTPS requests, through the proxy that `proxy` names if any.
pub(super) fn connector(proxy: ProxyConfig) -> SharedHttpConnector {
    let builder = Connector::builder().pool_idle_timeout(IDLE_LIMIT).proxy_config(proxy);
    SharedHttpConnector::new(builder.tls_provider(Provider::Rustls(CryptoMode::Ring)).build())
}

pub(super) fn http_client(connector: SharedHttpConnector) -> SharedHttpClient {
    http_client_fn(move |_, _| connector.clone())
}

/// The innermost message of `error`: the SDK's outer layers only say "dispatch failure".
pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

#[derive(Debug)]
struct Verbatim {
    target: String,
    body: String,
    resolved: Arc<OnceLock<String>>,
    answer: Arc<OnceLock<Answer>>,
}

impl Intercept for Verbatim {
    fn name(&self) -> &'static str {
        "Verbatim"
    }

    fn modify_before_signing(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let request = context.request_mut();
        self.resolved.get_or_init(|| request.uri().to_owned());
        request.headers_mut().try_insert("x-amz-target", self.target.clone())?;
        request.headers_mut().try_insert("content-length", self.body.len().to_string())?;
        *request.body_mut() = SdkBody::from(self.body.as_str());
        Ok(())
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        if let Some(body) = response.body().bytes() {
            let answer = Answer { status: response.status().as_u16(), body: body.to_vec() };
            self.answer.get_or_init(|| answer);
        }
        Ok(())
    }
}
