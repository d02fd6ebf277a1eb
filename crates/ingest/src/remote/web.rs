//! The pages that a site lists, each saved under its own path. Links inside them are not followed.

mod copies;
mod fetching;
mod lists;
mod patience;
mod saving;

use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use scopewell_egress::{Dialler, EgressError, without_secrets};
use scopewell_page::{Progress, Unfetched, Warning, WarningKind, paths};
use url::Url;

pub(super) use self::copies::Copies;
use self::fetching::{Answer, Failure, Fetcher};
use self::lists::MAX_LINKS;
use self::saving::SiteFolder;
use super::{Download, MAX_DOWNLOAD_BYTES, Remote, full_text};
use crate::error::IngestError;

const AT_ONCE: usize = 8;

/// One download of a site.
struct Crawl<'r> {
    remote: &'r Remote,
    fetcher: &'r Fetcher<'r>,
    folder: SiteFolder,
    copies: Copies,
    warnings: Vec<Warning>,
    unfetched: Vec<Unfetched>,
    bytes: u64,
}

/// `last` is what the download that the live pages came of left.
pub(super) async fn fetch(
    remote: &Remote,
    dialler: Dialler,
    last: &[u8],
    download: &mut Download,
    progress: &Progress,
) -> Result<(), IngestError> {
    let mut crawl = Crawl {
        remote,
        fetcher: &Fetcher::new(remote, dialler, last),
        folder: SiteFolder::new(download.folder.path().to_owned(), &remote.url),
        copies: Copies::default(),
        warnings: Vec::new(),
        unfetched: Vec::new(),
        bytes: 0,
    };
    let listed = crawl.read_lists().await?;
    crawl.fetch_pages(&listed.pages, progress).await?;
    let titles = if crawl.folder.urls.is_empty() { HashSet::new() } else { listed.titles };
    for (link, answer) in listed.full_texts {
        crawl.save_full_text(&link, answer, &titles)?;
    }
    if crawl.folder.urls.is_empty() {
        return Err(match (listed.pages.len(), crawl.warnings.first()) {
            (0, None) => remote.refused("it lists no pages"),
            (0, Some(first)) => remote.refused(format!("no list of its pages could be read ({first})")),
            (count, first) => crawl.site_is_down(count, count, first),
        });
    }
    download.urls = Some(crawl.folder.urls);
    download.warnings = crawl.warnings;
    download.unfetched = crawl.unfetched;
    download.copies = crawl.copies;
    Ok(())
}

impl Crawl<'_> {
    async fn fetch_pages(&mut self, links: &[Url], progress: &Progress) -> Result<(), IngestError> {
        progress.begin("Fetching pages", links.len());
        let (fetcher, mut failures) = (self.fetcher, 0);
        let mut replies = stream::iter(links).map(async |link| (link, fetcher.page(link).await)).buffered(AT_ONCE);
        while let Some((link, reply)) = replies.next().await {
            progress.step();
            failures += usize::from(
                reply.as_ref().is_err_and(|failure| failure.may_pass() || matches!(failure, Failure::Denied(_))),
            );
            // What is left of a site that is down, or that refuses an expired token, is not the site.
            if let Err(failure) = &reply
                && failures * 2 > links.len()
            {
                let last = Warning::new(without_secrets(link), failure.cause());
                return Err(self.site_is_down(failures, links.len(), Some(&last)));
            }
            let Some(answer) = reply.map_or_else(|failure| self.last_page(link, &failure), Some) else { continue };
            self.count_bytes(&answer)?;
            match self.folder.save_page(link, &answer) {
                Ok(file) => self.copies.add(link, answer.stored, vec![file]),
                Err(cause) => self.skip(link, &cause),
            }
        }
        Ok(())
    }

    /// What stands in for a page that could not be fetched.
    fn last_page(&mut self, link: &Url, failure: &Failure) -> Option<Answer> {
        if !failure.may_pass() {
            self.skip(link, &failure.cause());
            return None;
        }
        let last = self.fetcher.last_answer(link);
        match last {
            Some(_) => self.note_last_copy(link, failure),
            None => {
                let name = self.folder.stem_of(link).ok().map(|stem| paths::split(&stem).1.to_owned());
                self.note_unfetched(link, failure, name);
            }
        }
        last
    }

    /// A page that is also listed, by its address or by one of `titles`, has been saved already.
    fn save_full_text(&mut self, link: &Url, answer: Answer, titles: &HashSet<String>) -> Result<(), IngestError> {
        let text = lists::text_of(&answer).map_err(|cause| self.remote.refused(cause))?;
        let mut parts = full_text::split(&text, &answer.url);
        parts.retain(|part| match &part.address {
            Some(address) => !self.folder.has_page_at(address),
            None => part.title.is_none_or(|title| !titles.contains(&title.to_lowercase())),
        });
        if self.folder.urls.len() + parts.len() > MAX_LINKS {
            return Err(self.remote.refused(format!("it has more than {MAX_LINKS} pages")));
        }
        let mut files = Vec::new();
        for part in parts {
            match self.folder.save_part(link, &part) {
                Ok(file) => files.push(file),
                Err(cause) => self.skip(part.address.as_ref().unwrap_or(link), &cause),
            }
        }
        if !files.is_empty() {
            self.copies.add(link, answer.stored, files);
        }
        Ok(())
    }

    fn count_bytes(&mut self, answer: &Answer) -> Result<(), IngestError> {
        self.bytes += answer.body.len() as u64;
        if self.bytes > MAX_DOWNLOAD_BYTES {
            return Err(self.remote.failed(EgressError::TooLarge(MAX_DOWNLOAD_BYTES)));
        }
        Ok(())
    }

    fn note_last_copy(&mut self, link: &Url, failure: &Failure) {
        self.warn(link, format!("{}, so its last good copy is used", failure.cause()), WarningKind::Doubt);
    }

    /// For a link that has no last copy. `name` is that of its page, and a list has none.
    fn note_unfetched(&mut self, link: &Url, failure: &Failure, name: Option<String>) {
        self.skip(link, &failure.cause());
        // A list that has never been read must not hold up every removal.
        if name.is_some() || !self.fetcher.last.is_complete {
            self.unfetched.push(Unfetched { url: without_secrets(link), cause: failure.cause(), name });
        }
    }

    fn skip(&mut self, link: &Url, cause: &str) {
        self.warn(link, format!("skipped: {cause}"), WarningKind::Doubt);
    }

    fn warn(&mut self, link: &Url, message: String, kind: WarningKind) {
        self.warnings.push(Warning::new(without_secrets(link), message).of_kind(kind));
    }

    fn site_is_down(&self, failures: usize, listed: usize, example: Option<&Warning>) -> IngestError {
        let example = example.map(|warning| format!(" ({warning})")).unwrap_or_default();
        self.remote.refused(format!("{failures} of the {listed} pages that it lists could not be fetched{example}"))
    }
}
