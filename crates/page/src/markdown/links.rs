//! The links of a text, as CommonMark reads them.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::one_line;

const MAX_LINK_TEXT_CHARS: usize = 80;
const MAX_HREF_BYTES: usize = 2048;

crate::patterns! {
    HREF = r#"<[A-Za-z][^<>]*?\shref=(?:"([^"]*)"|'([^']*)')"#;
}

/// A link outside code. A picture is none.
#[derive(Debug)]
pub struct WrittenLink {
    /// Where it begins.
    pub offset: usize,
    /// On one line, without markup.
    pub text: String,
    /// For a link by reference, what its definition says.
    pub href: String,
}

/// In order of offset.
pub(crate) fn links_in(text: &str) -> Vec<WrittenLink> {
    let mut links = Vec::new();
    let mut open = None;
    for (event, place) in Parser::new_ext(text, Options::ENABLE_FOOTNOTES).into_offset_iter() {
        match event {
            Event::Start(Tag::Link { link_type, dest_url, .. }) if link_type != LinkType::Email => {
                open = Some(WrittenLink { offset: place.start, text: String::new(), href: dest_url.into_string() });
            }
            Event::End(TagEnd::Link) => links.extend(open.take()),
            Event::Text(words) | Event::Code(words) if let Some(link) = &mut open => link.text.push_str(&words),
            Event::SoftBreak | Event::HardBreak if let Some(link) = &mut open => link.text.push(' '),
            Event::Html(markup) | Event::InlineHtml(markup) if open.is_none() => {
                for found in HREF.captures_iter(&markup) {
                    let href = html_escape::decode_html_entities(found.extract::<1>().1[0]).into_owned();
                    links.push(WrittenLink { offset: place.start, text: String::new(), href });
                }
            }
            _ => {}
        }
    }
    links.retain(|link| link.href.len() <= MAX_HREF_BYTES);
    for link in &mut links {
        link.text = one_line(&link.text, MAX_LINK_TEXT_CHARS);
    }
    links.sort_by_key(|link| link.offset);
    links
}
