//! Kubernetes' API server, with etcd and four controllers. There is no node, so nothing is ever
//! pulled, mounted or run.

mod contents;
mod guards;

use super::http::Client;
use super::site::{PATIENCE, Site};
use super::{Access, Program, Recipe, Service};
use permadiff_common::Result;
use serde_json::{Value, json};
use std::io;
use std::time::Duration;

const API_SERVER: &str = "kube-apiserver";
const CONTROLLERS: &str = "kube-controller-manager";
const ETCD: &str = "etcd";

pub(super) const RECIPE: Recipe = Recipe {
    title: "Kubernetes",
    programs: &[
        Program {
            name: API_SERVER,
            image: Some(("PERMADIFF_KUBERNETES_IMAGE", "registry.k8s.io/kube-apiserver:v1.34.3")),
        },
        Program {
            name: CONTROLLERS,
            image: Some((
                "PERMADIFF_KUBERNETES_CONTROLLERS_IMAGE",
                "registry.k8s.io/kube-controller-manager:v1.34.3",
            )),
        },
        Program {
            name: ETCD,
            image: Some(("PERMADIFF_ETCD_IMAGE", "registry.k8s.io/etcd:3.6.5-0")),
        },
    ],
    packages: &["kubernetes-server==1.34.3", "etcd==3.4.16"],
    command: "kind create cluster",
    start,
};

const ETCD_FLAGS: [&str; 7] = [
    "--data-dir=etcd",
    "--unsafe-no-fsync",
    "--logger=zap",
    "--log-level=error",
    // It elects itself only after this time.
    "--election-timeout=250",
    "--heartbeat-interval=50",
    // It keeps this many writes in memory.
    "--snapshot-count=5000",
];

const API_SERVER_FLAGS: [&str; 16] = [
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    "--tls-cert-file=certificate",
    "--tls-private-key-file=key",
    "--token-auth-file=tokens",
    "--authorization-mode=RBAC",
    "--service-account-key-file=certificate",
    "--service-account-signing-key-file=key",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--allow-privileged=true",
    "--enable-priority-and-fairness=false",
    "--profiling=false",
    // No controller would finish a deletion in the foreground.
    "--enable-garbage-collector=false",
    // The first refuses a pod whose account does not exist, and the second adds finalizers that no
    // controller here removes. Webhooks would be called.
    "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection,\
     MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
    "--egress-selector-config-file=egress",
];

const CONTROLLER_FLAGS: [&str; 9] = [
    "--kubeconfig=kubeconfig",
    // The provider waits for the work of these.
    "--controllers=namespace,resourcequota,persistentvolume-binder,serviceaccount",
    "--controller-start-interval=0",
    "--secure-port=0",
    "--leader-elect=false",
    "--kube-api-qps=2000",
    "--kube-api-burst=2000",
    "--enable-dynamic-provisioning=false",
    "--flex-volume-plugin-dir=flex",
];

/// This cannot be deleted, and reading it takes etcd.
const DEFAULT_NAMESPACE: &str = "/api/v1/namespaces/default";

struct Kubernetes {
    client: Client,
    certificate: String,
    version: String,
}

fn start(site: &mut Site, access: &Access) -> Result<Box<dyn Service>> {
    let Access { port, secret, certificate, key } = access.clone();
    let client = Client::new(format!("https://127.0.0.1:{port}"), secret, Some(&certificate));
    site.write("certificate", &certificate)?;
    site.write("key", &key)?;
    site.write("tokens", &format!("{},admin,admin,system:masters\n", client.token))?;
    site.write("kubeconfig", &kubeconfig(&client).to_string())?;
    site.write("egress", &guards::egress().to_string())?;

    let etcd = start_etcd(site)?;
    let own = [
        &*format!("--etcd-servers={etcd}"),
        &format!("--bind-address={}", site.address()),
        &format!("--secure-port={port}"),
    ];
    site.start(API_SERVER, &[&own[..], &API_SERVER_FLAGS].concat())?;
    site.wait_for(API_SERVER, || client.get("/readyz", PATIENCE))?;
    site.wait_for(API_SERVER, || guards::forbid_reclaiming(&client))?;
    site.start(CONTROLLERS, &CONTROLLER_FLAGS)?;
    let account = format!("{DEFAULT_NAMESPACE}/serviceaccounts/default");
    site.wait_for(CONTROLLERS, || client.get(&account, PATIENCE))?;
    site.wait_for(API_SERVER, || guards::check_reclaiming_is_forbidden(&client))?;
    let about = site.wait_for(API_SERVER, || client.get("/version", PATIENCE))?;
    let version = about["gitVersion"].as_str().unwrap_or_default().trim_start_matches('v').into();
    Ok(Box::new(Kubernetes { client, certificate, version }))
}

/// Returns its URL. It asks for no password, so only the API server must be able to reach it.
fn start_etcd(site: &mut Site) -> Result<&'static str> {
    // etcd wants a port in every URL, and makes it part of a socket's name.
    let (clients, peers) = match site {
        Site::Local(_) => ("unix://localhost:2379", "unix://localhost:2380"),
        Site::Docker(_) => ("http://127.0.0.1:2379", "http://127.0.0.1:2380"),
    };
    let own = [
        &*format!("--listen-client-urls={clients}"),
        &format!("--advertise-client-urls={clients}"),
        &format!("--listen-peer-urls={peers}"),
        &format!("--initial-advertise-peer-urls={peers}"),
        &format!("--initial-cluster=default={peers}"),
    ];
    site.start(ETCD, &[&own[..], &ETCD_FLAGS].concat())?;
    Ok(clients)
}

fn kubeconfig(client: &Client) -> Value {
    let cluster = json!({"server": client.url, "certificate-authority": "certificate"});
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "permadiff", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": client.token}}],
        "contexts": [{"name": "permadiff", "context": {"cluster": "permadiff", "user": "admin"}}],
        "current-context": "permadiff",
    })
}

impl Service for Kubernetes {
    fn version(&self) -> &str {
        &self.version
    }

    fn configuration(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("host", json!(self.client.url)),
            ("token", json!(self.client.token)),
            ("cluster_ca_certificate", json!(self.certificate)),
        ]
    }

    fn probe(&self, patience: Duration) -> io::Result<()> {
        self.client.get(DEFAULT_NAMESPACE, patience).map(drop)
    }

    fn contents(&self) -> io::Result<String> {
        contents::list(&self.client)
    }
}
