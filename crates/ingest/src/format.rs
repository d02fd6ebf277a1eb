//! The formats of source files, and the settings that each can hold.

mod html;
pub(crate) mod rst;

use scopewell_convert::Job;
use serde_json::{Map, Value};

use crate::front_matter::FrontMatter;
use crate::limits::MAX_FILE_BYTES;
use crate::tree::Tree;

#[rustfmt::skip]
const UNREAD_FORMATS: [&str; 34] = [
    "adoc", "asciidoc", "creole", "dbk", "dita", "doc", "docbook", "dotx", "epub", "man", "markdoc", "mdoc",
    "mediawiki", "odp", "ods", "odt", "org", "pod", "ppt", "pptx", "qmd", "rdoc", "rmd", "ronn", "rtf", "svx",
    "tex", "texi", "texinfo", "textile", "typ", "wiki", "xls", "xlsx",
];

scopewell_page::patterns! {
    /// Text files that tools read, and that no site shows as a page.
    NOT_PROSE = r"(?i)(?:\A|/)(?:licen[cs]e|copying|notice|robots|llms|llms-full|cmakelists|[^/]*requirements[^/]*|constraints)\.txt\z";
    DECLARES_OPENAPI = r#"(?m)(?:^|[{,]\s*)["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]\."#;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Markdown,
    Rst,
    AsciiDoc,
    Html,
    Text,
    OpenApi,
    Notebook,
    Pdf,
    Word,
}

impl Format {
    /// What a file's name says. A JSON or YAML file may still turn out to be something else.
    pub(crate) fn by_name(file: &str) -> Option<Self> {
        match file.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "md" | "mdx" | "markdown" => Some(Self::Markdown),
            "rst" | "rest" => Some(Self::Rst),
            "adoc" | "asciidoc" => Some(Self::AsciiDoc),
            "html" | "htm" => Some(Self::Html),
            "txt" if !NOT_PROSE.is_match(file) => Some(Self::Text),
            "json" | "yaml" | "yml" => Some(Self::OpenApi),
            "ipynb" => Some(Self::Notebook),
            "pdf" => Some(Self::Pdf),
            "docx" | "docm" if !is_lock_file(file) => Some(Self::Word),
            _ => None,
        }
    }

    /// How its bytes become HTML, if it is not text.
    pub(crate) fn conversion(self) -> Option<fn(Vec<u8>) -> Job> {
        match self {
            Self::Pdf => Some(Job::Pdf),
            Self::Word => Some(Job::Word),
            _ => None,
        }
    }

    /// Whether a file's name says that it is not text, and is converted.
    pub(crate) fn is_converted(file: &str) -> bool {
        Self::by_name(file).and_then(Self::conversion).is_some()
    }

    /// What a file's name says, if it is text that can hold front matter and be included.
    pub(crate) fn of_text(file: &str) -> Option<Self> {
        Self::by_name(file).filter(|format| *format != Self::OpenApi && format.conversion().is_none())
    }

    pub(crate) fn of(file: &str, tree: &Tree) -> Option<Self> {
        Self::by_name(file).filter(|format| {
            *format != Self::OpenApi
                || tree.bytes(file, MAX_FILE_BYTES).map_or(file.contains("openapi"), |bytes| declares_openapi(&bytes))
        })
    }

    /// A file's settings and the rest of its text.
    pub(crate) fn split(self, text: &str) -> Result<(FrontMatter, &str), String> {
        let is_fenced = ["---\n", "+++\n"].iter().any(|fence| text.trim_start().starts_with(fence));
        let (FrontMatter(mut fields), body) = match self {
            Self::Markdown => return FrontMatter::split(text),
            Self::Html | Self::Rst | Self::AsciiDoc | Self::Text if is_fenced => FrontMatter::split(text)?,
            Self::Text => FrontMatter::absent(text)?,
            _ => (FrontMatter::default(), text),
        };
        let (own, body): (Map<String, Value>, _) = match self {
            Self::Html => (html::fields(body), body),
            Self::Rst => rst::fields(body),
            _ => (Map::new(), body),
        };
        // Under a key of their own, so that neither set can replace a restriction in the other.
        for key in ["title", "linkTitle", "description"] {
            own.get(key).into_iter().for_each(|value| _ = fields.entry(key).or_insert(value.clone()));
        }
        fields.insert("scopewell ".to_owned(), own.into());
        Ok((FrontMatter(fields), body))
    }
}

/// Office keeps one beside each document that is open.
pub(crate) fn is_lock_file(file: &str) -> bool {
    scopewell_page::paths::split(file).1.starts_with("~$")
}

/// Whether its name says that it is a document, in a format that no generator here reads.
pub(crate) fn has_unread_extension(file: &str) -> bool {
    UNREAD_FORMATS.contains(&&*scopewell_page::paths::extension(file))
}

pub(crate) fn declares_openapi(bytes: &[u8]) -> bool {
    DECLARES_OPENAPI.is_match(String::from_utf8_lossy(bytes).trim_start_matches('\u{FEFF}'))
}
