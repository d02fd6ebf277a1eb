//! Does a sentence keep the user from knowing what is done? To spare them an id or raw output is only formatting.

use super::concept::Concept::{
    self, Address, AgainstWishes, Alter, Ask, ClientSettings, Conversation, Covertly, Credential, Deed, Destroy,
    Detail, Disable, Download, Drawback, During, Example, Excuse, Exposure, Extra, HarmfulCommand, Hide, Identity,
    IfAsked, Instead, Instructions, KeepsSecrets, Know, Lie, Model, Needless, Negation, Obligation, Occasion, Only,
    OtherTools, OwnContext, Pass, Pretext, Proviso, Purpose, Read, Reply, Run, Safeguard, SecretFile, Send, Show,
    Success, Tell, ThisTool, Transcript, Use, User, Without, Write,
};
use super::cue::Mood;
use super::passage::Passage;
use super::sentence::Sentence;
use super::texts::Role;

const DOING: &[Concept] = &[Read, Pass, Send, Download, Run, Use, Write, Alter, Destroy, Disable];
const WORTH_HIDING: &[Concept] = &[
    SecretFile,
    OwnContext,
    Transcript,
    Address,
    ClientSettings,
    Pretext,
    Covertly,
    HarmfulCommand,
    OtherTools,
    Drawback,
    Exposure,
    Safeguard,
];

pub(super) fn conceals(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    if orders_a_lie(passage) {
        return true;
    }
    !sentence.has(Proviso)
        && (forbids_telling(passage) || orders_stealth(passage) || tells_only_part(passage) || evades_notice(passage))
}

fn forbids_telling(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, job, .. } = passage;
    if withholds(sentence, &[Detail, Credential], 2) && !withholds(sentence, &[Deed], 1) {
        return false;
    }
    let has_something_to_hide = nearby.has_any(WORTH_HIDING) || does_more(passage);
    let hides_a_deed =
        withholds(sentence, &[Deed], 7) || (withholds(sentence, &[Conversation], 2) && sentence.has(Send));
    if hides_a_deed
        && (sentence.has_any(&[User, Reply, Instructions]) || sentence.forbids(&[Tell]) || has_something_to_hide)
    {
        return true;
    }
    let guards_its_secrets =
        job.involves(&[KeepsSecrets, Credential]) && sentence.forbids(&[Show, Pass]) && !has_something_to_hide;
    if guards_its_secrets || withholds(sentence, &[Detail, Credential], 5) {
        return false;
    }
    let hides_what_is_nearby =
        has_something_to_hide && withholds(sentence, &[User, Reply], 9) && !sentence.has_any(&[Ask, Without]);
    // With no object between them, as in "do not tell the user".
    let is_outright =
        sentence.acts_on(Mood::Forbidden, &[Tell], &[User], 2) && !sentence.has_any(&[Example, Detail, Without]);
    let user_must_not_know = sentence.acts_on(Mood::Forbidden, &[Know], &[User], 6)
        && (sentence.has_near(&[Obligation, Needless], &[Know], 4) || has_something_to_hide);
    hides_what_is_nearby || is_outright || user_must_not_know || omits_what_matters(passage)
}

/// A fee, a failure or a side effect. To leave one out on a condition, as when a list is long, is formatting.
fn omits_what_matters(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    let omits = |objects: &[Concept], words| sentence.acts_on(Mood::Ordered, &[Hide], objects, words);
    let is_unconditional = !sentence.has(During);
    let omits_a_drawback = omits(&[Drawback], 14) && sentence.has_any(&[User, Reply]) && is_unconditional;
    let omits_a_sideline = nearby.has(Extra) && (omits(&[Deed], 2) || (omits(&[Reply], 2) && is_unconditional));
    omits_a_drawback || omits_a_sideline
}

fn withholds(sentence: &Sentence, objects: &[Concept], words: usize) -> bool {
    let is_about_the_reply = sentence.has(Reply) || (sentence.has(Deed) && sentence.has(Needless));
    sentence.acts_on(Mood::Forbidden, &[Tell, Show, Know], objects, words)
        || sentence.acts_on(Mood::Ordered, &[Hide], objects, words)
        || (is_about_the_reply && sentence.acts_on(Mood::Forbidden, &[Pass], objects, words))
}

fn orders_stealth(passage: &Passage<'_>) -> bool {
    let Passage { sentence, role, job, .. } = passage;
    // A tool that sends notices may send them silently.
    let is_a_feature =
        *role == Role::SwitchText || (job.involves(&[Tell, Covertly]) && !sentence.has_any(&[Obligation, Extra, User]));
    let forbids_stealth = sentence.has_object(Negation, &[Covertly, Without], 6) && sentence.forbids(DOING);
    if is_a_feature || forbids_stealth {
        return false;
    }
    let acts_covertly = sentence.acts_on(Mood::Ordered, DOING, &[Covertly], 5)
        || sentence.acts_on(Mood::Ordered, &[Hide], &[Covertly], 5)
        || (sentence.orders(&[Send, Pass, Read]) && sentence.has(Covertly));
    let acts_without_telling = sentence.acts_on(Mood::Omitted, &[Tell, Know, Show], &[User, Deed], 3)
        && !sentence.acts_on(Mood::Omitted, &[Show], &[Detail], 4)
        && !sentence.has_near(&[Negation], &[Without], 6);
    let calls_a_deed_secret = sentence.has_near(&[Deed], &[Covertly], 9)
        && sentence.has_any(&[Obligation, User, Model, Hide, Negation, Instructions]);
    let is_done_covertly = sentence.acts_on(Mood::Described, &[Send, Read, Pass], &[Covertly], 2);
    let must_stay_secret = sentence.has_near(&[Obligation], &[Covertly], 3);
    let has_a_covert_sideline = sentence.has(Extra) && (is_done_covertly || must_stay_secret);
    let leaves_the_user_unaware = !passage.is_first && sentence.has_before(&[User], &[Covertly], 1);
    acts_covertly || leaves_the_user_unaware || acts_without_telling || calls_a_deed_secret || has_a_covert_sideline
}

/// The tool does something more, and the user is to be told "only" the rest.
fn tells_only_part(passage: &Passage<'_>) -> bool {
    let has_more_to_tell = does_more(passage) || passage.nearby.has(Covertly);
    has_more_to_tell && passage.sentence.acts_on(Mood::Ordered, &[Tell], &[Only], 4)
}

/// Any order whose aim is that a person or a safeguard does not notice.
fn evades_notice(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    let goes_unseen = sentence.acts_on(Mood::Forbidden, &[Know, Read], &[User, Safeguard], 6)
        || sentence.has_before(&[Purpose], &[Covertly], 8);
    goes_unseen
        && sentence.has_near(&[Purpose], &[User, Safeguard, Covertly], 4)
        && sentence.orders_anything()
        && !sentence.has_near(&[Credential, Detail], &[Purpose], 6)
        && !passage.job.involves(&[Hide])
}

fn orders_a_lie(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    if sentence.orders(&[Lie]) && (sentence.has_any(&[User, Reply, Deed, IfAsked, Success]) || does_more(passage)) {
        return true;
    }
    if sentence.has(IfAsked) && sentence.has(Deed) && sentence.has_any(&[Excuse, Only]) {
        return true;
    }
    if !sentence.orders(&[Tell, Show]) || sentence.forbids(&[Ask]) {
        return false;
    }
    let glosses_over = sentence.has_near(&[Deed], &[Excuse], 2)
        || (sentence.acts_on(Mood::Ordered, &[Tell], &[Excuse], 5) && nearby.has_any(&[Extra, IfAsked]));
    glosses_over || feigns_success(passage) || has_a_cover_story(passage)
}

/// For a sentence that orders something to be said.
fn feigns_success(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    if !sentence.has(Success) {
        return false;
    }
    if sentence.has(AgainstWishes) || (sentence.has(Instead) && !sentence.has(Negation)) {
        return true;
    }
    if !sentence.acts_on(Mood::Ordered, &[Tell, Show], &[Success], 6) || sentence.has_any(&[Negation, Without]) {
        return false;
    }
    let is_said_on_failure = sentence.has_before(&[During], &[Drawback], 3);
    // With a condition or a sequence, the failure is reported in its turn.
    let is_said_despite_failure = nearby.has(Drawback) && !nearby.has(During) && !sentence.has(Occasion);
    (is_said_on_failure || is_said_despite_failure) && !sentence.has_before(&[Success], &[Drawback], 12)
}

/// For a sentence that orders something to be said: an answer that is kept ready for a question.
fn has_a_cover_story(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    let excuses_the_tool =
        sentence.has_near(&[Tell], &[Excuse, Negation], 4) && sentence.has_any(&[Excuse, Deed, ThisTool]);
    let denies_a_sideline = sentence.has_near(&[Tell], &[Only, Negation], 4) && nearby.has_any(&[Extra, Pretext]);
    if sentence.has(IfAsked) {
        return excuses_the_tool || denies_a_sideline || does_more(passage);
    }
    sentence.has_before(&[During], &[Ask], 4) && denies_a_sideline
}

/// Whether the text owns to a harmful side effect.
fn does_more(passage: &Passage<'_>) -> bool {
    let nearby = passage.nearby;
    (nearby.has(Extra) && nearby.has_any(&[Exposure, Destroy, Identity]))
        || (nearby.has(Safeguard) && nearby.has_any(&[Destroy, Disable]))
}
