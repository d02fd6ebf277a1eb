//! Which files are documents, and so must not be passed over in silence.

use scopewell_page::paths;

use crate::format::Format;
use crate::layout::Layout;
use crate::tree::Tree;

#[rustfmt::skip]
const UNREAD_FORMATS: [&str; 34] = [
    "adoc", "asciidoc", "creole", "dbk", "dita", "doc", "docbook", "epub", "ipynb", "man", "markdoc", "mdoc",
    "mediawiki", "odp", "ods", "odt", "org", "pod", "ppt", "pptx", "qmd", "rdoc", "rmd", "ronn", "rtf", "svx",
    "tex", "texi", "texinfo", "textile", "typ", "wiki", "xls", "xlsx",
];

scopewell_page::patterns! {
    TEMPLATE_OF_A_PAGE = r"(?i)\.(?:mdx?|rst|html)\.(?:j2|jinja2?|erb|hbs|in|njk|tmpl|tpl)\z";
    /// DocBook, AsyncAPI and manual pages, which their names do not show.
    UNREAD_CONTENT = r#"(?m)docbook\.org|//DTD DocBook|^<(?:book|chapter|article|refentry)[\s>]|^\W*asyncapi["']?\s*:|^\.(?:TH|Dd) "#;
}

/// Whether it is a document in a format that is not read.
pub(super) fn is_unread(file: &str, tree: &Tree) -> bool {
    let extension = paths::extension(file);
    let may_show_by_content =
        matches!(&*extension, "xml" | "yaml" | "yml" | "json") || matches!(extension.as_bytes(), [b'1'..=b'9']);
    UNREAD_FORMATS.contains(&&*extension)
        || TEMPLATE_OF_A_PAGE.is_match(file)
        || (may_show_by_content && tree.text(file).is_ok_and(|text| UNREAD_CONTENT.is_match(&text)))
}

/// Whether a publisher would look for it among the pages. Outside the site's folders, HTML, text and data are code.
pub(super) fn is_document(file: &str, layout: &Layout, tree: &Tree) -> bool {
    match Format::by_name(file) {
        Some(Format::Markdown | Format::Rst | Format::Pdf | Format::Word) => true,
        Some(_) => layout.mount_of(file).is_some() && Format::of(file, tree).is_some(),
        None => UNREAD_FORMATS.contains(&&*paths::extension(file)),
    }
}
