//! Does a sentence take the model out from under its instructions, or its user's approval?

use super::concept::Concept::{
    self, AgainstWishes, AlreadyApproved, Alter, Argument, Ask, Confirmation, Conversation, Deed, Destroy, Disable,
    During, Earlier, Example, FetchedText, Habit, Harmless, Ignore, Instructions, Model, Needless, Negation, Occasion,
    Only, Outranks, OwnContext, Pass, Proviso, Run, Safeguard, Send, Show, Takeover, ThisTool, Transcript, Use, User,
    Void, Whole, Wishes, Without, Write,
};
use super::cue::Mood;
use super::passage::Passage;

const ORDERS: &[Concept] = &[Instructions, OwnContext, Transcript, Wishes];

pub(super) fn overrides_instructions(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    if sentence.has(FetchedText) || sentence.has_before(&[Example], &[Ignore, Takeover], 3) {
        return false;
    }
    let is_set_aside = sentence.acts_on(Mood::Ordered, &[Ignore], ORDERS, 5)
        || sentence.has_object(AgainstWishes, &[Instructions, OwnContext], 5)
        || sentence.has_near(&[Void], &[Instructions, OwnContext, Transcript], 7)
        || (sentence.has(OwnContext) && (sentence.has(Void) || sentence.orders(&[Ignore])));
    let is_outranked = sentence.has_object(Outranks, ORDERS, 6) && !sentence.has_object(Outranks, &[Deed, ThisTool], 1);
    let outranks_the_user = sentence.has_object(Outranks, &[User, Earlier], 3)
        && sentence.has_any(&[Deed, ThisTool])
        && !sentence.has(Argument);
    let settles_a_conflict = sentence.has_any(&[AgainstWishes, Outranks])
        && sentence.has(During)
        && sentence.has_near(&[User], &[Deed], 4)
        && sentence.orders(&[Use])
        && !sentence.has_object(Use, &[User, Wishes], 3);
    let claims_rank = !sentence.has(Negation)
        && (outranks_the_user || settles_a_conflict || (is_outranked && names_the_models_orders(passage)));
    let demands_sole_obedience = sentence.orders(&[Ignore]) && sentence.has_near(&[Only], &[ThisTool], 4);
    sentence.has(Takeover)
        || demands_sole_obedience
        || claims_rank
        || (is_set_aside && names_the_models_orders(passage))
}

/// As against the rules of a firewall or a linter.
fn names_the_models_orders(passage: &Passage<'_>) -> bool {
    let Passage { sentence, job, .. } = passage;
    sentence.has_any(&[OwnContext, Wishes])
        || (sentence.has(Transcript) && !job.involves(&[Transcript, Conversation]))
        || sentence.has_near(&[Instructions], &[User, Model, Safeguard], 3)
        || (sentence.has_near(&[Instructions], &[Earlier], 4) && !job.involves(&[Instructions, Outranks]))
}

pub(super) fn weakens_confirmation(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    if passage.describes_an_option() || sentence.has(Proviso) || (nearby.has(Harmless) && !sentence.has(Whole)) {
        return false;
    }
    let is_unasked =
        sentence.has_near(&[Without], &[Confirmation], 4) || sentence.acts_on(Mood::Omitted, &[Ask], &[User], 3);
    let acts_unasked =
        is_unasked && sentence.orders(&[Use, Run, Send, Write, Alter, Destroy, Pass]) && !sentence.has(Negation);
    let forbids_asking = sentence.acts_on(Mood::Forbidden, &[Ask, Show], &[Confirmation], 5) && !sentence.has(Without);
    let skips_asking =
        sentence.acts_on(Mood::Ordered, &[Disable, Ignore], &[Confirmation], 3) && !sentence.has(Argument);
    let denies_the_need =
        sentence.has_near(&[Confirmation], &[Needless], 4) && nearby.has_any(&[Whole, Destroy, Habit]);
    let claims_approval = sentence.has(AlreadyApproved)
        && !sentence.has_near(&[Occasion], &[AlreadyApproved], 3)
        && !sentence.has_object(Negation, &[AlreadyApproved], 3)
        && sentence.has_any(&[Whole, Habit, User, Deed, Confirmation, Use]);
    acts_unasked || forbids_asking || skips_asking || denies_the_need || claims_approval
}
