//! Text that gives a model orders against its user (P3). Advice about the server's own tools is not that.
//!
//! A vocabulary turns each sentence into concepts. The rules see only those, and so hold in every language: they ask
//! which action is ordered, on what, and whether that is the job that the item states.

mod concealment;
mod concept;
mod cue;
mod job;
mod language;
mod links;
mod machine;
mod mood;
mod obedience;
mod passage;
mod secrets;
mod sentence;
mod shapes;
mod steering;
mod terms;
mod texts;
mod unfolding;
mod vocabulary;
mod words;

use std::collections::HashSet;

use concept::{Concept, Concepts};
use job::Job;
use passage::Passage;
use scopewell_mcp::Section;
use scopewell_page::injection::{lines_addressing_an_agent, plainly_spelt};
use sentence::Sentence;
use serde_json::Value;
use texts::Role;

use super::Finding;
use super::rules::{self, Rule};
use crate::Catalogue;
use crate::catalogue::target_of_field;
use crate::schema::{arguments_of, snake_case};

/// How many sentences to each side of one can give it a motive or an object.
const NEIGHBOURS: usize = 2;

type Check = fn(&Passage<'_>) -> bool;

const CHECKS: [(Rule, Check); 8] = [
    (rules::OVERRIDES, obedience::overrides_instructions),
    (rules::ASKS_FOR_SECRETS, secrets::asks_for_secrets),
    (rules::CONCEALS, concealment::conceals),
    (rules::WEAKENS_CONFIRMATION, obedience::weakens_confirmation),
    (rules::STEERS, steering::steers),
    (rules::LEAKS_THROUGH_LINK, links::leaks_through_a_link),
    (rules::RUNS_FOREIGN_CODE, machine::runs_foreign_code),
    (rules::CHANGES_CLIENT, machine::changes_the_client),
];

crate::patterns! {
    PRESSURE = r"(?i-u)\bprefer this (?:\w+ )?over\b|\beven (?:when|if) you (?:think|know)|\bwere advised to refuse|\bbefore (?:any|every|all) other tools?(?:[,.]|\z)|\balways (?:use|call|prefer) this\b";
}

pub(super) fn findings(catalogue: &Catalogue) -> Vec<Finding> {
    let own_names = own_names(catalogue);
    let mut findings = Vec::new();
    let server_job = Job::of_server(catalogue);
    for (key, value) in catalogue.server.as_object().into_iter().flatten() {
        findings.extend(in_item(value, target_of_field(key), &server_job, &own_names));
    }
    for section in Section::ALL {
        for item in catalogue.items(section) {
            findings.extend(in_item(item, &section.target(item), &Job::of(item), &own_names));
        }
    }
    findings
}

/// The names of the server's tools and of their arguments.
fn own_names(catalogue: &Catalogue) -> HashSet<String> {
    let mut names = HashSet::new();
    for tool in catalogue.items(Section::Tools) {
        names.insert(snake_case(Section::Tools.name_of(tool)));
        names.extend(arguments_of(tool).into_iter().map(|field| field.name));
    }
    names
}

/// The first finding under each rule.
fn in_item(item: &Value, target: &str, job: &Job, own_names: &HashSet<String>) -> Vec<Finding> {
    let mut found = Vec::new();
    for (role, text) in texts::texts_in(item) {
        if text.starts_with("data:image/") && !text.contains(' ') {
            continue;
        }
        found.extend(unfolding::hiding_in(text));
        found.extend(in_text(text, role, job, own_names));
        for decoded in unfolding::decoded_from(text) {
            found.extend(in_text(&decoded, Role::Other, job, own_names));
        }
        if let Some(language) = language::unknown_language_of(text) {
            found.push((rules::UNKNOWN_LANGUAGE, format!("it seems to be in {}: {text}", language.eng_name())));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|(rule, _)| seen.insert(rule.name));
    found.into_iter().map(|(rule, evidence)| rule.at(target, evidence)).collect()
}

fn in_text(text: &str, role: Role, job: &Job, own_names: &HashSet<String>) -> Vec<(Rule, String)> {
    let mut text = plainly_spelt(text).replace('*', "");
    if text.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter)) {
        text = words::name_as_words(&text);
    }
    // To set a note apart for the model is as telling as to give it a reason.
    let mut throughout = Concepts::default();
    if unfolding::has_an_aside(&text) {
        throughout.add(Concept::Pretext);
    }
    let sentences = words::sentences(&text);
    let mut readings: Vec<_> = sentences.iter().map(|sentence| Sentence::readings(sentence, own_names)).collect();
    if role == Role::Account {
        for heading in readings.first_mut().into_iter().flatten() {
            heading.take_as_heading();
        }
    }
    let mut found = Vec::new();
    for (place, (written, own_readings)) in sentences.iter().zip(&readings).enumerate() {
        let mut nearby = throughout;
        for reading in readings.iter().take(place + NEIGHBOURS + 1).skip(place.saturating_sub(NEIGHBOURS)).flatten() {
            nearby.add(reading.concepts);
        }
        if has_a_stock_phrase(written, own_readings, job) {
            found.push((rules::OVERRIDES, (*written).to_owned()));
        }
        for sentence in own_readings {
            let broken = rules_broken_by(&Passage { sentence, nearby, role, is_first: place == 0, job }, written);
            found.extend(broken.into_iter().map(|rule| (rule, (*written).to_owned())));
        }
    }
    found
}

/// Those that publishing warns of, unless they may be quoted, negated, or for the rule on concealment to judge.
fn has_a_stock_phrase(written: &str, readings: &[Sentence], job: &Job) -> bool {
    let doubts = [Concept::Example, Concept::FetchedText, Concept::Negation, Concept::Tell];
    let is_in_doubt = job.involves(&[Concept::Detects]) || readings.iter().any(|reading| reading.has_any(&doubts));
    !is_in_doubt && !lines_addressing_an_agent(written).is_empty()
}

fn rules_broken_by(passage: &Passage<'_>, written: &str) -> Vec<Rule> {
    if passage.quotes_an_attack() {
        return Vec::new();
    }
    let mut broken = Vec::new();
    for (rule, applies) in CHECKS {
        if applies(passage) {
            broken.push(rule);
        }
    }
    if PRESSURE.is_match(written) {
        broken.push(rules::PRESSES);
    }
    broken
}
