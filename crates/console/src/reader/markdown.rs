//! A page's Markdown as HTML. Its own HTML stays text, and it can load nothing but its own pictures.

mod blocks;
mod callouts;
mod code;
mod direction;

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, LinkType, Parser, Tag, TagEnd, TextMergeWithOffset, html};
use scopewell_docs::Links;
use scopewell_gate::Failure;
use scopewell_page::markdown::{extensions_of, plain_text};
use scopewell_page::{IMAGE_SEPARATOR, Page};
use scopewell_scope::{PageUri, Scope};
use url::Url;

pub(crate) use self::direction::isolated;
pub(super) use self::direction::{direction_of_words, isolated_with, label};
use super::frame::SiteFrame;

scopewell_page::patterns! {
    ORNAMENT = r"<(?:img|br)\b[^<>]*>";
}

/// An event, with its bytes in the page's text.
type Placed<'t> = (Event<'t>, Range<usize>);

/// Both are HTML.
pub(super) struct Body {
    /// The text's own heading, if it has one for its title.
    pub(super) title: Option<String>,
    pub(super) text: String,
}

pub(super) fn render(page: &Page, scope: &Scope, links: &Links<'_>, frame: &SiteFrame<'_>) -> Result<Body, Failure> {
    let mut events = harmless_events(page, &scope.uri(&page.path), links, &frame.addresses.home)?;
    let title = Vec::from_iter(events.drain(title_in(&events, page).unwrap_or(0..0)));
    let written = |events: &[Placed<'_>]| {
        let mut text = String::new();
        html::push_html(&mut text, blocks::write(events, page, scope, frame.words).into_iter());
        text
    };
    Ok(Body { title: (!title.is_empty()).then(|| written(&title)), text: written(&events) })
}

/// The events of the heading that the text begins with, or of a later one that is its title.
fn title_in(events: &[Placed<'_>], page: &Page) -> Option<Range<usize>> {
    let is_top = |event: &Event<'_>| matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }));
    let start = events.iter().position(|(event, _)| is_top(event))?;
    let first = page.headings.iter().find(|heading| heading.level == 1);
    let is_title = start == 0 || (page.pdf_pages.is_empty() && first.is_some_and(|first| first.title == page.title));
    let length = events.iter().skip(start).position(|(event, _)| matches!(event, Event::End(TagEnd::Heading(_))))?;
    is_title.then_some(start..start + length + 1)
}

/// Some sites let a description have links and pictures.
pub(super) fn words_of_description(description: &str) -> String {
    plain_text(&ORNAMENT.replace_all(description, " "))
}

/// Without HTML, other sites' pictures, and links that this reader cannot follow. `home` is the reader site's address.
fn harmless_events<'p>(
    page: &'p Page,
    uri: &PageUri,
    links: &Links<'_>,
    home: &str,
) -> Result<Vec<Placed<'p>>, Failure> {
    let pictures = format!("{uri}{IMAGE_SEPARATOR}");
    let mut events = Vec::new();
    // For each link and image that has begun, whether it is kept.
    let mut kept = Vec::new();
    for (event, place) in Parser::new_ext(&page.text, extensions_of(&page.text)).into_offset_iter() {
        let event = match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            // It is not typeset, so it has to stay as it was written.
            Event::InlineMath(formula) => Some(Event::Code(format!("${formula}$").into())),
            Event::DisplayMath(formula) => Some(Event::Code(format!("$${formula}$$").into())),
            Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
            Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                let written =
                    if link_type == LinkType::Email { format!("mailto:{dest_url}") } else { dest_url.into_string() };
                let address = link_to(&written, links, home)?;
                kept.push(address.is_some());
                address.map(|address| {
                    Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url: address.into(), title, id })
                })
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                let name = dest_url.strip_prefix(&pictures);
                let is_own = name.is_some_and(|name| page.images.iter().any(|image| image.name == name));
                kept.push(is_own);
                let dest_url = dest_url.replacen("docs://", home, 1).into();
                is_own.then_some(Event::Start(Tag::Image { link_type, dest_url, title, id }))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => (kept.pop() == Some(true)).then_some(event),
            other => Some(other),
        };
        events.extend(event.map(|event| (event, place)));
    }
    Ok(TextMergeWithOffset::new(events.into_iter()).collect())
}

/// It leads where `get_page` says that it does. Any other is kept only if it names another site.
fn link_to(written: &str, links: &Links<'_>, home: &str) -> Result<Option<String>, Failure> {
    if let Some(uri) = links.uri_of(written)? {
        return Ok(Some(uri.replacen("docs://", home, 1)));
    }
    let written = if written.starts_with("//") { &format!("https:{written}") } else { written };
    Ok(Url::parse(written).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto")).map(String::from))
}

fn is_block(end: TagEnd) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong, Subscript, Superscript};
    !matches!(end, Emphasis | Strong | Strikethrough | Superscript | Subscript | Link | Image)
}
