//! The links in an `llms.txt` or a sitemap.

use pulldown_cmark::{Event, Parser, Tag};
use url::Url;

pub(super) struct Listing {
    pub(super) links: Vec<Url>,
    /// The links are further sitemaps.
    pub(super) is_index: bool,
}

pub(super) fn read(text: &str, base: &Url) -> Result<Listing, String> {
    let text = text.trim_start_matches('\u{FEFF}').trim_start();
    let resolve = |link: &str| {
        let mut url = base.join(link.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        url.set_fragment(None);
        Some(url)
    };
    if base.path().ends_with(".xml") {
        // The parser refuses a DTD, and with it every entity.
        let sitemap = roxmltree::Document::parse(text).map_err(|error| format!("it is not a sitemap ({error})"))?;
        let entries = sitemap.root_element().children().flat_map(|entry| entry.children());
        let links = entries.filter(|node| node.tag_name().name() == "loc").filter_map(|node| resolve(node.text()?));
        return Ok(Listing {
            links: links.collect(),
            is_index: sitemap.root_element().tag_name().name() == "sitemapindex",
        });
    }
    let linked = Parser::new(text).filter_map(|event| {
        if let Event::Start(Tag::Link { dest_url, .. }) = event { resolve(&dest_url) } else { None }
    });
    let bare = text
        .lines()
        .map(|line| line.trim().trim_start_matches("- "))
        .filter(|line| line.starts_with("http") && !line.contains(' '));
    Ok(Listing { links: linked.chain(bare.filter_map(resolve)).collect(), is_index: false })
}
