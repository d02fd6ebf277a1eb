//! Finds admonitions by their labels.

use pulldown_cmark::{Event, Tag, TagEnd};
use scopewell_page::Page;
use scopewell_page::markdown::{callout_named, is_callout_label};

use super::Placed;

pub(super) struct Callout<'t> {
    pub(super) kind: &'static str,
    /// The start of it, if it has markup.
    pub(super) title: &'t str,
    /// A block that begins here or later is outside it.
    pub(super) end: usize,
    /// How many events the kind and the title stand for.
    pub(super) taken: usize,
}

/// The admonition whose label is the paragraph that `events` begin with.
pub(super) fn labelled<'e>(events: &'e [Placed<'_>], page: &Page) -> Option<Callout<'e>> {
    let [(_, label), (Event::Start(Tag::Strong), _), (Event::Text(words), _), ..] = events else { return None };
    let (kind, title) = callout_named(words).filter(|_| page.text.get(label.clone()).is_some_and(is_callout_label))?;
    let known = page.callouts.partition_point(|bytes| bytes.start <= label.start).checked_sub(1);
    let known = known.and_then(|position| page.callouts.get(position));
    let is_own = |start: usize| page.text.get(start..label.start).is_some_and(|before| before.trim_start().is_empty());
    let end = match known.filter(|bytes| is_own(bytes.start)) {
        Some(bytes) => bytes.end,
        // An author's own label stands for the block after it.
        None => match events.iter().skip_while(|(event, _)| *event != Event::End(TagEnd::Paragraph)).nth(1)? {
            (Event::Start(Tag::Heading { .. }) | Event::End(_), _) => return None,
            (_, next) => next.end,
        },
    };
    Some(Callout { kind, title, end, taken: 3 })
}

/// The kind of a quotation that begins with a label and goes on in the same paragraph.
pub(super) fn quoted(events: &[Placed<'_>]) -> Option<&'static str> {
    match events {
        [_, (Event::Start(Tag::Paragraph), _), (Event::Start(Tag::Strong), _), (Event::Text(words), _), ..] => {
            callout_named(words).map(|(kind, _)| kind)
        }
        _ => None,
    }
}

/// The starts of the quotation and its paragraph, the label's three, and the end of its line.
pub(super) const EVENTS_OF_AN_ALERT: usize = 6;

/// The same, where the label has the first line to itself, as in GitHub's `> [!NOTE]`.
pub(super) fn alert(events: &[Placed<'_>]) -> Option<&'static str> {
    match events.get(3..EVENTS_OF_AN_ALERT)? {
        [(Event::Text(words), _), (Event::End(TagEnd::Strong), _), (Event::SoftBreak | Event::HardBreak, _)] => {
            quoted(events).filter(|kind| kind.eq_ignore_ascii_case(words))
        }
        _ => None,
    }
}
