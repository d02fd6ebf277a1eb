//! A page of Confluence's HTML export: its title and its body, and none of what stands around them.

use html_escape::encode_text;
use scraper::{ElementRef, Html};

use super::{Rewrite, first, rewritten, set};
use crate::document::Document;
use crate::reader::html::nodes::{around, has_class, has_class_like, parent, shown_words};
use crate::scanning::group;
use crate::writer::Element;

/// How far above white text its background is looked for.
const MAX_WRAPPERS: usize = 30;

scopewell_page::patterns! {
    NOT_CONTENT = r"(?x)\A(?:
        # Its author, its comments, its attachments and the footer. An element left open puts them inside its body.
        page-metadata | pageSection | footer-body
        # Lists of other pages, from which Confluence leaves out those that a reader may not open
      | childpages-macro | plugin_pagetree | content-by-label | recently-updated | blog-post-listing
      | metadata-summary-macro | plugin-tabmeta-details-summary | tasks-report | pagetree\w* | search-macro
        # Controls and ornaments
      | toc-macro | client-side-toc-macro | plugin_attachments_container | aui-icon | expand-control-icon
      | expand-icon | collapse-source | userLogoLink | refresh-issues-bottom
        # Shown only in the editor
      | text-placeholder | aui-hide
    )\z";
    /// A Jira issue's summary and state before they are fetched.
    PLACEHOLDER = r"\A(?:Getting issue details\.\.\.|STATUS)\z";
    BRUSH = r"brush:\s*([\w+#-]+)";
    WHITE = r"(?i)(?:\A|;)\s*color:\s*(?:var\([^,]*,\s*)?(?:rgb\(\s*25[0-5],\s*25[0-5],\s*25[0-5]\s*\)|#ffffff)";
    BACKGROUND = r"(?i)background(?:-color)?:\s*([^;]+)";
    NO_COLOUR = r"(?i)\A\s*(?:#fff(?:fff)?|white|transparent|initial|none|rgb\(\s*255,\s*255,\s*255\s*\))\s*\z";
    /// A page's address is complete without the title at its end.
    TITLED_ADDRESS = r"\A(https?://[^?#]*/spaces/[^/]+/pages/[0-9]+)/[^#]*(.*)\z";
}

pub(super) fn page(html: &Html, document: &mut Document<'_>) -> Result<String, String> {
    let with_id = |id| first(html.root_element(), |found| found.value().id() == Some(id));
    let (title, body) = with_id("title-text").zip(with_id("content")).ok_or("it is no whole page of Confluence")?;
    // A stand-in has a second body, which says so in the space's language.
    let is_stand_in = with_id("main-content-2").is_some();
    if is_stand_in {
        document.warn("it is a whiteboard or a database, of which Confluence exports only the title");
    }
    let space = with_id("breadcrumbs").and_then(|crumbs| crumbs.child_elements().next()).map(shown_words);
    let title = shown_words(title);
    let title = title.strip_prefix(&format!("{} : ", space.unwrap_or_default())).unwrap_or(&title);
    let has_chapters = first(body, |found| found.value().name() == "h1").is_some();
    let body = if is_stand_in { String::new() } else { rewritten(body, has_chapters, rewrite) };
    Ok(format!("<h1>{}</h1>{body}", encode_text(title)))
}

fn rewrite(found: ElementRef<'_>, element: &mut Element) -> Rewrite {
    let has = |class| has_class(found, class);
    let is_in = |class| parent(found).is_some_and(|outer| has_class(outer, class));
    match found.value().name() {
        _ if has_class_like(found, &NOT_CONTENT) || is_white_on_white(found) => return Rewrite::DROP,
        "span" if is_in("jira-issue") && PLACEHOLDER.is_match(&shown_words(found)) => return Rewrite::DROP,
        "img" if has("emoticon") => {
            let sign = found.attr("data-emoji-fallback").filter(|sign| !sign.is_empty() && !sign.starts_with('\\'));
            return Rewrite::text(
                sign.or(found.attr("data-emoji-shortname")).or(found.attr("alt")).unwrap_or_default(),
            );
        }
        // The preview of an attached file.
        "img" if is_in("confluence-embedded-file") => {
            let name = parent(found).and_then(|link| link.attr("data-linked-resource-default-alias"));
            return Rewrite::text(name.unwrap_or("Attachment"));
        }
        "img" if has("icon") || found.attr("src").is_some_and(|source| source.starts_with("images/icons/")) => {
            return Rewrite::DROP;
        }
        "a" if has("confluence-userlink") => return Rewrite::UNWRAP,
        "a" if let Some(address) = found.attr("href") => set(element, "href", &TITLED_ADDRESS.replace(address, "$1$2")),
        "pre" => {
            let parameters = found.attr("data-syntaxhighlighter-params").or(found.attr("class")).unwrap_or_default();
            BRUSH.captures(parameters).into_iter().for_each(|brush| set(element, "data-lang", group(&brush, 1)));
        }
        "li" if is_in("inline-task-list") => {
            return Rewrite::frame(if has("checked") { "<li>[x] " } else { "<li>[ ] " }, "</li>");
        }
        "div" if has("codeHeader") => set(element, "class", "code-block-caption"),
        "div" if has("panelHeader") || has("expand-control") => set(element, "class", "caption"),
        "div" if has("confluence-information-macro") => {
            let kinds = [
                ("confluence-information-macro-tip", "tip"),
                ("confluence-information-macro-note", "note"),
                ("confluence-information-macro-warning", "warning"),
            ];
            set(element, "class", kinds.into_iter().find(|(class, _)| has(class)).map_or("info", |(_, kind)| kind));
        }
        "p" if has("title") && is_in("confluence-information-macro") => set(element, "class", "admonition-title"),
        _ => {}
    }
    Rewrite::Keep
}

fn is_white_on_white(found: ElementRef<'_>) -> bool {
    let is_white =
        has_class(found, "legacy-color-text-inverse") || found.attr("style").is_some_and(|style| WHITE.is_match(style));
    let background = |outer: ElementRef<'_>| {
        let by_style = outer.attr("style").and_then(|style| Some(group(&BACKGROUND.captures(style)?, 1)));
        by_style.or(outer.attr("data-highlight-colour")).map(|colour| !NO_COLOUR.is_match(colour))
    };
    is_white && [found].into_iter().chain(around(found)).take(MAX_WRAPPERS).find_map(background) != Some(true)
}
