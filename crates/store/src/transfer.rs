//! Moving a project to another tenant.

use scopewell_scope::{Project, Tenant};

use crate::access::raise_epoch;
use crate::database::params;
use crate::{Actor, Event, Store, StoreError, syncs};

/// A statement that copies rows, around the query for the project's shards.
macro_rules! copying {
    ($before:literal, $after:literal) => {
        concat!($before, " IN (SELECT shard FROM placements JOIN deployments d ON d.id = deployment WHERE d.tenant = ?1 AND project = ?2)", $after, " ON CONFLICT DO NOTHING")
    };
}

/// In order, with the old tenant, the project and the new tenant as parameters. Tenants share no stored page, so the
/// project's own are copied.
const STEPS: [&str; 13] = [
    "INSERT INTO projects SELECT ?3, name, default_version, main_language, warnings FROM projects
     WHERE tenant = ?1 AND name = ?2",
    copying!(
        "INSERT INTO shards SELECT ?3, id, index_format, index_digest, index_bytes, is_damaged FROM shards
         WHERE tenant = ?1 AND id",
        ""
    ),
    copying!(
        "INSERT INTO shard_parts SELECT ?3, shard, number, bytes FROM shard_parts WHERE tenant = ?1 AND shard",
        ""
    ),
    copying!(
        "INSERT INTO pages SELECT ?3, digest, body FROM pages WHERE tenant = ?1 AND digest IN
         (SELECT page FROM shard_pages WHERE tenant = ?1 AND shard",
        ")"
    ),
    copying!(
        "INSERT INTO shard_pages SELECT ?3, shard, path, page, fingerprint, in_another_script FROM shard_pages
         WHERE tenant = ?1 AND shard",
        ""
    ),
    copying!(
        "INSERT INTO vectors SELECT ?3, page, recipe, number, source, checksum, bytes FROM vectors
         WHERE tenant = ?1 AND page IN (SELECT page FROM shard_pages WHERE tenant = ?1 AND shard",
        ")"
    ),
    copying!(
        "INSERT INTO embedded_shards SELECT ?3, shard, recipe, passages FROM embedded_shards
         WHERE tenant = ?1 AND shard",
        ""
    ),
    copying!(
        "INSERT INTO page_images SELECT ?3, page, image FROM page_images WHERE tenant = ?1 AND page IN
         (SELECT page FROM shard_pages WHERE tenant = ?1 AND shard",
        ")"
    ),
    copying!(
        "INSERT INTO images SELECT ?3, digest, bytes FROM images WHERE tenant = ?1 AND digest IN
         (SELECT image FROM page_images JOIN shard_pages USING (tenant, page) WHERE tenant = ?1 AND shard",
        ")"
    ),
    "UPDATE placements SET tenant = ?3 WHERE deployment IN
     (SELECT id FROM deployments WHERE tenant = ?1 AND project = ?2)",
    "UPDATE editions SET tenant = ?3 WHERE deployment IN
     (SELECT id FROM deployments WHERE tenant = ?1 AND project = ?2)",
    "UPDATE deployments SET tenant = ?3 WHERE tenant = ?1 AND project = ?2",
    "DELETE FROM projects WHERE tenant = ?1 AND name = ?2 AND tenant != ?3",
];

impl Store {
    /// The pages keep their audiences, which the new tenant's members and groups then satisfy.
    pub fn transfer(&self, actor: &Actor, project: &Project, to: &Tenant) -> Result<(), StoreError> {
        let tenants = std::collections::BTreeSet::from([&actor.tenant, to]);
        let _turns: Vec<_> =
            tenants.iter().map(|tenant| self.take_turn(&format!("publish-{tenant}"))).collect::<Result<_, _>>()?;
        let event = Event {
            project: Some(project.to_string()),
            detail: Some(format!("from {} to {to}", actor.tenant)),
            ..actor.event("project/transfer", Some(project.as_str()))
        };
        self.change_access(actor, event, |recording, event| {
            let sql = recording.sql;
            sql.reach_everyone().and_then(|()| sql.take_time())?;
            let is_in = |tenant: &Tenant| {
                sql.first(
                    "SELECT 1 FROM projects WHERE tenant = ?1 AND name = ?2",
                    params![tenant.as_str(), project.as_str()],
                    |_| Ok(()),
                )
            };
            is_in(&actor.tenant)?.ok_or_else(|| StoreError::NoSuchProject(project.clone()))?;
            if is_in(to)?.is_some() {
                return Err(StoreError::Refused {
                    cause: format!("the tenant {to} already has a project {project}"),
                    help: "name another tenant with --to",
                });
            }
            STEPS.iter().try_for_each(|step| {
                sql.run(step, params![actor.tenant.as_str(), project.as_str(), to.as_str()]).map(drop)
            })?;
            syncs::hold(sql, &actor.tenant, project, None)?;
            raise_epoch(sql, to.as_str())?;
            recording.append(Event { tenant: to.clone(), ..event.clone() });
            Ok(())
        })?;
        // The transfer is done, so it must not be reported as failed. The next publish tries again.
        let _ = self.delete_unused_shards(&actor.tenant);
        Ok(())
    }
}
