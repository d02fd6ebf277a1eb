//! What a reader may subscribe to, and what has changed for them. Only their own pages are ever compared.

use std::collections::BTreeMap;

use scopewell_scope::{Grant, Library, PageUri, Scope, Tool};
use scopewell_store::{Fingerprint, Outcome, Session};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tokio::task::block_in_place;

use super::Reading;
use crate::mcp::Failure;
use crate::pipeline::Effect;

const PAGES_PER_STREAM: usize = 100;
const PAGES_PER_OWNER: usize = 1000;

pub(crate) struct Interests {
    pub(crate) pages: BTreeMap<PageUri, Fingerprint>,
    list: bool,
}

pub(crate) enum Change {
    Page(PageUri, Fingerprint),
    List,
    /// Subscribed pages that the reader no longer has, or no pages if they have lost every one. It ends the stream.
    Lost(Vec<PageUri>),
}

/// `subscriptions/listen`. A page that the reader does not have is left out of what is acknowledged.
pub(crate) fn listen(reading: &mut Reading<'_>, params: &Map<String, Value>) -> Result<Value, Failure> {
    let filter = params
        .get("notifications")
        .and_then(Value::as_object)
        .ok_or(Failure::InvalidParams("`notifications` must be an object"))?;
    let uris = filter
        .get("resourceSubscriptions")
        .map(|uris| uris.as_array().and_then(|uris| uris.iter().map(Value::as_str).collect::<Option<Vec<_>>>()));
    let uris = uris
        .map(|uris| uris.ok_or(Failure::InvalidParams("`resourceSubscriptions` must be a list of URIs")))
        .transpose()?;
    if uris.as_ref().is_some_and(|uris| uris.len() > PAGES_PER_STREAM) {
        return Err(Failure::InvalidParams("one stream takes at most 100 URIs"));
    }
    let mut pages = BTreeMap::new();
    for uri in uris.iter().flatten() {
        match parse(uri).and_then(|uri| Ok((fingerprint(reading, &uri)?, uri))) {
            Ok((fingerprint, uri)) => drop(pages.insert(uri, fingerprint)),
            // One event cannot name every miss, so it names the first denial.
            Err(Failure::NoSuchPage(_)) if reading.event.outcome == Outcome::Denied => {}
            Err(Failure::NoSuchPage(outcome)) => {
                (reading.event.outcome, reading.event.detail) = (outcome, Some("page".to_owned()));
                reading.event.target = parse(uri).ok().map(|uri| uri.to_string());
            }
            Err(failure) => return Err(failure),
        }
    }
    let list = filter.get("resourcesListChanged") == Some(&Value::Bool(true)) && reading.lister().is_some();
    let agreed = list
        .then(|| ("resourcesListChanged", true.into()))
        .into_iter()
        .chain(uris.map(|_| ("resourceSubscriptions", json!(Vec::from_iter(pages.keys())))));
    let acknowledgement = json!({"notifications": Value::from_iter(agreed)});
    reading.effect = Some(Effect::Listen(Interests { pages, list }));
    Ok(acknowledgement)
}

/// The older revisions' GET stream.
pub(crate) fn listen_to_session(reading: &mut Reading<'_>) -> Result<Value, Failure> {
    let pages = reading.session.ok_or(Failure::NotPost)?.subscriptions.clone();
    reading.event.results.extend(pages.keys().map(PageUri::to_string));
    reading.effect = Some(Effect::Listen(Interests { pages, list: reading.lister().is_some() }));
    Ok(Value::Null)
}

pub(crate) fn subscribe(reading: &mut Reading<'_>, uri: &str) -> Result<Value, Failure> {
    let uri = parse(uri)?;
    let (fingerprint, session) = (fingerprint(reading, &uri)?, session(reading)?);
    let is_full = || {
        Ok(session.subscriptions.len() >= PAGES_PER_STREAM
            || block_in_place(|| reading.store.subscription_count(session)).map_err(Failure::internal)?
                >= PAGES_PER_OWNER)
    };
    if !session.subscriptions.contains_key(&uri) && is_full()? {
        return Err(Failure::TooMany("pages are subscribed to; unsubscribe from one"));
    }
    reading.effect = Some(Effect::Subscribe(uri, fingerprint));
    Ok(json!({}))
}

pub(crate) fn unsubscribe(reading: &mut Reading<'_>, uri: &str) -> Result<Value, Failure> {
    reading.effect = session(reading).and(parse(uri)).map(Effect::Unsubscribe).map(Some)?;
    Ok(json!({}))
}

/// What differs between the reader's pages now and those that `before` gave them.
pub(crate) fn changes(
    reading: &mut Reading<'_>,
    interests: &Interests,
    before: (&Library, &Grant),
) -> Result<Vec<Change>, Failure> {
    let (mut changes, mut lost) = (Vec::new(), Vec::new());
    for (uri, known) in &interests.pages {
        match fingerprint(reading, uri) {
            Ok(now) => changes.extend((now != *known).then(|| Change::Page(uri.clone(), now))),
            Err(Failure::NoSuchPage(_)) => lost.push(uri.clone()),
            Err(failure) => return Err(failure),
        }
    }
    if !lost.is_empty() || (before.1.reads_anything(before.0) && !reading.grant.reads_anything(reading.library)) {
        return Ok(vec![Change::Lost(lost)]);
    }
    if let (true, Some(now), Ok(before)) =
        (interests.list, reading.lister(), before.1.authorize(before.0, Tool::ListPages))
    {
        let (now, before): (Vec<_>, Vec<_>) = (now.scopes().collect(), before.scopes().collect());
        let differs = now.len() != before.len()
            || now.into_iter().zip(before).any(|(now, before)| lists_differ(reading, now, before));
        changes.extend(differs.then_some(Change::List));
    }
    Ok(changes)
}

fn lists_differ(reading: &Reading<'_>, now: Scope, before: Scope) -> bool {
    if (now.project(), now.version(), now.language()) != (before.project(), before.version(), before.language()) {
        return true;
    } else if now.tickets().map(|ticket| ticket.shard()).eq(before.tickets().map(|ticket| ticket.shard())) {
        return false;
    }
    // The reader's earlier shards may have been deleted, which only a change to their own pages can cause.
    let (Ok(now), Ok(before)) = (reading.open(now), reading.open(before)) else { return true };
    let [now, before] =
        [&now, &before].map(|open| open.pages("", None, usize::MAX).into_iter().map(|page| (&page.path, &page.title)));
    now.ne(before)
}

fn fingerprint(reading: &mut Reading<'_>, uri: &PageUri) -> Result<Fingerprint, Failure> {
    let access = reading.access(Tool::GetPage).ok_or(Failure::NoSuchPage(Outcome::Denied))?;
    reading.with_page(access, uri, |_, page| {
        let images = page.images.iter().map(|image| &image.digest);
        let digest = [&page.title, &page.text]
            .into_iter()
            .chain(images)
            .fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]))
            .finalize();
        Ok(digest.first_chunk().map_or(0, |bytes| i64::from_be_bytes(*bytes)))
    })
}

fn parse(uri: &str) -> Result<PageUri, Failure> {
    uri.parse().map_err(|_| Failure::NoSuchPage(Outcome::Invalid))
}

fn session<'a>(reading: &Reading<'a>) -> Result<&'a Session, Failure> {
    reading.session.ok_or(Failure::InvalidParams("a subscription needs the session that `initialize` begins"))
}
