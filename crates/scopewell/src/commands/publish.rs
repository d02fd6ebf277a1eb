use std::ffi::OsString;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use scopewell_egress::Destination;
use scopewell_ingest::{Options, Remote};
use scopewell_page::{Progress, Urgency};
use scopewell_scope::{Language, Project, Version, Visibility};
use scopewell_server::{Config, Operation, Origin, Problem, PublishReport, Publisher, parse_web_url};
use scopewell_store::Terms;
use url::Url;

use crate::administration::{Administration, part};
use crate::output::{remark, warn};

/// A person reads this many about pages. `--dry-run` and `--json` have them all.
const WARNINGS_SHOWN: usize = 20;
const PROGRESS_PERIOD: Duration = Duration::from_secs(2);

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
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let ((config, actor), output) = (administration.settings(), administration.output());
        let origin = self.origin(config)?;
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
            return Ok(verdict?);
        }
        let report = showing(progress, || match administration {
            Administration::Local(context) => publisher.publish(&context.store),
            remote => {
                let upload = Box::new(publisher.upload()?);
                progress.begin("Uploading", 0);
                part(&remote.run(Operation::Publish(upload))?, "")
            }
        })?;
        show_warnings(&report);
        output.result(&report, &report)
    }

    fn origin(&self, config: &Config) -> Result<Origin, Problem> {
        let text = self.source.to_string_lossy();
        if text.starts_with("git@") || text.starts_with("ssh://") {
            return Err(Problem::new(
                "git over SSH is not supported",
                "give the repository's https URL, or clone it and name the folder",
            ));
        } else if !text.contains("://") && self.reference.is_none() && self.folder.is_none() {
            return Ok(Origin::Local(self.source.clone().into()));
        }
        let local = || std::fs::canonicalize(&self.source).ok().and_then(|path| Url::from_file_path(path).ok());
        let url = if text.contains("://") { Url::parse(text.trim_start_matches("git+")).ok() } else { local() };
        let mut url = url.ok_or_else(|| {
            Problem::new("the source is neither a URL nor a repository's folder", "check its spelling")
        })?;
        let reference = self.reference.clone().or(url.fragment().map(str::to_owned));
        url.set_fragment(None);
        let token = std::env::var("SCOPEWELL_SOURCE_TOKEN").ok().filter(|token| !token.is_empty());
        let allowed = self.allow_host.iter().chain(&config.egress.allow).cloned().collect();
        Ok(Origin::Remote(Remote { url, reference, folder: self.folder.clone(), token }, allowed))
    }
}

/// Says how far `work` has come, once it has taken long enough for someone to wonder.
pub(super) fn showing<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    let (working, done) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while done.recv_timeout(PROGRESS_PERIOD) == Err(RecvTimeoutError::Timeout) {
                remark(progress);
            }
        });
        let value = work();
        drop(working);
        value
    })
}

pub(super) fn show_warnings(report: &PublishReport) {
    // A long list of lesser warnings must not push a setting or a withheld page out of sight.
    let mut warnings: Vec<_> = report.warnings.iter().collect();
    warnings.sort_by_cached_key(|warning| warning.urgency());
    let shown = warnings.partition_point(|warning| warning.urgency() == Urgency::Site) + WARNINGS_SHOWN;
    warnings.iter().take(shown).for_each(warn);
    if warnings.len() > shown {
        warn(format_args!("and {} more; `scopewell publish --dry-run` lists them all", warnings.len() - shown));
    }
}
