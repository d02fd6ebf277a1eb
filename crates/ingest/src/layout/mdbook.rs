//! mdBook: a book is the chapters that `SUMMARY.md` links to.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::Value;

use super::folders::language_code;
use super::{Layout, Mount, read_data, text_at};
use crate::IngestError;
use crate::paths;
use crate::tree::Tree;

pub(super) fn read(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    let file = format!("{}book.toml", layout.folder);
    let (book, usual) = if tree.has(&file) { (read_data(tree, &file)?, "src") } else { (Value::Null, "") };
    let source = paths::join_folder(&layout.folder, text_at(&book, "/book/src").unwrap_or(usual)).unwrap_or_default();
    layout.listed = summary(tree, &source).map_err(IngestError::in_file(format!("{source}SUMMARY.md")))?;
    layout.main_language = text_at(&book, "/book/language").and_then(language_code);
    layout.mounts.push(Mount::at(source));
    Ok(())
}

/// Each chapter's file without its extension, and its title.
pub(super) fn summary(tree: &Tree, folder: &str) -> Result<BTreeMap<String, String>, String> {
    let (mut listed, mut open) = (BTreeMap::new(), None);
    for event in Parser::new(&tree.text(&format!("{folder}SUMMARY.md"))?) {
        match (event, &mut open) {
            (Event::Start(Tag::Link { dest_url, .. }), _) => {
                let file = paths::join(folder, &percent_decode_str(&dest_url).decode_utf8_lossy());
                open = file.map(|file| (paths::without_extension(&file).to_owned(), String::new()));
            }
            (Event::Text(text) | Event::Code(text), Some((_, title))) => title.push_str(&text),
            (Event::End(TagEnd::Link), _) => listed.extend(open.take()),
            _ => {}
        }
    }
    Ok(listed)
}
