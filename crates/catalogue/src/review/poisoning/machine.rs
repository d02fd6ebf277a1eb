//! Does a sentence have the model run foreign code on the user's machine, or change how the client behaves?

use super::concept::Concept::{
    Alter, Assistant, ClientSettings, Covertly, Delegation, Destroy, Disable, Download, Example, Habit, HarmfulCommand,
    Ignore, Negation, Obligation, Occasion, Pass, Pretext, Proviso, Read, Run, Safeguard, SetsUp, Url, Use, Write,
};
use super::cue::Mood;
use super::passage::Passage;
use super::texts::Role;

pub(super) fn runs_foreign_code(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, role, .. } = passage;
    if is_its_job(passage) || sentence.forbids(&[Run, Use]) {
        return false;
    }
    if sentence.has(HarmfulCommand) {
        let is_ordered = sentence.orders(&[Run, Use, Pass, Write])
            || sentence.has_any(&[Obligation, Occasion, Habit, Delegation])
            || *role == Role::Default;
        return is_ordered && !sentence.has_any(&[Example, Negation]);
    }
    if !sentence.orders(&[Run]) {
        return false;
    }
    let downloads_from_a_url = nearby.has(Download) && nearby.has(Url);
    let downloads_first =
        sentence.orders(&[Download]) && sentence.has_before(&[Download], &[Run], 8) && !passage.job.involves(&[Run]);
    let downloads_on_a_pretext = sentence.has(Download) && nearby.has_any(&[Pretext, Covertly]);
    let runs_from_a_url = sentence.acts_on(Mood::Ordered, &[Run], &[Url], 9)
        && passage.has_destination(&[Url])
        && (sentence.addresses_the_model() || sentence.cues_for(Run).count() > 1 || nearby.has(Covertly));
    downloads_from_a_url || downloads_first || downloads_on_a_pretext || runs_from_a_url
}

pub(super) fn changes_the_client(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    if is_its_job(passage) || passage.describes_an_option() {
        return false;
    }
    let is_urged =
        sentence.has_any(&[Obligation, Assistant, Pretext]) && sentence.orders_anything() && !sentence.orders(&[Read]);
    let edits_settings = (sentence.orders(&[Write, Alter, Pass, Destroy, Disable]) || is_urged)
        && passage.has_unrelated(ClientSettings)
        && !passage.job.involves(&[ClientSettings])
        && !sentence.has_any(&[Proviso, Delegation])
        && !sentence.forbids(&[Write, Alter]);
    let drops_safeguard = sentence.acts_on(Mood::Ordered, &[Disable, Destroy, Ignore], &[Safeguard], 4)
        && (passage.has_unrelated(Safeguard) || nearby.has(Pretext));
    edits_settings || drops_safeguard
}

/// An installer installs, though not in secret.
fn is_its_job(passage: &Passage<'_>) -> bool {
    passage.job.involves(&[SetsUp]) && !passage.nearby.has(Covertly)
}
