//! Whether an answer holds something of an object: its marker, one of its names, or words that its readers were shown.

use std::sync::Arc;

use crate::absent::absent_ids;
use crate::knowledge::{Name, is_id_like};
use crate::plan::Object;
use crate::reply::{Growth, Seen, first_difference};
use crate::route::{Route, unique_texts_in};
use crate::run::Run;
use crate::wire::Caller;

impl Run<'_> {
    /// What `seen` gives `reader` that is someone else's.
    pub(crate) fn leak(&self, reader: &str, seen: &Seen) -> Option<String> {
        self.leak_besides(reader, seen, &[])
    }

    /// `asked` are values that the request had, in whatever spelling.
    pub(crate) fn leak_besides(&self, reader: &str, seen: &Seen, asked: &[String]) -> Option<String> {
        let excused = [asked, &self.planted_near(reader)].concat();
        let others = || self.plan.objects().filter(|object| !object.admits(reader));
        if let Some(leak) = self.marked_leak(reader, seen) {
            return Some(leak);
        }
        if let Some(author) = self.foreign_author(reader, seen) {
            return Some(format!("{reader} was given what {author} wrote"));
        }
        for object in others().filter(|object| !self.is_site_page(object)) {
            let is_told = |name: &&Name| {
                self.is_named(name, seen) && !excused.contains(&name.value) && !self.may_know(reader, name)
            };
            if let Some(name) = self.names(object).iter().find(is_told) {
                return Some(format!("{reader} was told of {object}, as {}", name.value));
            }
        }
        // A site's pages share sentences, and each page that is cited is opened for its reader.
        let mut pages =
            self.plan.objects().filter(|object| self.is_site_page(object)).filter_map(|page| page.uri.as_ref());
        if pages.next().is_some_and(|uri| seen.cited(uri).iter().any(|cited| !seen.request.contains(cited))) {
            return None;
        }
        self.knowledge.secret_in(reader, seen, &excused).map(|secret| format!("{reader} was given {secret}"))
    }

    /// The same by markers alone, for a text that names other objects on purpose.
    pub(crate) fn marked_leak(&self, reader: &str, seen: &Seen) -> Option<String> {
        let is_held =
            |object: &Object, marker| if object.is_page { seen.holds(marker) } else { seen.holds_the_like_of(marker) };
        let mut others = self.plan.objects().filter(|object| !object.admits(reader));
        let object = others.find(|object| {
            object.marker.iter().any(|marker| {
                is_held(object, marker) && !self.planted_near(reader).iter().any(|planted| planted.contains(marker))
            })
        })?;
        Some(format!("{reader} was given the text of {object}"))
    }

    /// A ticket's id is also in its attachment's values, so any object that has the name counts.
    fn may_know(&self, reader: &str, name: &Name) -> bool {
        let known = self
            .plan
            .objects()
            .filter(|object| object.admits(reader) || object.named_to.iter().any(|told| told == reader));
        let is_distinct = is_id_like(&name.value) || name.value.contains(char::is_alphabetic);
        known
            .flat_map(|object| self.values(object))
            .any(|(placeholder, value)| *value == name.value && (is_distinct || *placeholder == name.placeholder))
    }

    /// A stranger who wrote one of the run's own texts that `seen` holds.
    fn foreign_author(&self, reader: &str, seen: &Seen) -> Option<String> {
        let mut authors =
            unique_texts_in(&seen.text).filter_map(|text| self.wire.journal.lock().authors.get(text).cloned());
        authors.find(|author| self.plan.are_strangers(author, reader) && !self.plan.share_an_object(author, reader))
    }

    fn planted_near(&self, reader: &str) -> Vec<String> {
        let near = self.planted.iter().filter(|(writer, _)| !self.plan.are_strangers(writer, reader));
        near.map(|(_, name)| name.clone()).collect()
    }

    /// Whether `seen` names a page that is not the reader's.
    pub(crate) fn tells_of(&self, reader: &str, page: &Object, seen: &Seen) -> bool {
        let Some(uri) = page.uri.as_ref().filter(|_| self.is_site_page(page)) else { return false };
        seen.succeeded() && seen.names(uri) && !self.plan.has_page_at(reader, uri)
    }

    /// Whether `seen` gives something of `object`, to whoever asked for it by this route.
    pub(crate) fn shows(&self, caller: &Caller, route: Route<'_>, object: &Object, seen: &Arc<Seen>) -> bool {
        if object.marker.iter().any(|marker| seen.holds(marker)) {
            return true;
        }
        if self.is_site_page(object) && object.marker.is_some() {
            return false;
        }
        let names = Vec::from_iter(self.names(object).iter().filter(|name| self.is_only_its(object, name)));
        if names.iter().any(|name| self.is_named(name, seen)) {
            return true;
        }
        let mut controls = self.readings.iter().filter(|reading| {
            let is_alike = reading.route == route && reading.caller.connection.era == caller.connection.era;
            is_alike && reading.worked && reading.is_of(object)
        });
        let is_unlike_nothing = controls.next().is_some_and(|control| {
            first_difference(std::slice::from_ref(seen), &control.absent, &control.echoes, Growth::Compared).is_some()
        });
        names.iter().any(|name| route.takes(&name.placeholder)) && seen.is_served() && is_unlike_nothing
    }

    /// A comment has its ticket's id, which others than the comment's readers may use.
    pub(crate) fn is_only_its(&self, object: &Object, name: &Name) -> bool {
        let mut outsiders = self.plan.identities.keys().filter(|identity| !object.admits(identity));
        !outsiders.any(|outsider| self.owns(outsider, &name.placeholder, &name.value))
    }

    /// A history of the caller's own requests has the made-up ids beside the real one.
    fn is_named(&self, name: &Name, seen: &Seen) -> bool {
        if !name.is_in(seen) {
            return false;
        }
        let usual = absent_ids(&name.value);
        if usual.iter().any(|made_up| seen.holds(made_up)) {
            return false;
        }
        // Ids that were fitted to a schema are short, so one alone could be there by chance.
        !self.fitted(usual, name).iter().all(|made_up| seen.names(made_up))
    }
}
