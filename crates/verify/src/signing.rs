//! Ed25519 over a statement as compact JSON, with its fields in their order. Each statement names its own format.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, UnparsedPublicKey};
use serde::Serialize;
use sha2::{Digest, Sha256};

pub(crate) fn sign(key: &Ed25519KeyPair, statement: &impl Serialize) -> serde_json::Result<String> {
    Ok(hex::encode(key.sign(&serde_json::to_vec(statement)?)))
}

/// Why `statement`, which is called `name`, is not as one of `signers` signed it.
pub(crate) fn signature_fault(
    name: &str,
    statement: &impl Serialize,
    public_key: &str,
    signature: &str,
    signers: &[String],
) -> Option<String> {
    let key = UnparsedPublicKey::new(&ED25519, hex::decode(public_key).unwrap_or_default());
    let (signed, signature) =
        (serde_json::to_vec(statement).unwrap_or_default(), hex::decode(signature).unwrap_or_default());
    if key.verify(&signed, &signature).is_err() {
        return Some(format!("{name} was changed after it was signed"));
    }
    let is_trusted = signers.iter().any(|signer| signer.trim().eq_ignore_ascii_case(public_key));
    (!is_trusted).then(|| format!("it was signed by {public_key}, which is not a key that you trust"))
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
