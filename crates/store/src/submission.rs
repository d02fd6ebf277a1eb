//! One sending of a form, which is applied once however often it arrives.

use scopewell_scope::KeyId;

use crate::StoreError;
use crate::database::{Connection, params};
use crate::secret::{Secret, digest};

/// It is the same for each arrival of the same form from the same sign-in, on any node. It is never stored.
#[derive(Clone)]
pub struct Submission(String);

impl Submission {
    /// `form` is all that was posted, with an id that no other showing of the form has.
    pub fn new(cookie: &str, form: &str) -> Self {
        Self(hex::encode(digest(format!("{cookie} {form}"))))
    }

    /// Fails if it has been applied. Changes take turns, so of two that arrive together the second sees the first.
    pub(crate) fn claim(&self, sql: &Connection, remembered_until: i64) -> Result<(), StoreError> {
        let statement = "INSERT INTO used_once VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        if sql.run(statement, params![self.mark(), remembered_until])? == 1 {
            Ok(())
        } else {
            Err(StoreError::Repeated)
        }
    }

    pub(crate) fn is_claimed(&self, sql: &Connection) -> Result<bool, StoreError> {
        Ok(sql.first("SELECT 1 FROM used_once WHERE digest = ?1", params![self.mark()], |_| Ok(()))?.is_some())
    }

    /// Of the key that it makes.
    pub(crate) fn key_id(&self) -> KeyId {
        KeyId(format!("key_{}", hex::encode(digest(format!("key of a form {}", self.0)).split_at(8).0)))
    }

    /// The secret of that key. Working it out takes the cookie, the form and the installation's own secret, so a repeat
    /// can be shown it although nothing keeps it.
    pub(crate) fn secret(&self, installations: &Secret) -> [u8; 32] {
        installations.derive("secret of a form", &self.0)
    }

    fn mark(&self) -> [u8; 32] {
        digest(format!("mark of a form {}", self.0))
    }
}
