//! Which files are documents, and so must not be passed over in silence.

use scopewell_page::{Generator, paths};

use crate::exports::{XML_EXPORT, is_xml_export};
use crate::format::{Format, has_unread_extension, is_lock_file};
use crate::layout::Layout;
use crate::tree::Tree;

scopewell_page::patterns! {
    TEMPLATE_OF_A_PAGE = r"(?i)\.(?:mdx?|rst|html)\.(?:j2|jinja2?|erb|hbs|in|njk|tmpl|tpl)\z";
    /// DocBook, AsyncAPI and manual pages, which their names do not show.
    UNREAD_CONTENT = r#"(?m)docbook\.org|//DTD DocBook|^<(?:book|chapter|article|refentry)[\s>]|^\W*asyncapi["']?\s*:|^\.(?:TH|Dd) "#;
}

/// What to do about a document that makes no page.
pub(super) fn why_unread(file: &str, layout: &Layout, tree: &Tree) -> Option<&'static str> {
    Some(match &*paths::extension(file) {
        _ if is_lock_file(file) => return None,
        _ if Format::is_converted(file) => {
            "to its site it is a download, not a page; publish it by itself, or its folder with `layout = \"plain\"`, or \
             name it under `exclude` in scopewell.toml"
        }
        "doc" => {
            "the format of Word 97-2003 is not read; save it as .docx, or name it under `exclude` in scopewell.toml"
        }
        "zip" if layout.generator == Generator::Plain => {
            "a zip file among other files is not opened; unzip it, publish it by itself if Confluence or Notion \
             exported it, or name it under `exclude` in scopewell.toml"
        }
        "xml" if is_xml_export(file, tree) => XML_EXPORT,
        _ if is_unread(file, tree) => {
            "its format is not read; convert it, or name it under `exclude` in scopewell.toml"
        }
        _ => return None,
    })
}

pub(super) fn copy_of(original: &str) -> String {
    format!(
        "it is taken for a copy of {original}, which has its restrictions too; rename it if it is another document, or name it under `exclude` in \
         scopewell.toml"
    )
}

/// Whether it is a document in a format that is not read.
fn is_unread(file: &str, tree: &Tree) -> bool {
    let extension = paths::extension(file);
    let may_show_by_content =
        matches!(&*extension, "xml" | "yaml" | "yml" | "json") || matches!(extension.as_bytes(), [b'1'..=b'9']);
    has_unread_extension(file)
        || TEMPLATE_OF_A_PAGE.is_match(file)
        || (may_show_by_content && tree.text(file).is_ok_and(|text| UNREAD_CONTENT.is_match(&text)))
}

/// Whether a publisher would look for it among the pages. Outside the site's folders, HTML, text and data are code.
pub(super) fn is_document(file: &str, layout: &Layout, tree: &Tree) -> bool {
    match Format::by_name(file) {
        Some(Format::Markdown | Format::Rst | Format::AsciiDoc | Format::Notebook | Format::Pdf | Format::Word) => true,
        Some(_) => layout.mount_of(file).is_some() && Format::of(file, tree).is_some(),
        None => has_unread_extension(file) && !is_lock_file(file),
    }
}
