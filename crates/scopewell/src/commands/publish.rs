use std::path::PathBuf;

use scopewell_ingest::Options;
use scopewell_scope::{Language, Project, Version, Visibility};
use scopewell_server::{FolderPublisher, Problem, PublishReport, parse_web_url};
use url::Url;

use crate::context::Context;
use crate::output::warn;

/// A person reads this many. `--json` has them all.
const WARNINGS_SHOWN: usize = 50;

#[derive(clap::Args)]
pub(crate) struct Publish {
    /// The folder that holds the pages
    source: PathBuf,
    /// The project to publish to
    #[arg(long)]
    project: Project,
    /// The tree's version, or the only one to take from a tree that has several
    #[arg(long)]
    version: Option<Version>,
    /// The tree's language, or the only one to take from a tree that has several
    #[arg(long)]
    language: Option<Language>,
    /// The widest audience of any page: members, mixed (a page may say `public: true`) or public
    #[arg(long, default_value = "members")]
    visibility: Visibility,
    /// Where people open the site, for links in results
    #[arg(long, value_parser = parse_web_url, value_name = "URL")]
    base_url: Option<Url>,
}

impl Publish {
    pub(crate) fn run(self, context: &Context) -> Result<(), Problem> {
        let Self { source, project, version, language, visibility, base_url } = self;
        let options = Options { version, language, visibility, base_url };
        let publisher = FolderPublisher { actor: context.actor.clone(), folder: source, project, options };
        let report = publisher.publish(&context.store)?;
        show_warnings(&report);
        context.output.result(&report, &report)
    }
}

pub(super) fn show_warnings(report: &PublishReport) {
    report.warnings.iter().take(WARNINGS_SHOWN).for_each(warn);
    if report.warnings.len() > WARNINGS_SHOWN {
        warn(format_args!(
            "and {} more; `scopewell publish --json` lists them all",
            report.warnings.len() - WARNINGS_SHOWN
        ));
    }
}
