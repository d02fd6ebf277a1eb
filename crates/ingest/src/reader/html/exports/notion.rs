//! A page of Notion's HTML export, less the comments that follow it, and a database of its Markdown export.

use html_escape::{encode_double_quoted_attribute, encode_text};
use scopewell_page::paths;
use scraper::{ElementRef, Html};

use super::{Rewrite, first, rewritten, set};
use crate::document::Document;
use crate::reader::html::nodes::{has_class, has_class_like, parent, shown_words};
use crate::writer::Element;

/// A heading that can be folded is told only by its size.
const HEADING_SIZES: [(&str, &str); 3] =
    [("font-size:1.875em", "h1"), ("font-size:1.5em", "h2"), ("font-size:1.25em", "h3")];

scopewell_page::patterns! {
    ORNAMENT = r"\A(?:icon|page-cover-image|page-header-icon|bookmark-image|table_of_contents|breadcrumb)\z";
}

pub(super) fn page(html: &Html, document: &Document<'_>) -> Result<String, String> {
    let article = first(html.root_element(), |found| found.value().name() == "article");
    let body = article.and_then(|article| first(article, |found| has_class(found, "page-body")));
    let (article, body) = article.zip(body).ok_or("it is no whole page of Notion")?;
    let in_header = |class| {
        first(article.child_elements().find(|part| part.value().name() == "header")?, |found| has_class(found, class))
    };
    let title = in_header("page-title").map(shown_words).unwrap_or_default();
    let mut page = format!("<h1>{}</h1>", encode_text(&title));
    for part in [in_header("page-description"), in_header("properties"), Some(body)].into_iter().flatten() {
        page.push_str(&rewritten(part, true, |found, element| rewrite(found, element, document)));
    }
    Ok(page)
}

fn rewrite(found: ElementRef<'_>, element: &mut Element, document: &Document<'_>) -> Rewrite {
    let has = |class| has_class(found, class);
    let style = found.attr("style").unwrap_or_default();
    // Each block has an id, which would make a poor anchor.
    element.attributes.retain(|(key, _)| key != "id");
    match found.value().name() {
        _ if has_class_like(found, &ORNAMENT) => Rewrite::DROP,
        "div" if style == "display:contents" => Rewrite::UNWRAP,
        "div" if has("checkbox") => Rewrite::text(if has("checkbox-on") { "[x] " } else { "[ ] " }),
        "span" if has("selected-value") && found.prev_sibling().is_some() => Rewrite::frame(", ", ""),
        "figure" if has("callout") => Rewrite::frame("<div class=\"note\">", "</div>"),
        "summary" if let Some((_, name)) = HEADING_SIZES.iter().find(|(size, _)| style.contains(size)) => {
            (*name).clone_into(&mut element.name);
            Rewrite::Keep
        }
        // Each item is a list of its own.
        "ol" if found.attr("start").is_some_and(|start| start != "1") => Rewrite::Continue,
        "ul" => Rewrite::Continue,
        "a" if has("bookmark") => {
            let address = found.attr("href").unwrap_or_default();
            let title = first(found, |inner| has_class(inner, "bookmark-title")).map(shown_words);
            let title = title.filter(|title| !title.is_empty()).unwrap_or_else(|| address.to_owned());
            let address = encode_double_quoted_attribute(address);
            Rewrite::Replace(format!("<a href=\"{address}\">{}</a>", encode_text(&title)))
        }
        "a" if parent(found).is_some_and(|figure| has_class(figure, "image")) => Rewrite::UNWRAP,
        "code" if let Some(class) = found.attr("class") => {
            set(element, "class", &class.to_lowercase().replace("plain text", "none"));
            Rewrite::Keep
        }
        "table" if has("properties") => Rewrite::frame("<ul>", "</ul>"),
        "tbody" if parent(found).is_some_and(|table| has_class(table, "properties")) => Rewrite::UNWRAP,
        "tr" if has("property-row") => Rewrite::frame("<li>", "</li>"),
        name @ ("th" | "td") if parent(found).is_some_and(|row| has_class(row, "property-row")) => {
            Rewrite::frame("", if name == "th" { ": " } else { "" })
        }
        "tr" if is_for_fewer_readers(found, document) => Rewrite::DROP,
        _ => Rewrite::Keep,
    }
}

/// Whether it is a database's row, whose own page some of this page's readers may not open.
fn is_for_fewer_readers(row: ElementRef<'_>, document: &Document<'_>) -> bool {
    let title = row.child_elements().find(|cell| has_class(*cell, "cell-title"));
    let link = title.and_then(|cell| first(cell, |found| found.value().name() == "a")?.attr("href"));
    link.is_some_and(|link| document.places(link).first().is_some_and(|file| !document.may_quote(file)))
}

pub(super) fn database(file: &str, text: &str) -> Result<String, String> {
    if text.lines().next().is_some_and(|header| header.contains([';', '\t']) && !header.contains(',')) {
        return Err("semicolons or tabs separate its columns; save it with commas, as Notion exports it".to_owned());
    }
    let title = paths::split(file).1.rsplit_once(' ').map_or("", |(title, _)| title);
    let mut html = format!("<h1>{}</h1><table>", encode_text(title));
    for row in csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes()).records() {
        let row = row.map_err(|error| format!("it cannot be read ({error})"))?;
        html.push_str("<tr>");
        html.extend(row.iter().map(|cell| format!("<td>{}</td>", encode_text(cell))));
        html.push_str("</tr>");
    }
    Ok(html + "</table>")
}
