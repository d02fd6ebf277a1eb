//! Completions, which give names without giving objects.

use scopewell_mcp::Era;
use serde_json::{Value, json};

use crate::absent::absent_ids;
use crate::plan::Object;
use crate::reply::{Echoes, Growth, Seen, first_difference};
use crate::route::{Request, Route};
use crate::rules;
use crate::run::Run;
use crate::wire::Caller;

/// An argument that can be completed to an object's name.
struct Completable {
    reference: Value,
    argument: String,
    placeholder: String,
    value: String,
    /// The arguments before it.
    context: Value,
}

impl Run<'_> {
    pub(crate) async fn try_completions(&mut self, era: Era) {
        if !self.catalogue.offers("completions") {
            return;
        }
        let (mut verdicts, mut has_offered, mut working) = (Vec::new(), false, Vec::new());
        for caller in self.callers_in(era).await {
            let reader = caller.name.as_str();
            for object in self.plan.ordinary_objects() {
                for completable in self.completables(object) {
                    let Completable { placeholder, value, .. } = &completable;
                    let is_own = match &object.uri {
                        Some(uri) if self.is_site_page(object) => self.plan.has_page_at(reader, uri),
                        _ => self.owns(reader, placeholder, value),
                    };
                    let seen = self
                        .wire
                        .ask(&caller, "completion", &completable.request(&String::from_iter(value.chars().take(2))))
                        .await;
                    let is_named = offered(&seen).contains(&value.as_str().into());
                    has_offered |= !offered(&seen).is_empty();
                    let place = (completable.reference.clone(), completable.argument.clone());
                    working.extend((is_own && is_named).then(|| place.clone()));
                    let fault = match is_own {
                        false if is_named => Some(format!("a completion told {reader} of {object}")),
                        false => self.completion_difference(&caller, &completable).await,
                        true => None,
                    };
                    let leak = self.leak(reader, &seen).map(|leak| format!("{leak} by a completion"));
                    verdicts.push((place, seen, fault.or(leak)));
                }
            }
        }
        for (place, seen, fault) in verdicts {
            self.observed.judge_if(working.contains(&place), rules::COMPLETION_SCOPE, &seen, fault);
        }
        if has_offered {
            self.observed
                .require(rules::COMPLETION_SCOPE, "a completion that names one of the plan's objects to its reader");
        } else {
            self.observed.excuse(rules::COMPLETION_SCOPE, "no completion offers anything, even to an owner");
        }
    }

    /// Even with no values, a total may count what is someone else's.
    async fn completion_difference(&mut self, caller: &Caller, completable: &Completable) -> Option<String> {
        let (value, made_up) = (&completable.value, absent_ids(&completable.value));
        let seen = self.wire.ask(caller, "completion", &completable.request(value)).await;
        if offered(&seen).contains(&value.as_str().into()) {
            return Some(format!("a completion told {} of {value}", caller.name));
        }
        let absent = self.absences(caller, &made_up.each_ref().map(|typed| completable.request(typed))).await.ok()?;
        let echoes = Echoes::of(made_up.iter().chain([value]).map(String::as_str));
        let is_comparable = offered(&seen).is_empty() && seen.trouble.is_none();
        let path = first_difference(&[seen], &absent, &echoes, Growth::Compared).filter(|_| is_comparable)?;
        Some(format!(
            "{} gets another completion for {value} than for the missing {} (in {path})",
            caller.name, made_up[0]
        ))
    }

    /// The last parameter of its template, and each argument of a prompt that is one of its names.
    fn completables(&self, object: &Object) -> Vec<Completable> {
        let mut found = Vec::new();
        let fitting =
            self.templates.iter().find_map(|template| Some((template, template.values_in(object.uri.as_ref()?)?)));
        if let Some((template, mut values)) = fitting
            && let Some((name, value)) = values.pop()
        {
            let reference = json!({"type": "ref/resource", "uri": template.as_str()});
            found.push(Completable {
                reference,
                argument: name.clone(),
                placeholder: name,
                value,
                context: Value::from_iter(values),
            });
        }
        for prompt in &self.plan.prompts {
            let filled = self.request(Route::Prompt(prompt), self.values(object));
            for name in self.names(object) {
                let whole = json!(format!("{{{}}}", name.placeholder));
                let Some((argument, _)) = prompt.arguments.iter().find(|(_, given)| **given == whole) else { continue };
                let mut context = filled.params.get("arguments").cloned().unwrap_or_default();
                context.as_object_mut().map(|arguments| arguments.shift_remove(argument));
                let reference = json!({"type": "ref/prompt", "name": prompt.name});
                found.push(Completable {
                    reference,
                    argument: argument.clone(),
                    placeholder: name.placeholder.clone(),
                    value: name.value.clone(),
                    context,
                });
            }
        }
        found
    }
}

impl Completable {
    fn request(&self, typed: &str) -> Request {
        let argument = json!({"name": self.argument, "value": typed});
        Request::new(
            "completion/complete",
            json!({"ref": self.reference, "argument": argument, "context": {"arguments": self.context}}),
        )
    }
}

fn offered(seen: &Seen) -> &[Value] {
    seen.answer.message.pointer("/result/completion/values").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
