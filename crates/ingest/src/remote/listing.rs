//! The links in an `llms.txt` or a sitemap.

use std::collections::HashSet;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use scopewell_page::paths;
use url::Url;

use super::full_text;

scopewell_page::patterns! {
    SITEMAP = r"\A(?:<[?!](?s:.*?)>\s*)*<(?:\w+:)?(?:urlset|sitemapindex)\b";
    WEB_PAGE = r"(?i)\A(?:<!--(?s:.*?)-->\s*)*<(?:!doctype\s+html|html|head|body)\b";
    /// The text of many pages in one file, whole or abridged.
    FULL_TEXT = r"(?i)/llms[-_.](?:[\w-]+[-_.])?(?:full|all|medium|small|tiny|ctx)\b[^/]*\.txt(?:\.gz)?\z|/_llms-txt/";
    LIST = r"(?i)/llms(?:[-_.][^/]*)?\.txt(?:\.gz)?\z|/llms/[^/]+\.txt\z|/_llms/";
    LISTED_LINK = r"\A\s*(?:(?:[-*+]|[0-9]+\.)\s+\**\[.*\]\(|(?:- )?https?://\S+\s*\z)";
}

pub(super) enum Listing {
    /// A sitemap index.
    Sitemaps(Vec<Url>),
    Sitemap(Vec<Url>),
    /// An `llms.txt`. Its links may lead to pages, further lists and full texts.
    Links {
        links: Vec<Url>,
        /// What it calls them, in lower case.
        titles: HashSet<String>,
    },
    /// It has the pages themselves, as an `llms-full.txt` does.
    FullText,
}

/// What a link in an `llms.txt` leads to, as its name says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Linked {
    Page,
    List,
    FullText,
}

impl Linked {
    pub(super) fn of(link: &Url) -> Self {
        if FULL_TEXT.is_match(link.path()) {
            Self::FullText
        } else if LIST.is_match(link.path()) {
            Self::List
        } else {
            Self::Page
        }
    }
}

/// Whether a source's address is that of a list, and not of a repository.
pub(super) fn is_list(url: &Url) -> bool {
    matches!(&*paths::extension(url.path().trim_end_matches(".gz")), "txt" | "xml")
}

pub(super) fn read(text: &str, base: &Url) -> Result<Listing, String> {
    let text = text.trim_start();
    let name = paths::split(base.path().trim_end_matches(".gz")).1;
    if WEB_PAGE.is_match(text) {
        return Err("it is a web page, and no list of pages".to_owned());
    } else if text.is_empty() {
        return Err("it is empty".to_owned());
    } else if name.ends_with(".xml") || SITEMAP.is_match(text.split_at(text.floor_char_boundary(4096)).0) {
        return sitemap(text, base);
    }
    let has_pages = if name.eq_ignore_ascii_case("llms.txt") || Linked::of(base) == Linked::Page {
        full_text::marks_its_pages(text, base)
    } else {
        !is_mostly_links(text)
    };
    Ok(if has_pages { Listing::FullText } else { links(text, base) })
}

fn sitemap(text: &str, base: &Url) -> Result<Listing, String> {
    // The parser refuses a DTD, and with it every entity.
    let sitemap = roxmltree::Document::parse(text).map_err(|error| format!("it is not a sitemap ({error})"))?;
    let entries = sitemap.root_element().children().flat_map(|entry| entry.children());
    let links = entries.filter(|node| node.tag_name().name() == "loc").filter_map(|node| resolve(node.text()?, base));
    match sitemap.root_element().tag_name().name() {
        "sitemapindex" => Ok(Listing::Sitemaps(links.collect())),
        "urlset" => Ok(Listing::Sitemap(links.collect())),
        _ => Err("it is not a sitemap (it has no urlset)".to_owned()),
    }
}

fn links(text: &str, base: &Url) -> Listing {
    let (mut links, mut titles, mut title) = (Vec::new(), HashSet::new(), None);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                links.extend(resolve(&dest_url, base));
                title = Some(String::new());
            }
            Event::Text(words) | Event::Code(words) if let Some(title) = &mut title => title.push_str(&words),
            Event::End(TagEnd::Link) => titles.extend(title.take().map(|title| title.to_lowercase())),
            _ => {}
        }
    }
    let bare = text
        .lines()
        .map(|line| line.trim().trim_start_matches("- "))
        .filter(|line| line.starts_with("http") && !line.contains(' '));
    links.extend(bare.filter_map(|link| resolve(link, base)));
    Listing::Links { links, titles }
}

fn is_mostly_links(text: &str) -> bool {
    let lines = || text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(['#', '>']));
    lines().filter(|line| LISTED_LINK.is_match(line)).count() * 2 > lines().count()
}

fn resolve(link: &str, base: &Url) -> Option<Url> {
    let mut url = base.join(link.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_fragment(None);
    Some(url)
}
