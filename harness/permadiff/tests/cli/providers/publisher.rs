//! The archives, checksums and signatures of the test's registry.

use pgp::composed::{DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedSecretKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::ser::Serialize;
use pgp::types::Password;
use rand::thread_rng;
use sha2::{Digest, Sha256};
use std::io::{self, Cursor, Write};
use std::sync::LazyLock;
use zip::write::{SimpleFileOptions, ZipWriter};

pub(super) static PUBLISHER: LazyLock<Key> = LazyLock::new(Key::new);
pub(super) static STRANGER: LazyLock<Key> = LazyLock::new(Key::new);

pub(super) struct Key(SignedSecretKey);

impl Key {
    fn new() -> Self {
        let mut parameters = SecretKeyParamsBuilder::default();
        parameters.key_type(KeyType::Ed25519Legacy).can_sign(true).primary_user_id("test".into());
        Self(parameters.build().expect("enough").generate(thread_rng()).expect("a key"))
    }

    pub(super) fn public(&self) -> String {
        self.0.to_public_key().to_armored_string(Default::default()).expect("text")
    }

    pub(super) fn sign(&self, text: &str) -> Vec<u8> {
        let (key, password, hash) = (&self.0.primary_key, Password::empty(), HashAlgorithm::Sha256);
        DetachedSignature::sign_binary_data(thread_rng(), key, &password, hash, text.as_bytes())
            .and_then(|signature| signature.to_bytes())
            .expect("a signature")
    }
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A release whose executable has the name `entry`, or else the conventional one.
pub(super) fn archive(version: &str, entry: Option<&str>) -> io::Result<Vec<u8>> {
    let usual = format!("terraform-provider-aws_v{version}_x5");
    let files = [
        ("LICENSE.txt", "a licence, longer than the binary"),
        (&format!("../{usual}"), "a file that belongs outside the folder"),
        (entry.unwrap_or(&usual), &format!("registry {version}")),
    ];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(contents.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
