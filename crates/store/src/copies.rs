//! Copies of what a web site answered, which the next publish of it draws on. The store does not look inside.
//!
//! They hold pages' text, so they are kept only while every page that was made of them is live as it was made. They
//! are rows of `readings`, and like those are in no backup and may be lost.

use std::collections::{HashMap, HashSet};

use scopewell_page::Site;
use scopewell_scope::{Audience, Project, ShardId, Tenant};

use crate::database::{Connection, params, to_json};
use crate::secret::digest;
use crate::{Actor, Store, StoreError, deployments, shards};

/// Tells such a row from a reading. The digest of the copies, a count and that many placements follow it.
const MARK: &[u8; 8] = b"\0copies\0";
/// Their digests must fit into the start of a row that [`heads`] reads.
const MAX_PLACEMENTS: usize = 2000;

/// The digest of a shard with its audience.
type Placed = [u8; 32];

/// The start of a row.
struct Head<'r> {
    placements: &'r [Placed],
    copies: &'r [u8],
}

impl Store {
    /// Empty if there are none. They hold hidden pages, so they are for a publisher who holds the database.
    pub fn last_copies(&self, actor: &Actor, project: &Project, source: &[u8]) -> Result<Vec<u8>, StoreError> {
        let row = self.last_reading(actor, project, &name_of(source))?;
        let live = self.read(&actor.tenant, |sql| live_placements(sql, &actor.tenant, project))?;
        Ok(Head::of(&row).filter(|head| head.is_among(&live)).map(|head| head.copies.to_vec()).unwrap_or_default())
    }

    /// Call it once `site`, which was made of these copies, is live.
    pub fn save_copies(
        &self,
        actor: &Actor,
        project: &Project,
        source: &[u8],
        site: &Site,
        copies: &[u8],
    ) -> Result<(), StoreError> {
        let (tenant, name) = (&actor.tenant, name_of(source));
        let (retired, heads) =
            self.read(tenant, |sql| Ok((deployments::retired(sql, tenant, project)?, heads(sql, tenant, project)?)))?;
        let editions =
            site.editions.iter().chain(&site.kept_editions).filter(|edition| !retired.contains(&edition.version));
        let mut placements = Vec::new();
        for planned in editions.flat_map(shards::plan) {
            placements.push(placed(planned.placement.shard, &planned.placement.audience)?);
        }
        if placements.is_empty() || placements.len() > MAX_PLACEMENTS {
            return Ok(());
        }
        let count = (placements.len() as u32).to_le_bytes();
        let head = [MARK.as_slice(), &digest(copies), &count, placements.as_flattened()].concat();
        if heads.get(&digest(&name)).is_some_and(|stored| stored.starts_with(&head)) {
            return Ok(());
        }
        self.save_reading(actor, project, &name, &[&head, copies].concat())?;
        // Another change may have come since the publish.
        self.forget_stale_copies(tenant, project)
    }

    /// Call it after any change to which pages are live.
    pub(crate) fn forget_stale_copies(&self, tenant: &Tenant, project: &Project) -> Result<(), StoreError> {
        let mut stale = self.read(tenant, |sql| heads(sql, tenant, project))?;
        stale.retain(|_, start| start.starts_with(MARK));
        if stale.is_empty() {
            return Ok(());
        }
        let live = self.read(tenant, |sql| live_placements(sql, tenant, project))?;
        stale.retain(|_, start| !Head::of(start).is_some_and(|head| head.is_among(&live)));
        for source in stale.into_keys() {
            let statement = "DELETE FROM readings WHERE tenant = ?1 AND project = ?2 AND source = ?3";
            self.stage(tenant, |sql| sql.run(statement, params![tenant.as_str(), project.as_str(), source]))?;
        }
        Ok(())
    }
}

impl<'r> Head<'r> {
    fn of(row: &'r [u8]) -> Option<Self> {
        let (_digest, rest) = row.strip_prefix(MARK)?.split_first_chunk::<32>()?;
        let (count, rest) = rest.split_first_chunk()?;
        let (placements, copies) = rest.split_at_checked(u32::from_le_bytes(*count) as usize * size_of::<Placed>())?;
        Some(Self { placements: placements.as_chunks().0, copies })
    }

    fn is_among(&self, live: &HashSet<Placed>) -> bool {
        self.placements.iter().all(|placed| live.contains(placed))
    }
}

/// The start of each of a project's rows, by the digest of its source.
fn heads(sql: &Connection, tenant: &Tenant, project: &Project) -> Result<HashMap<[u8; 32], Vec<u8>>, StoreError> {
    let statement = "SELECT source, substr(bytes, 1, 65536) FROM readings WHERE tenant = ?1 AND project = ?2
        AND length(bytes) > 0";
    sql.all(statement, params![tenant.as_str(), project.as_str()], |row| Ok((row.get(0)?, row.get(1)?)))
        .map(HashMap::from_iter)
}

fn live_placements(sql: &Connection, tenant: &Tenant, project: &Project) -> Result<HashSet<Placed>, StoreError> {
    let statement = "SELECT shard, audience FROM deployments d JOIN placements p ON p.deployment = d.id
        WHERE d.tenant = ?1 AND project = ?2 AND state = 'live'";
    let placements = sql.all(statement, params![tenant.as_str(), project.as_str()], |row| {
        placed(ShardId(row.get("shard")?), &row.json("audience")?)
    });
    placements.map(HashSet::from_iter)
}

fn placed(shard: ShardId, audience: &Audience) -> Result<Placed, StoreError> {
    Ok(digest([shard.0.as_slice(), to_json(audience)?.as_bytes()].concat()))
}

fn name_of(source: &[u8]) -> Vec<u8> {
    [MARK, source].concat()
}
