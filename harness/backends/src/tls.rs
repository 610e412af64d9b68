//! TLS for the plain HTTP clients, on the same crypto library as the AWS and Docker clients.

use ureq::tls::{RootCerts, TlsConfig};

/// Settings under which only these `roots` are trusted.
pub fn tls_trusting(roots: RootCerts) -> TlsConfig {
    #[expect(deprecated, reason = "the other provider takes a minute to compile")]
    let ring = rustls::crypto::ring::default_provider();
    TlsConfig::builder().unversioned_rustls_crypto_provider(ring.into()).root_certs(roots).build()
}
