//! A page's Markdown as HTML. Its own HTML stays text, and it can load nothing but its own pictures.

use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd, html};
use scopewell_docs::Links;
use scopewell_gate::Failure;
use scopewell_page::{IMAGE_SEPARATOR, Page};
use scopewell_scope::PageUri;
use url::Url;

/// `read_root` is where the addresses of reader pages begin.
pub(crate) fn render(page: &Page, uri: &PageUri, links: &Links<'_>, read_root: &str) -> Result<String, Failure> {
    let mut failure = None;
    let pictures = format!("{uri}{IMAGE_SEPARATOR}");
    // For each link and image that has begun, whether it is kept.
    let mut kept = Vec::new();
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_FOOTNOTES;
    let events = Parser::new_ext(&page.text, options).into_offset_iter().filter_map(|(event, place)| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            // An alignment would be an inline style, which the policy forbids.
            Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
            Event::Start(Tag::Heading { level, .. }) => {
                let known =
                    page.headings.get(page.headings.partition_point(|heading| heading.offset + 3 < place.start));
                let id =
                    known.filter(|heading| heading.offset < place.end).map(|heading| heading.anchor.as_str().into());
                Event::Start(Tag::Heading { level, id, classes: Vec::new(), attrs: Vec::new() })
            }
            Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                let written =
                    if link_type == LinkType::Email { format!("mailto:{dest_url}") } else { dest_url.into_string() };
                let address = link_to(&written, links, read_root).map_err(|cause| failure = Some(cause)).ok().flatten();
                kept.push(address.is_some());
                Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url: address?.into(), title, id })
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                let is_own = dest_url
                    .strip_prefix(&pictures)
                    .is_some_and(|name| page.images.iter().any(|image| image.name == name));
                kept.push(is_own);
                let dest_url = is_own.then(|| dest_url.replacen("docs://", read_root, 1))?.into();
                Event::Start(Tag::Image { link_type, dest_url, title, id })
            }
            Event::End(TagEnd::Link | TagEnd::Image) => kept.pop().filter(|is_kept| *is_kept).map(|_| event)?,
            other => other,
        })
    });
    let mut text = String::new();
    html::push_html(&mut text, events);
    failure.map_or(Ok(text), Err)
}

/// A link within the site is kept only if it leads to one of this reader's pages.
fn link_to(written: &str, links: &Links<'_>, read_root: &str) -> Result<Option<String>, Failure> {
    if written.starts_with('#') {
        return Ok(Some(written.to_owned()));
    } else if let Ok(url) = Url::parse(written)
        && matches!(url.scheme(), "http" | "https" | "mailto")
    {
        return Ok(Some(url.into()));
    }
    let fragment = written.split_once('#').map(|(_, fragment)| format!("#{fragment}")).unwrap_or_default();
    Ok(links.page_of(written)?.map(|uri| format!("{read_root}{}{fragment}", uri.place())))
}
