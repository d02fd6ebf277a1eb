//! What has changed for a reader with an open stream. Only their own pages are ever compared.

use scopewell_gate::{Decision, Failure, Notice, Subscriptions, Watcher};
use scopewell_mcp::Section;
use scopewell_scope::{Grant, Scope, Tool};
use scopewell_store::{Fingerprint, Outcome};
use sha2::{Digest, Sha256};

use crate::reading::{Docs, Reading, page_uri};

pub(crate) struct PageWatcher {
    docs: Docs,
    follows_list: bool,
    /// What the reader was last told about.
    told: Grant,
    /// What they are about to be.
    seen: Option<Box<Grant>>,
}

impl PageWatcher {
    pub(crate) fn new(docs: Docs, told: Grant, follows_list: bool) -> Self {
        Self { docs, follows_list, told, seen: None }
    }

    fn list_has_changed(&self, reading: &Reading<'_>) -> bool {
        let (Some(now), Some(before)) = (reading.lister(), self.told.authorize(Tool::ListPages)) else { return false };
        let now: Vec<_> = now.scopes().collect();
        let before: Vec<_> = before.scopes().collect();
        now.len() != before.len() || now.into_iter().zip(before).any(|(now, before)| lists_differ(reading, now, before))
    }
}

impl Watcher for PageWatcher {
    fn notices(&mut self, decision: &mut Decision<'_>, subscriptions: &Subscriptions) -> Result<Vec<Notice>, Failure> {
        self.seen = Some(Box::new(decision.grant.clone()));
        let reading = &mut self.docs.reading(decision);
        let mut notices = Vec::new();
        let mut lost = Vec::new();
        for (uri, known) in subscriptions {
            match fingerprint(reading, uri) {
                Ok(now) if now == *known => {}
                Ok(now) => notices.push(Notice::Updated(uri.clone(), Some(now))),
                Err(Failure::NoSuchPage(_)) => lost.push(uri.clone()),
                Err(failure) => return Err(failure),
            }
        }
        if !lost.is_empty() || (self.told.reads_anything() && !reading.grant.reads_anything()) {
            return Ok(vec![Notice::Lost(lost, Failure::NoSuchPage(Outcome::Denied))]);
        }
        if self.follows_list && self.list_has_changed(reading) {
            notices.push(Notice::ListChanged(Section::Resources));
        }
        Ok(notices)
    }

    fn mark_told(&mut self) {
        if let Some(seen) = self.seen.take() {
            self.told = *seen;
        }
    }
}

fn lists_differ(reading: &Reading<'_>, now: Scope, before: Scope) -> bool {
    if (now.project(), now.version(), now.language()) != (before.project(), before.version(), before.language()) {
        return true;
    }
    if now.tickets().map(|ticket| ticket.shard()).eq(before.tickets().map(|ticket| ticket.shard())) {
        return false;
    }
    // The reader's earlier shards may have been deleted, which takes a change to their own pages or to their places.
    let (Ok(now), Ok(before)) = (reading.open(now), reading.open(before)) else { return true };
    let [now, before] =
        [&now, &before].map(|open| open.pages("", None, usize::MAX).into_iter().map(|page| (&page.path, &page.title)));
    now.ne(before)
}

pub(crate) fn fingerprint(reading: &mut Reading<'_>, uri: &str) -> Result<Fingerprint, Failure> {
    let uri = page_uri(uri)?;
    reading.with_page(reading.page_access()?, &uri, |_, page| {
        let mut hash = Sha256::new();
        for part in [&page.title, &page.text].into_iter().chain(page.images.iter().map(|image| &image.digest)) {
            hash.update(part);
            hash.update([0]);
        }
        Ok(hash.finalize().first_chunk().map_or(0, |bytes| i64::from_be_bytes(*bytes)))
    })
}
