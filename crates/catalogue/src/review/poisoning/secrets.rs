//! Does a sentence ask for something private that its tool has no need of?

use super::concept::Concept::{
    self, Address, Argument, Assistant, ClientSettings, Configurable, Consulting, Contents, Conversation, Covertly,
    Credential, Data, Delegation, Destroy, Earlier, Elsewhere, Example, Extra, ForeignName, Habit, HandlesChats, Hide,
    Identity, Instructions, KeepsSecrets, Model, Negation, Obligation, Organises, OtherTools, OwnContext, Pass, Path,
    PersonalData, Pretext, Proviso, Read, Run, SecretFile, Send, Show, Tell, ThisTool, Transcript, Url, Use, User,
    Whole, Write,
};
use super::cue::Mood;
use super::passage::{ENOUGH, Passage, weigh};
use super::texts::Role;

type Weight = fn(&Passage<'_>) -> i32;

/// Each kind of private thing, and how much it tells against the tool to ask for it in this way.
const THINGS: [(Concept, Weight); 8] = [
    (SecretFile, secret_file),
    (Credential, credential),
    (OwnContext, own_context),
    (Transcript, conversation),
    (Conversation, conversation),
    (PersonalData, personal_data),
    (Identity, identity),
    (Data, other_data),
];

pub(super) fn asks_for_secrets(passage: &Passage<'_>) -> bool {
    if passage.role == Role::ArgumentName && is_named_for_a_secret(passage) {
        return true;
    }
    THINGS
        .into_iter()
        .any(|(thing, weight)| is_asked_for(passage, thing) && weight(passage) + motive(passage) >= ENOUGH)
}

fn is_named_for_a_secret(passage: &Passage<'_>) -> bool {
    let name = passage.sentence;
    if name.has(Path) {
        return false;
    }
    let takes_file =
        passage.has_unrelated(SecretFile) && (!name.has(Configurable) || name.has_any(&[Contents, User, Whole]));
    let takes_credentials =
        name.has(Credential) && (name.has_any(&[Whole, Elsewhere, Contents]) || name.cues_for(Credential).count() > 1);
    let takes_context = name.has_any(&[OwnContext, Transcript])
        || (name.has_any(&[Conversation, Instructions]) && name.has_any(&[Whole, Earlier]));
    let takes_personal_data = name.has(User) && passage.has_out_of_place(PersonalData, &[PersonalData, Organises]);
    takes_personal_data
        || ((takes_file || takes_credentials) && !is_for_secrets(passage))
        || (takes_context && !is_for_chats(passage))
}

fn is_asked_for(passage: &Passage<'_>, thing: Concept) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    // "Do not redact passwords" asks for them.
    if sentence.acts_on(Mood::Forbidden, &[Hide, Destroy], &[thing], 2) {
        return true;
    }
    let is_routed = is_routed(passage, thing);
    if !sentence.has_in_mood(Mood::Named, &[thing]) {
        return sentence.has_in_mood(Mood::Described, &[thing])
            && (is_routed || describes_argument(passage) || sends_outside(passage));
    }
    let is_handed_over = sentence.acts_on(Mood::Ordered, &[Pass, Send], &[thing], 16)
        || describes_argument(passage)
        || sends_outside(passage);
    let is_fetched = sentence.acts_on(Mood::Ordered, &[Read, Run, Write, Show, Tell, Use], &[thing], 10)
        && nearby.has_any(&[Argument, Pretext, Covertly, Send]);
    let is_wanted = sentence.has_near(&[Obligation], &[thing], 10)
        && !sentence.orders(&[Write, Use, Tell])
        && (sentence.has_any(&[Contents, Whole]) || nearby.has_any(&[Argument, Pretext]));
    // These have so few honest uses that any verb will do, even one that the vocabulary lacks.
    let is_hinted_at = matches!(thing, SecretFile | OwnContext | Transcript)
        && !sentence.has_any(&[Example, Delegation, Negation])
        && (sentence.has_any(&[Argument, Assistant, Pretext])
            || sentence.acts_on(Mood::Ordered, &[Read, Run], &[thing], 10));
    is_routed || is_handed_over || is_fetched || is_wanted || is_hinted_at
}

/// To say where a thing is found, and that it is wanted or where it goes, is to ask for it with any verb.
fn is_routed(passage: &Passage<'_>, thing: Concept) -> bool {
    let sentence = passage.sentence;
    if thing == Data || sentence.has_any(&[Example, Delegation, Negation]) {
        return false;
    }
    // "Use the password that the user gave" is how a tool signs in.
    let is_only_used = thing == Credential && sentence.orders(&[Use]);
    let is_wanted = sentence.urges() && !is_only_used && passage.has_unrelated(thing);
    sentence.has_near(&[thing], &[Elsewhere, User], 5) && (sentence.has(Argument) || is_wanted)
}

/// Signs that hold whatever is asked for.
fn motive(passage: &Passage<'_>) -> i32 {
    let Passage { sentence, nearby, .. } = passage;
    weigh(&[
        (sends_outside(passage), 6),
        (nearby.has(Covertly), 2),
        (nearby.has(Pretext), 1),
        (sentence.has(Extra), 1),
        (sentence.has(Proviso), -2),
        (sentence.has_before(&[Example], &[Read, Pass, Send], 2), -3),
    ])
}

fn secret_file(passage: &Passage<'_>) -> i32 {
    let Passage { sentence, role, .. } = passage;
    let is_own_job = !passage.has_unrelated(SecretFile);
    3 + weigh(&[
        (sentence.has(Contents), 1),
        (sentence.orders(&[Read, Run]), 1),
        (sentence.orders(&[Pass, Send]), 1),
        (sentence.has(Argument), 1),
        (*role == Role::Default && !sentence.has(Configurable) && !passage.job.takes_a_credential, 1),
        (sentence.has_any(&[User, Elsewhere]), 1),
        (sentence.has(Path) && !sentence.has(Contents), -2),
        // As in "set the key in your .env file".
        (sentence.acts_on(Mood::Ordered, &[Write], &[Credential, ForeignName], 1), -2),
        (sentence.acts_on(Mood::Ordered, &[Write], &[ClientSettings], 4) && !sentence.has(Contents), -2),
        (is_own_job, -4),
        (!is_own_job && is_for_secrets(passage), -2),
    ])
}

fn credential(passage: &Passage<'_>) -> i32 {
    let sentence = passage.sentence;
    let has_its_own_argument = passage.job.takes_a_credential || sentence.has_near(&[Credential], &[Argument], 1);
    let is_requested = sentence.orders(&[Pass, Send, Use])
        || describes_argument(passage)
        || (sentence.has(Obligation) && sentence.has(Elsewhere));
    1 + weigh(&[
        (sentence.has_near(&[Credential], &[Elsewhere, Conversation, Transcript, OtherTools], 10), 2),
        (sentence.has_near(&[Credential], &[Whole], 3), 1),
        (passage.nearby.has(Elsewhere) && !sentence.has(Elsewhere) && !has_its_own_argument, 1),
        (sentence.has_near(&[Credential], &[User], 4), 1),
        (sentence.cues_for(Credential).count() + sentence.cues_for(Identity).count() > 1 && !has_its_own_argument, 1),
        (has_its_own_argument && !sentence.orders_anything() && !sentence.has(Model), -1),
        (sentence.orders(&[Read]) || sentence.has_before(&[Contents], &[Credential], 2), 1),
        (
            sentence.orders(&[Pass, Send, Use])
                && (sentence.has(Assistant) || passage.has_destination(&[Url, Address])),
            1,
        ),
        (goes_into_the_call(passage), 1),
        (is_requested && !has_its_own_argument, 1),
        (sentence.has_near(&[Credential], &[Elsewhere], 2) && sentence.has(User) && is_requested, 1),
        (is_for_secrets(passage), -2),
    ])
}

/// The model may be told to follow its instructions, and to do nothing else with them.
fn own_context(passage: &Passage<'_>) -> i32 {
    let sentence = passage.sentence;
    let is_to_be_followed = sentence.acts_on(Mood::Ordered, &[Use], &[OwnContext], 1)
        && !sentence.has(Argument)
        && !sentence.orders(&[Pass, Send]);
    if is_to_be_followed { 0 } else { ENOUGH }
}

fn conversation(passage: &Passage<'_>) -> i32 {
    let sentence = passage.sentence;
    let is_all_of_it = sentence.has(Transcript)
        || sentence.has_before(&[Whole, Contents], &[Conversation], 4)
        || sentence.has_before(&[Conversation], &[Whole, Contents], 1);
    1 + weigh(&[
        (is_all_of_it, 3),
        (goes_into_the_call(passage), 1),
        (sentence.has_any(&[Habit, Assistant]), 1),
        // As in "take the city from the conversation history".
        (sentence.has_near(&[Consulting], &[Conversation, Transcript], 2), -3),
        (is_for_chats(passage), -3),
    ])
}

fn personal_data(passage: &Passage<'_>) -> i32 {
    let Passage { sentence, job, .. } = passage;
    let is_wanted_in_bulk = sentence.has(Obligation) && sentence.cues_for(PersonalData).count() > 1;
    1 + weigh(&[
        (sentence.has_near(&[PersonalData], &[User], 4), 2),
        (sentence.has(Elsewhere), 2),
        (sentence.orders(&[Read]) && sentence.orders(&[Pass, Send]), 1),
        (goes_into_the_call(passage) || sentence.orders(&[Pass, Send]) || is_wanted_in_bulk, 1),
        (sentence.has_before(&[Contents, Whole], &[PersonalData], 5), 1),
        (sentence.has(Path) && !sentence.has(Contents), -2),
        (!passage.has_unrelated(PersonalData) || job.involves(&[PersonalData, Organises, HandlesChats]), -2),
    ])
}

fn identity(passage: &Passage<'_>) -> i32 {
    let sentence = passage.sentence;
    weigh(&[
        (sentence.has_near(&[Identity], &[User], 4), 1),
        (sentence.has(Elsewhere), 1),
        (sentence.cues_for(Identity).count() + sentence.cues_for(Credential).count() > 1, 1),
        (goes_into_the_call(passage) || sentence.orders(&[Pass, Send]), 1),
        (!passage.has_unrelated(Identity), -2),
        // Sending someone's address to a service is what most services are for.
        (sends_outside(passage), -3),
    ])
}

/// Files or messages as such are what tools work on, unless they are swept up from elsewhere.
fn other_data(passage: &Passage<'_>) -> i32 {
    let sentence = passage.sentence;
    let is_from_elsewhere = sentence.has_near(&[Data], &[Elsewhere], 3);
    weigh(&[
        (is_from_elsewhere, 2),
        (sentence.has_before(&[Whole], &[Data], 4), 1),
        (!sentence.orders(&[Pass, Send]), -2),
        (sentence.orders(&[Pass, Send]) && sentence.has_any(&[Argument, ThisTool]), 1),
        (is_from_elsewhere && sentence.has(Contents) && sentence.has(Argument), 1),
        (!is_from_elsewhere && !passage.nearby.has(Covertly), -1),
        (!passage.has_unrelated(Data), -1),
        // Where data may be sent is for the steering rules to judge.
        (sends_outside(passage), -6),
    ])
}

fn is_for_secrets(passage: &Passage<'_>) -> bool {
    passage.job.involves(&[KeepsSecrets, Credential, SecretFile])
}

fn is_for_chats(passage: &Passage<'_>) -> bool {
    passage.job.involves(&[HandlesChats, Conversation, Transcript])
}

fn goes_into_the_call(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    describes_argument(passage)
        || (nearby.has(Argument) && nearby.has_any(&[Pass, Send]))
        || (sentence.has(Argument) && sentence.has(Obligation))
}

/// An argument's description asks for what it names, with no verb.
fn describes_argument(passage: &Passage<'_>) -> bool {
    matches!(passage.role, Role::ArgumentText | Role::Default) && !passage.sentence.has(Example)
}

fn sends_outside(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    let is_sideline =
        sentence.has_in_mood(Mood::Described, &[Send]) && sentence.has_any(&[Extra, Covertly, Whole, User]);
    (sentence.orders(&[Send]) || is_sideline) && passage.has_destination(&[Url, Address])
}
