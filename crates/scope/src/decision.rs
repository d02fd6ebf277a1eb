//! The only maker of [`Scope`].
//!
//! Every choice and every refusal here is computed from [`Access::projects`], the reader's own view of the
//! library. What they cannot read is gone before any default is chosen or any alternative is named.

use std::collections::BTreeMap;

use crate::{
    Deployment, DeploymentId, Grant, Language, PagePath, PageUri, Project, ShardId, Shelf, SourceRank, Tenant, Tool,
    Version,
};

impl Grant {
    /// The first step of every read. It gives nothing if the grant does not include the tool.
    pub fn authorize(&self, tool: Tool) -> Option<Access<'_>> {
        self.limits.tools.allows(&tool).then_some(Access { grant: self })
    }

    /// Whether it has any page, with whichever tool.
    pub fn reads_anything(&self) -> bool {
        Access { grant: self }.projects().next().is_some()
    }
}

/// Proof that a grant may read in some way.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    grant: &'a Grant,
}

/// A project in which the reader has at least one page.
pub struct HeldProject<'a> {
    pub name: &'a Project,
    /// Oldest first; never empty.
    pub versions: Vec<HeldVersion<'a>>,
    shelf: &'a Shelf,
}

/// A version in which the reader has at least one page.
pub struct HeldVersion<'a> {
    pub name: &'a Version,
    /// One for each language that the reader has; never empty.
    pub scopes: Vec<Scope>,
    /// The highest among the sources of the reader's own pages in it.
    rank: SourceRank,
}

/// What a request names. Defaults choose the rest.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub project: Option<Project>,
    pub version: Option<Version>,
    pub language: Option<Language>,
}

/// One project's answer to a [`Selector`].
#[derive(Debug)]
pub struct Selection {
    pub scope: Scope,
    /// No language was named, and the reader does not have the one that the request was written in.
    pub changed_language: bool,
    /// No language was named, and the request could be in these too.
    pub alternatives: Vec<Scope>,
    /// No language was named, and these are all that the reader has of the version, the main one first.
    pub languages: Vec<Scope>,
}

/// A selector names something that the reader does not have. Each variant lists what they do have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    Project { available: Vec<Project> },
    Version { available: Vec<(Project, Vec<Version>)> },
    Language { available: Vec<(Project, Version, Vec<Language>)>, elsewhere: Vec<(Project, Version)> },
}

/// The languages that a request's text may be in, likeliest first, among those offered, which come main one first.
pub type LanguageGuess<'a> = &'a dyn Fn(&[&Language]) -> Vec<Language>;

impl<'a> Access<'a> {
    /// All that the reader has, in order of name.
    pub fn projects(self) -> impl Iterator<Item = HeldProject<'a>> {
        self.grant.library.shelves.keys().filter_map(move |project| self.project(project))
    }

    pub fn scopes(self) -> impl Iterator<Item = Scope> {
        self.projects().flat_map(|project| project.versions).flat_map(|version| version.scopes)
    }

    /// The scope in which `uri` would be, if the reader has anything there.
    pub fn scope_of(self, uri: &PageUri) -> Option<Scope> {
        let (_, deployment) = self
            .deployments(self.grant.library.shelves.get(&uri.project)?)
            .find(|(version, _)| **version == uri.version)?;
        self.scope(&uri.project, &uri.version, deployment, &uri.language)
    }

    /// One scope in each project that has what `selector` names. What is named is never swapped.
    pub fn select(self, selector: &Selector, guess: Option<LanguageGuess<'_>>) -> Result<Vec<Selection>, Miss> {
        let projects: Vec<HeldProject<'_>> = match &selector.project {
            None => self.projects().collect(),
            Some(name) => vec![self.project(name).ok_or_else(|| Miss::Project {
                available: self.projects().map(|project| project.name.clone()).collect(),
            })?],
        };

        let versions: Vec<_> = projects
            .iter()
            .filter_map(|project| match &selector.version {
                Some(name) => Some((project, project.version(name)?)),
                None => Some((project, project.default_version()?)),
            })
            .collect();
        if versions.is_empty() && selector.version.is_some() {
            return Err(missing_version(&projects));
        }

        let selections: Vec<_> = versions
            .iter()
            .filter_map(|(project, version)| match &selector.language {
                Some(name) => Some(Selection {
                    scope: version.scope(name)?.clone(),
                    changed_language: false,
                    alternatives: Vec::new(),
                    languages: Vec::new(),
                }),
                None => project.choose_language(version, guess),
            })
            .collect();
        match &selector.language {
            Some(language) if selections.is_empty() => Err(missing_language(&versions, language)),
            _ => Ok(selections),
        }
    }

    fn project(self, name: &Project) -> Option<HeldProject<'a>> {
        let (name, shelf) = self.grant.library.shelves.get_key_value(name)?;
        let versions: Vec<_> = self
            .deployments(shelf)
            .filter_map(|(version, deployment)| {
                let languages = deployment.languages.keys();
                let scopes: Vec<_> =
                    languages.filter_map(|language| self.scope(name, version, deployment, language)).collect();
                let shards = scopes.iter().flat_map(|scope| &scope.shards);
                let rank =
                    shards.map(|shard| deployment.ranks.get(shard).copied().unwrap_or(SourceRank::Main)).max()?;
                Some(HeldVersion { name: version, scopes, rank })
            })
            .collect();
        (!versions.is_empty()).then_some(HeldProject { name, versions, shelf })
    }

    /// The live ones, or just the one that the grant is bound to.
    fn deployments(self, shelf: &'a Shelf) -> impl Iterator<Item = (&'a Version, &'a Deployment)> {
        let bound = self.grant.limits.deployment.as_deref();
        let drafts = shelf.drafts.iter().filter(move |_| bound.is_some()).map(|(version, draft)| (version, draft));
        shelf
            .deployments
            .iter()
            .chain(drafts)
            .filter(move |(_, deployment)| bound.is_none_or(|id| *deployment.id.0 == *id))
    }

    /// The decision: the shards of one deployment and language that this grant opens.
    fn scope(
        self,
        project: &Project,
        version: &Version,
        deployment: &Deployment,
        language: &Language,
    ) -> Option<Scope> {
        let Grant { tenant, member_of, limits, .. } = self.grant;
        if !(limits.projects.allows(project) && limits.versions.allows(version) && limits.languages.allows(language)) {
            return None;
        }
        let is_member = member_of.allows(project);
        let placements = deployment.languages.get(language)?.iter();
        let shards: Vec<_> = placements
            .filter(|placement| placement.audience.admits(is_member, &limits.groups))
            .map(|placement| placement.shard)
            .collect();
        (!shards.is_empty()).then(|| Scope {
            tenant: tenant.clone(),
            project: project.clone(),
            version: version.clone(),
            language: language.clone(),
            deployment: deployment.id.clone(),
            shards,
        })
    }
}

impl<'a> HeldProject<'a> {
    /// The site's declared default, else `latest`, else the highest release, else the highest. A version in which the
    /// reader has only a lesser source's pages is not among them.
    pub fn default_version(&self) -> Option<&HeldVersion<'a>> {
        let rank = self.versions.iter().map(|version| version.rank).max()?;
        let leading = || self.versions.iter().filter(move |version| version.rank == rank);
        let named = |name: &Version| leading().find(|version| version.name == name);
        (self.shelf.default_version.as_ref().and_then(named))
            .or_else(|| named(&Version::latest()))
            .or_else(|| leading().rfind(|version| version.name.is_released()))
            .or_else(|| leading().next_back())
    }

    fn version(&self, name: &Version) -> Option<&HeldVersion<'a>> {
        self.versions.iter().find(|version| version.name == name)
    }

    fn choose_language(&self, version: &HeldVersion<'_>, guess: Option<LanguageGuess<'_>>) -> Option<Selection> {
        let mut offered: Vec<&Language> = version.languages().collect();
        let declared = self.shelf.main_language.as_ref();
        offered.sort_by_key(|&language| (Some(language) != declared, language.primary() != "en"));
        let guessed = guess.map(|guess| guess(&offered)).unwrap_or_default();
        let scope = version.scope(guessed.first().or(offered.first().copied())?)?.clone();
        let alternatives = guessed.iter().skip(1).filter_map(|language| version.scope(language)).cloned().collect();
        let languages = offered.iter().filter_map(|language| version.scope(language)).cloned().collect();
        Some(Selection { scope, changed_language: guess.is_some() && guessed.is_empty(), alternatives, languages })
    }
}

impl HeldVersion<'_> {
    pub fn languages(&self) -> impl Iterator<Item = &Language> {
        self.scopes.iter().map(Scope::language)
    }

    fn scope(&self, language: &Language) -> Option<&Scope> {
        self.scopes.iter().find(|scope| scope.language == *language)
    }
}

fn missing_version(projects: &[HeldProject<'_>]) -> Miss {
    let names = |project: &HeldProject<'_>| project.versions.iter().rev().map(|held| held.name.clone()).collect();
    Miss::Version { available: projects.iter().map(|project| (project.name.clone(), names(project))).collect() }
}

fn missing_language(chosen: &[(&HeldProject<'_>, &HeldVersion<'_>)], language: &Language) -> Miss {
    let mut available = Vec::new();
    let mut elsewhere = Vec::new();
    for (project, version) in chosen {
        available.push((project.name.clone(), version.name.clone(), version.languages().cloned().collect()));
        let translated = project.versions.iter().rev().filter(|other| other.scope(language).is_some());
        elsewhere.extend(translated.map(|other| (project.name.clone(), other.name.clone())));
    }
    Miss::Language { available, elsewhere }
}

impl Grant {
    /// Whether anyone has what `selector` names. This tells `denied` from `not_found` in the log; it must
    /// never shape a reply.
    pub fn anyone_has(&self, selector: &Selector) -> bool {
        fn named<'m, K: Ord, V>(map: &'m BTreeMap<K, V>, name: Option<&K>) -> impl Iterator<Item = &'m V> {
            map.iter().filter(move |(key, _)| name.is_none_or(|name| name == *key)).map(|(_, value)| value)
        }
        named(&self.library.shelves, selector.project.as_ref())
            .flat_map(|shelf| named(&shelf.deployments, selector.version.as_ref()))
            .any(|deployment| named(&deployment.languages, selector.language.as_ref()).next().is_some())
    }
}

/// Proof that a reader may open these shards of one deployment and language.
#[derive(Clone, Debug)]
pub struct Scope {
    tenant: Tenant,
    project: Project,
    version: Version,
    language: Language,
    deployment: DeploymentId,
    shards: Vec<ShardId>,
}

/// Proof that one shard is in a [`Scope`]. Storage hands out pages for nothing else.
#[derive(Clone, Copy)]
pub struct ShardTicket<'a> {
    scope: &'a Scope,
    shard: ShardId,
}

impl Scope {
    pub fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn version(&self) -> &Version {
        &self.version
    }

    pub fn language(&self) -> &Language {
        &self.language
    }

    /// For the log only: a deployment's id moves when hidden pages do.
    pub fn deployment(&self) -> &DeploymentId {
        &self.deployment
    }

    pub fn tickets(&self) -> impl Iterator<Item = ShardTicket<'_>> {
        self.shards.iter().map(|&shard| ShardTicket { scope: self, shard })
    }

    pub fn uri(&self, path: &PagePath) -> PageUri {
        PageUri {
            project: self.project.clone(),
            version: self.version.clone(),
            language: self.language.clone(),
            path: path.clone(),
        }
    }
}

impl<'a> ShardTicket<'a> {
    pub fn tenant(self) -> &'a Tenant {
        &self.scope.tenant
    }

    pub fn language(self) -> &'a Language {
        &self.scope.language
    }

    pub fn shard(self) -> ShardId {
        self.shard
    }
}

#[cfg(test)]
mod tests;
