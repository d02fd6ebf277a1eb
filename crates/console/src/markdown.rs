//! A page's Markdown as HTML. Its own HTML stays text, and it can load nothing but its own pictures.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd, html};
use scopewell_page::{IMAGE_SEPARATOR, Page};
use scopewell_search::OpenScope;
use url::Url;

/// `read_root` is where the addresses of reader pages begin.
pub(crate) fn render(page: &Page, open: &OpenScope, read_root: &str) -> String {
    let pictures = format!("{}{IMAGE_SEPARATOR}", open.scope().uri(&page.path));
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
                let address = link_to(&written, page, open, read_root);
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
    text
}

/// A link within the site is kept only if it leads to one of this reader's pages.
fn link_to(written: &str, page: &Page, open: &OpenScope, read_root: &str) -> Option<String> {
    if written.starts_with('#') {
        return Some(written.to_owned());
    } else if let Ok(url) = Url::parse(written) {
        return matches!(url.scheme(), "http" | "https" | "mailto").then(|| url.into());
    }
    // A site may serve a page as a file or as a folder, and under a prefix of its own.
    let mut own = Url::parse("docs://site/").ok()?;
    [format!("/{}", page.path), format!("/{}/", page.path)].iter().find_map(|base| {
        own.set_path(base);
        let target = own.join(written).ok().filter(|target| target.host() == own.host())?;
        let path = percent_decode_str(target.path()).decode_utf8().ok()?;
        let path = [".md", ".mdx", ".rst", ".html", "/"].iter().find_map(|end| path.strip_suffix(end)).unwrap_or(&path);
        let prefixes = if written.starts_with('/') { 4 } else { 1 };
        let ends = path.match_indices('/').take(prefixes).map(|(place, _)| path.split_at(place + 1).1);
        let found = ends
            .flat_map(|end| [end.to_owned(), format!("{end}/index")])
            .find_map(|path| path.parse().ok().filter(|path| open.has(path)))?;
        let fragment = target.fragment().map(|fragment| format!("#{fragment}")).unwrap_or_default();
        Some(format!("{read_root}{}{fragment}", open.scope().uri(&found).place()))
    })
}
