//! What each element becomes in Markdown.

use super::{Element, code_span};

#[rustfmt::skip]
const ADMONITIONS: [&str; 14] = [
    "attention", "caution", "check", "critical", "danger", "error", "example", "hint", "important", "info", "note",
    "success", "tip", "warning",
];
#[rustfmt::skip]
const BLOCKS: [&str; 19] = [
    "address", "article", "aside", "blockquote", "body", "center", "dd", "details", "div", "dl", "fieldset", "figure",
    "footer", "form", "header", "main", "nav", "p", "section",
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
    Code,
    Link(String),
    Anchor(String),
    LineBreak,
    /// A line in bold, such as a `<summary>`.
    Label,
    Heading(usize, Option<String>),
    Preformatted(String),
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
            "img" | "Image" | "figure" if source.is_some() || element.is_empty() => {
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
            "pre" => Self::Preformatted(element.first(&["language"]).unwrap_or_default().to_owned()),
            "caption" | "dt" | "figcaption" | "summary" => Self::Label,
            "ol" | "ul" | "Tree" | "Tree.Folder" => {
                return (
                    Self::List { numbered: element.name == "ol" },
                    element.first(&["name"]).map(|name| format!("{name}/")),
                );
            }
            "li" | "Tree.File" => return (Self::Item, element.first(&["name"]).map(str::to_owned)),
            "table" => Self::Table,
            "tr" => Self::Row,
            "td" | "th" => Self::Cell,
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                Self::Heading(name.trim_start_matches('h').parse().unwrap_or(1), id())
            }
            name if BLOCKS.contains(&name) && element.first(&["title"]).is_none() => Self::Block,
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
        matches!(self, Block | Label | Heading(..) | Preformatted(_) | List { .. } | Item | Table)
    }

    pub(super) fn is_inline(&self) -> bool {
        matches!(self, Self::Marked(_) | Self::Code | Self::Link(_) | Self::Anchor(_))
    }

    pub(super) fn is_one_line(&self) -> bool {
        matches!(self, Self::Label | Self::Heading(..) | Self::Row | Self::Cell | Self::Code | Self::Link(_))
    }

    pub(super) fn wraps(&self) -> bool {
        matches!(self, Self::Marked(_) | Self::Code | Self::Link(_) | Self::Label | Self::Heading(..) | Self::Cell)
    }

    pub(super) fn wrap(&self, words: &str) -> String {
        match self {
            Self::Cell => format!(" {} |", words.replace("\\|", "|").replace('|', "\\|")),
            _ if words.is_empty() => String::new(),
            Self::Marked(mark) => [mark, words, mark].concat(),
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

fn component(element: &Element, href: Option<String>, is_mid_line: bool) -> (Role, Option<String>) {
    let name = element.name.to_lowercase();
    let title = element.first(&["title", "label", "header", "caption", "summary"]);
    let lead = match name.as_str() {
        "paramfield" | "responsefield" | "config_option" => field(element),
        "youtube" | "liteyoutubeembed" => element
            .first(&["id", "0"])
            .map(|id| format!("[Video](https://www.youtube.com/watch?v={})", destination(id))),
        "admonition" | "alert" | "aside" | "callout" | "hint" | "notice" => {
            let kind = element.first(&["type", "color", "style", "0"]).filter(|kind| ADMONITIONS.contains(kind));
            label(kind.unwrap_or(if title.is_some() { "" } else { "note" }), title)
        }
        "tip" if element.is_set("warning") => label("warning", title),
        name if ADMONITIONS.contains(&name) && !element.is_empty() => label(name, title),
        "tab" | "tabitem" | "hfoption" | "details" => label("", title.or(element.first(&["name", "value", "id", "0"]))),
        "badge" | "icon" | "tooltip" | "kbd" => return (Role::Plain, element.first(&["text"]).map(str::to_owned)),
        _ => match (title, href) {
            (Some(title), Some(href)) => {
                let description = element.first(&["description"]).map(|text| format!(": {}", one_line(text)));
                Some(format!("**[{}]({href})**{}", one_line(title), description.unwrap_or_default()))
            }
            (None, Some(href)) if is_mid_line => return (Role::Link(href), None),
            _ => label("", title),
        },
    };
    (if lead.is_none() && is_mid_line { Role::Plain } else { Role::Block }, lead)
}

/// The line that stands for an admonition's or a tab's frame, such as `**Note: Limits**`.
pub(crate) fn label(kind: &str, title: Option<&str>) -> Option<String> {
    let kind = if matches!(kind, "tab" | "group-tab" | "tab-item" | "details" | "admonition") { "" } else { kind };
    let mut letters = kind.chars();
    let kind: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters.flat_map(char::to_lowercase)).collect();
    let title = title.map(|title| one_line(title).replace("**", "")).filter(|title| !title.eq_ignore_ascii_case(&kind));
    let parts: Vec<_> = [Some(kind), title].into_iter().flatten().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| format!("**{}**", parts.join(": ")))
}

fn field(element: &Element) -> Option<String> {
    let name = code_span(element.first(&["name", "path", "query", "body", "header"])?);
    let flags = ["required", "deprecated"].into_iter().filter(|flag| element.is_set(flag)).map(str::to_owned);
    let default = element.first(&["default"]).map(|default| format!("default {}", code_span(default)));
    let facts: Vec<_> = element.first(&["type"]).map(str::to_owned).into_iter().chain(flags).chain(default).collect();
    Some(one_line(&if facts.is_empty() { name } else { format!("{name} ({})", facts.join(", ")) }))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn destination(url: &str) -> String {
    one_line(url).replace(' ', "%20").replace('(', "%28").replace(')', "%29")
}
