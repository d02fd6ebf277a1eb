//! A position in a list or a page. It grants nothing, and is made from what the reader can see alone.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

const CHECK_BYTES: usize = 6;

pub(crate) const BAD_CURSOR: &str =
    "That cursor is for another request, or the page has changed since. Start again without a cursor.";

/// The request that a cursor continues.
pub(crate) struct Cursors(Sha256);

impl Cursors {
    pub(crate) fn of(request: &[&str]) -> Self {
        Self(
            request.iter().fold(Sha256::new(), |hash, part| {
                hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
            }),
        )
    }

    pub(crate) fn at(&self, position: &str) -> String {
        let check = self.0.clone().chain_update(position).finalize();
        BASE64_URL_SAFE_NO_PAD.encode([check.split_at(CHECK_BYTES).0, position.as_bytes()].concat())
    }

    pub(crate) fn position(&self, cursor: &str) -> Option<String> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
        let position = str::from_utf8(bytes.get(CHECK_BYTES..)?).ok()?;
        (self.at(position) == cursor).then(|| position.to_owned())
    }
}
