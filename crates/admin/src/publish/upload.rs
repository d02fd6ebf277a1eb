//! A site that was read elsewhere, as an operation.

use scopewell_ingest::PackedSite;
use scopewell_page::Progress;
use scopewell_scope::{Grant, Permission, Project, Purpose, Visibility};
use scopewell_store::{Publication, Source, StoreError, Terms};
use serde::{Deserialize, Serialize};

use super::report::PublishReport;
use crate::operation::{Operation, Operator, run_as};
use crate::rejection::Rejection;
use crate::request::AdminRequest;

/// Publishes a site.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    pub project: Project,
    /// Left out, it is `members`, and a strict publish stops if that takes public pages offline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visibility: Option<Visibility>,
    #[serde(default)]
    pub draft: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub widen: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub strict: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
    /// Where it was read from: any text that stays the same for one folder or address.
    #[serde(default)]
    pub source: String,
    /// It has all the versions and languages of that source.
    #[serde(default)]
    pub whole: bool,
    pub content: PackedSite,
}

/// An earlier server refuses a field that it does not know, so one that asks for nothing is not sent.
fn is_false(flag: &bool) -> bool {
    !flag
}

impl Operation for Upload {
    const NAME: &str = "publish";
    type Output = PublishReport;

    async fn perform(self, request: &mut AdminRequest) -> Result<PublishReport, Rejection> {
        let project = self.project.clone();
        let editions = self.content.site.editions.iter().chain(&self.content.site.hidden_editions);
        let editions: Vec<_> = editions.map(|edition| (edition.version.clone(), edition.language.clone())).collect();
        let is_allowed = move |grant: &Grant| grant.may(Permission::Publish(&project, &editions));
        let actor = request.authorize(Self::NAME, Purpose::Serve, is_allowed).await?;
        run_as(self, &actor, request)
    }

    /// Whoever has only some of the project's versions or languages neither sets its defaults nor hears of the others.
    fn run(self, &Operator { store, actor, .. }: &Operator<'_>) -> Result<PublishReport, StoreError> {
        let Self { project, visibility, draft, widen, strict, dry_run, source, whole, content } = self;
        let terms =
            Terms { may_widen: widen, is_strict: strict, names_visibility: visibility.is_some(), ..Terms::default() };
        let visibility = visibility.unwrap_or_default();
        let mut site = content.unpack(visibility).map_err(|cause| StoreError::Refused {
            cause: format!("the upload is wrong: {cause}"),
            help: "publish with `scopewell publish --server`",
        })?;
        let has_whole_project = actor.has_whole_projects();
        if !has_whole_project {
            (site.default_version, site.main_language) = (None, None);
        }
        let publication = Publication {
            project: &project,
            site: &site,
            visibility,
            source: Source::named(source.as_bytes()),
            mirror: whole && has_whole_project && !site.source.name.is_main(),
            is_draft: draft,
            terms,
            progress: &Progress::default(),
        };
        if dry_run {
            let report = PublishReport::unsent(&project, &site, store.preview(actor, &publication)?);
            return report.check_if_strict(terms).map(|()| report);
        }
        let mut published = store.publish(actor, &publication)?;
        if !has_whole_project {
            let live = &mut published.versions;
            live.retain(|version| site.editions.iter().any(|edition| edition.version == version.name));
            for version in live {
                (version.left_wider, version.left_behind, version.awaits) = Default::default();
            }
        }
        Ok(PublishReport { draft, ..PublishReport::of(&project, &site, published, whole) })
    }
}
