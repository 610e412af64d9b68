//! The configuration that points the AWS provider at a backend.

use permadiff_engine::schema::Schema;
use serde_json::{Map, Value, json};

/// Fake credentials and every endpoint at `url`, in whatever this version's `schema` offers. The
/// account is still asked for, since import builds ARNs from it.
pub(super) fn configuration(schema: &Schema, url: &str, region: &str) -> Value {
    let wanted = [
        ("region", json!(region)),
        ("access_key", json!("permadiff")),
        ("secret_key", json!("permadiff")),
        ("max_retries", json!(1)),
        ("skip_region_validation", json!(true)),
        ("skip_metadata_api_check", json!(true)),
        ("skip_get_ec2_platforms", json!(true)),
        ("s3_use_path_style", json!(true)),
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
