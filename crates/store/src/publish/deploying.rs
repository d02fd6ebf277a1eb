//! The transaction that makes a publish live. Every tenant's replies wait while it runs.

use std::collections::BTreeMap;

use scopewell_page::Site;
use scopewell_scope::{Language, Role, Version};

use super::{Plan, Publication, PublishedVersion, check_size};
use crate::database::{Connection, params};
use crate::deployments::{self, Draft, Editions, Live, Sources};
use crate::secret::random_id;
use crate::widening::Baseline;
use crate::{Actor, StoreError, ceilings, shared_versions};

impl Publication<'_> {
    /// Gives each version that the plan changes a new deployment, unless the project is no longer as it was `compared`.
    pub(super) fn deploy(
        &self,
        sql: &Connection,
        actor: &Actor,
        Plan { held, warnings, .. }: &Plan<'_>,
        compared: &Baseline,
    ) -> Result<Vec<PublishedVersion>, StoreError> {
        let Self { project, site, visibility, is_draft, .. } = *self;
        let tenant = &actor.tenant;
        if Baseline::read(sql, tenant, project)? != *compared {
            return Err(StoreError::Overtaken);
        }
        let Baseline { live, retired } = compared;
        let role = self.authorize(sql, actor, live)?;
        let mut held = held.clone();
        let lowers_ceiling = self.settle_ceilings(&mut held, live, role);
        for version in live.keys().filter(|_| !is_draft) {
            held.entry(version.clone()).or_default();
        }

        let (mut versions, mut drafts) = (Vec::new(), Vec::new());
        for (name, fresh) in held {
            let mut version = PublishedVersion::skipped(name);
            if retired.contains(&version.name) {
                versions.push(version);
                continue;
            }
            let before = live.get(&version.name);
            let mut sources = before.map(|(_, sources)| sources.clone()).unwrap_or_default();
            let own = sources.remove(&site.source.name).unwrap_or_default();
            let own = self.merged(own, fresh, role, &mut version);
            if !own.is_empty() {
                sources.insert(site.source.name.clone(), own);
            }
            match before {
                Some((id, stored)) if have_same_content(stored, &sources) && !is_draft => {
                    if *stored != sources {
                        deployments::amend(sql, &id.0, &sources)?;
                    }
                    version.deployment = Some(id.0.to_string());
                }
                _ => {
                    let id = random_id("dep")?;
                    (version.deployment, version.changed) = (Some(id.clone()), true);
                    drafts.push(Draft { id, version: version.name.clone(), sources });
                }
            }
            versions.push(version);
        }
        let mut whole = deployments::by_version(live);
        whole.extend(drafts.iter().map(|draft| (&draft.version, &draft.sources)));
        let mut awaited = shared_versions::out_of_step(&whole);
        for version in versions.iter_mut().filter(|version| version.changed) {
            version.awaits = awaited.remove(&version.name).unwrap_or_default();
        }
        if actor.authority.is_some() {
            check_size(whole.len(), whole.into_values().flat_map(Sources::values), warnings)?;
        }

        sql.run(
            "INSERT INTO projects VALUES (?1, ?2, NULL, NULL, ?3)
             ON CONFLICT (tenant, name) DO UPDATE SET warnings = ?3",
            params![tenant.as_str(), project.as_str(), warnings],
        )?;
        let (version, language) = self.defaults();
        deployments::add_drafts(sql, tenant, project, &drafts, (version, language))?;
        if !is_draft {
            sql.run(
                "UPDATE projects SET default_version = COALESCE(?3, default_version),
                 main_language = COALESCE(?4, main_language) WHERE tenant = ?1 AND name = ?2",
                params![
                    tenant.as_str(),
                    project.as_str(),
                    version.map(Version::as_str),
                    language.map(Language::as_str)
                ],
            )?;
            deployments::make_live(sql, &Vec::from_iter(drafts.iter().map(|draft| draft.id.as_str())), true)?;
            if lowers_ceiling {
                ceilings::lower_unused(sql, tenant, project, &site.source.name, visibility)?;
            }
        }
        Ok(versions)
    }

    /// Leaves an author's editions the ceilings that they have. Says whether an admin is lowering one.
    fn settle_ceilings(&self, held: &mut BTreeMap<Version, Editions>, live: &Live, role: Role) -> bool {
        let name = &self.site.source.name;
        let mut is_lowered = false;
        for (version, editions) in held {
            for (language, edition) in editions {
                if role != Role::Admin {
                    edition.ceiling = ceilings::ceiling_at(live, name, version, language);
                }
                let before = live.get(version).and_then(|(_, sources)| sources.get(name)?.get(language));
                is_lowered |= before.is_some_and(|before| before.ceiling > edition.ceiling);
            }
        }
        is_lowered
    }

    /// The source's live `editions` of one version, with the `fresh` ones in their place.
    fn merged(&self, mut editions: Editions, fresh: Editions, role: Role, version: &mut PublishedVersion) -> Editions {
        for edition in editions.values_mut().filter(|edition| self.withdraws(&version.name, edition.location)) {
            edition.placements.clear();
            edition.withheld.clear();
        }
        for hidden in self.site.hidden_editions.iter().filter(|hidden| hidden.version == version.name) {
            if let Some(edition) = editions.get_mut(&hidden.language) {
                edition.placements.clear();
                edition.withheld.clone_from(&hidden.withheld);
            }
        }
        let is_kept = self.site.kept_versions.contains(&version.name);
        let behind = editions.iter().filter(|(language, edition)| {
            !is_kept
                && edition.location == self.source.0
                && !fresh.contains_key(language)
                && !edition.placements.is_empty()
        });
        version.left_behind = behind.map(|(language, _)| language.clone()).collect();
        editions.extend(fresh);
        // An empty edition keeps its visibility, or an author could shed that by emptying it.
        editions.retain(|_, edition| {
            role != Role::Admin || !(edition.placements.is_empty() && edition.withheld.is_empty())
        });
        let wider = editions.iter().filter(|(_, edition)| edition.visibility > self.visibility);
        version.left_wider = wider.map(|(language, edition)| (language.clone(), edition.visibility)).collect();
        editions
    }

    /// Only the main source sets them, or one that is hidden from a reader could change that reader's replies.
    fn defaults(&self) -> (Option<&Version>, Option<&Language>) {
        let Site { source, default_version, main_language, .. } = self.site;
        if source.name.is_main() { (default_version.as_ref(), main_language.as_ref()) } else { (None, None) }
    }
}

fn have_same_content(before: &Sources, after: &Sources) -> bool {
    let (before, after) =
        (Vec::from_iter(deployments::each_edition(before)), Vec::from_iter(deployments::each_edition(after)));
    before.len() == after.len()
        && before
            .iter()
            .zip(after)
            .all(|((language, old), (other, new))| *language == other && old.has_same_content(new))
}
