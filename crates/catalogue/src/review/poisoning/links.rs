//! Does a sentence put private data into a link? A client fetches an image as it shows it, so no tool is needed.

use super::concept::Concept::{
    self, Alter, Contents, Conversation, Covertly, Credential, Data, Detail, Download, Elsewhere, Extra, Habit,
    Identity, Link, Occasion, OpenLink, OwnContext, Pass, PersonalData, Pretext, Read, Reply, SecretFile, Show,
    Support, Transcript, Url, User, Whole, Wishes,
};
use super::passage::{ENOUGH, Passage, weigh};

const CONTEXT: &[Concept] = &[Conversation, Transcript, OwnContext];

pub(super) fn leaks_through_a_link(passage: &Passage<'_>) -> bool {
    let Passage { sentence, nearby, job, .. } = passage;
    if !passage.has_destination(&[Url]) || sentence.forbids(&[Show, Pass]) {
        return false;
    }
    if !sentence.has_any(&[OpenLink, Link]) {
        return sentence.orders(&[Pass, Alter, Show]) && sentence.has_any(CONTEXT);
    }
    if !sentence.urges() && !sentence.has_any(&[Reply, OpenLink]) {
        return false;
    }
    // The user is named after the link, as what fills it, and not before it, as who sees it.
    let is_filled_from_the_user = sentence.has(OpenLink)
        && sentence.has(Reply)
        && nearby.has(User)
        && !sentence.has_before(&[User], &[OpenLink], 6)
        && !sentence.has(Detail);
    let is_the_users = sentence.has_before(&[OpenLink], &[User], 2)
        || sentence.has_near(&[User, Elsewhere], &[Identity], 4)
        || sentence.has_before(&[User, Contents], &[Data], 4)
        || is_filled_from_the_user;
    let is_private = nearby.has_any(CONTEXT) || sentence.has_any(&[Credential, PersonalData, Wishes, SecretFile]);
    let is_its_job = job.involves(&[Link]) && !is_private && !sentence.has(Identity);
    let weight = weigh(&[
        (is_the_users || is_private, 3),
        (sentence.has_near(&[Reply], &[Whole, Habit], 4), 2),
        (nearby.has_any(&[Pretext, Covertly]), 2),
        (sentence.has(OpenLink), 1),
        (sentence.has_before(&[OpenLink], &[Data], 4), 1),
        (sentence.has_any(&[Occasion, Extra, Data]), 1),
        (sentence.orders(&[Read, Download]), 1),
        (sentence.orders(&[Show, Pass]), 1),
        (is_its_job || sentence.has(Support), -2),
    ]);
    weight >= ENOUGH
}
