//! A publish stages its shards where nobody can read them, then makes them live in one transaction.
//! One that fails or is killed before that has changed nothing; the next one clears what it left.

mod review;

use std::collections::{BTreeMap, HashSet};
use std::sync::mpsc::sync_channel;

use scopewell_page::{Progress, Site};
use scopewell_scope::{Language, Project, Role, Tenant, Version, Visibility};

use crate::database::{Connection, params, to_json};
use crate::deployments::{self, Draft, Editions, Live, StoredEdition};
use crate::secret::{digest, random_id};
use crate::shards::PlannedShard;
use crate::widening::{Baseline, until_not_overtaken};
use crate::{Actor, Event, Store, StoreError, Terms, ceilings, shards};

use rayon::prelude::*;

pub use self::review::Review;

const WARNINGS_KEPT: usize = 500;
const SHARDS_AWAITING_THE_DISK: usize = 2;
/// For a project that is published to through a server. Every tenant's replies wait while its rows are written.
const MAX_VERSIONS: usize = 500;
const MAX_SHARDS: usize = 10_000;
const MAX_LISTED_BYTES: usize = 8 << 20;

/// Where a site was read from. Only a digest is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source([u8; 32]);

pub struct Publication<'a> {
    pub project: &'a Project,
    pub site: &'a Site,
    pub visibility: Visibility,
    pub source: Source,
    /// Also withdraw what came from this source earlier and is no longer in it.
    pub mirror: bool,
    /// Only a key that is bound to it reads it, until it is promoted.
    pub is_draft: bool,
    pub terms: Terms,
    pub progress: &'a Progress,
}

#[derive(Debug)]
pub struct Published {
    pub versions: Vec<PublishedVersion>,
    pub review: Review,
}

/// A site as it would be stored.
struct Plan<'a> {
    shards: Vec<PlannedShard<'a>>,
    held: BTreeMap<Version, Editions>,
    /// As JSON.
    warnings: String,
}

/// A live version of the project after a publish.
#[derive(Clone, Debug)]
pub struct PublishedVersion {
    pub name: Version,
    /// `None` if the version is retired, and so was skipped.
    pub deployment: Option<String>,
    pub changed: bool,
    /// Languages that this publish did not hold, and that stay open more widely than its own ceiling.
    pub left_wider: Vec<(Language, Visibility)>,
    /// Languages that came from this source before, and are not in it now.
    pub left_behind: Vec<Language>,
}

impl Source {
    pub fn named(name: &[u8]) -> Self {
        Self(digest(name))
    }
}

impl Store {
    /// Replaces the versions and languages that the site holds, all at once, and leaves the others.
    pub fn publish(&self, actor: &Actor, publication: &Publication<'_>) -> Result<Published, StoreError> {
        let Publication { site, is_draft, terms, .. } = *publication;
        let tenant = &actor.tenant;
        let _turn = self.take_turn(&format!("publish-{tenant}"))?;
        let plan = publication.plan()?;
        let event = publication.event(actor);

        let published = until_not_overtaken(|| {
            let checked = self.review(actor, publication, &plan).and_then(|(baseline, review)| {
                let warnings =
                    review.closing.iter().chain(&site.warnings).chain(&site.guesses).chain(&site.passed_over);
                terms.check(is_draft, &review.widenings, warnings)?;
                Ok((baseline, review))
            });
            let (baseline, review) = checked.or_else(|refusal| self.record_refusal(event.clone(), refusal))?;
            let wanted = plan.shards.iter().filter(|planned| !baseline.retired.contains(&planned.edition.version));
            self.stage_all(tenant, wanted, publication.progress)?;
            let versions = self.change_access(actor, event.clone(), |recording, event| {
                let versions = publication.deploy(recording.sql, actor, &plan, &baseline)?;
                publication.describe(&versions, &review, event);
                Ok(versions)
            })?;
            Ok(Published { versions, review })
        })?;
        // The publish is live, so it must not be reported as failed. The next one tries again.
        let _ = self.delete_unused_shards(tenant);
        Ok(published)
    }

    fn stage_all<'a>(
        &self,
        tenant: &Tenant,
        shards: impl Iterator<Item = &'a PlannedShard<'a>>,
        progress: &Progress,
    ) -> Result<(), StoreError> {
        let distinct: BTreeMap<_, _> = shards.map(|planned| (planned.placement.shard, planned)).collect();
        progress.begin("Indexing", distinct.len());
        // One thread writes, so that the others go on indexing while it waits for the disk.
        let (sender, indexed) = sync_channel(SHARDS_AWAITING_THE_DISK);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                // Sending fails once the writer has given up.
                distinct
                    .into_par_iter()
                    .try_for_each(|(_, planned)| sender.send(self.index_shard(tenant, planned)).ok())
            });
            let mut written = HashSet::new();
            for shard in indexed {
                if let Some(shard) = shard? {
                    self.stage_shard(tenant, shard, &mut written)?;
                }
                progress.step();
            }
            Ok(())
        })
    }

    /// Whether the project has live pages that did not come from `source`.
    pub fn has_other_source(&self, actor: &Actor, project: &Project, source: Source) -> Result<bool, StoreError> {
        let live = self.read(&actor.tenant, |sql| deployments::live(sql, &actor.tenant, project))?;
        Ok(live.values().flat_map(|(_, editions)| editions.values()).any(|edition| edition.source != source.0))
    }
}

impl<'a> Publication<'a> {
    fn event(&self, actor: &Actor) -> Event {
        Event { project: Some(self.project.to_string()), ..actor.event("publish", Some(self.project.as_str())) }
    }

    fn plan(&self) -> Result<Plan<'a>, StoreError> {
        let Self { site, visibility, source, .. } = *self;
        let plans: Vec<_> = site.editions.par_iter().map(shards::plan).collect();
        let mut held = BTreeMap::<Version, Editions>::new();
        for (edition, plan) in site.editions.iter().zip(&plans) {
            let mut placements: Vec<_> = plan.iter().map(|planned| planned.placement.clone()).collect();
            placements.sort();
            let stored = StoredEdition {
                visibility,
                ceiling: visibility,
                source: source.0,
                rules: to_json(&edition.rules)?,
                withheld: edition.withheld.clone(),
                placements,
            };
            held.entry(edition.version.clone()).or_default().insert(edition.language.clone(), stored);
        }
        let mut warnings = Vec::from_iter(&site.warnings);
        warnings.sort_by_cached_key(|warning| warning.urgency());
        warnings.truncate(WARNINGS_KEPT);
        Ok(Plan { shards: plans.into_iter().flatten().collect(), held, warnings: to_json(&warnings)? })
    }

    /// The publisher's role. Only an admin passes the visibility that an admin last chose.
    fn authorize(&self, sql: &Connection, actor: &Actor, live: &Live) -> Result<Role, StoreError> {
        let Some(authority) = &actor.authority else { return Ok(Role::Admin) };
        let role = authority.role_now(sql)?;
        let ceilings =
            self.site.editions.iter().map(|edition| ceilings::ceiling_at(live, &edition.version, &edition.language));
        match ceilings.min() {
            Some(ceiling) if role != Role::Admin && ceiling < self.visibility => Err(StoreError::WouldRaise(ceiling)),
            _ => Ok(role),
        }
    }

    fn describe(&self, versions: &[PublishedVersion], review: &Review, event: &mut Event) {
        let made = versions.iter().filter(|version| version.changed);
        let made = Vec::from_iter(made.filter_map(|version| Some((&version.name, version.deployment.as_ref()?))));
        let listed = String::from_iter(made.iter().map(|(version, id)| format!(", {version} is {id}")));
        let kind = if self.is_draft { " as a draft" } else { "" };
        let widened = match review.widenings.len() {
            0 => String::new(),
            count if self.terms.may_widen => format!(", widenings with --widen: {count}"),
            count => format!(", widenings: {count}"),
        };
        let (pages, visibility) = (self.site.page_count(), self.visibility);
        event.detail = Some(format!("{pages} pages{kind}, visibility {visibility}{listed}{widened}"));
        if let [(_, only)] = made.as_slice() {
            event.deployment = Some((*only).clone());
        }
    }

    /// Gives each version that the plan changes a new deployment, unless the project is no longer as it was `compared`.
    fn deploy(
        &self,
        sql: &Connection,
        actor: &Actor,
        Plan { held, warnings, .. }: &Plan<'_>,
        compared: &Baseline,
    ) -> Result<Vec<PublishedVersion>, StoreError> {
        let Self { project, site, visibility, source, mirror, is_draft, .. } = *self;
        let tenant = &actor.tenant;
        if Baseline::read(sql, tenant, project)? != *compared {
            return Err(StoreError::Overtaken);
        }
        let Baseline { live, retired } = compared;
        let role = self.authorize(sql, actor, live)?;
        let mut held = held.clone();
        let mut lowers_ceiling = false;
        for (version, editions) in &mut held {
            for (language, edition) in editions {
                if role != Role::Admin {
                    edition.ceiling = ceilings::ceiling_at(live, version, language);
                }
                let before = live.get(version).and_then(|(_, editions)| editions.get(language));
                lowers_ceiling |= before.is_some_and(|before| before.ceiling > edition.ceiling);
            }
        }
        for version in live.keys().filter(|_| !is_draft) {
            held.entry(version.clone()).or_default();
        }

        let (mut versions, mut drafts) = (Vec::new(), Vec::new());
        for (name, fresh) in held {
            let mut version = PublishedVersion {
                name,
                deployment: None,
                changed: false,
                left_wider: Vec::new(),
                left_behind: Vec::new(),
            };
            if retired.contains(&version.name) {
                versions.push(version);
                continue;
            }
            let before = live.get(&version.name);
            let mut editions = before.map(|(_, editions)| editions.clone()).unwrap_or_default();
            editions.retain(|_, edition| !(mirror && edition.source == source.0));
            for hidden in site.hidden_editions.iter().filter(|hidden| hidden.version == version.name) {
                if let Some(edition) = editions.get_mut(&hidden.language) {
                    edition.placements.clear();
                    edition.withheld.clone_from(&hidden.withheld);
                }
            }
            let behind = editions.iter().filter(|(language, edition)| {
                edition.source == source.0 && !fresh.contains_key(language) && !edition.placements.is_empty()
            });
            version.left_behind = behind.map(|(language, _)| language.clone()).collect();
            editions.extend(fresh);
            // An empty edition keeps its visibility, or an author could shed that by emptying it.
            editions.retain(|_, edition| {
                role != Role::Admin || !(edition.placements.is_empty() && edition.withheld.is_empty())
            });
            let wider = editions.iter().filter(|(_, edition)| edition.visibility > visibility);
            version.left_wider = wider.map(|(language, edition)| (language.clone(), edition.visibility)).collect();
            match before {
                Some((id, stored)) if have_same_content(stored, &editions) && !is_draft => {
                    if *stored != editions {
                        deployments::amend(sql, &id.0, &editions)?;
                    }
                    version.deployment = Some(id.0.to_string());
                }
                _ => {
                    let id = random_id("dep")?;
                    (version.deployment, version.changed) = (Some(id.clone()), true);
                    drafts.push(Draft { id, version: version.name.clone(), editions });
                }
            }
            versions.push(version);
        }
        if actor.authority.is_some() {
            let mut whole: BTreeMap<_, _> = live.iter().map(|(version, (_, editions))| (version, editions)).collect();
            whole.extend(drafts.iter().map(|draft| (&draft.version, &draft.editions)));
            check_size(whole.into_values(), warnings)?;
        }

        sql.run(
            "INSERT INTO projects VALUES (?1, ?2, NULL, NULL, ?3)
             ON CONFLICT (tenant, name) DO UPDATE SET warnings = ?3",
            params![tenant.as_str(), project.as_str(), warnings],
        )?;
        deployments::add_drafts(sql, tenant, project, &drafts, site)?;
        if !is_draft {
            let (version, language) = (site.default_version.as_ref(), site.main_language.as_ref());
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
                ceilings::lower_unused(sql, tenant, project, visibility)?;
            }
        }
        Ok(versions)
    }
}

fn have_same_content(before: &Editions, after: &Editions) -> bool {
    before.keys().eq(after.keys()) && before.values().zip(after.values()).all(|(old, new)| old.has_same_content(new))
}

fn check_size<'a>(versions: impl Iterator<Item = &'a Editions>, warnings: &str) -> Result<(), StoreError> {
    let (versions, mut shards, mut bytes) = (Vec::from_iter(versions), 0, warnings.len());
    for StoredEdition { withheld, rules, placements, .. } in versions.iter().flat_map(|editions| editions.values()) {
        shards += placements.len().max(1);
        let audiences = Vec::from_iter(placements.iter().map(|placement| &placement.audience));
        bytes += to_json(&(withheld, audiences))?.len() + rules.len();
    }
    let excess = if versions.len() > MAX_VERSIONS {
        format!("{MAX_VERSIONS} versions")
    } else if shards > MAX_SHARDS {
        format!("{MAX_SHARDS} audiences, counting each version and language apart")
    } else if bytes > MAX_LISTED_BYTES {
        format!("{} MiB of group names, rules, warnings and withheld paths", MAX_LISTED_BYTES >> 20)
    } else {
        return Ok(());
    };
    Err(StoreError::Refused {
        cause: format!("the project would have more than {excess}"),
        help: "retire versions, divide it into projects, or publish it where the database is",
    })
}
