//! Follows every chain and checkpoint to the first record that is not as it was written.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::Checkpoint;
use super::erasure::Seal;
use super::lookups::check_lookups;
use crate::database::{Connection, Reach, Row, params};
use crate::event::Chain;
use crate::secret::{Secret, Secrets, digest};
use crate::{Actor, Event, Store, StoreError};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ChainReport {
    /// Those found sound, before any fault.
    pub events: u64,
    pub erased: u64,
    pub chains: usize,
    pub checkpoints: usize,
    pub fault: Option<Fault>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    /// The `id` of the first row of `audit_events` that is bad, missing or in doubt.
    pub record: i64,
    pub problem: String,
}

struct Verifier {
    secrets: Secrets,
    chains: HashMap<String, Chain>,
    /// For each chain and length, the signed link and the first record that its checkpoint covers.
    signed: HashMap<String, BTreeMap<i64, (String, i64)>>,
    last_record: i64,
    /// The last record that a checkpoint covers.
    last_signed: i64,
    first_gap: Option<i64>,
    checkpoints_are_sound: bool,
    report: ChainReport,
}

impl Store {
    /// Checks the whole database, since a chain runs through all tenants' events. `kept` is a checkpoint that was
    /// kept elsewhere: without one, nothing shows that the newest events were cut off with their checkpoints.
    pub fn verify_audit(&self, actor: &Actor, kept: Option<&Checkpoint>) -> Result<ChainReport, StoreError> {
        let mut report = self.check_log(kept)?;
        if report.fault.is_none() {
            let problem = "the lookups from it on were changed, so a query may miss events; \
                `scopewell audit reindex` makes them anew";
            let record = self.scan(Reach::Everyone, check_lookups)?;
            report.fault = record.map(|record| Fault { record, problem: problem.to_owned() });
        }
        let detail = report.fault.as_ref().map(|fault| format!("record {} is bad", fault.record));
        self.record(Event { detail, ..actor.event("audit/verify", None) }).map(|()| report)
    }

    /// The same check, with counts that say nothing of other tenants.
    pub fn verify_own_audit(&self, actor: &Actor) -> Result<ChainReport, StoreError> {
        let report = self.verify_audit(actor, None)?;
        let statement = "SELECT COUNT(*), COUNT(*) FILTER (WHERE outcome = 'erased'), COUNT(DISTINCT chain)
            FROM audit_events WHERE tenant = ?1";
        let counts = self.scan(&actor.tenant, |sql| {
            sql.first(statement, params![actor.tenant.as_str()], |row| {
                Ok([row.get::<i64>(0)?, row.get(1)?, row.get(2)?])
            })
        })?;
        let [all, erased, chains] = counts.unwrap_or_default().map(i64::unsigned_abs);
        Ok(ChainReport { events: all - erased, erased, chains: chains as usize, ..report })
    }

    pub(crate) fn check_log(&self, kept: Option<&Checkpoint>) -> Result<ChainReport, StoreError> {
        let mut verifier = Verifier {
            secrets: self.newest_secrets()?,
            chains: HashMap::new(),
            signed: HashMap::new(),
            last_record: 0,
            last_signed: 0,
            first_gap: None,
            checkpoints_are_sound: false,
            report: ChainReport::default(),
        };
        self.scan(Reach::Everyone, |sql| {
            let in_checkpoints = verifier.read_checkpoints(sql, kept)?;
            verifier.checkpoints_are_sound = in_checkpoints.is_none();
            sql.each("SELECT * FROM audit_events ORDER BY id", params![], |row| verifier.visit(row))?;
            let is_unmet = verifier.first_gap.is_some() || verifier.signed.values().any(|heads| !heads.is_empty());
            let cut = is_unmet.then(|| Fault {
                record: verifier.first_gap.unwrap_or(verifier.last_record + 1),
                problem: "it is missing".to_owned(),
            });
            verifier.report.fault = verifier.report.fault.take().or(cut).or(in_checkpoints);
            Ok(())
        })?;
        Ok(ChainReport { chains: verifier.chains.len(), ..verifier.report })
    }
}

impl Verifier {
    fn read_checkpoints(&mut self, sql: &Connection, kept: Option<&Checkpoint>) -> Result<Option<Fault>, StoreError> {
        let keys: Vec<_> = self.secrets.all().map(Secret::public_key).collect::<Result<_, _>>()?;
        if kept.is_some_and(|kept| !kept.is_signed_by(&keys)) {
            return Err(StoreError::ForeignCheckpoint);
        }
        let (mut last, mut fault, mut has_kept) = (None::<Checkpoint>, None, kept.is_none());
        sql.each("SELECT * FROM audit_checkpoints ORDER BY number", params![], |row| {
            let record = last.as_ref().map_or(0, |last| last.signed.last_record) + 1;
            let Some(checkpoint) =
                row.json::<Checkpoint>("body").ok().filter(|checkpoint| checkpoint.is_signed_by(&keys))
            else {
                fault.get_or_insert(Fault {
                    record,
                    problem: "the checkpoint that covers it was edited, or signed with another secret".to_owned(),
                });
                return Ok(());
            };
            let seal: Option<String> = row.get("seal")?;
            let is_oldest_kept = last.is_none()
                && seal.is_some_and(|seal| Seal::Pruned.is_on(&checkpoint.signature, &seal, &self.secrets));
            if !is_oldest_kept && checkpoint.signed.previous.as_ref() != last.as_ref().map(|last| &last.signature) {
                fault.get_or_insert(Fault { record, problem: "the checkpoint that covers it is missing".to_owned() });
            }
            has_kept |= kept.is_some_and(|kept| {
                *kept == checkpoint || (is_oldest_kept && kept.signed.number < checkpoint.signed.number)
            });
            self.expect(&checkpoint, record);
            self.report.checkpoints += 1;
            last = Some(checkpoint);
            Ok(())
        })?;
        self.last_signed = last.map_or(0, |last| last.signed.last_record);
        let record = self.last_signed + 1;
        kept.into_iter().filter(|_| !has_kept).for_each(|kept| self.expect(kept, record));
        Ok(fault.or((!has_kept).then_some(Fault {
            record,
            problem: "the log was cut or replaced from here on: it lacks the checkpoint that you kept".to_owned(),
        })))
    }

    fn expect(&mut self, checkpoint: &Checkpoint, first_record: i64) {
        for (chain, (length, link)) in &checkpoint.signed.heads {
            self.signed.entry(chain.clone()).or_default().insert(*length, (link.clone(), first_record));
        }
    }

    fn visit(&mut self, row: &Row<'_>) -> Result<(), StoreError> {
        if self.report.fault.is_none() {
            let record = row.get("id")?;
            self.report.fault =
                self.follow(row, record).unwrap_or(Some(Fault { record, problem: "it cannot be read".to_owned() }));
            self.last_record = record;
        }
        Ok(())
    }

    fn follow(&mut self, row: &Row<'_>, record: i64) -> Result<Option<Fault>, StoreError> {
        let (id, body, sequence, link) =
            (row.text("chain")?, row.text("body")?, row.get::<i64>("sequence")?, row.get::<[u8; 32]>("link")?);
        let chain = self.chains.entry(id.to_owned()).or_insert_with(|| Chain::named(id.to_owned()));
        let signed = self.signed.entry(id.to_owned()).or_default();
        let is_sealed =
            |seal: Seal| !body.starts_with('{') && seal.is_on(&Seal::subject(id, sequence, &link), body, &self.secrets);
        let bad = |problem: &str| Ok(Some(Fault { record, problem: problem.to_owned() }));
        if chain.length == 0 && is_sealed(Seal::Pruned) {
            (chain.length, chain.head, self.first_gap) = (sequence, link, None);
            signed.retain(|length, _| *length >= sequence);
        } else {
            self.first_gap = self.first_gap.or((record != self.last_record + 1).then_some(self.last_record + 1));
            let body_digest = row.get::<[u8; 32]>("digest")?;
            chain.extend(record, body_digest);
            if is_sealed(Seal::Erased) && row.text("outcome")? == "erased" {
                self.report.erased += 1;
            } else if record <= self.last_signed
                && signed.range(sequence..).next().is_none()
                && self.checkpoints_are_sound
            {
                return bad("it was added after the checkpoint that should cover it");
            } else if digest(body) == body_digest && columns_agree(row)? {
                self.report.events += 1;
            } else {
                return bad("it was edited");
            }
        }
        match signed.remove(&sequence) {
            _ if sequence != chain.length => bad("an event before it is missing or out of order"),
            _ if link != chain.head => bad("it does not link to the event before it"),
            Some((expected, record)) if expected != hex::encode(link) => Ok(Some(Fault {
                record,
                problem: "it or a later event under the same checkpoint was rewritten".to_owned(),
            })),
            _ => Ok(None),
        }
    }
}

fn columns_agree(row: &Row<'_>) -> Result<bool, StoreError> {
    let event: Event = row.json("body")?;
    let columns = (row.parsed("tenant")?, row.time("time")?, row.get("user_name")?, row.text("outcome")?);
    Ok(columns == (event.tenant, event.time, event.user, event.outcome.as_str()))
}
