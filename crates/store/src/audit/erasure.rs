//! Retention and erasure. An erased event keeps its place in its chain, under a seal that only the secret can make,
//! so the log still verifies and nobody else can erase from it unseen.

use std::collections::HashMap;
use std::ops::Range;

use jiff::Timestamp;
use scopewell_scope::Tenant;

use super::Checkpoint;
use crate::database::{Connection, Param, Reach, Row, params, to_json};
use crate::secret::{Secret, Secrets, new_secret};
use crate::store::Need;
use crate::{Actor, Event, Field, Store, StoreError};

/// The ledger waits while a transaction runs.
const BATCH: i64 = 2000;
/// Each node prunes by itself. One that sealed what another had just pruned would leave a log that never verifies.
const TURN: &str = "erase";

#[derive(Clone, Copy)]
pub(super) enum Seal {
    /// Its body is gone.
    Erased,
    /// So is all that came before it.
    Pruned,
}

impl Seal {
    pub(super) fn subject(chain: &str, sequence: i64, link: &[u8; 32]) -> String {
        format!("{chain} {sequence} {}", hex::encode(link))
    }

    fn on(self, subject: &str, secret: &Secret) -> String {
        let name = match self {
            Self::Erased => "erased",
            Self::Pruned => "pruned",
        };
        format!("{name}:{}", hex::encode(secret.derive(name, subject).split_at(16).0))
    }

    pub(super) fn is_on(self, subject: &str, seal: &str, secrets: &Secrets) -> bool {
        secrets.all().any(|secret| self.on(subject, secret) == seal)
    }
}

impl Store {
    /// Erases the events by or about one user. Returns how many there were.
    pub fn erase_user(&self, actor: &Actor, user: &str) -> Result<u64, StoreError> {
        let _turn = self.take_turn(TURN)?;
        let names = to_json(&self.logged_forms(Field::User, user))?;
        let erased = self.erase(|sql, after| {
            // A quotation mark inside a value is escaped, so these find only the fields themselves.
            let statement = r#"SELECT * FROM audit_events WHERE id > ?1 AND tenant = ?2 AND outcome != 'erased'
                AND (user_name IN (SELECT value FROM json_each(?3))
                  OR (instr(body, '"method":"user/') > 0 OR instr(body, '"method":"audit/') > 0)
                    AND EXISTS (SELECT 1 FROM json_each(?3) WHERE instr(body, '"target":' || json_quote(value)) > 0))
                ORDER BY id LIMIT ?4"#;
            sql.all(statement, params![after, actor.tenant.as_str(), names, BATCH], place)
        })?;
        self.record(Event {
            detail: Some(format!("{erased} events")),
            ..actor.event("audit/erase", Some(&self.keyed_hash(user)))
        })?;
        Ok(erased)
    }

    /// Deletes the events before a time, in `tenant` or in all. Returns how many there were.
    pub fn prune(&self, actor: &Actor, tenant: Option<&Tenant>, before: Timestamp) -> Result<u64, StoreError> {
        let _turn = self.take_turn(TURN)?;
        let (tenant, time) = (tenant.map(Tenant::as_str), before.as_microsecond());
        let erased = self.erase(|sql, after| {
            let statement = "SELECT * FROM audit_events
                WHERE id > ?1 AND (tenant = ?2 OR ?2 IS NULL) AND time < ?3 AND outcome != 'erased'
                ORDER BY id LIMIT ?4";
            sql.all(statement, params![after, tenant, time, BATCH], place)
        })?;
        if erased > 0 || tenant.is_some() {
            self.record(Event {
                detail: Some(format!("{erased} events before {before:.0}")),
                ..actor.event("audit/prune", None)
            })?;
            self.drop_erased_beginnings()?;
            self.drop_checkpoints(time)?;
        }
        if erased > 0 {
            self.flush_pruned()?;
            self.reserve.give_way_after_pruning();
        }
        Ok(erased)
    }

    /// From now on, new processes hash and sign with a new secret.
    pub fn rotate_secret(&self, actor: &Actor) -> Result<(), StoreError> {
        let _turn = self.take_turn("open")?;
        self.record(actor.event("audit/rotate-secret", None))?;
        self.stage(Reach::Everyone, |sql| self.vault.add(sql, &[new_secret()?]))
    }

    fn erase(
        &self,
        next: impl Fn(&Connection, i64) -> Result<Vec<(i64, String)>, StoreError>,
    ) -> Result<u64, StoreError> {
        // A seal would hide an edit for good.
        if !self.scan(Reach::Everyone, |sql| next(sql, 0))?.is_empty() && self.check_log(None)?.fault.is_some() {
            return Err(StoreError::Refused {
                cause: "the log does not verify, so nothing is erased from it".to_owned(),
                help: "`scopewell audit verify` names the bad record",
            });
        }
        let (mut after, mut erased) = (0, 0);
        while let batch @ [.., (last, _)] = self.scan(Reach::Everyone, |sql| next(sql, after))?.as_slice() {
            self.erase_with_lookups(batch, |sql, events| self.seal(sql, events, Seal::Erased))?;
            (after, erased) = (*last, erased + batch.len() as u64);
        }
        self.flush_pruned()?;
        Ok(erased)
    }

    pub(super) fn stage_pruning(
        &self,
        work: impl FnOnce(&Connection) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        // On a full disk the journal has no room to grow from one part to the next.
        if self.reserve.check().is_err() {
            self.flush_pruned()?;
        }
        self.stage_drawing(Need::Pruning, work)
    }

    fn flush_pruned(&self) -> Result<(), StoreError> {
        let _loan = self.reserve.lend(Need::Pruning);
        self.location().flush_journal()
    }

    fn seal(&self, sql: &Connection, places: &[(i64, String)], seal: Seal) -> Result<(), StoreError> {
        let statement = "UPDATE audit_events SET body = ?2, user_name = NULL, outcome = 'erased' WHERE id = ?1";
        let seals = Vec::from_iter(places.iter().map(|(id, subject)| (id, seal.on(subject, &self.secrets.current))));
        sql.run_each(statement, &Vec::from_iter(seals.iter().map(|(id, seal)| [id.value(), seal.value()]))).map(drop)
    }

    /// Of the erased events at the start of a chain, only the last need stay.
    fn drop_erased_beginnings(&self) -> Result<(), StoreError> {
        // The ids of each chain's erased beginning, and whether it has ended. Grouping in SQL would need room on a disk to sort.
        let mut chains = HashMap::<String, (Range<i64>, bool)>::new();
        self.scan(Reach::Everyone, |sql| {
            sql.each("SELECT id, chain, outcome FROM audit_events ORDER BY id", params![], |row| {
                let id = row.get(0)?;
                let (erased, has_ended) = chains.entry(row.get(1)?).or_insert((id..id, false));
                *has_ended = *has_ended || row.text("outcome")? != "erased";
                if !*has_ended {
                    erased.end = id + 1;
                }
                Ok(())
            })
        })?;
        for (chain, (erased, _)) in chains {
            let Range { start: mut first, end: kept } = erased;
            if kept - first < 2 {
                continue;
            }
            while let [_, .., last] = self
                .scan(Reach::Everyone, |sql| {
                    sql.all(
                        "SELECT * FROM audit_events WHERE id >= ?1 AND id < ?2 AND chain = ?3 ORDER BY id LIMIT ?4",
                        params![first, kept, chain, BATCH],
                        place,
                    )
                })?
                .as_slice()
            {
                self.stage_pruning(|sql| {
                    let statement = "DELETE FROM audit_events WHERE id >= ?1 AND id < ?2 AND chain = ?3";
                    sql.run(statement, params![first, last.0, chain])?;
                    self.seal(sql, std::slice::from_ref(last), Seal::Pruned)
                })?;
                first = last.0;
            }
        }
        Ok(())
    }

    /// Those from before `time` that cover no event that is left.
    fn drop_checkpoints(&self, time: i64) -> Result<(), StoreError> {
        self.stage_pruning(|sql| {
            let oldest = "SELECT id FROM audit_events WHERE outcome != 'erased' ORDER BY id LIMIT 1";
            let (oldest, mut newest) = (sql.first(oldest, params![], |row| row.get(0))?.unwrap_or(0), None);
            sql.each("SELECT body FROM audit_checkpoints WHERE time < ?1 ORDER BY number", params![time], |row| {
                let Checkpoint { signed, signature } = row.json("body")?;
                if signed.last_record < oldest {
                    newest = Some((signed.number, signature));
                }
                Ok(())
            })?;
            let Some((number, signature)) = newest else { return Ok(()) };
            sql.run("DELETE FROM audit_checkpoints WHERE number < ?1", params![number])?;
            sql.run(
                "UPDATE audit_checkpoints SET seal = ?2 WHERE number = ?1",
                params![number, Seal::Pruned.on(&signature, &self.secrets.current)],
            )
            .map(drop)
        })
    }
}

fn place(row: &Row<'_>) -> Result<(i64, String), StoreError> {
    Ok((row.get("id")?, Seal::subject(row.text("chain")?, row.get("sequence")?, &row.get("link")?)))
}
