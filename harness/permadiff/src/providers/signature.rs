//! The OpenPGP signature with which a publisher vouches for a release's checksums.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::SignatureType;

/// Checks that one of the armoured `keys` made the detached `signature` of `document`.
///
/// Like Terraform and OpenTofu, it takes a key that has expired, since old releases are not signed
/// again, and refuses one that is revoked.
pub(super) fn verify(document: &[u8], signature: &[u8], keys: &[&str]) -> Result<(), String> {
    let signatures: Vec<_> = DetachedSignature::from_bytes_many(signature)
        .and_then(Iterator::collect)
        .map_err(|cause| format!("it is no OpenPGP signature: {cause}"))?;
    let mut complaint = "none of the publisher's keys has signed these checksums".to_owned();
    for armour in keys {
        let ring = SignedPublicKey::from_string_many(armour.trim());
        let ring: Vec<_> = match ring.and_then(|(ring, _)| ring.collect()) {
            Ok(ring) => ring,
            Err(cause) => {
                complaint = format!("a key of the publisher cannot be read: {cause}");
                continue;
            }
        };
        for key in &ring {
            match signatures.iter().find_map(|signature| signer(key, signature, document)) {
                Some(Signer { is_revoked: false }) => return Ok(()),
                Some(_) => complaint = "the key that made it is revoked".to_owned(),
                None => {}
            }
        }
    }
    Err(complaint)
}

struct Signer {
    is_revoked: bool,
}

/// The part of `key` that made `signature`, if any did.
fn signer(key: &SignedPublicKey, signature: &DetachedSignature, document: &[u8]) -> Option<Signer> {
    let is_revoked = !key.details.revocation_signatures.is_empty();
    if signature.verify(key, document).is_ok() {
        return Some(Signer { is_revoked });
    }
    let has_signed = |subkey: &&SignedPublicSubKey| {
        signature.verify(*subkey, document).is_ok()
            && subkey.verify_bindings(&key.primary_key).is_ok()
    };
    let mut statements = key.public_subkeys.iter().find(has_signed)?.signatures.iter();
    let is_subkey_revoked = statements.any(|it| it.typ() == Some(SignatureType::SubkeyRevocation));
    Some(Signer { is_revoked: is_revoked || is_subkey_revoked })
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOCUMENT: &[u8] = b"checksums\n";

    /// A throwaway key that GnuPG made, and its signature of `DOCUMENT`.
    fn made_by_gpg(name: &str) -> (String, Vec<u8>) {
        let path = format!("{}/tests/signatures/{name}", env!("CARGO_MANIFEST_DIR"));
        let key = std::fs::read_to_string(format!("{path}.asc")).unwrap();
        (key, std::fs::read(format!("{path}.sig")).unwrap())
    }

    #[test]
    fn each_kind_of_key_vouches_only_for_what_it_signed() {
        let (other, _) = made_by_gpg("revoked");
        for name in ["rsa-subkey", "dsa", "ed25519", "expired"] {
            let (key, signature) = made_by_gpg(name);
            assert_eq!(verify(DOCUMENT, &signature, &["?", &other, &key]), Ok(()), "{name}");
            assert!(verify(b"others\n", &signature, &[&key]).is_err(), "{name}");
            assert!(verify(DOCUMENT, &signature, &[&other]).is_err(), "{name}");
        }
    }

    #[test]
    fn a_revoked_key_vouches_for_nothing() {
        for name in ["revoked", "revoked-subkey"] {
            let (key, signature) = made_by_gpg(name);
            assert!(verify(DOCUMENT, &signature, &[&key]).unwrap_err().contains("revoked"));
        }
    }

    #[test]
    fn a_signature_or_a_key_that_is_cut_short_is_refused() {
        let (key, signature) = made_by_gpg("ed25519");
        for length in 0..signature.len() {
            assert!(verify(DOCUMENT, &signature[..length], &[&key]).is_err(), "{length}");
        }
        assert!(verify(DOCUMENT, &signature, &[&key[..60]]).is_err());
    }
}
