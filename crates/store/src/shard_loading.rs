//! Handing out a shard's pieces for a ticket. Each is checked as it is read, and a bad index is rebuilt from its pages.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use parking_lot::Mutex;
use scopewell_page::Page;
use scopewell_scope::{ShardTicket, Tenant};
use scopewell_search::{Head, INDEX_FORMAT, Index, Part, Wanted};

use crate::database::{Connection, Param, params};
use crate::secret::digest;
use crate::shards::{read_pages, shard_id, write_index};
use crate::{Store, StoreError};

use rayon::prelude::*;

static REBUILDING: Mutex<()> = Mutex::new(());

impl Store {
    /// Their lists of pages must add up to the shards' ids.
    pub fn load_heads(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Head>, StoreError> {
        let Some(tenant) = one_tenant(wanted.iter().copied())? else { return Ok(Vec::new()) };
        let stored = self.read(tenant, |sql| read_heads(sql, wanted))?;
        if stored.iter().all(Option::is_some) {
            return Ok(stored.into_iter().flatten().collect());
        }
        // After an upgrade many requests lack the same heads, and one of them is enough to build those.
        let _alone = REBUILDING.lock();
        let load = |(&ticket, stored): (_, Option<Head>)| match stored {
            Some(head) => Ok(head),
            None => match self.read(tenant, |sql| read_heads(sql, &[ticket]))?.pop().flatten() {
                Some(head) => Ok(head),
                None => self.rebuild(ticket).map(|index| index.head),
            },
        };
        wanted.par_iter().zip(stored).map(load).collect()
    }

    pub fn load_parts(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Part>, StoreError> {
        let Some(tenant) = one_tenant(wanted.iter().map(|wanted| wanted.ticket))? else { return Ok(Vec::new()) };
        let statement = "SELECT bytes FROM shard_parts WHERE tenant = ?1 AND shard = ?2 AND number = ?3";
        let places = Vec::from_iter(wanted.iter().map(|wanted| (wanted.ticket.shard().0, wanted.number)));
        let rows = places.iter().map(|(shard, number)| [tenant.as_str().value(), shard.value(), number.value()]);
        let stored = self.read(tenant, |sql| {
            sql.first_of_each(statement, &Vec::from_iter(rows), |place, row| {
                let bytes = row.value(0)?.as_blob().unwrap_or_default();
                Ok(wanted.get(place).and_then(|wanted| wanted.head.part(wanted.number, bytes)))
            })
        })?;

        let mut rebuilt = HashMap::new();
        let mut parts = Vec::with_capacity(wanted.len());
        for (&Wanted { ticket, head, number }, stored) in wanted.iter().zip(stored) {
            if let Some(part) = stored {
                parts.push(part);
                continue;
            }
            let index = match rebuilt.entry(ticket.shard()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(self.rebuild(ticket)?),
            };
            let part = index.parts.get(number as usize).and_then(|bytes| head.part(number, bytes));
            parts.push(part.ok_or_else(|| damaged("the index", ticket))?);
        }
        Ok(parts)
    }

    /// The only way to a stored page. Each must have the digest that its shard's head gives.
    pub fn load_pages(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Page>, StoreError> {
        let Some(tenant) = one_tenant(wanted.iter().map(|wanted| wanted.ticket))? else { return Ok(Vec::new()) };
        let entries = wanted.iter().map(|wanted| wanted.head.pages().get(wanted.number as usize));
        let digests = Vec::from_iter(entries.map(|entry| entry.map(|entry| entry.digest).unwrap_or_default()));
        let stored = self.read(tenant, |sql| read_pages(sql, tenant, &digests))?;
        let checked = wanted.iter().zip(stored);
        checked.map(|(wanted, page)| page.ok_or_else(|| self.note_damage(wanted.ticket))).collect()
    }

    fn rebuild(&self, ticket: ShardTicket<'_>) -> Result<Index, StoreError> {
        let (tenant, shard) = (ticket.tenant(), ticket.shard());
        let statement = "SELECT body FROM shard_pages JOIN pages ON pages.tenant = shard_pages.tenant AND digest = page
            WHERE shard_pages.tenant = ?1 AND shard = ?2 ORDER BY path";
        let pages: Vec<(Option<Page>, _)> = self.read(tenant, |sql| {
            sql.all(statement, params![tenant.as_str(), shard.0], |row| {
                Ok((row.json("body").ok(), digest(row.text("body").unwrap_or_default())))
            })
        })?;
        let pages = Vec::from_iter(pages.iter().filter_map(|(page, digest)| Some((page.as_ref()?, *digest))));
        if shard_id(ticket.language(), pages.iter().map(|(_, digest)| *digest)) != shard {
            return Err(self.note_damage(ticket));
        }
        let index = Index::build(ticket.language(), pages);
        // It can be served whether or not it is stored, and is otherwise built again when it is next needed.
        let _ = self.stage(tenant, |sql| write_index(sql, tenant, shard, &index));
        Ok(index)
    }

    /// A publish passes over a shard that is stored. This has the next one write it again.
    fn note_damage(&self, ticket: ShardTicket<'_>) -> StoreError {
        let statement = "UPDATE shards SET is_damaged = 1 WHERE tenant = ?1 AND id = ?2 AND is_damaged = 0";
        let tenant = ticket.tenant();
        match self.stage(tenant, |sql| sql.run(statement, params![tenant.as_str(), ticket.shard().0])) {
            Ok(_) => damaged("the pages", ticket),
            Err(failure) => failure,
        }
    }
}

/// Nothing for one that is missing, damaged or in another format.
fn read_heads(sql: &Connection, tickets: &[ShardTicket<'_>]) -> Result<Vec<Option<Head>>, StoreError> {
    let statement = "SELECT index_digest, index_bytes FROM shards WHERE tenant = ?1 AND id = ?2 AND index_format = ?3";
    let places = Vec::from_iter(tickets.iter().map(|ticket| (ticket.tenant().as_str(), ticket.shard().0)));
    let rows = places.iter().map(|(tenant, shard)| [tenant.value(), shard.value(), INDEX_FORMAT.value()]);
    sql.first_of_each(statement, &Vec::from_iter(rows), |place, row| {
        let (expected, bytes) = (row.value(0)?.as_blob().ok(), row.value(1)?.as_blob().unwrap_or_default());
        let Some(ticket) = tickets.get(place).filter(|_| expected == Some(&digest(bytes))) else { return Ok(None) };
        let id_of = |head: &Head| shard_id(ticket.language(), head.pages().iter().map(|page| page.digest));
        Ok(Head::from_bytes(bytes).filter(|head| id_of(head) == ticket.shard()))
    })
}

/// A request has one grant, and so one tenant.
fn one_tenant<'a>(mut tickets: impl Iterator<Item = ShardTicket<'a>>) -> Result<Option<&'a Tenant>, StoreError> {
    let Some(tenant) = tickets.next().map(ShardTicket::tenant) else { return Ok(None) };
    if tickets.all(|ticket| ticket.tenant() == tenant) { Ok(Some(tenant)) } else { Err(StoreError::damaged("a scope")) }
}

fn damaged(what: &str, ticket: ShardTicket<'_>) -> StoreError {
    StoreError::damaged(format!("{what} of shard {}", hex::encode(ticket.shard().0)))
}
