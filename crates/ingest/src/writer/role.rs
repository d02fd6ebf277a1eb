//! The parts that an element can play in Markdown, and how each is written.

use super::code_span;
use super::script::script;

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
