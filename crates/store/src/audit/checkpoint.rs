//! A checkpoint joins the chains and signs them, so that whoever can write the database cannot forge them anew.

use std::collections::BTreeMap;

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::database::{params, to_json};
use crate::store::Need;
use crate::{Store, StoreError};

const FORMAT: &str = "scopewell-checkpoint-1";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    #[serde(flatten)]
    pub(super) signed: Signed,
    /// Ed25519, over the other fields as compact JSON in their order.
    pub(super) signature: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Signed {
    format: String,
    pub(super) number: i64,
    pub(super) time: Timestamp,
    /// The signature of the checkpoint before it.
    pub(super) previous: Option<String>,
    pub(super) last_record: i64,
    /// The length and last link of each chain that has grown since that one.
    pub(super) heads: BTreeMap<String, (i64, String)>,
    public_key: String,
}

impl Checkpoint {
    pub(super) fn is_signed_by(&self, public_keys: &[String]) -> bool {
        let verified = || {
            let key = UnparsedPublicKey::new(&ED25519, hex::decode(&self.signed.public_key).ok()?);
            key.verify(to_json(&self.signed).ok()?.as_bytes(), &hex::decode(&self.signature).ok()?).ok()
        };
        self.signed.format == FORMAT && public_keys.contains(&self.signed.public_key) && verified().is_some()
    }
}

impl Store {
    /// Signs all that was recorded since the last checkpoint, and returns the newest one.
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, StoreError> {
        self.stage_drawing(Need::Accompanying, |sql| {
            let last: Option<Checkpoint> =
                sql.first("SELECT body FROM audit_checkpoints ORDER BY number DESC LIMIT 1", params![], |row| {
                    row.json("body")
                })?;
            let covered = last.as_ref().map_or(0, |last| last.signed.last_record);
            let (mut last_record, mut heads) = (covered, BTreeMap::new());
            sql.each(
                "SELECT id, chain, sequence, link FROM audit_events
                 WHERE id IN (SELECT MAX(id) FROM audit_events WHERE id > ?1 GROUP BY chain)",
                params![covered],
                |row| {
                    last_record = last_record.max(row.get("id")?);
                    heads.insert(row.get("chain")?, (row.get("sequence")?, hex::encode(row.get::<Vec<u8>>("link")?)));
                    Ok(())
                },
            )?;
            if heads.is_empty() {
                return Ok(last);
            }
            let secret = &self.secrets.current;
            let number = last.as_ref().map_or(1, |last| last.signed.number + 1);
            let signed = Signed {
                format: FORMAT.to_owned(),
                number,
                time: Timestamp::now(),
                previous: last.map(|last| last.signature),
                last_record,
                heads,
                public_key: secret.public_key()?,
            };
            let checkpoint =
                Checkpoint { signature: hex::encode(secret.signing_key()?.sign(to_json(&signed)?.as_bytes())), signed };
            sql.run(
                "INSERT INTO audit_checkpoints VALUES (?1, ?2, ?3, NULL)",
                params![number, checkpoint.signed.time.as_microsecond(), to_json(&checkpoint)?],
            )?;
            Ok(Some(checkpoint))
        })
    }
}
