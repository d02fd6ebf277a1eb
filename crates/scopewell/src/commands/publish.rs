use std::ffi::OsString;

use scopewell_admin::{Origin, PublishReport, Publisher};
use scopewell_egress::{Destination, parse_web_url};
use scopewell_ingest::Options;
use scopewell_page::Urgency;
use scopewell_problem::Problem;
use scopewell_scope::{Language, Project, Version, Visibility};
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
    source: OsString,
    /// The project to publish to
    #[arg(long)]
    project: Project,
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
        let origin = Origin::parse(&self.source, self.reference, self.folder, token, allowed)?;
        let Self { project, version, language, visibility, base_url, dry_run, draft, widen, strict, .. } = self;
        let terms = Terms { may_widen: widen, is_strict: strict, names_visibility: visibility.is_some() };
        let visibility = visibility.unwrap_or_default();
        let options = Options { project, version, language, visibility, base_url, ..Options::default() };
        let publisher = Publisher { actor: actor.clone(), origin, options, is_draft: draft, terms };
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
