//! The configuration that points the AWS provider at a backend.

use permadiff_engine::schema::Schema;
use serde_json::{Map, Value, json};

const ACCESS_KEY: &str = "permadiff";
const USER_AGENT: &str = "permadiff-resource/";

/// Makes each request that a provider with this `configuration` sends name its `process`.
pub fn name_process(configuration: &mut Value, process: u64) {
    if let Some(key) = configuration.get_mut("access_key") {
        *key = format!("{ACCESS_KEY}{process}").into();
    }
}

/// The `provider_meta` block that makes each request of a call name its `resource`.
pub fn meta(resource: u64) -> Value {
    json!({"user_agent": [format!("{USER_AGENT}{resource}")]})
}

pub(super) fn process_in(authorization: &str) -> Option<u64> {
    number_after(authorization, &format!("Credential={ACCESS_KEY}"))
}

pub(super) fn resource_in(user_agent: &str) -> Option<u64> {
    number_after(user_agent, USER_AGENT)
}

fn number_after(text: &str, start: &str) -> Option<u64> {
    text.split_once(start)?.1.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// Fake credentials and every endpoint at `url`, in whatever this version's `schema` offers. The
/// account is still asked for, since import builds ARNs from it.
pub(super) fn configuration(schema: &Schema, url: &str, region: &str) -> Value {
    let wanted = [
        ("region", json!(region)),
        ("access_key", json!(ACCESS_KEY)),
        ("secret_key", json!("permadiff")),
        ("max_retries", json!(1)),
        ("skip_region_validation", json!(true)),
        ("skip_metadata_api_check", json!(true)),
        ("skip_get_ec2_platforms", json!(true)),
        ("s3_use_path_style", json!(true)),
        ("s3_force_path_style", json!(true)),
    ];
    let offered = wanted.into_iter().filter(|(name, _)| schema.attribute(name).is_some());
    let mut body: Map<String, Value> = offered.map(|(name, value)| (name.into(), value)).collect();
    if let Some(endpoints) = schema.attribute("endpoints") {
        let services = endpoints.schema.element().attributes().iter();
        let urls: Value = services.map(|service| (&service.name, url)).collect();
        body.insert("endpoints".into(), json!([urls]));
    }
    body.into()
}
