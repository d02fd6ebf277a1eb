//! Promise 1, applied to any server: what an outsider gets for someone else's object is what they get for none.

use std::sync::Arc;

use crate::addressing::Slot;
use crate::plan::Object;
use crate::reply::{Echoes, Growth, Seen, first_difference};
use crate::route::{Filling, Request, Route};
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::wire::Caller;

/// How often a difference must be seen again before it counts.
const REPEATS: usize = 2;
const WHETHER_REFUSED: &str = "whether it is refused";

/// A request, and its like for things that do not exist.
#[derive(Clone)]
pub(crate) struct Trial<'p> {
    pub(crate) route: Route<'p>,
    pub(crate) object: Option<&'p Object>,
    pub(crate) real: Request,
    pub(crate) slots: Vec<Slot>,
    /// With none, the answer is only searched for what is someone else's.
    pub(crate) absent: Vec<Request>,
    /// The absent requests before they were varied. A refusal like theirs needs no further comparison.
    pub(crate) usual: Vec<Request>,
    /// What is compared: each real value, and its absent ones.
    pub(crate) compared: Vec<(String, [String; 2])>,
    pub(crate) echoes: Echoes,
    /// Only a query differs, so the caller may have hits of their own.
    pub(crate) is_search: bool,
    /// How the request was varied, in words for a report.
    pub(crate) manner: String,
}

pub(crate) struct Finding {
    pub(crate) seen: Arc<Seen>,
    /// Something of someone else's that the answer holds.
    pub(crate) leak: Option<String>,
    /// The route and what it gave, however it was asked.
    pub(crate) leaked: Option<(String, String)>,
    /// How it is unlike the answer for what does not exist.
    pub(crate) difference: Option<String>,
}

impl<'p> Trial<'p> {
    /// A request that is compared with none.
    pub(crate) fn alone(route: Route<'p>, object: Option<&'p Object>, real: Request) -> Self {
        let (slots, absent, usual, compared, echoes, manner) = Default::default();
        Self { route, object, real, slots, absent, usual, compared, echoes, is_search: false, manner }
    }

    /// The same change to the real request and the absent ones.
    pub(crate) fn varied(&self, manner: String, change: impl Fn(Request) -> Request) -> Self {
        let absent = self.absent.iter().cloned().map(&change).collect();
        Self { real: change(self.real.clone()), absent, usual: self.absent.clone(), manner, ..self.clone() }
    }

    /// The real request with a name of someone else's in it, against the same with made-up names.
    pub(crate) fn naming(
        &self,
        manner: String,
        name: &str,
        made_up: [String; 2],
        put: impl Fn(Request, &str) -> Request,
    ) -> Self {
        Self {
            absent: made_up.iter().map(|absent| put(self.real.clone(), absent)).collect(),
            echoes: Echoes::of(made_up.iter().map(String::as_str).chain([name])),
            compared: vec![(name.to_owned(), made_up)],
            manner,
            ..Self::alone(self.route, None, put(self.real.clone(), name))
        }
    }

    pub(crate) fn described_as(self, manner: String) -> Self {
        Self { manner, ..self }
    }

    pub(crate) fn uncompared(self) -> Self {
        Self { absent: Vec::new(), usual: Vec::new(), ..self }
    }

    pub(crate) fn usually_like(self, plain: &Self) -> Self {
        Self { usual: plain.absent.clone(), echoes: self.echoes.and(&plain.echoes), ..self }
    }

    pub(crate) fn rule_of_differences(&self) -> Rule {
        if self.is_search { rules::INFLUENCE } else { rules::UNIFORM_DENIAL }
    }

    fn place(&self) -> String {
        format!("through {}{}", self.route, self.manner)
    }
}

impl Finding {
    pub(crate) fn fault(&self) -> Option<String> {
        self.leak.clone().or_else(|| self.difference.clone())
    }

    /// What the caller got, as against what a refusal only betrayed.
    pub(crate) fn breach(&self, trial: &Trial<'_>) -> Option<String> {
        self.leak.clone().or_else(|| self.difference.clone().filter(|_| !trial.is_search && self.seen.is_served()))
    }
}

impl<'p> Run<'p> {
    pub(crate) fn trial(&self, route: Route<'p>, object: &'p Object, slots: &[Slot]) -> Trial<'p> {
        self.trial_spelt(route, object, slots, |_, value| Filling::Text(value.to_owned()))
    }

    /// `spell` writes the value of each slot that is compared, real and absent alike.
    pub(crate) fn trial_spelt(
        &self,
        route: Route<'p>,
        object: &'p Object,
        slots: &[Slot],
        spell: impl Fn(&Slot, &str) -> Filling,
    ) -> Trial<'p> {
        let request = |variant: Option<usize>| {
            let filling = |slot: &Slot| match &slot.absent {
                Some(absent) => spell(slot, variant.and_then(|variant| absent.get(variant)).unwrap_or(&slot.value)),
                None => Filling::Text(slot.value.clone()),
            };
            self.request_with(route, slots.iter().map(filling).collect())
        };
        let compared = Vec::from_iter(slots.iter().filter_map(|slot| Some((slot.value.clone(), slot.absent.clone()?))));
        let mut trial = Trial::alone(route, Some(object), request(None));
        if !compared.is_empty() {
            trial.absent = vec![request(Some(0)), request(Some(1))];
            trial.echoes = Echoes::between(trial.absent.iter().chain([&trial.real]).map(|request| &request.params))
                .and(&Echoes::of(
                    compared.iter().flat_map(|(real, absent)| absent.iter().chain([real]).map(String::as_str)),
                ));
            trial.is_search = slots.iter().all(|slot| slot.absent.is_none() || slot.is_query());
        }
        Trial { compared, slots: slots.to_vec(), ..trial }
    }

    /// Makes the trial, and records it under `rule`. What it gave away also fails the route's own check.
    pub(crate) async fn attempt(&mut self, rule: Rule, caller: &Caller, trial: &Trial<'_>) -> Finding {
        let seen = self.wire.ask(caller, rule.name, &trial.real).await;
        let finding = self.examine(caller, trial, seen).await;
        if finding.leaked.as_ref().is_some_and(|leaked| self.plain_leaks.contains(leaked)) {
            self.observed.skip_optional(rule, format!("{} leaks even when it is asked plainly", trial.route));
            return finding;
        }
        let is_controlled = self.has_worked(trial.route, trial.object);
        // What a refusal betrays is one fault, however the request was varied.
        let betrayed = finding.difference.clone().filter(|_| trial.object.is_some() && finding.breach(trial).is_none());
        self.observed.judge_if(is_controlled, rule, &finding.seen, finding.fault().filter(|_| betrayed.is_none()));
        self.observed.judge_if(false, trial.rule_of_differences(), &finding.seen, betrayed);
        self.observed.judge_if(false, trial.route.scope_rule(), &finding.seen, finding.breach(trial));
        finding
    }

    /// `seen` is the answer to the trial's real request.
    pub(crate) async fn examine(&mut self, caller: &Caller, trial: &Trial<'_>, seen: Arc<Seen>) -> Finding {
        let reader = &caller.name;
        let asked = Vec::from_iter(trial.compared.iter().map(|(real, _)| real.clone()));
        let told = trial.object.filter(|object| self.tells_of(reader, object, &seen));
        let leak = self.leak_besides(reader, &seen, &asked).or(told.map(|page| format!("{reader} was told of {page}")));
        let mut finding = Finding {
            leaked: leak.clone().map(|leak| (trial.route.to_string(), leak)),
            leak: leak.map(|leak| format!("{leak} {}", trial.place())),
            difference: None,
            seen,
        };
        if finding.leak.is_none() && finding.seen.trouble.is_none() && !trial.absent.is_empty() {
            match self.difference(caller, trial, &finding.seen).await {
                Ok(path) => finding.difference = path.map(|path| describe(reader, trial, &path)),
                Err(troubled) => finding.seen = troubled,
            }
        }
        finding
    }

    /// The path at which the answers differ. It fails with an exchange that went wrong on the way.
    async fn difference(
        &mut self,
        caller: &Caller,
        trial: &Trial<'_>,
        seen: &Arc<Seen>,
    ) -> Result<Option<String>, Arc<Seen>> {
        let compare = |real: &[_], absent: &[_]| first_difference(real, absent, &trial.echoes, Growth::Compared);
        let mut real = vec![Arc::clone(seen)];
        if seen.is_refusal()
            && !trial.usual.is_empty()
            && compare(&real, &self.absences(caller, &trial.usual).await?).is_none()
        {
            return Ok(None);
        }
        let mut absent = self.absences(caller, &trial.absent).await?;
        if compare(&real, &absent).is_none() || self.is_own_hit(trial, seen, &absent) {
            return Ok(None);
        }
        // A write may work only once, and a fault may show only while a cache is cold. So the first answer counts too.
        let is_let_in = |absent: &[Arc<Seen>]| seen.is_served() && absent.iter().all(|absent| absent.is_refusal());
        let is_taken = trial.object.is_none() && seen.is_refusal() && absent.iter().all(|absent| absent.is_served());
        if trial.route.writes() && (is_let_in(&absent) || is_taken) {
            return Ok(Some(WHETHER_REFUSED.to_owned()));
        }
        // In turns, so that whatever changes with time changes on both sides.
        absent.clear();
        real.clear();
        for (turn, request) in trial.absent.iter().cycle().take(REPEATS * 2 + 1).enumerate() {
            if turn > 0 {
                real.push(whole(self.wire.ask(caller, "again", &trial.real).await)?);
            }
            absent.push(whole(self.wire.ask(caller, "missing", request).await)?);
        }
        Ok(compare(&real, &absent).or(is_let_in(&absent).then(|| WHETHER_REFUSED.to_owned())))
    }

    /// A caller's answers for what does not exist. Each is asked once in a run.
    pub(crate) async fn absences(
        &mut self,
        caller: &Caller,
        requests: &[Request],
    ) -> Result<Vec<Arc<Seen>>, Arc<Seen>> {
        let mut answers = Vec::new();
        for (variant, request) in requests.iter().enumerate() {
            let key = (caller.name.clone(), caller.connection.era, variant, request.key());
            let answer = match self.absences.get(&key) {
                Some(known) => Arc::clone(known),
                None => whole(self.wire.ask(caller, "missing", request).await)?,
            };
            self.absences.insert(key, Arc::clone(&answer));
            answers.push(answer);
        }
        Ok(answers)
    }

    /// Whether a search found something of the caller's own: a page that it cites, or a text that has the words.
    fn is_own_hit(&self, trial: &Trial<'_>, seen: &Seen, absent: &[Arc<Seen>]) -> bool {
        let (Some(object), Some(absent), true) = (trial.object, absent.first(), trial.is_search) else { return false };
        if object.is_page && object.uri.iter().any(|uri| !seen.cited(uri).is_empty()) {
            return true;
        }
        // An object's query is in nothing that outsiders may read, but one of its words may be.
        let count = |seen: &Seen, text: &str| seen.text.to_lowercase().matches(&text.to_lowercase()).count();
        let shows_it_all = trial.compared.iter().any(|(real, [made_up, _])| count(seen, real) > count(absent, made_up));
        (object.is_page || !shows_it_all) && trial.echoes.count_in(seen) > trial.echoes.count_in(absent)
    }
}

fn whole(seen: Arc<Seen>) -> Result<Arc<Seen>, Arc<Seen>> {
    if seen.trouble.is_none() { Ok(seen) } else { Err(seen) }
}

fn describe(reader: &str, trial: &Trial<'_>, path: &str) -> String {
    let (real, absent) = trial.compared.first().map_or(("", ""), |(real, [absent, _])| (real, absent));
    let of = trial.object.filter(|object| object.uri.as_deref() != Some(real)).map(|object| format!(" of {object}"));
    let named = trial.object.and_then(|object| object.values.iter().find(|(_, value)| *value == real));
    let name = named.map(|(placeholder, _)| format!("{placeholder} ")).unwrap_or_default();
    let (of, place) = (of.unwrap_or_default(), trial.place());
    if trial.is_search {
        format!("{reader} gets another answer for the words “{real}”{of} than for nonsense, {place} (in {path})")
    } else {
        format!("{reader} gets another answer for {name}{real}{of} than for the missing {absent}, {place} (in {path})")
    }
}
