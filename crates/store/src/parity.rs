//! What is live, compared between languages.

use scopewell_page::{Likeness, Parity, ParityEntry};
use scopewell_scope::Project;

use crate::database::params;
use crate::{Actor, Event, Store, StoreError, deployments};

impl Store {
    /// For each live version that has several languages. It names hidden pages, so it is for the operator alone.
    pub fn parity(&self, actor: &Actor, project: &Project) -> Result<Vec<Parity>, StoreError> {
        self.record(Event { project: Some(project.to_string()), ..actor.event("parity", None) })?;
        self.read(&actor.tenant, |sql| {
            let shelf = deployments::shelves(sql, &actor.tenant)?
                .remove(project)
                .ok_or_else(|| StoreError::NoSuchProject(project.clone()))?;
            let mut reports = Vec::new();
            for (version, deployment) in &shelf.deployments {
                let entries = sql.all(
                    "SELECT language, audience, path, fingerprint, in_another_script FROM placements p
                     JOIN shard_pages s ON s.tenant = p.tenant AND s.shard = p.shard WHERE deployment = ?1",
                    params![&*deployment.id.0],
                    |row| {
                        let likeness = Likeness {
                            fingerprint: row.get("fingerprint")?,
                            is_in_another_script: row.get("in_another_script")?,
                        };
                        Ok(ParityEntry {
                            language: row.parsed("language")?,
                            path: row.parsed("path")?,
                            audience: row.json("audience")?,
                            likeness,
                        })
                    },
                )?;
                reports.extend(Parity::of(version, shelf.main_language.as_ref(), &entries));
            }
            Ok(reports)
        })
    }
}
