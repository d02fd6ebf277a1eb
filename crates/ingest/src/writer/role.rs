//! What each element becomes in Markdown.

use super::component::component;
use super::script::script;
use super::{Element, code_span};

#[rustfmt::skip]
const BLOCKS: [&str; 20] = [
    "address", "article", "aside", "blockquote", "body", "center", "dd", "details", "div", "dl", "fieldset", "figure",
    "footer", "form", "header", "main", "nav", "p", "pre", "section",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Hidden,
    /// Only its text matters.
    Plain,
    /// A block that stands where only a phrase can.
    Spaced,
    Block,
    Marked(&'static str),
    /// A superscript or a subscript, with its mark.
    Script(char),
    Code,
    Link(String),
    Anchor(String),
    LineBreak,
    /// A line in bold, such as a `<summary>`.
    Label,
    Heading(usize, Option<String>),
    List {
        numbered: bool,
    },
    Item,
    Table,
    Row,
    Cell,
}

impl Role {
    /// Its role, and any text that comes before its own.
    pub(super) fn of(element: &Element, is_mid_line: bool, is_in_table: bool) -> (Self, Option<String>) {
        let id = || element.first(&["id", "name"]).filter(|id| !id.contains([' ', '\n', '{', '}'])).map(str::to_owned);
        let href = element.first(&["href", "to"]).filter(|href| !href.starts_with("javascript:")).map(destination);
        let source = element.first(&["src"]).filter(|source| !source.starts_with("data:")).map(destination);
        let role = match element.name.as_str() {
            _ if element.is_hidden() => Self::Hidden,
            "a" | "Link" => href.map(Self::Link).or_else(|| id().map(Self::Anchor)).unwrap_or(Self::Plain),
            "img" | "Image" | "ImageZoom" | "figure" if source.is_some() || element.is_empty() => {
                let alt =
                    one_line(element.first(&["alt", "caption", "title"]).unwrap_or_default()).replace(['[', ']'], "");
                return (Self::Plain, Some(source.map(|source| format!("![{alt}]({source})")).unwrap_or(alt)));
            }
            "iframe" | "video" | "source" => {
                let title = one_line(element.first(&["title"]).unwrap_or("Embedded content"));
                return (
                    if source.is_some() { Self::Plain } else { Self::Hidden },
                    source.map(|source| format!("[{title}]({source})")),
                );
            }
            "br" => Self::LineBreak,
            "hr" => return (Self::Block, Some("---".to_owned())),
            "b" | "strong" => Self::Marked("**"),
            "em" | "i" => Self::Marked("*"),
            "del" | "s" | "strike" => Self::Marked("~~"),
            "code" | "kbd" | "samp" | "tt" => Self::Code,
            "sup" => Self::Script('^'),
            "sub" => Self::Script('_'),
            "caption" | "dt" | "figcaption" | "summary" => Self::Label,
            "ol" => Self::List { numbered: true },
            "ul" | "Tree" | "FileTree" | "Files" => Self::List { numbered: false },
            "li" => Self::Item,
            "Folder" | "Tree.Folder" | "FileTree.Folder" if let Some(name) = element.first(&["name"]) => {
                return (Self::Item, Some(format!("{}/", name.trim_end_matches('/'))));
            }
            "File" | "Tree.File" | "FileTree.File" if let Some(name) = element.first(&["name"]) => {
                return (Self::Item, Some(name.to_owned()));
            }
            "table" => Self::Table,
            "tr" => Self::Row,
            "td" | "th" => Self::Cell,
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                Self::Heading(name.trim_start_matches('h').parse().unwrap_or(1), id())
            }
            name if BLOCKS.contains(&name) && element.first(&["title", "summary", "0"]).is_none() => Self::Block,
            name if Element::is_html(name) && !BLOCKS.contains(&name) => Self::Plain,
            // A mark such as `<Check />` may be all that a table's cell says.
            name if is_in_table && element.is_empty() => {
                return (Self::Plain, Some(element.first(&["text", "label", "icon"]).unwrap_or(name).to_owned()));
            }
            _ => return component(element, href, is_mid_line),
        };
        (role, None)
    }

    pub(super) fn is_block(&self) -> bool {
        use Role::*;
        matches!(self, Block | Label | Heading(..) | List { .. } | Item | Table)
    }

    pub(super) fn is_inline(&self) -> bool {
        matches!(self, Self::Marked(_) | Self::Script(_) | Self::Code | Self::Link(_) | Self::Anchor(_))
    }

    pub(super) fn is_one_line(&self) -> bool {
        matches!(self, Self::Label | Self::Heading(..) | Self::Row | Self::Cell | Self::Code | Self::Link(_))
    }

    pub(super) fn wraps(&self) -> bool {
        use Role::*;
        matches!(self, Marked(_) | Script(_) | Code | Link(_) | Label | Heading(..) | Cell)
    }

    pub(super) fn wrap(&self, words: &str) -> String {
        match self {
            Self::Cell => format!(" {} |", words.replace("\\|", "|").replace('|', "\\|")),
            _ if words.is_empty() => String::new(),
            Self::Marked(mark) => [mark, words, mark].concat(),
            Self::Script(mark) => script(*mark, words),
            Self::Code => code_span(words),
            // A link inside the page leads to nothing that its outline lacks.
            Self::Link(href) if !href.starts_with('#') => format!("[{words}]({href})"),
            Self::Label => format!("**{}**", words.replace("**", "")),
            Self::Heading(level, id) => {
                format!(
                    "{} {words}{}",
                    "#".repeat(*level),
                    id.as_ref().map(|id| format!(" {{#{id}}}")).unwrap_or_default()
                )
            }
            _ => words.to_owned(),
        }
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An address as a Markdown link can hold it.
pub(crate) fn destination(url: &str) -> String {
    one_line(url).replace(' ', "%20").replace('(', "%28").replace(')', "%29")
}
