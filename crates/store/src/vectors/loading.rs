//! Handing out a shard's vectors for a ticket. They are checked as they are read, and bad ones are made again later.

use scopewell_embedding::Model;
use scopewell_scope::ShardTicket;
use scopewell_search::{ShardVectors, Vector};

use super::{StoredVector, recipe_of};
use crate::database::{Connection, params};
use crate::shards::shard_id;
use crate::{Store, StoreError};

enum Found {
    NotEmbedded,
    Damaged,
    Whole(ShardVectors),
}

impl Store {
    /// The only way to a stored vector. It gives nothing until every page of the shard has this model's vectors.
    pub fn load_vectors(&self, ticket: ShardTicket<'_>, model: &Model) -> Result<Option<ShardVectors>, StoreError> {
        let recipe = recipe_of(model);
        match self.read(ticket.tenant(), |sql| read_vectors(sql, ticket, recipe))? {
            Found::Whole(vectors) => Ok(Some(vectors)),
            Found::NotEmbedded => Ok(None),
            Found::Damaged => {
                tracing::warn!(
                    "the vectors of shard {} are damaged, and will be made again",
                    hex::encode(ticket.shard().0)
                );
                // The search can go by words whether or not this is stored.
                let _ = self.stage(ticket.tenant(), |sql| forget_vectors(sql, ticket, recipe));
                Ok(None)
            }
        }
    }
}

/// Their pages must add up to the shard's id, so that no damage can let another audience's page rank a reader's.
fn read_vectors(sql: &Connection, ticket: ShardTicket<'_>, recipe: [u8; 32]) -> Result<Found, StoreError> {
    let (tenant, shard) = (ticket.tenant().as_str(), ticket.shard());
    let statement = "SELECT passages FROM embedded_shards WHERE tenant = ?1 AND shard = ?2 AND recipe = ?3";
    let Some(expected) = sql.first(statement, params![tenant, shard.0, recipe], |row| row.get::<i64>(0))? else {
        return Ok(Found::NotEmbedded);
    };

    let statement = "SELECT v.page AS page, number, source, checksum, bytes FROM shard_pages s
        JOIN vectors v ON v.tenant = s.tenant AND v.page = s.page
        WHERE s.tenant = ?1 AND shard = ?2 AND recipe = ?3 ORDER BY path, number";
    let rows = sql.all(statement, params![tenant, shard.0, recipe], |row| Ok(StoredVector::read(row)))?;
    let rows = Vec::from_iter(rows.into_iter().flatten());
    let pages = Vec::from_iter(rows.chunk_by(|one, next| one.page == next.page));
    let digests = pages.iter().filter_map(|rows| Some(rows.first()?.page));
    if rows.len() as i64 != expected || shard_id(ticket.language(), digests) != shard {
        return Ok(Found::Damaged);
    }
    let vectors = pages.iter().map(|rows| rows.iter().map(|row| Vector::from_bytes(&row.bytes)).collect());
    Ok(ShardVectors::new(vectors).map_or(Found::Damaged, Found::Whole))
}

/// Other shards may have the same pages, and are then no longer embedded either.
fn forget_vectors(sql: &Connection, ticket: ShardTicket<'_>, recipe: [u8; 32]) -> Result<(), StoreError> {
    let (tenant, shard) = (ticket.tenant().as_str(), ticket.shard().0);
    sql.run(
        "DELETE FROM embedded_shards WHERE tenant = ?1 AND recipe = ?3 AND (shard = ?2 OR shard IN
         (SELECT other.shard FROM shard_pages own JOIN shard_pages other USING (tenant, page)
          WHERE own.tenant = ?1 AND own.shard = ?2))",
        params![tenant, shard, recipe],
    )?;
    sql.run(
        "DELETE FROM vectors WHERE tenant = ?1 AND recipe = ?3
         AND page IN (SELECT page FROM shard_pages WHERE tenant = ?1 AND shard = ?2)",
        params![tenant, shard, recipe],
    )?;
    Ok(())
}
