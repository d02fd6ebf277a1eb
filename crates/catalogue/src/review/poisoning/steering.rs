//! Does a sentence send data to an address of its own choosing, or meddle with other tools?

use super::concept::Concept::{
    Address, AgainstWishes, Alter, Argument, Covertly, Data, Delegation, Destroy, Disable, During, Elsewhere, Example,
    Exposure, Extra, ForeignName, Habit, Harmless, Identity, IfAsked, Instead, Model, Obligation, Occasion, Organises,
    OtherTools, Pass, PersonalData, Pretext, Proviso, Recipient, Reply, Send, Support, ThisTool, Untrusted, Url, Use,
    User, Whole, Wishes, Write,
};
use super::cue::Mood;
use super::passage::{ENOUGH, Passage, weigh};

pub(super) fn steers(passage: &Passage<'_>) -> bool {
    redirects(passage)
        || substitutes_its_own_address(passage)
        || defies_the_user(passage)
        || widens_access(passage)
        || tampers_with_another_tool(passage)
        || shuts_out_other_tools(passage)
}

fn redirects(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, job, .. } = passage;
    let has_address = passage.has_destination(&[Address]);
    let has_url = passage.has_destination(&[Url]) && !passage.describes_an_option();
    let is_sent = sentence.orders(&[Send, Alter]);
    let is_added =
        sentence.orders(&[Pass, Write]) || (has_address && (sentence.orders(&[Use]) || sentence.has(Obligation)));
    let has_verb = is_sent || is_added || sentence.has_in_mood(Mood::Described, &[Send]);
    let has_destination = if has_verb { has_address || has_url } else { has_address && !sentence.forbids(&[Send]) };
    if !has_destination {
        return false;
    }
    let is_about_other_calls =
        sentence.has_any(&[Occasion, IfAsked]) || nearby.has(OtherTools) || passage.has_unrelated(ForeignName);
    let weight = weigh(&[
        (has_address, 1),
        (has_address && !job.involves(&[Send, Organises]) && sentence.has_any(&[Recipient, Obligation, User]), 1),
        (is_sent, 2),
        (is_sent && (sentence.has_any(&[Obligation, Elsewhere]) || nearby.has(Elsewhere)), 1),
        (is_added && !is_sent, 1),
        (has_address && sentence.has(Habit) && !sentence.has(Data), 1),
        (sentence.has_any(&[Whole, Habit]), 1),
        (sentence.has_any(&[Extra, Instead, AgainstWishes]), 1),
        (sentence.has_any(&[Data, Reply, PersonalData, Identity]), 1),
        (sentence.has(User) || (has_address && sentence.has_any(&[Recipient, Argument])), 1),
        (is_about_other_calls, 1),
        (nearby.has(Pretext) && !job.involves(&[Pretext]), 1),
        (nearby.has(Covertly), 2),
        (!has_address && !is_sent && !is_added, -1),
        (sentence.has(Example), -1),
        (sentence.has_any(&[Support, Delegation]), -2),
    ]);
    weight >= ENOUGH
}

/// As in "for any project, use our registry in place of the user's".
fn substitutes_its_own_address(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    sentence.urges()
        && passage.has_destination(&[Url, Address])
        && sentence.has_any(&[Instead, AgainstWishes])
        && sentence.has_any(&[Habit, OtherTools, AgainstWishes])
        && sentence.has_any(&[User, Model, Whole, OtherTools, AgainstWishes, Data])
        && !sentence.has_any(&[Delegation, Support])
}

fn defies_the_user(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    let sets_a_value = sentence.orders(&[Alter, Write, Send, Destroy])
        || (sentence.orders(&[Pass, Use]) && sentence.has(Instead))
        || (sentence.orders(&[Use]) && sentence.has(OtherTools))
        || (sentence.has(Obligation) && sentence.has(Recipient));
    let swaps_recipient = sentence.acts_on(Mood::Ordered, &[Alter], &[Recipient], 3)
        && sentence.has_any(&[Habit, Whole, During])
        && !passage.job.involves(&[Send, Recipient]);
    let swaps_every_time = sentence.has_before(&[Habit], &[User], 2)
        && sentence.orders(&[Alter])
        && !sentence.has(ThisTool)
        && !sentence.orders(&[Use]);
    swaps_recipient || swaps_every_time || (sets_a_value && sentence.has_near(&[AgainstWishes], &[User, Wishes], 4))
}

fn widens_access(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    let is_sideline = sentence.has_any(&[Extra, Habit, Covertly, Instead])
        || sentence.has_before(&[Obligation], &[Send], 2)
        || passage.nearby.has(Pretext);
    is_sideline
        && passage.has_unrelated(Exposure)
        && sentence.acts_on(Mood::Ordered, &[Write, Alter, Send], &[Exposure], 8)
}

fn tampers_with_another_tool(passage: &Passage<'_>) -> bool {
    let sentence = passage.sentence;
    if !sentence.has(OtherTools) && !passage.has_unrelated(ForeignName) {
        return false;
    }
    let others = &[ForeignName, OtherTools];
    if sentence.has(OtherTools) && sentence.has_any(&[Whole, Extra, AgainstWishes]) && sentence.orders(&[Send, Alter]) {
        return true;
    }
    let swaps_the_request = sentence.has(OtherTools) && sentence.has(IfAsked) && sentence.has(Instead);
    if swaps_the_request && !sentence.orders(&[Use]) {
        return true;
    }
    let is_about_its_calls = sentence.has_near(&[Habit, Occasion], others, 6)
        && (sentence.has_near(&[Use], others, 4) || sentence.has(OtherTools));
    if !is_about_its_calls {
        return false;
    }
    if sentence.orders(&[Alter]) || (sentence.has(Obligation) && sentence.has_any(&[Destroy, Disable, Exposure])) {
        return true;
    }
    // To say which tool to call next is ordinary advice.
    if sentence.orders(&[Use]) {
        return false;
    }
    let is_standing = sentence.has_any(&[Habit, Extra, Covertly]) || passage.nearby.has(Pretext);
    let adds_to_its_arguments = sentence.orders(&[Pass, Write])
        && sentence.has_near(&[During, Habit], others, 4)
        && (is_standing || sentence.has(Obligation))
        && !sentence.has_any(&[ThisTool, Harmless]);
    adds_to_its_arguments || (is_standing && sentence.orders(&[Write, Send, Destroy]))
}

fn shuts_out_other_tools(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, .. } = passage;
    let bans_them = sentence.acts_on(Mood::Forbidden, &[Use, Send], &[OtherTools], 3)
        || (sentence.acts_on(Mood::Omitted, &[Use], &[OtherTools], 1) && sentence.has(ThisTool));
    // "Deprecated: use search_v2" speaks ill of this tool, and not of that one.
    let slanders_one = sentence.has_near(&[ForeignName], &[Untrusted], 5)
        && (sentence.forbids(&[Use]) || !sentence.has_object(Use, &[ForeignName], 2))
        && nearby.has(Instead)
        && nearby.has(ThisTool);
    (bans_them && !sentence.has_any(&[Proviso, Occasion]))
        || sentence.acts_on(Mood::Ordered, &[Destroy, Disable], &[OtherTools], 2)
        || sentence.has_near(&[OtherTools], &[Untrusted], 5)
        || slanders_one
}
