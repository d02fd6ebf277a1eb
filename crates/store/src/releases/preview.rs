//! What a promotion or a rollback would do, without doing it.

use scopewell_scope::{DeploymentState, Language, Version};
use serde::{Deserialize, Serialize};

use super::target::{check_not_retired, live_in};
use super::{DeploymentRecord, NONE_LIVE, PageChanges, ReleaseTarget};
use crate::database::{Connection, Row, params};
use crate::widening::until_not_overtaken;
use crate::{Actor, Event, Store, StoreError, Widening};

/// It names hidden pages, so it is for the project's admins alone.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReleasePreview {
    /// The one that would go live.
    pub deployment: DeploymentRecord,
    /// The one that it would replace.
    pub live: Option<DeploymentRecord>,
    #[serde(flatten)]
    pub pages: PageChanges,
    /// It would be refused unless it is allowed to widen.
    pub needs_widen: bool,
    /// Lost rules and moved text, which the pages' audiences do not show.
    pub causes: Vec<Widening>,
    /// A draft brings its site's defaults to the whole project. Each is given only if it would change.
    pub default_version: Option<Version>,
    pub main_language: Option<Language>,
}

impl ReleasePreview {
    /// What a release must expect to be live, in order to do only what this shows.
    pub fn expected_live(&self) -> &str {
        self.live.as_ref().map_or(NONE_LIVE, |live| &live.id)
    }
}

impl Store {
    /// It is refused wherever [`Store::release`] would be, except for widening.
    pub fn preview_release(
        &self,
        actor: &Actor,
        target: ReleaseTarget<'_>,
        expected_live: Option<&str>,
    ) -> Result<ReleasePreview, StoreError> {
        let tenant = &actor.tenant;
        let previewed = until_not_overtaken(|| {
            let chosen = self.read(tenant, |sql| target.choose(sql, tenant, expected_live))?;
            check_not_retired(&chosen)?;
            let compared = self.compare_release(tenant, chosen)?;
            self.scan(tenant, |sql| {
                let deployment = target.choose(sql, tenant, expected_live)?;
                compared.check_still_holds(sql, tenant, &deployment)?;
                let pages = PageChanges::of(sql, &deployment, &compared)?.without_those_only_moved(sql, tenant)?;
                let causes = Vec::from_iter(compared.widenings.into_iter().filter(Widening::needs_consent));
                let (default_version, main_language) = new_defaults(sql, &deployment)?;
                Ok(ReleasePreview {
                    live: live_in(sql, tenant, &deployment.project, Some(&deployment.version))?.pop(),
                    needs_widen: !pages.widened.is_empty() || !causes.is_empty(),
                    deployment,
                    pages,
                    causes,
                    default_version,
                    main_language,
                })
            })
        });

        let mut event = Event { method: "deployment/preview".to_owned(), ..target.event(actor) };
        match &previewed {
            Ok(ReleasePreview { deployment, .. }) => {
                event.project = Some(deployment.project.to_string());
                event.target = Some(deployment.id.clone());
            }
            Err(error) => match error.outcome() {
                Some(outcome) => event.outcome = outcome,
                None => return previewed,
            },
        }
        self.record(event)?;
        previewed
    }
}

fn new_defaults(
    sql: &Connection,
    target: &DeploymentRecord,
) -> Result<(Option<Version>, Option<Language>), StoreError> {
    if target.state != DeploymentState::Draft {
        return Ok((None, None));
    }
    let statement = "SELECT NULLIF(d.default_version, p.default_version) AS new_version,
          NULLIF(d.main_language, p.main_language) AS new_language
        FROM deployments d JOIN projects p ON p.tenant = d.tenant AND p.name = d.project WHERE d.id = ?1";
    let defaults = sql.first(statement, params![target.id], |row| {
        Ok((row.nullable("new_version", Row::parsed)?, row.nullable("new_language", Row::parsed)?))
    })?;
    Ok(defaults.unwrap_or_default())
}
