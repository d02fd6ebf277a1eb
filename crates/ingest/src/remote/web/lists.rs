//! Follows a source's list through the lists that it names, to the pages.

use std::collections::{HashSet, VecDeque};

use scopewell_egress::without_secrets;
use scopewell_page::WarningKind;
use url::Url;

use super::Crawl;
use super::fetching::{Answer, Failure, LIST_LIMITS};
use crate::charset;
use crate::error::IngestError;
use crate::remote::listing::{self, Linked, Listing};

pub(super) const MAX_LINKS: usize = 50_000;
const MAX_LISTS: usize = 1000;
/// An `llms.txt` with fewer pages than this leaves the rest of its site to its full text.
const FEW_PAGES: usize = 10;

/// What all the lists of a site come to.
#[derive(Default)]
pub(super) struct Listed {
    pub(super) pages: Vec<Url>,
    /// What the lists call their links, in lower case.
    pub(super) titles: HashSet<String>,
    pub(super) full_texts: Vec<(Url, Answer)>,
    waiting: VecDeque<(Url, Place)>,
    seen: HashSet<Url>,
}

/// Where a list is named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Source,
    SitemapIndex,
    LlmsText,
}

impl Crawl<'_> {
    pub(super) async fn read_lists(&mut self) -> Result<Listed, IngestError> {
        let mut listed = Listed::default();
        listed.wait_for([self.remote.url.clone()], Place::Source);
        for _ in 0..=MAX_LISTS {
            let Some((link, place)) = listed.waiting.pop_front() else { return Ok(listed) };
            let Some((answer, listing)) = self.read_list(&link, place).await? else { continue };
            self.count_bytes(&answer)?;
            match listing {
                Listing::FullText => {
                    listed.full_texts.push((link, answer));
                    continue;
                }
                Listing::Sitemaps(links) => listed.wait_for(links, Place::SitemapIndex),
                Listing::Sitemap(links) => listed.add_pages(links),
                Listing::Links { links, titles } => {
                    listed.titles.extend(titles);
                    self.sort_links(&answer.url, links, &mut listed);
                }
            }
            self.copies.add(&link, answer.stored, Vec::new());
            if listed.pages.len() > MAX_LINKS || listed.waiting.len() > MAX_LISTS {
                break;
            }
        }
        Err(self.remote.refused(format!("it lists more than {MAX_LINKS} pages or {MAX_LISTS} further lists")))
    }

    /// Gives nothing for a list that the publish can do without.
    async fn read_list(&mut self, link: &Url, place: Place) -> Result<Option<(Answer, Listing)>, IngestError> {
        let reply = self.fetcher.get(link, LIST_LIMITS).await;
        let failure = match reply.and_then(|answer| with_listing(answer).map_err(Failure::Passing)) {
            Ok(read) => return Ok(Some(read)),
            Err(failure) => failure,
        };
        let url = without_secrets(link);
        match (place, failure) {
            (Place::Source, Failure::Unreachable(cause))
            | (Place::Source | Place::SitemapIndex, Failure::Refused(cause)) => Err(IngestError::Fetch { url, cause }),
            (Place::Source, failure) => Err(IngestError::Listing { url, cause: failure.cause() }),
            (_, failure) => Ok(self.last_list(link, place, &failure)),
        }
    }

    /// A list only says where pages are, and each still answers for itself. So its last copy serves after any failure.
    fn last_list(&mut self, link: &Url, place: Place, failure: &Failure) -> Option<(Answer, Listing)> {
        let last = self.fetcher.last_answer(link).and_then(|answer| with_listing(answer).ok());
        let has_pages = match &last {
            Some((_, listing)) => matches!(listing, Listing::FullText),
            None => Linked::of(link) == Linked::FullText,
        };
        let is_dead_link = place == Place::LlmsText && matches!(failure, Failure::Gone(_) | Failure::Refused(_));
        if !failure.may_pass() && (has_pages || (is_dead_link && last.is_none())) {
            self.skip(link, &failure.cause());
            return None;
        }
        match last {
            Some(_) => self.note_last_copy(link, failure),
            None => self.note_unfetched(link, failure, None),
        }
        last
    }

    /// A full text repeats the site's pages, so it is read only where the list does not name them.
    fn sort_links(&mut self, list: &Url, mut links: Vec<Url>, listed: &mut Listed) {
        links.retain(|link| !listed.seen.contains(link));
        let of_kind = |kind| Vec::from_iter(links.iter().filter(|link| Linked::of(link) == kind).cloned());
        let (pages, lists, mut texts) = (of_kind(Linked::Page), of_kind(Linked::List), of_kind(Linked::FullText));
        let on_site = |links: &[Url]| links.iter().filter(|link| link.origin() == list.origin()).count();
        let names_its_pages = on_site(&pages) + listed.pages.len() >= FEW_PAGES || on_site(&lists) > 0;
        // The whole text of this site goes before an abridged one, a part, or another site's.
        texts.sort_by_key(|text| (text.origin() != list.origin(), !text.path().contains("full"), text.path().len()));
        let chosen = texts.first().filter(|_| !names_its_pages).cloned();
        listed.wait_for(lists.into_iter().chain(chosen), Place::LlmsText);
        for text in texts.iter().filter(|text| listed.seen.insert((*text).clone())) {
            let message =
                "skipped: it repeats pages that are listed elsewhere; to have it instead, publish its address";
            self.warn(text, message.to_owned(), WarningKind::Advice);
        }
        listed.add_pages(pages);
    }
}

impl Listed {
    fn wait_for(&mut self, lists: impl IntoIterator<Item = Url>, place: Place) {
        let unseen = lists.into_iter().filter(|link| self.seen.insert(link.clone()));
        self.waiting.extend(unseen.map(|link| (link, place)));
    }

    fn add_pages(&mut self, links: Vec<Url>) {
        self.pages.extend(links.into_iter().filter(|link| self.seen.insert(link.clone())));
    }
}

fn with_listing(answer: Answer) -> Result<(Answer, Listing), String> {
    let listing = listing::read(&text_of(&answer)?, &answer.url)?;
    Ok((answer, listing))
}

/// A `<meta>` in an `llms.txt` is an example, and no declaration.
pub(super) fn text_of(list: &Answer) -> Result<std::borrow::Cow<'_, str>, String> {
    let is_xml = list.body.trim_ascii_start().starts_with(b"<?xml");
    let decode = if is_xml { charset::decode_markup } else { charset::decode_text };
    decode(&list.body, &list.stored.content_type)
}
