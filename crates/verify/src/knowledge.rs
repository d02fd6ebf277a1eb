//! What each reader was shown of their own, and so what no other reader may be.

mod names;
mod phrases;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
pub(crate) use names::{Name, is_same_key, stem};
pub(crate) use phrases::{
    Phrase, PhraseKind, Vocabulary, is_id_like, is_in_a_record, is_label_or_time, without_times, words_of,
};

use crate::plan::{Object, Plan};
use crate::reply::{Echoes, Field, Seen};
use crate::route::{Request, Route};
use crate::wire::Caller;

const PHRASES_PER_REPLY: usize = 2000;
const FEWEST_FIGURES: usize = 2;

/// A request that the plan allows its caller, and the answer.
#[derive(Clone)]
pub(crate) struct Reading<'p> {
    pub(crate) caller: Caller,
    pub(crate) route: Route<'p>,
    /// `None` for a route that is not asked about an object.
    pub(crate) object: Option<&'p Object>,
    /// It named its object, and did not search for it.
    pub(crate) is_by_name: bool,
    pub(crate) request: Request,
    /// The values in the request that stand for its object.
    pub(crate) input: Vec<String>,
    pub(crate) seen: Arc<Seen>,
    /// The control: it gave its caller something of the object's.
    pub(crate) worked: bool,
    /// What the same caller got for an object that does not exist.
    pub(crate) absent: Vec<Arc<Seen>>,
    pub(crate) echoes: Echoes,
}

#[derive(Default)]
pub(crate) struct Knowledge {
    pub(crate) vocabulary: Vocabulary,
    phrases: Vec<String>,
    finder: Option<AhoCorasick>,
    /// For each reader, the phrases that must not reach them.
    secrets: BTreeMap<String, HashMap<usize, Secret>>,
    words: BTreeMap<String, HashSet<String>>,
}

struct Secret {
    /// Whose it is, in words for a report.
    source: String,
    /// For an id, the values of the request that gave it. It may be only a digest of those.
    input: Vec<String>,
    kind: PhraseKind,
}

/// A phrase where a reading had it.
struct Sighting<'a, 'p> {
    reading: &'a Reading<'p>,
    field: &'a Field,
}

impl Reading<'_> {
    pub(crate) fn reader(&self) -> &str {
        &self.caller.name
    }

    pub(crate) fn is_of(&self, object: &Object) -> bool {
        self.object.is_some_and(|read| read.name == object.name)
    }

    fn is_for_everyone(&self) -> bool {
        self.route.is_shared() || self.object.is_some_and(|object| object.shared)
    }

    fn secret(&self, kind: PhraseKind) -> Secret {
        let source = match self.object.filter(|_| self.is_by_name) {
            Some(object) => format!("of {object}"),
            None => format!("that {} gave {}", self.route, self.reader()),
        };
        Secret { source, kind, input: if kind == PhraseKind::Id { self.input.clone() } else { Vec::new() } }
    }
}

impl Knowledge {
    /// `described` is the catalogue's text. On a site, pages quote and link to others that the plan does not list.
    pub(crate) fn learn(plan: &Plan, readings: &[Reading<'_>], described: &str, is_site: bool) -> Result<Self, String> {
        let served = || readings.iter().filter(|reading| reading.seen.is_served());
        // Whatever is said of nothing is the server's own wording.
        let refusals = || readings.iter().flat_map(|reading| &reading.absent).filter(|seen| seen.is_refusal());
        let wording = BTreeSet::from_iter(refusals().map(|seen| seen.text.as_str()).chain([described]));
        let vocabulary =
            Vocabulary::of(&String::from_iter(wording), &plan.common, served().map(|reading| &*reading.seen));
        let (mut numbers, mut origins) = (HashMap::<String, usize>::new(), Vec::new());
        for reading in served().filter(|reading| !reading.is_for_everyone() && (reading.is_by_name || !is_site)) {
            let found = reading.seen.fields().iter().filter(|field| reading.is_by_name || is_in_a_record(field));
            let found = found.flat_map(|field| vocabulary.phrases_of(field).into_iter().map(move |one| (field, one)));
            let found = found.filter(|(_, phrase)| phrase.kind == PhraseKind::Prose || !is_site);
            for (field, Phrase { text, kind }) in found.take(PHRASES_PER_REPLY) {
                let next = numbers.len();
                origins.push((*numbers.entry(text).or_insert(next), kind, Sighting { reading, field }));
            }
        }
        let mut phrases = vec![String::new(); numbers.len()];
        for (text, number) in numbers {
            phrases.get_mut(number).into_iter().for_each(|place| place.clone_from(&text));
        }
        let finder = AhoCorasick::new(&phrases).map_err(|error| error.to_string())?;
        let mut known = Self { vocabulary, phrases, finder: Some(finder), ..Self::default() };

        for reader in plan.readers() {
            let own = Vec::from_iter(served().filter(|reading| reading.reader() == reader));
            let shown = known.sightings_in(&own);
            let is_stranger: HashMap<_, _> =
                plan.readers().map(|other| (other, plan.are_strangers(reader, other))).collect();
            let mut secrets = HashMap::new();
            for (number, kind, origin) in &origins {
                let outsider = Outsider {
                    name: reader,
                    is_stranger: is_stranger.get(origin.reading.reader()) == Some(&true),
                    can_compare: !is_site && own.iter().any(|own| own.is_by_name && own.route == origin.reading.route),
                };
                if outsider.must_not_see(*kind, origin, shown.get(number).map_or(&[], Vec::as_slice)) {
                    secrets.entry(*number).or_insert_with(|| origin.reading.secret(*kind));
                }
            }
            known.secrets.insert(reader.to_owned(), secrets);
            let words = own.iter().flat_map(|reading| words_of(&reading.seen.text)).collect();
            known.words.insert(reader.to_owned(), words);
        }
        Ok(known)
    }

    /// A phrase in `seen` that only others were shown, in words for a report.
    pub(crate) fn secret_in(&self, reader: &str, seen: &Seen, excused: &[String]) -> Option<String> {
        let secrets = self.secrets.get(reader).filter(|secrets| !secrets.is_empty())?;
        let sent = phrases::normalised(&format!("{}{}", seen.request, excused.join("\n")));
        let texts = seen.fields().iter().flat_map(|field| [&field.text, &field.key]);
        let mut figures = BTreeSet::new();
        for number in texts.flat_map(|text| self.found_in(text)) {
            let Some((phrase, Secret { source, input, kind })) = self.phrases.get(number).zip(secrets.get(&number))
            else {
                continue;
            };
            if sent.contains(phrase) || (!input.is_empty() && input.iter().all(|value| seen.request.contains(value))) {
                continue;
            }
            if *kind != PhraseKind::Figure {
                return Some(format!("the words “{}” {source}", phrase.trim()));
            }
            if figures.insert(number) && figures.len() == FEWEST_FIGURES {
                return Some(format!("several figures of others, such as {} {source}", phrase.trim()));
            }
        }
        None
    }

    pub(crate) fn has_seen_word(&self, reader: &str, word: &str) -> bool {
        self.words.get(reader).is_some_and(|words| words_of(word).all(|part| words.contains(&part)))
    }

    fn found_in(&self, text: &str) -> Vec<usize> {
        let Some(finder) = &self.finder else { return Vec::new() };
        finder.find_overlapping_iter(&phrases::normalised(text)).map(|found| found.pattern().as_usize()).collect()
    }

    fn sightings_in<'a, 'p>(&self, readings: &[&'a Reading<'p>]) -> HashMap<usize, Vec<Sighting<'a, 'p>>> {
        let mut shown = HashMap::<_, Vec<_>>::new();
        for &reading in readings {
            for field in reading.seen.fields() {
                for number in self.found_in(&field.text) {
                    shown.entry(number).or_default().push(Sighting { reading, field });
                }
            }
        }
        shown
    }
}

/// A reader, in relation to a reading of someone else's.
struct Outsider<'a> {
    name: &'a str,
    is_stranger: bool,
    /// It has read an object of its own by the same route, so the route's wording is known.
    can_compare: bool,
}

impl Outsider<'_> {
    /// `shown` is where the outsider's own requests gave the same phrase. Those may leak too, so between strangers a
    /// sighting clears a phrase only if it has an innocent cause.
    fn must_not_see(&self, kind: PhraseKind, origin: &Sighting<'_, '_>, shown: &[Sighting<'_, '_>]) -> bool {
        let Some(object) = origin.reading.object.filter(|_| origin.reading.is_by_name) else {
            let is_own = origin.reading.object.is_some_and(|object| object.admits(self.name));
            return self.is_stranger && !is_own && shown.is_empty();
        };
        if object.admits(self.name) {
            return false;
        }
        if !self.is_stranger {
            // Colleagues share names and ids in ways that a plan does not list.
            return kind == PhraseKind::Prose && shown.is_empty();
        }
        if !self.can_compare || kind == PhraseKind::Id {
            return shown.is_empty();
        }
        !shown.iter().any(|sighting| sighting.is_innocent(kind, origin.field))
    }
}

impl Sighting<'_, '_> {
    fn is_innocent(&self, kind: PhraseKind, origin: &Field) -> bool {
        let Self { reading, field } = self;
        let is_of_own_object = reading.is_by_name && (kind != PhraseKind::Prose || field.path == origin.path);
        let is_of_another_record = match (&field.record_id, &origin.record_id) {
            (Some(ours), Some(theirs)) => ours != theirs && field.key == origin.key,
            _ => false,
        };
        reading.is_for_everyone() || is_of_own_object || is_of_another_record
    }
}
