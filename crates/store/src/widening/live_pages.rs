//! A project's live pages, as a comparison needs them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use scopewell_page::{Edition, NamedSource, Page, RuleRecord};
use scopewell_scope::{Audience, Language, Placement, Project, ShardId, Tenant, Version, Visibility};

use crate::database::{Connection, params};
use crate::deployments::{self, Live, StoredEdition};
use crate::{Store, StoreError};

/// All that a comparison rests on. It is small, so a transaction can check that it still holds.
#[derive(PartialEq, Eq)]
pub(crate) struct Baseline {
    pub(crate) live: Live,
    pub(crate) retired: BTreeSet<Version>,
}

pub(crate) struct LivePages {
    pub(crate) baseline: Baseline,
    /// The one that is being published, as it would be.
    pub(super) source: NamedSource,
    /// The other sources' and then that one's, each in order of version and language.
    pub(crate) editions: Vec<LiveEdition>,
}

pub(crate) struct LiveEdition {
    pub(crate) source: NamedSource,
    /// It belongs to the source that is being published.
    pub(crate) is_own: bool,
    pub(crate) location: [u8; 32],
    pub(crate) version: Version,
    pub(crate) language: Language,
    pub(super) visibility: Visibility,
    pub(super) rules: Vec<RuleRecord>,
    pub(super) withheld: BTreeSet<String>,
    pub(super) placements: Vec<Placement>,
    /// By path.
    pub(crate) pages: BTreeMap<String, LivePage>,
}

pub(crate) struct LivePage {
    pub(super) audience: Arc<Audience>,
    pub(super) digest: [u8; 32],
}

impl Baseline {
    pub(crate) fn read(sql: &Connection, tenant: &Tenant, project: &Project) -> Result<Self, StoreError> {
        let live = deployments::live(sql, tenant, project)?;
        Ok(Self { live, retired: deployments::retired(sql, tenant, project)? })
    }
}

impl LivePages {
    pub(crate) fn read(
        sql: &Connection,
        tenant: &Tenant,
        project: &Project,
        source: &NamedSource,
    ) -> Result<Self, StoreError> {
        let baseline = Baseline::read(sql, tenant, project)?;
        let statement = "SELECT shard, path, page FROM shard_pages WHERE tenant = ?1 AND shard IN (
            SELECT shard FROM deployments d JOIN placements p ON p.deployment = d.id
            WHERE d.tenant = ?1 AND project = ?2 AND state = 'live')";
        let mut by_shard = HashMap::<ShardId, Vec<(String, [u8; 32])>>::new();
        sql.each(statement, params![tenant.as_str(), project.as_str()], |row| {
            by_shard.entry(ShardId(row.get("shard")?)).or_default().push((row.get("path")?, row.get("page")?));
            Ok(())
        })?;

        let mut editions = Vec::new();
        for (version, (_, sources)) in &baseline.live {
            for (language, stored) in deployments::each_edition(sources) {
                let mut pages = BTreeMap::new();
                for Placement { audience, shard } in &stored.placements {
                    let audience = Arc::new(audience.clone());
                    for (path, digest) in by_shard.get(shard).into_iter().flatten() {
                        pages.insert(path.clone(), LivePage { audience: Arc::clone(&audience), digest: *digest });
                    }
                }
                editions.push(LiveEdition {
                    source: stored.source.clone(),
                    is_own: stored.source.name == source.name,
                    location: stored.location,
                    version: version.clone(),
                    language: language.clone(),
                    visibility: stored.visibility,
                    rules: stored.read_rules()?,
                    withheld: stored.withheld.clone(),
                    placements: stored.placements.clone(),
                    pages,
                });
            }
        }
        editions.sort_by_key(|edition| edition.is_own);
        Ok(Self { baseline, source: source.clone(), editions })
    }

    /// Those of the source that is being published.
    pub(super) fn own(&self) -> &[LiveEdition] {
        self.editions.split_at(self.editions.partition_point(|edition| !edition.is_own)).1
    }

    /// The one that `edition` would replace.
    pub(super) fn edition_of(&self, edition: &Edition) -> Option<&LiveEdition> {
        let place = (&edition.version, &edition.language);
        let found = self.own().binary_search_by(|live| (&live.version, &live.language).cmp(&place));
        self.own().get(found.ok()?)
    }
}

impl LiveEdition {
    pub(super) fn is_replaced_by(&self, edition: &Edition) -> bool {
        self.is_own && self.is_at(edition)
    }

    /// Whether they have the same version and language.
    pub(crate) fn is_at(&self, edition: &Edition) -> bool {
        self.version == edition.version && self.language == edition.language
    }
}

impl Store {
    /// A stored edition with its pages, but without their images' bytes.
    pub(crate) fn edition_to_compare(
        &self,
        tenant: &Tenant,
        version: &Version,
        language: &Language,
        stored: &StoredEdition,
    ) -> Result<Edition, StoreError> {
        let mut pages = Vec::new();
        for Placement { audience, shard } in &stored.placements {
            pages.extend(self.pages_to_compare(tenant, *shard)?.into_iter().map(|page| (audience.clone(), page)));
        }
        pages.sort_by(|a, b| a.1.path.cmp(&b.1.path));
        let (withheld, rules) = (stored.withheld.clone(), stored.read_rules()?);
        Ok(Edition { version: version.clone(), language: language.clone(), pages, kept: Vec::new(), withheld, rules })
    }

    /// These must never reach a reply. A damaged page is passed over, since publishing is how it is mended.
    pub(super) fn pages_to_compare(&self, tenant: &Tenant, shard: ShardId) -> Result<Vec<Page>, StoreError> {
        let statement = "SELECT body FROM shard_pages JOIN pages ON pages.tenant = shard_pages.tenant AND digest = page
            WHERE shard_pages.tenant = ?1 AND shard = ?2 ORDER BY path";
        let pages = self.scan(tenant, |sql| {
            sql.all(statement, params![tenant.as_str(), shard.0], |row| Ok(row.json::<Page>("body").ok()))
        })?;
        Ok(pages.into_iter().flatten().collect())
    }
}
