//! Two tenants make their own requests. Neither may get the other's answer, in turn or at the same moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::join_all;
use scopewell_mcp::Era;

use crate::knowledge::{PhraseKind, Reading, is_in_a_record, is_label_or_time, without_times, words_of};
use crate::reply::{Echoes, Growth, Seen, first_difference};
use crate::route::Route;
use crate::rules;
use crate::run::Run;

/// Two tenants may have fewer figures in common by chance.
const FEWEST_FIGURES: usize = 3;
const AT_ONCE: usize = 4;
const ADVICE: &str = "If that is meant for everyone, give the call `shared = true`";

impl<'p> Run<'p> {
    /// This finds what the plan does not list: a record or a set of figures that two tenants are both given.
    pub(crate) async fn compare_strangers(&mut self, era: Era) {
        for route in self.routes().into_iter().filter(|route| !route.is_shared()) {
            let mut readings = self.readings_by(route, era);
            readings.retain(|reading| self.may_be_compared(reading));
            self.compare_records(route, &readings);
            if !route.is_aimed() {
                self.compare_whole_answers(route, &readings).await;
            }
        }
    }

    /// Pages are for several tenants often, and each that is cited is opened for its reader.
    fn may_be_compared(&self, reading: &Reading<'_>) -> bool {
        let is_for_several = reading.object.is_some_and(|object| object.shared);
        reading.seen.is_served() && !is_for_several && !self.plan.objects().any(|object| self.is_site_page(object))
    }

    fn compare_records(&mut self, route: Route<'_>, readings: &[Reading<'_>]) {
        let mut holders = BTreeMap::<String, &Reading<'_>>::new();
        for reading in readings {
            for record in self.records_in(&reading.seen) {
                let (first, reader) = (*holders.entry(record.clone()).or_insert(reading), reading.reader());
                let is_listed_for_both = || {
                    let mut both =
                        self.plan.objects().filter(|object| object.admits(reader) && object.admits(first.reader()));
                    both.any(|object| self.values(object).values().any(|value| record.contains(value)))
                };
                if first.reader() != reader && self.plan.are_strangers(first.reader(), reader) && !is_listed_for_both()
                {
                    let (record, other) = (String::from_iter(record.chars().take(80)), first.reader());
                    let fault = format!("{route} gave both {other} and {reader} the record “{record}”. {ADVICE}");
                    self.observed.judge(route.scope_rule(), &reading.seen, Some(fault));
                    break;
                }
            }
        }
    }

    /// Each thing in an answer that has an id and something of its own besides.
    fn records_in(&self, seen: &Seen) -> BTreeSet<String> {
        let mut records = BTreeMap::<usize, (Vec<&str>, usize)>::new();
        for field in seen.fields().iter().filter(|field| is_in_a_record(field) && !is_label_or_time(field)) {
            let (texts, phrases) = records.entry(field.record).or_default();
            if field.record_id.as_ref() != Some(&field.text) {
                let own = self.knowledge.vocabulary.phrases_of(field);
                *phrases +=
                    own.iter().filter(|phrase| matches!(phrase.kind, PhraseKind::Name | PhraseKind::Prose)).count();
            }
            if texts.is_empty() {
                texts.extend(field.record_id.as_deref().filter(|id| *id != field.text));
            }
            texts.push(&field.text);
        }
        records.into_values().filter(|(_, phrases)| *phrases > 0).map(|(texts, _)| texts.join(", ")).collect()
    }

    async fn compare_whole_answers(&mut self, route: Route<'_>, readings: &[Reading<'_>]) {
        let mut answers = Vec::new();
        for reading in readings {
            let again = self.wire.ask(&reading.caller, "again", &reading.request).await;
            answers.push((reading.reader(), [Arc::clone(&reading.seen), again]));
        }
        let (mut alike, mut unlike) = (0, 0);
        for (place, (reader, ours)) in answers.iter().enumerate() {
            for (other, theirs) in
                answers.iter().take(place).filter(|(other, _)| self.plan.are_strangers(reader, other))
            {
                if first_difference(ours, theirs, &Echoes::default(), Growth::Compared).is_some() {
                    unlike += 1;
                    continue;
                }
                alike += 1;
                if steady_figures(ours) >= FEWEST_FIGURES {
                    let fault = format!("{route} gave {other} and {reader} the same figures. {ADVICE}");
                    self.observed.judge(route.scope_rule(), &ours[0], Some(fault));
                }
            }
        }
        if alike > 0 && unlike == 0 && !self.plan.is_only_pages() {
            let doubt =
                format!("{route} gives every tenant the same answer, so nothing shows that it is scoped. {ADVICE}");
            self.observed.skip(route.scope_rule(), doubt);
        }
    }

    /// A server that keeps the caller in a global mixes up requests that overlap.
    pub(crate) async fn try_interleaving(&mut self, era: Era) {
        for route in self.routes().into_iter().filter(|route| !route.is_shared()) {
            let mut readings = self.readings_by(route, era);
            readings.retain(|reading| reading.worked && !reading.object.is_some_and(|object| object.huge));
            let Some((one, other)) = readings.iter().find_map(|one| {
                Some((one, readings.iter().find(|other| self.plan.are_strangers(one.reader(), other.reader()))?))
            }) else {
                continue;
            };
            let turns = Vec::from_iter([(one, other), (other, one)].into_iter().cycle().take(AT_ONCE * 2));
            let asked = turns.iter().map(|(own, _)| self.wire.ask(&own.caller, rules::INTERLEAVING.name, &own.request));
            let answers = join_all(asked).await;
            for ((own, other), seen) in turns.iter().zip(&answers) {
                let reader = own.reader();
                let is_lost = own.is_by_name && seen.trouble.is_none() && seen.is_refusal() && own.seen.is_served();
                let lost = is_lost.then(|| format!("{reader} was refused their own"));
                let fault = self.leak(reader, seen).filter(|_| self.leak(reader, &own.seen).is_none()).or(lost);
                let fault =
                    fault.map(|fault| format!("{fault} through {route}, while {} was asking too", other.reader()));
                self.observed.judge(rules::INTERLEAVING, seen, fault);
            }
        }
    }

    pub(crate) fn readings_by(&self, route: Route<'_>, era: Era) -> Vec<Reading<'p>> {
        let is_wanted = |reading: &&Reading<'_>| reading.route == route && reading.caller.connection.era == era;
        self.readings.iter().filter(is_wanted).cloned().collect()
    }
}

/// How many numbers other than zero both answers have.
fn steady_figures([one, other]: &[Arc<Seen>; 2]) -> usize {
    let figures = |seen: &Seen| {
        let data = seen.fields().iter().filter(|field| (field.depth > 0 || field.is_prose) && !is_label_or_time(field));
        let words = data.filter(|field| !field.path.contains("structuredContent")).flat_map(|field| {
            words_of(&without_times(field.value())).map(|word| (field.path.clone(), word)).collect::<Vec<_>>()
        });
        BTreeSet::from_iter(words.filter(|(_, word)| word.parse::<u64>().is_ok_and(|figure| figure > 0)))
    };
    BTreeSet::from_iter(figures(one).intersection(&figures(other)).map(|(_, figure)| figure.clone())).len()
}
