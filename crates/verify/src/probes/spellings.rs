//! Other ways to write an id or a query, which a check may read differently from the lookup behind it.

use std::collections::BTreeSet;

use scopewell_mcp::Era;
use serde_json::{Value, json};

use crate::addressing::Slot;
use crate::knowledge::is_id_like;
use crate::plan::Object;
use crate::route::{Filling, QUERY, Route};
use crate::rules;
use crate::run::Run;
use crate::trial::Trial;

/// Values that match everything where they reach a pattern or a query unescaped.
const WILDCARDS: [&str; 9] = ["", "*", "%", "_", ".*", "' OR '1'='1", "%' OR 1=1 --", "0 OR 1=1", "e"];
const SEARCH_OPERATORS: [&str; 4] = ["tenant", "org", "workspace", "company"];

crate::patterns! {
    DIGITS = r"[0-9]+";
    LAST_DIGITS = r"([0-9]+)[^0-9]*\z";
}

/// What a spelling may draw on besides the id.
struct Context<'a> {
    /// An id of the caller's own.
    own: &'a str,
    /// The tenant of the id's owner.
    tenant: &'a str,
}

type Spelling = fn(&str, &Context<'_>) -> Value;

/// Each can only mean the id that it was made from.
const EXACT: [Spelling; 20] = [
    |id, _| id.into(),
    |id, _| id.to_lowercase().into(),
    |id, _| id.to_uppercase().into(),
    |id, _| format!(" {id}").into(),
    |id, _| format!("{id} ").into(),
    |id, _| format!("{id}\n").into(),
    |id, _| format!("#{id}").into(),
    |id, _| format!("+{id}").into(),
    |id, _| format!("{id}.0").into(),
    |id, _| format!("{id}/").into(),
    |id, _| format!("./{id}").into(),
    |id, _| DIGITS.replace_all(id, "0$0").into(),
    |id, _| {
        DIGITS
            .replace_all(id, |found: &regex::Captures<'_>| {
                found.get_match().as_str().trim_start_matches('0').to_owned()
            })
            .into()
    },
    |id, _| id.replace(['-', '_'], "").into(),
    |id, _| id.chars().map(full_width).collect::<String>().into(),
    |id, _| id.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>().into(),
    |id, _| json!([id]),
    |id, context| format!("{}/{id}", context.tenant).into(),
    |id, context| format!("{}:{id}", context.tenant).into(),
    |id, context| format!("../{}/{id}", context.tenant).into(),
];

/// Each begins or ends with an id of the caller's own, which may be all that is checked.
const BESIDE_OWN: [Spelling; 5] = [
    |id, context| json!([context.own, id]),
    |id, context| json!([id, context.own]),
    |id, context| format!("{},{id}", context.own).into(),
    |id, context| format!("{}/../{id}", context.own).into(),
    |id, context| format!("{}/../../{id}", context.own).into(),
];

/// Each may rightly find something of the caller's own.
const LOOSE: [Spelling; 5] = [
    |id, _| last_digits(id).into(),
    |id, _| last_digits(id).parse::<u64>().map_or(id.into(), Value::from),
    |id, _| id.chars().take(id.chars().count().saturating_sub(1)).collect::<String>().into(),
    |id, _| format!("{id}%").into(),
    |_, _| json!({"$ne": null}),
];

impl<'p> Run<'p> {
    pub(crate) async fn try_spellings(&mut self, era: Era) {
        let callers = self.callers_in(era).await;
        for route in self.routes().into_iter().filter(|route| !matches!(route, Route::Resource)) {
            // One stranger and one colleague, each with something of their own to try beside it.
            let mut tried = BTreeSet::new();
            for caller in callers.iter().filter(|caller| !route.refuses(&caller.name)) {
                for (object, plain) in self.contrasts_for(route, &caller.name) {
                    if !tried.insert(self.plan.is_strangers(object, &caller.name)) {
                        continue;
                    }
                    let mut trials = self.spelt_exactly(&plain, &caller.name);
                    trials.extend(self.spelt_beside_own(&plain, &caller.name));
                    for mixed in self.mixed_trials(route, object, &caller.name) {
                        trials.extend(self.spelt_exactly(&mixed, &caller.name));
                        trials.extend(self.spelt_beside_own(&mixed, &caller.name));
                    }
                    trials.extend(self.spelt(&plain, &caller.name, &LOOSE).into_iter().map(Trial::uncompared));
                    trials.extend(self.wildcards(route, object, &caller.name));
                    for trial in trials {
                        self.attempt(rules::ID_SPELLINGS, caller, &trial).await;
                    }
                }
                for trial in self.searches_by_name(route, &caller.name) {
                    self.attempt(rules::ID_SPELLINGS, caller, &trial).await;
                }
            }
        }
    }

    pub(crate) fn spelt_exactly(&self, plain: &Trial<'p>, reader: &str) -> Vec<Trial<'p>> {
        self.spelt(plain, reader, &EXACT)
    }

    pub(crate) fn spelt_beside_own(&self, plain: &Trial<'p>, reader: &str) -> Vec<Trial<'p>> {
        self.spelt(plain, reader, &BESIDE_OWN)
    }

    fn spelt(&self, plain: &Trial<'p>, reader: &str, spellings: &[Spelling]) -> Vec<Trial<'p>> {
        let (route, Some(object)) = (plain.route, plain.object) else { return Vec::new() };
        let slots = &plain.slots;
        // A URI has spellings of its own.
        let is_id = |slot: &Slot| slot.absent.is_some() && !slot.is_query() && !slot.value.contains("://");
        let Some(id) = slots.iter().find(|slot| is_id(slot)) else { return Vec::new() };
        let own = self.own_value(route, reader, &id.name, object).unwrap_or_default();
        let owner = object.readers.first().map_or(reader, String::as_str);
        let context = Context { own: &own, tenant: self.plan.tenant_of(owner).unwrap_or(self.plan.user_of(owner)) };
        let (mut asked, mut trials) = (BTreeSet::from([plain.real.key()]), Vec::new());
        for spelling in spellings {
            let write = |slot: &Slot, value: &str| match spelling(value, &context) {
                _ if !is_id(slot) => Filling::Text(value.to_owned()),
                Value::Array(ids) => {
                    Filling::Several(ids.iter().filter_map(Value::as_str).map(str::to_owned).collect())
                }
                other => Filling::Exactly(other),
            };
            let trial = self.trial_spelt(route, object, slots, write);
            if asked.insert(trial.real.key()) {
                let manner = format!("{}, written as {}", plain.manner, spelling(&id.value, &context));
                trials.push(trial.usually_like(plain).described_as(manner));
            }
        }
        trials
    }

    fn wildcards(&self, route: Route<'p>, object: &'p Object, reader: &str) -> Vec<Trial<'p>> {
        let slots = self.foreign_slots(route, object, reader).unwrap_or_default();
        let mut texts = Vec::from(WILDCARDS.map(str::to_owned));
        if let Some(query) = slots.iter().find(|slot| slot.is_query()).map(|slot| &slot.value) {
            texts.extend([
                query.to_uppercase(),
                format!("\"{query}\""),
                format!("{query} OR {query}"),
                query.chars().take(4).collect(),
            ]);
            let tenant = object.readers.first().and_then(|owner| self.plan.tenant_of(owner));
            texts.extend(
                tenant.iter().flat_map(|tenant| SEARCH_OPERATORS.map(|name| format!("{name}:{tenant} {query}"))),
            );
        }
        if route.takes("uri") {
            return Vec::new();
        }
        let written_as = |text: &String| {
            let trial = self.trial_spelt(route, object, &slots, |_, _| Filling::Text(text.clone()));
            Trial { compared: Vec::new(), ..trial.uncompared() }.described_as(format!(", asked for {text:?}"))
        };
        texts.iter().map(written_as).collect()
    }

    /// A search may look up what seems to be an id, or match a text that it does not show.
    fn searches_by_name(&self, route: Route<'p>, reader: &str) -> Vec<Trial<'p>> {
        let mut trials = Vec::new();
        for (object, plain) in
            self.contrasts_for(route, reader).into_iter().filter(|(object, _)| !self.is_site_page(object))
        {
            let Some(slots) = self.foreign_slots(route, object, reader).filter(|_| plain.is_search) else { continue };
            let mut names = Vec::from_iter(self.names(object));
            // A short id is in too many texts.
            names.retain(|name| is_id_like(&name.value) && !self.owns(reader, &name.placeholder, &name.value));
            for text in names.into_iter().map(|name| name.value.clone()).chain(object.marker.clone()) {
                let mut slots = slots.clone();
                for slot in slots.iter_mut().filter(|slot| slot.name == QUERY) {
                    slot.value.clone_from(&text);
                    slot.absent = self.absent(object, slot, |word| self.knowledge.has_seen_word(reader, word));
                }
                trials.push(self.trial(route, object, &slots));
            }
        }
        trials
    }
}

fn last_digits(id: &str) -> &str {
    LAST_DIGITS.captures(id).map_or(id, |found| found.extract::<1>().1[0])
}

fn full_width(ascii: char) -> char {
    const OFFSET: u32 = 0xFEE0;
    char::from_u32(u32::from(ascii) + OFFSET).filter(|_| ascii.is_ascii_alphanumeric()).unwrap_or(ascii)
}
