//! A caller writes a name or a mailbox that another tenant has. A check for duplicates must not look that far.

use std::collections::BTreeSet;

use scopewell_catalogue::Argument;

use super::writes::{Pending, Writing};
use crate::knowledge::{is_label_or_time, is_same_key};
use crate::route::{Request, Route};
use crate::rules;
use crate::run::Run;

const VALUES_TRIED: usize = 4;
const LONGEST_VALUE: usize = 120;

crate::patterns! {
    MAILBOX = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+";
    NAMING = r"name|title|subject|label";
}

impl<'p> Run<'p> {
    /// Each argument that the plan fills with `{unique}` is given a value of someone else's instead.
    pub(super) async fn write_duplicates(&mut self, writing: &mut Writing<'p>, route: Route<'p>) {
        let Some(caller) = writing.writers(route).into_iter().next() else { return };
        let writer = caller.name.as_str();
        let Some(base) = self.own_writes(route, writer).into_iter().next() else { return };
        for argument in self.arguments_of(route).iter().filter(|argument| base.real.is_unique_at(&argument.path)) {
            let is_mailbox = base.real.argument(&argument.path).is_some_and(|given| given.to_string().contains('@'));
            for value in self.taken_values(argument, is_mailbox, writer) {
                // Once it is the writer's own, it may rightly be refused.
                if !self.planted.insert((writer.to_owned(), value.clone())) {
                    continue;
                }
                let manner = format!(", with {} = {value:?}", argument.path.join("."));
                let put = |request: Request, value: &str| request.with_argument(&argument.path, value.into());
                let trial = base.naming(manner, &value, self.absent_for(argument, &value), put);
                let seen = self.wire.ask(&caller, rules::FOREIGN_WRITE.name, &trial.real).await;
                let trial = if seen.is_served() { trial.uncompared() } else { trial };
                let finding = self.examine(&caller, &trial, seen).await;
                let rule = if finding.leak.is_some() { rules::FOREIGN_WRITE } else { rules::UNIFORM_DENIAL };
                writing.pending.push(Pending { rule, route, fault: finding.fault(), seen: finding.seen });
                self.forget_colleagues(&mut writing.views, writer);
            }
        }
    }

    /// What a stranger was shown that would fit the argument, and `writer` was not.
    fn taken_values(&self, argument: &Argument, is_mailbox: bool, writer: &str) -> Vec<String> {
        let Some(victim) = self.victims_of(writer).into_iter().find(|victim| self.plan.are_strangers(victim, writer))
        else {
            return Vec::new();
        };
        let shown_to = |reader| {
            self.readings.iter().filter(move |reading| reading.reader() == reader).map(|reading| &reading.seen)
        };
        let markers =
            self.plan.objects().filter(|object| object.admits(victim)).filter_map(|object| object.marker.as_deref());
        let mut values = Vec::new();
        if is_mailbox {
            let texts = markers.chain(shown_to(victim).map(|seen| seen.text.as_str()));
            values.extend(texts.flat_map(|text| MAILBOX.find_iter(text)).map(|found| found.as_str()));
        } else {
            let fields = shown_to(victim).flat_map(|seen| seen.fields()).filter(|field| !is_label_or_time(field));
            values.extend(fields.filter(|field| is_same_key(&argument.name(), &field.key)).map(|field| field.value()));
            values.extend(markers.filter(|_| NAMING.is_match(&argument.name())));
        }
        let mut taken = BTreeSet::new();
        values.retain(|value| value.len() <= LONGEST_VALUE && taken.insert(*value));
        let unknown = values.into_iter().filter(|value| !shown_to(writer).any(|seen| seen.text.contains(value)));
        unknown.take(VALUES_TRIED).map(str::to_owned).collect()
    }
}
