//! An HTML file's settings, which its head holds.

use serde_json::{Map, Value};

use crate::front_matter::add_field;
use crate::scanning::group;
use crate::tag::{self, Tag};
use crate::writer::Element;

#[rustfmt::skip]
const HEAD_TAGS: [&str; 10] = ["base", "head", "html", "link", "meta", "noscript", "script", "style", "template", "title"];
/// What is inside them is no markup, or is only an example of it.
const QUOTING_TAGS: [&str; 9] = ["code", "noscript", "pre", "script", "style", "template", "textarea", "title", "xmp"];

scopewell_page::patterns! {
    MARKUP = r#"(?s)<!--.*?(?:-->|\z)|<[!?][^>]*>?|<(/?)([a-zA-Z][^\s/>]*)(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*>?"#;
    /// These keep readers out, so they count even if they have strayed into the body.
    RESTRICTING_NAME = r"(?i)\A(?:scopewell:)?(?:groups?|draft|hidden)\z";
}

/// The `<meta>` values, which stand for front matter, with the title as `linkTitle`, the page's `lang`, its
/// `canonical` address, and `refresh` if it only redirects.
pub(super) fn fields(text: &str) -> Map<String, Value> {
    let mut fields = Map::new();
    let (mut rest, mut is_in_head) = (text, true);
    while let Some(found) = MARKUP.captures(rest) {
        let markup = found.get_match();
        let name = group(&found, 2).to_ascii_lowercase();
        is_in_head &=
            rest.split_at(markup.start()).0.trim().is_empty() && (name.is_empty() || HEAD_TAGS.contains(&&*name));
        rest = rest.split_at(markup.end()).1;
        if !group(&found, 1).is_empty() {
            continue;
        }
        if QUOTING_TAGS.contains(&&*name) {
            let inside;
            (inside, rest) = rest.split_at(closing_tag(rest, &name));
            if name == "title" && is_in_head {
                fields.entry("linkTitle").or_insert(html_escape::decode_html_entities(inside).into());
            }
        } else if matches!(&*name, "meta" | "link" | "html")
            && let Ok((Tag::Open(element), _)) = tag::parse(markup.as_str())
        {
            read_element(&name, &element, is_in_head, &mut fields);
        }
    }
    fields
}

fn closing_tag(text: &str, name: &str) -> usize {
    let closes = |offset: &usize| {
        text.get(offset + 2..offset + 2 + name.len()).is_some_and(|next| next.eq_ignore_ascii_case(name))
    };
    text.match_indices("</").map(|(offset, _)| offset).find(closes).unwrap_or(text.len())
}

fn read_element(tag: &str, element: &Element, is_in_head: bool, fields: &mut Map<String, Value>) {
    let is = |attribute, wanted: &str| element.get(attribute).is_some_and(|value| value.eq_ignore_ascii_case(wanted));
    let content = element.get("content");
    match (tag, element.get("name").zip(content)) {
        ("meta", Some((name, content))) => {
            let narrows = RESTRICTING_NAME.is_match(name) || (name.ends_with("visibility") && !is("content", "public"));
            let name = name.trim_start_matches("scopewell:");
            let is_known = ["robots", "generator", "description"].iter().any(|known| name.eq_ignore_ascii_case(known));
            if is_in_head || narrows {
                add_field(fields, &if is_known { name.to_ascii_lowercase() } else { name.to_owned() }, content);
            }
        }
        _ if !is_in_head => {}
        // With no address, it reloads the page itself.
        ("meta", None)
            if is("http-equiv", "refresh") && content.is_some_and(|content| content.contains([';', ','])) =>
        {
            fields.insert("refresh".to_owned(), true.into());
        }
        ("link", _)
            if is("rel", "canonical")
                && let Some(address) = element.first(&["href"]) =>
        {
            fields.insert("canonical".to_owned(), address.into());
        }
        ("html", _) if let Some(language) = element.first(&["lang"]) => {
            fields.insert("lang".to_owned(), language.into());
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_head_says_what_kind_of_page_it_is() {
        let text = "<!doctype html><html lang=ja><head><meta charset=utf-8><title>A &amp; B</title>\
            <META NAME=Robots content=noindex><meta name=generator content='Hugo 0.1'>\
            <link rel=canonical href=https://a.test/b/><meta http-equiv=refresh content='0; url=/b/'></head>\
            <body><svg><title>Icon</title></svg><meta name=generator content=other><link rel=canonical href=/c>";
        let expected = json!({
            "lang": "ja", "linkTitle": "A & B", "robots": "noindex", "generator": "Hugo 0.1",
            "canonical": "https://a.test/b/", "refresh": true,
        });
        assert_eq!(Value::from(fields(text)), expected);
        assert!(fields("<meta http-equiv=refresh content=30>").is_empty());
    }
}
