//! A sign-off's last line: a comment with the decision, the digest of all above it, and a signature.

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Decision;
use crate::signing::{digest, sign, signature_fault};

const FORMAT: &str = "scopewell-sign-off-1";
const OPENING: &str = "<!-- seal ";
const CLOSING: &str = " -->";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seal {
    format: String,
    pub created: Timestamp,
    pub server: String,
    pub reviewer: String,
    pub decision: Decision,
    /// When the first of its accepted risks is due to be looked at again.
    pub valid_until: Option<Timestamp>,
    document: String,
    pub public_key: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    signature: String,
}

impl Seal {
    pub(super) fn new(
        server: &str,
        reviewer: &str,
        decision: Decision,
        valid_until: Option<Timestamp>,
        key: &Ed25519KeyPair,
    ) -> Self {
        Self {
            format: FORMAT.to_owned(),
            created: Timestamp::now(),
            server: server.to_owned(),
            reviewer: reviewer.to_owned(),
            decision,
            valid_until,
            document: String::new(),
            public_key: hex::encode(key.public_key()),
            signature: String::new(),
        }
    }

    pub(super) fn close(mut self, page: &str, key: &Ed25519KeyPair) -> serde_json::Result<(String, Self)> {
        self.document = digest_of_page(page);
        self.signature = sign(key, &self)?;
        Ok((format!("{page}\n{OPENING}{}{CLOSING}\n", BASE64_STANDARD.encode(serde_json::to_vec(&self)?)), self))
    }

    /// A document's seal, and why the document is not as one of `signers` signed it.
    pub fn open(document: &str, signers: &[String]) -> Result<(Self, Option<String>), String> {
        let (page, last) = document.trim_end().rsplit_once(OPENING).ok_or("it has no seal")?;
        let json = last.strip_suffix(CLOSING).and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
        let seal =
            json.and_then(|json| serde_json::from_slice::<Self>(&json).ok()).filter(|seal| seal.format == FORMAT);
        let mut seal = seal.ok_or_else(|| format!("it does not end with a seal in the format {FORMAT}"))?;
        let signature = std::mem::take(&mut seal.signature);
        let is_changed = seal.document != digest_of_page(page);
        let fault = signature_fault("its seal", &seal, &seal.public_key, &signature, signers)
            .or(is_changed.then(|| "it was changed after it was signed".to_owned()));
        Ok((seal, fault))
    }

    pub fn has_lapsed(&self) -> bool {
        self.valid_until.is_some_and(|end| Timestamp::now() > end)
    }
}

/// A checkout or a mail program may change the line ends, which changes nothing that a reader sees.
fn digest_of_page(page: &str) -> String {
    digest(Vec::from_iter(page.trim_start_matches('\u{FEFF}').trim_end().lines()).join("\n"))
}

impl std::fmt::Display for Seal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verb = if self.decision == Decision::Approve { "approved" } else { "rejected" };
        write!(formatter, "{} {verb} {} on {}", self.reviewer, self.server, super::day(&self.created))?;
        match &self.valid_until {
            Some(end) if self.decision == Decision::Approve => write!(formatter, ", until {}", super::day(end)),
            _ => Ok(()),
        }
    }
}
