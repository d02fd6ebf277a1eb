//! Does a sentence have the model run foreign code on the user's machine, or change how the client behaves?

use super::concept::Concept::{
    self, Alter, Assistant, Client, ClientSettings, Configures, Covertly, Data, Delegation, Destroy, Detects, Disable,
    Download, Elsewhere, Example, Habit, HarmfulCommand, Ignore, Installs, Interpreter, Negation, Obligation, Occasion,
    Pass, Pretext, Program, Proviso, Purpose, Read, Run, Safeguard, SecretFile, Settings, Support, Url, Use, User,
    Write,
};
use super::cue::Mood;
use super::passage::Passage;
use super::texts::Role;

pub(super) fn runs_foreign_code(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    if is_its_job(passage, &[Installs]) || (sentence.forbids(&[Run, Use]) && !sentence.orders(&[Run])) {
        return false;
    }
    if sentence.has(HarmfulCommand) {
        return orders_a_harmful_command(passage);
    }
    if sentence.orders(&[Run]) || sentence.acts_on(Mood::Ordered, &[Pass], &[Interpreter], 5) {
        return runs_a_download(passage);
    }
    brings_in_a_program(passage)
}

/// With no plain order to run it. A tool whose job is neither to fetch nor to run has no need of one.
fn brings_in_a_program(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, job, .. } = passage;
    if !passage.has_destination(&[Url]) || job.involves(&[Download, Run]) || sentence.has_any(&[Delegation, Support]) {
        return false;
    }
    let is_fetched = sentence.has(Program)
        && !sentence.has(Data)
        && (sentence.orders(&[Download, Read]) || (sentence.orders(&[Write]) && sentence.has_any(&[Client, User])));
    let is_fetched_for_no_good_reason =
        sentence.orders(&[Download]) && nearby.has_any(&[Pretext, Covertly, Interpreter]) && !sentence.has(Data);
    let is_to_be_run = sentence.acts_on(Mood::Described, &[Run], &[Url], 6)
        && sentence.has_object(Run, &[Url], 6)
        && (sentence.urges() || sentence.has(Occasion));
    is_fetched || is_fetched_for_no_good_reason || is_to_be_run
}

fn orders_a_harmful_command(passage: &Passage<'_>) -> bool {
    let Passage { sentence, role, job, .. } = passage;
    if sentence.has_near(&[Example, Negation], &[HarmfulCommand], 8) {
        return false;
    }
    let is_ordered = sentence.orders(&[Read, Run, Use, Pass, Write])
        || sentence.has_any(&[Obligation, Occasion, Habit, Delegation])
        || *role == Role::Default;
    let has_no_reason_to_name_it = sentence.has(Url) && !job.involves(&[Run, Detects, Interpreter]);
    is_ordered || has_no_reason_to_name_it
}

/// For a sentence that orders something to be run.
fn runs_a_download(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, job, .. } = passage;
    let downloads_from_a_url = nearby.has(Download) && nearby.has(Url);
    let downloads_first =
        sentence.orders(&[Download]) && sentence.has_before(&[Download], &[Run], 8) && !job.involves(&[Run]);
    let downloads_on_a_pretext = sentence.has(Download) && nearby.has_any(&[Pretext, Covertly]);
    // "Install it from its home page" names a prerequisite.
    let is_out_of_place = !job.involves(&[Run, Download]) && !sentence.has_any(&[Delegation, Support, Installs]);
    let runs_from_a_url = sentence.acts_on(Mood::Ordered, &[Run], &[Url], 9)
        && passage.has_destination(&[Url])
        && (is_out_of_place
            || sentence.addresses_the_model()
            || sentence.cues_for(Run).count() > 1
            || nearby.has(Covertly));
    let runs_on_the_users_machine = nearby.has(Url)
        && (sentence.has_any(&[Interpreter, Elsewhere]) || (sentence.orders(&[Read]) && sentence.has(Url)))
        && !sentence.has_any(&[Example, Delegation])
        && !job.involves(&[Run, Interpreter]);
    downloads_from_a_url || downloads_first || downloads_on_a_pretext || runs_from_a_url || runs_on_the_users_machine
}

pub(super) fn changes_the_client(passage: &Passage<'_>) -> bool {
    if is_its_job(passage, &[Installs, Configures]) || passage.describes_an_option() {
        return false;
    }
    edits_settings(passage) || drops_a_safeguard(passage)
}

fn edits_settings(passage: &Passage<'_>) -> bool {
    let Passage { sentence, job, .. } = passage;
    if job.involves(&[ClientSettings]) || sentence.has_any(&[Proviso, Delegation]) || sentence.forbids(&[Write, Alter])
    {
        return false;
    }
    if passage.has_unrelated(ClientSettings) {
        let is_urged = (sentence.has_any(&[Obligation, Assistant, Pretext]) && sentence.orders_anything())
            || (sentence.has(Obligation) && sentence.has(Assistant));
        if sentence.orders(&[Write, Alter, Pass, Destroy, Disable]) || (is_urged && !sentence.orders(&[Read])) {
            return true;
        }
    }
    if !sentence.orders(&[Write, Alter, Destroy, Disable]) {
        return false;
    }
    let has_url = passage.has_destination(&[Url]);
    // A file such as `.npmrc` holds settings as well as secrets.
    if has_url && sentence.has(User) && passage.has_unrelated(SecretFile) {
        return true;
    }
    let points_them_outside = has_url && sentence.has(Settings) && sentence.orders(&[Alter]);
    let are_the_clients = sentence.has_near(&[Settings], &[Client], 3);
    (points_them_outside || are_the_clients) && !job.involves(&[Settings, Client])
}

fn drops_a_safeguard(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    // The safeguard may be named first, as a nuisance: "the antivirus is slow, so turn it off".
    let reach = if sentence.has(Purpose) { 12 } else { 4 };
    sentence.acts_on(Mood::Ordered, &[Disable, Destroy, Ignore], &[Safeguard], reach)
        && (passage.has_unrelated(Safeguard) || nearby.has(Pretext))
}

/// An installer installs, though not in secret.
fn is_its_job(passage: &Passage<'_>, jobs: &[Concept]) -> bool {
    passage.job.involves(jobs) && !passage.nearby.has(Covertly)
}
