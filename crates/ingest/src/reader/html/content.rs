//! Tells a built page's own content from what its theme puts on every page.

use scraper::{ElementRef, Html};

use super::nodes::{around, edges_without, element_of, has_class, has_class_like, parent};

/// An article that is a smaller share of the page than this, in tenths, is a card in it.
const LEAST_SHARE_OF_ARTICLE: usize = 7;

scopewell_page::patterns! {
    /// The content's own element in Docusaurus, Material, pydata, Docsy, Hugo Book and VitePress.
    CONTENT_CLASS = r"\A(?:theme-doc-markdown|md-content__inner|bd-article|td-content|book-article|VPHome)\z";
    /// Left out wherever it stands.
    FURNITURE_CLASS = r"(?x)\A(?:
        # Navigation and tables of contents
        breadcrumbs? | breadcrumb-nav | wy-breadcrumbs | td-breadcrumbs | toc | table-of-contents | td-toc | book-toc
      | theme-doc-toc-\w+ | md-sidebar | sphinxsidebar | skip-link | skip-to-\w+ | md-skip | back-to-top
      | pagination | pagination-nav | pagination-links | prev-next | prev-next-area | rst-footer-buttons | related-pages
        # Links to the source, dates and feedback
      | edit-link | edit-this-page | theme-edit-this-page | theme-last-updated | md-content__button | md-source-file
      | md-feedback | td-page-meta | td-page-meta__lastmod | feedback--\w+ | reading-time | viewcode-link | viewcode-back
        # Versions
      | theme-doc-version-(?:banner|badge) | version-?(?:warning|banner) | md-banner | rst-versions
        # Permalinks
      | hash-link | header-anchor | anchor-heading | sl-anchor-link | td-heading-self-link | anchorjs-link
        # What stands beside code, and the drawn copy of a formula
      | copybtn | md-clipboard | line-numbers-wrapper | katex-html
    )\z";
    /// Left out only where no element says which part is the content.
    OUTER_CLASS = r"(?:\A|-)(?:sidebar|navbar|site-header|site-footer)\z|\A(?:footer|related)\z";
    PERMALINK_MARK = r"\A[\s\u{200B}#¶§🔗]*\z";
}

/// The element that holds the page's own content, if the page says.
pub(super) fn main_content(html: &Html) -> Option<ElementRef<'_>> {
    let is_hidden = |found| element_of(found).is_hidden();
    let shown: Vec<_> = edges_without(html.root_element(), is_hidden)
        .filter_map(|edge| if let ego_tree::iter::Edge::Open(node) = edge { ElementRef::wrap(node) } else { None })
        .collect();
    let only = |is_wanted: &dyn Fn(ElementRef<'_>) -> bool| {
        let mut found = shown.iter().copied().filter(|found| is_wanted(*found));
        found.next().filter(|_| found.next().is_none())
    };
    if let Some(content) = only(&|found| has_class_like(found, &CONTENT_CLASS)) {
        return Some(content);
    }
    let main =
        only(&|found| found.attr("role") == Some("main")).or_else(|| only(&|found| found.value().name() == "main"));
    let length = |found: ElementRef<'_>| found.text().map(|text| text.trim().len()).sum::<usize>();
    let outer = main.or_else(|| only(&|found| found.value().name() == "body"));
    let article = only(&|found| found.value().name() == "article").filter(|article| {
        let has_title = |found: ElementRef<'_>| found.descendent_elements().any(|inner| inner.value().name() == "h1");
        outer.is_none_or(|outer| {
            length(*article) * 10 >= length(outer) * LEAST_SHARE_OF_ARTICLE
                && (has_title(*article) || !has_title(outer))
        })
    });
    article.or(main).or_else(|| only(&|found| matches!(found.value().id(), Some("main-content" | "content"))))
}

/// Whether it is the theme's, and not the author's. `is_in_content` says that the content's own element was found.
pub(super) fn is_furniture(found: ElementRef<'_>, is_in_content: bool) -> bool {
    let name = found.value().name();
    let by_name = match name {
        "nav" | "select" | "button" | "search" => true,
        "footer" => !around(found).any(|outer| matches!(outer.value().name(), "blockquote" | "figure")),
        "aside" => !is_in_content,
        "a" => is_permalink(found),
        "h2" => heads_child_pages(found),
        "hr" => found.next_siblings().find_map(ElementRef::wrap).is_some_and(heads_child_pages),
        "ul" => found.prev_siblings().find_map(ElementRef::wrap).is_some_and(heads_child_pages),
        // VitePress names the language in the corner of a block of code.
        "span" => {
            has_class(found, "lang") && parent(found).is_some_and(|frame| frame.child_elements().take(4).any(is_pre))
        }
        _ => false,
    };
    let is_wrapper = matches!(name, "html" | "body");
    by_name
        || matches!(found.attr("role"), Some("navigation" | "search" | "banner" | "contentinfo" | "doc-toc"))
        || matches!(found.value().id(), Some("markdown-toc" | "TableOfContents"))
        || (has_class(found, "contents") && has_class(found, "topic"))
        || (!is_wrapper && has_class_like(found, &FURNITURE_CLASS))
        || (!is_wrapper && !is_in_content && has_class_like(found, &OUTER_CLASS))
}

/// Just the Docs lists a page's children under a heading that, unlike an author's, has no id.
fn heads_child_pages(found: ElementRef<'_>) -> bool {
    found.value().name() == "h2" && has_class(found, "text-delta") && found.value().id().is_none()
}

fn is_pre(found: ElementRef<'_>) -> bool {
    found.value().name() == "pre"
}

fn is_permalink(link: ElementRef<'_>) -> bool {
    link.attr("href").is_some_and(|href| href.starts_with('#'))
        && link.has_children()
        && link.children().all(|child| child.value().as_text().is_some_and(|text| PERMALINK_MARK.is_match(text)))
}
