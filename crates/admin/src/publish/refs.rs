//! A repository whose tags or branches are a source's versions.

use std::collections::BTreeMap;

use scopewell_egress::{Destination, Dialler};
use scopewell_ingest::{IngestError, MAX_PAGES, Options, Remote, VersionRef, read_site};
use scopewell_page::{Site, Warning};
use scopewell_problem::Problem;
use scopewell_scope::Version;
use url::Url;

use crate::remote::runtime;

/// `{version}`, as a URL's path has it.
pub(super) const VERSION_IN_A_URL: &str = "%7Bversion%7D";

/// Reads them one at a time, so that only one is on the disk, into one site.
pub(super) fn read(
    remote: &Remote,
    allowed: &[Destination],
    refs: &BTreeMap<Version, VersionRef>,
    options: &Options,
) -> Result<Site, Problem> {
    let dialler = Dialler::new(remote.policy(allowed.iter().cloned())?);
    let runtime = runtime()?;
    let mut whole = Site { source: options.source.clone(), ..Site::default() };
    for (version, VersionRef { name, .. }) in refs {
        let remote = Remote { reference: Some(name.clone()), ..remote.clone() };
        let base_url = options.base_url.as_ref().and_then(|url| base_url_of(url, version));
        let options = Options { version: Some(version.clone()), base_url, ..options.clone() };
        let read = runtime.block_on(remote.fetch(dialler.clone(), &[], &options.progress)).and_then(|download| {
            let mut site = read_site(&download.path(), &options)?;
            site.set_commit(download.commit.as_deref().unwrap_or_default());
            Ok(site)
        });
        match read {
            Ok(site) => add(&mut whole, site, version),
            // A repository's first releases often had no documentation.
            Err(IngestError::Empty(_) | IngestError::NoSuchFolder(_)) => {
                whole.warnings.push(Warning::new(name, "skipped: it holds no documentation"));
                whole.kept_versions.insert(version.clone());
            }
            Err(error) => return Err(Problem::new(format!("in {name}: {error}"), error.help())),
        }
        if whole.page_count() > MAX_PAGES {
            return Err(IngestError::TooManyPages.into());
        }
    }
    Ok(whole)
}

fn base_url_of(url: &Url, version: &Version) -> Option<Url> {
    let name: String = url::form_urlencoded::byte_serialize(version.as_str().as_bytes()).collect();
    url.as_str().replace(VERSION_IN_A_URL, &name).parse().ok()
}

/// Versions come in rising order, so the highest has the last word on the project's defaults.
fn add(whole: &mut Site, site: Site, version: &Version) {
    let named = |warnings: Vec<Warning>| {
        warnings.into_iter().map(|warning| Warning { file: format!("{version}:{}", warning.file), ..warning })
    };
    whole.generator = site.generator;
    whole.default_version = site.default_version;
    whole.main_language = site.main_language;
    whole.commits.extend(site.commits);
    whole.editions.extend(site.editions);
    whole.hidden_editions.extend(site.hidden_editions);
    whole.found.extend(site.found);
    whole.unpublished.extend(named(site.unpublished));
    whole.warnings.extend(named(site.warnings));
    whole.guesses.extend(named(site.guesses));
    whole.passed_over.extend(named(site.passed_over));
}
