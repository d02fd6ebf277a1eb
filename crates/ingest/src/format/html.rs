//! An HTML file's settings.

use serde_json::{Map, Value};

use crate::tag::{self, Tag};

crate::patterns! {
    META_OR_TITLE = r"(?is)<meta\s[^<]*|<title[^<>]*>([^<]*)";
}

/// The title and the `<meta>` values, which stand for front matter.
pub(super) fn fields(text: &str) -> Map<String, Value> {
    let mut fields = Map::new();
    for found in META_OR_TITLE.captures_iter(text) {
        match (found.get(1), tag::parse(found.get_match().as_str())) {
            (Some(title), _) => {
                _ = fields.entry("linkTitle").or_insert(html_escape::decode_html_entities(title.as_str()).into())
            }
            (None, Ok((Tag::Open(meta), _))) => {
                if let (Some(name), Some(content)) = (meta.get("name"), meta.get("content")) {
                    crate::front_matter::add_field(&mut fields, name.trim_start_matches("scopewell:"), content);
                }
            }
            _ => {}
        }
    }
    fields
}
