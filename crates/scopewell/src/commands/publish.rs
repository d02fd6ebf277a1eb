use std::ffi::OsString;

use scopewell_admin::sources::ListSharedVersions;
use scopewell_admin::{GitPlace, Origin, PublishReport, Publisher};
use scopewell_egress::{Destination, parse_web_url};
use scopewell_ingest::{Options, RefPatterns};
use scopewell_page::{NamedSource, Urgency, is_commit};
use scopewell_problem::Problem;
use scopewell_scope::{Group, Language, Project, SourceName, Version, Visibility};
use scopewell_store::Terms;
use tracing::warn;
use url::Url;

use super::{Verdict, embed};
use crate::administration::Administration;
use crate::progress::showing;

/// A person reads this many about pages. `--dry-run` and `--json` have them all.
const WARNINGS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Publish {
    /// A folder, a file, a git URL, or the URL of a site's llms.txt or sitemap
    #[arg(value_name = "SOURCE")]
    location: OsString,
    /// The project to publish to
    #[arg(long)]
    project: Project,
    /// Its name among the project's sources. A publish leaves the others as they are
    #[arg(long, default_value_t, value_name = "NAME")]
    source: SourceName,
    /// Where its pages stand in the project, or / for the top [default: its name, and the top for main]
    #[arg(long)]
    path: Option<String>,
    /// Only members of this group read its pages, or of any of several (repeatable)
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    group: Vec<Group>,
    /// The tree's version, or the only one to take from a tree that has several
    #[arg(long)]
    version: Option<Version>,
    /// The tree's language, or the only one to take from a tree that has several
    #[arg(long)]
    language: Option<Language>,
    /// The widest audience of any page: members, mixed (a page may say `public: true`) or public [default: members]
    #[arg(long)]
    visibility: Option<Visibility>,
    /// Where people open the site, for links in results [default: what the site's data says]
    #[arg(long, value_parser = parse_web_url, value_name = "URL")]
    base_url: Option<Url>,
    /// Show what would be published, what would be left out and why, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Make deployments that only a key bound to them can read, until they are promoted
    #[arg(long)]
    draft: bool,
    /// Go on although a restricting rule has lost its pages, or restricted text has moved to more readers
    #[arg(long)]
    widen: bool,
    /// Change nothing and exit with 2 if anything is withheld, guessed, not understood, or widened without --widen
    #[arg(long)]
    strict: bool,
    /// The git branch, tag or commit [default: the repository's own]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// The folder to read in a git repository [default: found from its files]
    #[arg(long, value_name = "PATH")]
    folder: Option<String>,
    /// Make a version of each git tag that matches, such as 'v*' (repeatable)
    #[arg(long, value_name = "PATTERN", conflicts_with_all = ["reference", "version"])]
    tags: Vec<String>,
    /// Make a version of each git branch that matches, such as 'release/*' (repeatable)
    #[arg(long, value_name = "PATTERN", conflicts_with_all = ["reference", "version"])]
    branches: Vec<String>,
    /// The git commit that a folder was checked out at, for its deployments to record
    #[arg(long, value_name = "ID", value_parser = parse_commit, conflicts_with_all = ["reference", "tags", "branches"])]
    commit: Option<String>,
    /// A further host that may be contacted, at any address (repeatable)
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<Destination>,
}

impl Publish {
    pub(crate) fn run(self, administration: &Administration) -> Result<Verdict, Problem> {
        let (config, actor) = administration.settings();
        let output = administration.output();
        let token = std::env::var("SCOPEWELL_SOURCE_TOKEN").ok().filter(|token| !token.is_empty());
        let allowed = self.allow_host.iter().chain(&config.egress.allow).cloned().collect();
        let versions = RefPatterns { tags: self.tags, branches: self.branches };
        let place = GitPlace { reference: self.reference, folder: self.folder, versions };
        let origin = Origin::parse(&self.location, place, token, allowed)?;
        let source = NamedSource::new(self.source, self.path.as_deref(), self.group.into_iter().collect())
            .map_err(|cause| Problem::new(format!("--path is wrong: {cause}"), "give a path such as guides/api"))?;
        let Self { project, version, language, visibility, base_url, dry_run, draft, widen, strict, commit, .. } = self;
        let terms =
            Terms { may_widen: widen, is_strict: strict, names_visibility: visibility.is_some(), ..Terms::default() };
        let visibility = visibility.unwrap_or_default();
        let mut options = Options { project, source, version, language, visibility, base_url, ..Options::default() };
        if !options.source.name.is_main() && options.version.is_none() {
            let asked =
                ListSharedVersions { project: options.project.clone(), source: options.source.clone(), visibility };
            options.shared_versions = administration.run(asked)?.versions;
        }
        let publisher = Publisher { actor: actor.clone(), origin, options, is_draft: draft, terms, commit };
        let progress = &publisher.options.progress;
        if dry_run {
            let dry_run = showing(progress, || match administration {
                Administration::Local(context) => publisher.dry_run(&context.store),
                Administration::Remote { server, .. } => publisher.dry_run_through(server),
            })?;
            let verdict = dry_run.report.check_if_strict(terms);
            // With --json there is one value, and a stop makes it the error.
            if verdict.is_ok() || !output.json {
                output.result(&dry_run, &dry_run)?;
            }
            verdict?;
            return Ok(Verdict::Success);
        }
        let report = showing(progress, || match administration {
            Administration::Local(context) => publisher.publish(&context.store),
            remote => {
                let upload = publisher.upload()?;
                progress.begin("Uploading", 0);
                remote.run(upload)
            }
        })?;
        show_warnings(&report);
        output.result(&report, &report)?;
        Ok(match administration {
            Administration::Local(context) => embed::after_publish(context, &publisher.options.project),
            // The server embeds what it is sent, with its own model.
            Administration::Remote { .. } => Verdict::Success,
        })
    }
}

fn parse_commit(text: &str) -> Result<String, &'static str> {
    let id = text.trim().to_lowercase();
    if is_commit(&id) { Ok(id) } else { Err("expected a commit's id, as `git rev-parse HEAD` prints it") }
}

pub(super) fn show_warnings(report: &PublishReport) {
    // A long list of lesser warnings must not push a setting or a withheld page out of sight.
    let mut warnings: Vec<_> = report.warnings.iter().collect();
    warnings.sort_by_cached_key(|warning| warning.urgency());
    let shown = warnings.partition_point(|warning| warning.urgency() == Urgency::Site) + WARNINGS_SHOWN;
    for warning in warnings.iter().take(shown) {
        warn!("{warning}");
    }
    if warnings.len() > shown {
        warn!("and {} more; `scopewell publish --dry-run` lists them all", warnings.len() - shown);
    }
}
