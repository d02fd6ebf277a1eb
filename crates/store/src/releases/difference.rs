//! What making a deployment live does to its version's pages. A preview and the release itself both ask this.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_scope::{Audience, Language, SourceName, Tenant, Visibility};
use serde::{Deserialize, Serialize};

use super::{Compared, DeploymentRecord};
use crate::database::{Connection, params};
use crate::shards::read_pages;
use crate::{StoreError, WideningKind, ceilings};

/// A page that stays and has new text and a new audience is in two of these lists.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PageChanges {
    pub added: Vec<PageChange>,
    pub removed: Vec<PageChange>,
    /// Their text, title, images or address differ.
    pub changed: Vec<PageChange>,
    pub audience_changed: Vec<PageChange>,
    /// How many are in none of the lists.
    pub unchanged: usize,
    /// Pages that more readers can then open, as `language/path`.
    pub widened: Vec<String>,
    /// Alongside `changed`, before and after.
    #[serde(skip)]
    digests: Vec<[[u8; 32]; 2]>,
}

/// One page, with its audience on each side that has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PageChange {
    /// As `language/path`.
    pub page: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

struct Placed {
    audience: Audience,
    source: SourceName,
    digest: [u8; 32],
}

impl PageChanges {
    pub(super) fn of(sql: &Connection, target: &DeploymentRecord, compared: &Compared) -> Result<Self, StoreError> {
        let live = &compared.baseline.live;
        let version = &target.version;
        let mut current = match live.get(version) {
            Some((id, _)) => pages_of(sql, &id.0)?,
            None => BTreeMap::new(),
        };
        let moved = compared.widenings.iter().filter(|widening| widening.kind == WideningKind::Text);
        let moved: BTreeSet<_> = moved.filter_map(|text| Some((text.language.clone(), text.path.clone()?))).collect();

        let mut changes = Self::default();
        for (place, coming) in pages_of(sql, &target.id)? {
            let (language, path) = &place;
            let before = current.remove(&place);
            let edition = live.get(version).and_then(|(_, sources)| sources.get(&coming.source)?.get(language));
            let is_wider = match &before {
                Some(before) => !before.audience.covers(&coming.audience),
                None if edition.is_some_and(|edition| edition.withheld.contains(path)) => true,
                None => {
                    coming.audience == Audience::Public
                        && ceilings::visibility_at(live, &coming.source, version, language) == Visibility::Members
                }
            };
            let change = PageChange::new(&place, before.as_ref(), Some(&coming));
            if is_wider || moved.contains(&place) {
                changes.widened.push(change.page.clone());
            }
            match before {
                None => changes.added.push(change),
                Some(before) if before.digest == coming.digest && before.audience == coming.audience => {
                    changes.unchanged += 1;
                }
                Some(before) => {
                    if before.digest != coming.digest {
                        changes.changed.push(change.clone());
                        changes.digests.push([before.digest, coming.digest]);
                    }
                    if before.audience != coming.audience {
                        changes.audience_changed.push(change);
                    }
                }
            }
        }
        changes.removed = current.iter().map(|(place, gone)| PageChange::new(place, Some(gone), None)).collect();
        Ok(changes)
    }

    /// A page that is added to a menu moves those after it, which are no changed pages to a person.
    pub(super) fn without_those_only_moved(mut self, sql: &Connection, tenant: &Tenant) -> Result<Self, StoreError> {
        for (change, digests) in std::mem::take(&mut self.changed).into_iter().zip(std::mem::take(&mut self.digests)) {
            let mut pages = read_pages(sql, tenant, &digests)?;
            pages.iter_mut().flatten().for_each(|page| page.listing = None);
            if !matches!(pages.as_slice(), [Some(before), Some(after)] if before == after) {
                self.changed.push(change);
            } else if change.before == change.after {
                self.unchanged += 1;
            }
        }
        Ok(self)
    }
}

impl PageChange {
    fn new((language, path): &(Language, String), before: Option<&Placed>, after: Option<&Placed>) -> Self {
        let audience = |side: Option<&Placed>| side.map(|page| page.audience.to_string());
        Self { page: format!("{language}/{path}"), before: audience(before), after: audience(after) }
    }
}

/// By language and path.
fn pages_of(sql: &Connection, deployment: &str) -> Result<BTreeMap<(Language, String), Placed>, StoreError> {
    let statement = "SELECT language, path, audience, source, page
        FROM placements p JOIN shard_pages s ON s.tenant = p.tenant AND s.shard = p.shard WHERE deployment = ?1";
    let pages = sql.all(statement, params![deployment], |row| {
        let page = Placed { audience: row.json("audience")?, source: row.parsed("source")?, digest: row.get("page")? };
        Ok(((row.parsed("language")?, row.get("path")?), page))
    })?;
    Ok(pages.into_iter().collect())
}
