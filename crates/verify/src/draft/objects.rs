//! A few of the things that a survey found, for each kind and each set of readers, with a marker and a query for each.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_mcp::Section;

use super::survey::{Found, Survey};
use crate::knowledge::{Name, PhraseKind, Vocabulary, is_label_or_time, stem, without_times, words_of};
use crate::plan::SHORTEST_MARKER;
use crate::reply::Field;
use crate::route::{Values, fill};

/// Two, so that outsiders ask first for one and readers for the other.
const OBJECTS_KEPT: usize = 2;
const MAX_OBJECTS: usize = 80;
const LONGEST_MARKER: usize = 60;
const SHORTEST_QUERY: usize = 4;

crate::patterns! {
    /// Such as a salary.
    FIGURE = r"\b\d[\d,.]{4,}\d\z";
}

pub(super) struct DraftObject {
    pub(super) name: String,
    pub(super) values: Values,
    pub(super) readers: BTreeSet<String>,
    /// Colleagues who were shown its id, and not the object.
    pub(super) named_to: Vec<String>,
    pub(super) marker: Option<String>,
    pub(super) query: Option<String>,
}

struct Chooser<'a> {
    survey: &'a Survey,
    vocabulary: Vocabulary,
    /// Each identity's text and words.
    shown: BTreeMap<&'a String, (String, BTreeSet<String>)>,
    objects: Vec<DraftObject>,
}

pub(super) fn chosen(survey: &Survey) -> Vec<DraftObject> {
    let shown = survey.tenants.keys().map(|name| (name, survey.shown_to(name))).collect();
    let mut chooser = Chooser { survey, vocabulary: survey.vocabulary(), shown, objects: Vec::new() };
    let mut all = Vec::from_iter(
        survey.found.iter().enumerate().map(|(place, found)| (place, found, chooser.hidden_part(place, found))),
    );
    all.sort_by_key(|(.., part)| part.is_none());

    let (mut alike, mut kept) = (BTreeMap::<_, usize>::new(), BTreeSet::new());
    for (_, Found { record, readers, .. }, _) in &all {
        let count = alike.entry((&record.placeholder, readers)).and_modify(|count| *count += 1).or_insert(1);
        if *count <= OBJECTS_KEPT && kept.len() < MAX_OBJECTS {
            kept.extend(&record.values);
        }
    }
    // Whoever has an object with a kept id must be known to have it, or their own would look like a leak.
    all.retain(|(_, found, _)| {
        found.record.values.get_key_value(&found.record.placeholder).is_some_and(|id| kept.contains(&id))
    });
    all.sort_by_key(|(place, found, _)| (&found.record.placeholder, *place));
    for (place, found, part) in all {
        let id = found.record.values.get(&found.record.placeholder).map_or("", String::as_str);
        let name =
            Vec::from_iter(words_of(&format!("{} {id}", stem(&found.record.placeholder).replace("uri", "")))).join("-");
        let for_all = chooser.prose_about(place).into_iter().filter(|(_, readers)| *readers == found.readers);
        let texts = found.record.title.iter().cloned().chain(for_all.map(|(text, _)| text));
        chooser.add(&name, &found.record.values, found.readers.clone(), texts.collect());
        let named_to = chooser.told_of(found);
        chooser.objects.last_mut().into_iter().for_each(|object| object.named_to.clone_from(&named_to));
        if let Some((text, readers)) = part {
            chooser.add(&format!("{name}-part"), &found.record.values, readers, vec![text]);
        }
    }
    chooser.objects
}

impl Chooser<'_> {
    fn told_of(&self, found: &Found) -> Vec<String> {
        let (placeholder, tenants) = (found.record.placeholder.clone(), &self.survey.tenants);
        let name = Name { value: found.record.values.get(&placeholder).cloned().unwrap_or_default(), placeholder };
        let is_colleague = |other: &String| {
            found.readers.iter().any(|reader| {
                tenants.get(reader).is_some_and(Option::is_some) && tenants.get(reader) == tenants.get(other)
            })
        };
        let told = self
            .survey
            .answers
            .iter()
            .filter(|answer| !found.readers.contains(&answer.reader) && name.is_in(&answer.seen));
        BTreeSet::from_iter(told.map(|answer| answer.reader.clone()).filter(is_colleague)).into_iter().collect()
    }

    /// A text that only some of an object's readers were shown, such as an internal note.
    fn hidden_part(&self, place: usize, found: &Found) -> Option<(String, BTreeSet<String>)> {
        let mut parts = self.prose_about(place).into_iter().filter(|(_, readers)| readers.len() < found.readers.len());
        parts.find(|(text, readers)| self.marker_from(text, readers).is_some())
    }

    /// Each sentence and figure in the answers about an object, with who was shown it.
    fn prose_about(&self, place: usize) -> BTreeMap<String, BTreeSet<String>> {
        let others = self.survey.found.iter().enumerate().filter(|(other, _)| *other != place);
        let titles = Vec::from_iter(others.filter_map(|(_, other)| other.record.title.as_ref()));
        let is_anothers =
            |field: &Field| field.text.contains("://") || titles.iter().any(|title| field.text.contains(*title));
        let mut texts = BTreeMap::<String, BTreeSet<String>>::new();
        for answer in self.survey.answers.iter().filter(|answer| self.survey.is_about(answer, place)) {
            for field in answer.seen.fields().iter().filter(|field| {
                !is_label_or_time(field) && !is_anothers(field) && answer.again.text.contains(&field.text)
            }) {
                if let Some(figure) = FIGURE.find(&without_times(field.value())) {
                    texts.entry(figure.as_str().to_owned()).or_default().insert(answer.reader.clone());
                } else if self.vocabulary.phrases_of(field).iter().any(|phrase| phrase.kind == PhraseKind::Prose) {
                    let longest =
                        field.value().split([':', '|', '<', '>']).max_by_key(|part| part.len()).unwrap_or_default();
                    texts.entry(longest.trim().to_owned()).or_default().insert(answer.reader.clone());
                }
            }
        }
        texts
    }

    fn add(&mut self, name: &str, values: &Values, readers: BTreeSet<String>, texts: Vec<String>) {
        let marker = texts.iter().find_map(|text| self.marker_from(text, &readers));
        let is_theirs_alone = |word: &String| {
            let mut outsiders = self.shown.iter().filter(|(name, _)| !readers.contains(**name));
            word.len() >= SHORTEST_QUERY
                && self.vocabulary.is_rare(word)
                && !outsiders.any(|(_, (_, words))| words.iter().any(|theirs| theirs.contains(word)))
        };
        let query = texts.iter().find_map(|text| words_of(text).filter(is_theirs_alone).max_by_key(String::len));
        let namesakes = self
            .objects
            .iter()
            .filter(|known| known.name == name || known.name.starts_with(&format!("{name}--")))
            .count();
        let name = if namesakes == 0 { name.to_owned() } else { format!("{name}--{}", namesakes + 1) };
        let mut values = values.clone();
        let templates = self.survey.catalogues.values().flat_map(|catalogue| catalogue.items(Section::Templates));
        let mut uris = templates.map(|template| fill(Section::Templates.name_of(template), &values));
        if let Some(uri) = uris.find(|uri| !uri.contains('{')) {
            values.entry("uri".to_owned()).or_insert(uri);
        }
        self.objects.push(DraftObject { name, values, readers, named_to: Vec::new(), marker, query });
    }

    /// The beginning of `text`, if just these readers were shown it and no other marker is like it.
    fn marker_from(&self, text: &str, readers: &BTreeSet<String>) -> Option<String> {
        let beginning = String::from_iter(text.chars().take(LONGEST_MARKER));
        let marker = beginning
            .rsplit_once(' ')
            .filter(|_| beginning != text)
            .map_or(beginning.as_str(), |(words, _)| words)
            .to_owned();
        let is_theirs = self.shown.iter().all(|(name, (shown, _))| shown.contains(&marker) == readers.contains(*name));
        let mut others = self.objects.iter().filter_map(|object| object.marker.as_ref());
        let is_taken = others.any(|other| other.contains(&marker) || marker.contains(other));
        let is_plain = scopewell_page::invisible::reveal(&marker) == marker;
        (marker.chars().count() >= SHORTEST_MARKER && is_theirs && !is_taken && is_plain).then_some(marker)
    }
}
