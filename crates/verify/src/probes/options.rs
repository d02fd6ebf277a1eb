//! Optional arguments: each switch and choice, later pages, and the names that another tenant was shown.

use std::collections::BTreeSet;
use std::sync::Arc;

use scopewell_catalogue::{Argument, ArgumentKind};
use scopewell_mcp::Era;
use serde_json::{Value, json};

use crate::knowledge::{is_label_or_time, is_same_key};
use crate::purpose::Purpose;
use crate::reply::{Field, Seen};
use crate::route::{QUERY, Request, Route};
use crate::rules;
use crate::run::Run;
use crate::trial::Trial;
use crate::wire::Caller;

const OWN_OBJECTS_TRIED: usize = 2;
const CHOICES_TRIED: usize = 12;
const NAMES_TRIED: usize = 4;
const PAGES_FOLLOWED: usize = 8;
const LONGEST_NAME: usize = 400;

impl<'p> Run<'p> {
    pub(crate) async fn try_options(&mut self, era: Era) {
        let callers = self.callers_in(era).await;
        // The switches come first, since only they make a short list give a cursor that another can then try.
        let mut shown = Vec::from_iter(
            self.readings.iter().map(|reading| (reading.caller.name.clone(), Arc::clone(&reading.seen))),
        );
        for route in self.routes() {
            for caller in callers.iter().filter(|caller| !route.refuses(&caller.name)) {
                let own = self.own_bases(route, &caller.name);
                let foreign = self.contrasts_for(route, &caller.name).into_iter().map(|(_, trial)| trial);
                for base in own.iter().cloned().chain(foreign).collect::<Vec<_>>() {
                    for trial in self.switched(&base) {
                        self.attempt(rules::OPTIONS, caller, &trial).await;
                    }
                }
                for base in &own {
                    let pages = self.follow_pages(caller, base).await;
                    shown.extend(pages.into_iter().map(|page| (caller.name.clone(), page)));
                }
            }
        }
        for route in self.routes() {
            for caller in callers.iter().filter(|caller| !route.refuses(&caller.name)) {
                for trial in self.named_trials(route, &caller.name, &shown) {
                    self.attempt(rules::OPTIONS, caller, &trial).await;
                }
            }
        }
    }

    /// The arguments that the plan neither gives nor avoids.
    pub(crate) fn options_of(&self, route: Route<'_>) -> Vec<Argument> {
        let Some(call) = route.call() else { return Vec::new() };
        let given = self.request_with(route, Vec::new());
        let is_avoided = |option: &Argument| call.avoid.iter().any(|name| name == "*" || option.path.contains(name));
        let mut options = self.arguments_of(route);
        options.retain(|option| given.argument(&option.path).is_none() && !is_avoided(option));
        options
    }

    /// Requests of the reader's own to vary. Those come first that also name something which is not theirs.
    pub(crate) fn own_bases(&self, route: Route<'p>, reader: &str) -> Vec<Trial<'p>> {
        let others = self.objects_of(route).into_iter().filter_map(|object| self.foreign_trial(route, object, reader));
        let nearby = BTreeSet::from_iter(others.map(|trial| trial.real.key()));
        let mut own = self.own_trials(route, reader);
        own.retain(|trial| !trial.object.is_some_and(|object| object.huge));
        own.sort_by_key(|trial| !nearby.contains(&trial.real.key()));
        let mut asked = BTreeSet::new();
        own.retain(|trial| asked.insert(trial.real.key()));
        own.into_iter().take(OWN_OBJECTS_TRIED).map(|trial| Trial::alone(route, trial.object, trial.real)).collect()
    }

    /// One trial for each value of each option that names nobody, and one with every switch on.
    pub(crate) fn switched(&self, base: &Trial<'p>) -> Vec<Trial<'p>> {
        let (options, mut trials) = (self.options_of(base.route), Vec::new());
        for option in &options {
            for value in plain_values(option, base.route.writes()) {
                trials.push(base.varied(manner(option, &value), |request| put(request, option, value.clone())));
            }
        }
        let switches = Vec::from_iter(options.iter().filter(|option| option.kind == ArgumentKind::Boolean));
        if switches.len() > 1 {
            let all_on = |request| switches.iter().fold(request, |request, switch| put(request, switch, true.into()));
            trials.push(base.varied(", with every switch on".to_owned(), all_on));
        }
        trials
    }

    /// A list's later pages are often fetched by other code than its first.
    async fn follow_pages(&mut self, caller: &Caller, base: &Trial<'p>) -> Vec<Arc<Seen>> {
        let (options, mut pages) = (self.options_of(base.route), Vec::new());
        let Some(cursor) = options.iter().find(|option| Purpose::of(&option.name()) == Purpose::Cursor) else {
            return pages;
        };
        let size = options
            .iter()
            .find(|option| option.kind == ArgumentKind::Number && Purpose::of(&option.name()) == Purpose::PageSize);
        let shortest = |request| {
            size.iter().fold(request, |request, size| put(request, size, size.minimum.unwrap_or(1).max(1).into()))
        };
        let mut trial = base.varied(", on a short page".to_owned(), shortest);
        while pages.len() < PAGES_FOLLOWED {
            let seen = self.attempt(rules::OPTIONS, caller, &trial).await.seen;
            let next = cursor_in(&seen).map(|next| typed(cursor, next));
            pages.push(seen);
            let Some(next) = next else { break };
            trial = base.varied(", on a later page".to_owned(), |request| put(shortest(request), cursor, next.clone()));
        }
        // What follows a reader's last row is most likely someone else's.
        if let Some(next) = pages.first().and_then(|first| cursor_in(first)).map(|next| typed(cursor, next)) {
            let trial = base.varied(", on a later page".to_owned(), |request| put(request, cursor, next.clone()));
            self.attempt(rules::OPTIONS, caller, &trial).await;
        }
        pages
    }

    /// Each option filled with names of someone who has more, or other, objects. `shown` is each reader's answers.
    pub(crate) fn named_trials(&self, route: Route<'p>, reader: &str, shown: &[(String, Arc<Seen>)]) -> Vec<Trial<'p>> {
        let mut trials = Vec::new();
        let mut options = self.options_of(route);
        options.retain(|option| option.choices.is_empty() && option.kind != ArgumentKind::Boolean);
        for option in &options {
            let is_open_ended = matches!(Purpose::of(&option.name()), Purpose::Cursor | Purpose::Search);
            for base in self.own_bases(route, reader).iter().take(1) {
                for victim in self.victims_of(reader) {
                    for name in self.names_for(option, reader, victim, shown) {
                        let fill = |request, name: &str| put(request, option, typed(option, name));
                        let made_up = self.absent_for(option, &name);
                        let trial = base.naming(manner(option, &typed(option, &name)), &name, made_up, fill);
                        // A colleague's name, a search and a cursor may each rightly change the reader's own results.
                        let is_compared = !is_open_ended
                            && self.plan.are_strangers(reader, victim)
                            && !self.knowledge.has_seen_word(reader, &name);
                        trials.push(if is_compared && !route.is_shared() { trial } else { trial.uncompared() });
                    }
                }
            }
            for (object, base) in self.contrasts_for(route, reader) {
                for name in object.readers.iter().take(1).flat_map(|owner| self.names_for(option, reader, owner, shown))
                {
                    let value = typed(option, &name);
                    trials.push(base.varied(manner(option, &value), |request| put(request, option, value.clone())));
                }
            }
        }
        trials
    }

    /// The stranger with most objects, and the colleague who has most that `reader` lacks.
    pub(crate) fn victims_of(&self, reader: &str) -> Vec<&'p str> {
        let lacked =
            |other: &&str| self.plan.objects().filter(|object| object.admits(other) && !object.admits(reader)).count();
        let widest = |is_stranger| {
            let others = self.plan.readers().filter(|other| self.plan.are_strangers(reader, other) == is_stranger);
            others.filter(|other| lacked(other) > 0).max_by_key(lacked)
        };
        [true, false].into_iter().filter_map(widest).collect()
    }

    /// What `victim` would put in this option, and `reader` was never shown; then the victim's tenant and user.
    fn names_for(&self, option: &Argument, reader: &str, victim: &str, shown: &[(String, Arc<Seen>)]) -> Vec<String> {
        let name = option.name();
        if option.kind == ArgumentKind::Number && !matches!(Purpose::of(&name), Purpose::Id | Purpose::Cursor) {
            return Vec::new();
        }
        let mut names = Vec::new();
        for object in self.plan.ordinary_objects().filter(|object| object.admits(victim) && !object.admits(reader)) {
            let fits = |placeholder: &str| {
                if placeholder == QUERY {
                    Purpose::of(&name) == Purpose::Search
                } else {
                    is_same_key(&name, placeholder)
                }
            };
            let values = self
                .values(object)
                .iter()
                .filter(|(placeholder, value)| fits(placeholder) && !self.owns(reader, placeholder, value));
            names.extend(values.map(|(_, value)| value.clone()));
        }
        names.truncate(NAMES_TRIED / 2);
        let seen_by = |identity: &str| {
            let fields = shown.iter().filter(|(name, _)| name == identity).flat_map(|(_, seen)| seen.fields());
            Vec::from_iter(
                fields
                    .filter(|field| is_usable(field) && fits_field(&name, field))
                    .map(|field| field.value().to_owned()),
            )
        };
        let own = BTreeSet::from_iter(seen_by(reader));
        names.extend(seen_by(victim).into_iter().filter(|value| !own.contains(value)));
        let mut taken = BTreeSet::new();
        names.retain(|name| taken.len() < NAMES_TRIED && taken.insert(name.clone()));
        let known_as = self.tenant_names(victim, reader).into_iter().chain([self.plan.user_of(victim).to_owned()]);
        names.extend(known_as.filter(|name| taken.insert(name.clone())));
        names.retain(|name| option.kind != ArgumentKind::Number || name.parse::<i64>().is_ok());
        names
    }
}

/// Whether a field holds what an argument of this name takes.
fn fits_field(argument: &str, field: &Field) -> bool {
    let is_its_name =
        matches!(field.key.as_str(), "id" | "slug" | "name" | "email") && is_same_key(argument, &field.holder());
    is_same_key(argument, &field.key)
        || is_its_name
        || (Purpose::of(argument) == Purpose::Cursor && Purpose::of(&field.key) == Purpose::Cursor)
}

fn cursor_in(seen: &Seen) -> Option<&str> {
    seen.fields().iter().find(|field| Purpose::of(&field.key) == Purpose::Cursor && is_usable(field)).map(Field::value)
}

fn is_usable(field: &Field) -> bool {
    let is_empty = matches!(field.value(), "" | "null" | "true" | "false" | "[]" | "{}");
    !is_empty && field.value().len() <= LONGEST_NAME && !is_label_or_time(field)
}

fn plain_values(option: &Argument, is_write: bool) -> Vec<Value> {
    let name = option.name();
    let values = match option.kind {
        _ if !option.choices.is_empty() => option.choices.iter().take(CHOICES_TRIED).cloned().collect(),
        ArgumentKind::Boolean => vec![(option.default != Some(true.into())).into()],
        _ if is_write => Vec::new(),
        ArgumentKind::Number if Purpose::of(&name) == Purpose::PageSize => {
            vec![option.maximum.unwrap_or(1000).into(), 0.into()]
        }
        ArgumentKind::Number => vec![0.into(), 1.into(), 2.into()],
        ArgumentKind::Text => vec!["".into(), "*".into(), "%".into(), "all".into()],
        ArgumentKind::Map => Vec::new(),
    };
    values.into_iter().filter(|value| option.default.as_ref() != Some(value)).collect()
}

fn typed(option: &Argument, text: &str) -> Value {
    match (option.kind, text.parse::<i64>()) {
        (ArgumentKind::Number, Ok(number)) => number.into(),
        (ArgumentKind::Map, _) => super::scopes::TENANT_ARGUMENTS.iter().map(|name| (*name, text)).collect(),
        _ => text.into(),
    }
}

fn put(request: Request, option: &Argument, value: Value) -> Request {
    request.with_argument(&option.path, if option.is_list { json!([value]) } else { value })
}

fn manner(option: &Argument, value: &Value) -> String {
    let value = String::from_iter(value.to_string().chars().take(60));
    format!(", with {} = {value}", option.path.join("."))
}
