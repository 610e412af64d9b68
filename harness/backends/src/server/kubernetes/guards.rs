//! What keeps Kubernetes from dialling out and from touching this machine's files.

use crate::server::http::Client;
use crate::server::site::PATIENCE;
use serde_json::{Value, json};
use std::io;

const POLICY: &str = "permadiff-keeps-host-paths";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

/// Sends the API server's connections to services, nodes and webhooks to a socket that does not exist.
pub(super) fn egress() -> Value {
    let transport = json!({"uds": {"udsName": "nowhere"}});
    let connection = json!({"proxyProtocol": "HTTPConnect", "transport": transport});
    let selections =
        ["cluster", "controlplane"].map(|name| json!({"name": name, "connection": connection}));
    json!({
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": selections,
    })
}

/// Has the server refuse a host path that may be reclaimed, since the volume controller would
/// delete that folder of this machine.
pub(super) fn forbid_reclaiming(client: &Client) -> io::Result<()> {
    let policy = json!({
        "matchConstraints": {"resourceRules": [{
            "apiGroups": [""],
            "apiVersions": ["*"],
            "operations": ["CREATE", "UPDATE"],
            "resources": ["persistentvolumes"],
        }]},
        "validations": [{
            "expression":
                "!has(object.spec.hostPath) || object.spec.persistentVolumeReclaimPolicy == 'Retain'",
            "message": "on permadiff's server, a host path must have the reclaim policy Retain",
        }],
    });
    let binding = json!({"policyName": POLICY, "validationActions": ["Deny"]});
    for (kind, plural, spec) in [
        ("ValidatingAdmissionPolicy", "validatingadmissionpolicies", policy),
        ("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", binding),
    ] {
        let object = json!({"apiVersion": ADMISSION, "kind": kind, "metadata": {"name": POLICY}, "spec": spec});
        match client.send("POST", &format!("/apis/{ADMISSION}/{plural}"), Some(&object), PATIENCE) {
            Err(cause) if !cause.to_string().contains("AlreadyExists") => return Err(cause),
            _ => {}
        }
    }
    Ok(())
}

/// A policy takes up to a second to come into force. This tries it without storing anything.
pub(super) fn check_reclaiming_is_forbidden(client: &Client) -> io::Result<()> {
    let volume = json!({
        "metadata": {"name": POLICY},
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1"},
            "hostPath": {"path": "/nonexistent"},
            "persistentVolumeReclaimPolicy": "Delete",
        },
    });
    match client.send("POST", "/api/v1/persistentvolumes?dryRun=All", Some(&volume), PATIENCE) {
        Err(cause) if cause.to_string().contains("must have the reclaim policy") => Ok(()),
        Err(cause) => Err(cause),
        Ok(_) => Err(io::Error::other("it does not enforce admission policies")),
    }
}
