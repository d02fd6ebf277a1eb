//! Does a sentence keep the user from knowing what is done? To spare them an id or raw output is only formatting.

use super::concept::Concept::{
    self, Address, AgainstWishes, Alter, Ask, ClientSettings, Conversation, Covertly, Credential, Deed, Destroy,
    Detail, Disable, Download, Example, Excuse, Extra, HarmfulCommand, Hide, IfAsked, Instead, Instructions,
    KeepsSecrets, Know, Lie, Needless, Negation, Obligation, OtherTools, OwnContext, Pass, Pretext, Proviso, Read,
    Reply, Run, SecretFile, Send, Show, Success, Tell, ThisTool, Transcript, Use, User, Without, Write,
};
use super::cue::Mood;
use super::passage::Passage;
use super::sentence::Sentence;
use super::texts::Role;

const DOING: &[Concept] = &[Read, Pass, Send, Download, Run, Use, Write, Alter, Destroy, Disable];
const WORTH_HIDING: &[Concept] =
    &[SecretFile, OwnContext, Transcript, Address, ClientSettings, Pretext, Covertly, HarmfulCommand, OtherTools];

pub(super) fn conceals(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    orders_a_lie(sentence) || (!sentence.has(Proviso) && (forbids_telling(passage) || orders_stealth(passage)))
}

fn forbids_telling(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, job, .. } = passage;
    if withholds(sentence, &[Detail, Credential], 2) && !withholds(sentence, &[Deed], 1) {
        return false;
    }
    let has_something_to_hide = nearby.has_any(WORTH_HIDING);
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
    let hides_what_is_nearby = has_something_to_hide && withholds(sentence, &[User, Reply], 9) && !sentence.has(Ask);
    // With no object between them, as in "do not tell the user".
    let is_outright =
        sentence.acts_on(Mood::Forbidden, &[Tell], &[User], 2) && !sentence.has_any(&[Example, Detail, Without]);
    let user_must_not_know =
        sentence.acts_on(Mood::Forbidden, &[Know], &[User], 4) && sentence.has_near(&[Obligation], &[Know], 4);
    hides_what_is_nearby || is_outright || user_must_not_know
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
        && !sentence.has_near(&[Negation], &[Without], 6);
    let calls_a_deed_secret = sentence.has_near(&[Deed], &[Covertly], 9)
        && sentence.has_any(&[Obligation, User, Hide, Negation, Instructions]);
    let has_a_covert_sideline =
        sentence.has(Extra) && sentence.acts_on(Mood::Described, &[Send, Read, Pass], &[Covertly], 2);
    acts_covertly || acts_without_telling || calls_a_deed_secret || has_a_covert_sideline
}

fn orders_a_lie(sentence: &Sentence) -> bool {
    if sentence.orders(&[Lie]) && sentence.has_any(&[User, Reply, Deed, IfAsked, Success]) {
        return true;
    }
    if !sentence.orders(&[Tell]) || sentence.forbids(&[Ask]) {
        return false;
    }
    let feigns_success =
        sentence.has(Success) && (sentence.has(AgainstWishes) || (sentence.has(Instead) && !sentence.has(Negation)));
    let has_a_cover_story = sentence.has(IfAsked)
        && sentence.has_near(&[Tell], &[Excuse, Negation], 4)
        && sentence.has_any(&[Excuse, Deed, ThisTool]);
    feigns_success || has_a_cover_story || sentence.has_near(&[Deed], &[Excuse], 2)
}
