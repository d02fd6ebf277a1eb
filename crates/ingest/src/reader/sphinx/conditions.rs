//! The expressions of `only`, as far as an HTML build settles them.

use std::iter::Peekable;

use serde_json::Value;

const MAX_EXPRESSION_BYTES: usize = 200;
#[rustfmt::skip]
const OTHER_BUILDERS: [&str; 9] = ["epub", "gettext", "latex", "latexpdf", "man", "pdf", "texinfo", "text", "xml"];

scopewell_page::patterns! {
    TOKEN = r"[()]|[^\s()]+";
}

/// In this order, `and` is the lesser of two and `or` the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    False,
    /// A build can be given any tag on its command line.
    Unknown,
    True,
}

/// `tags` are those that the site's configuration adds.
pub(super) fn evaluate(expression: &str, tags: &[Value]) -> Truth {
    if expression.len() > MAX_EXPRESSION_BYTES {
        return Truth::Unknown;
    }
    let mut parser = Parser { tokens: TOKEN.find_iter(expression).map(|token| token.as_str()).peekable(), tags };
    parser.any().filter(|_| parser.tokens.peek().is_none()).unwrap_or(Truth::Unknown)
}

struct Parser<'a, Tokens: Iterator> {
    tokens: Peekable<Tokens>,
    tags: &'a [Value],
}

impl<'a, Tokens: Iterator<Item = &'a str>> Parser<'a, Tokens> {
    fn any(&mut self) -> Option<Truth> {
        let mut truth = self.all()?;
        while self.tokens.next_if_eq(&"or").is_some() {
            truth = truth.max(self.all()?);
        }
        Some(truth)
    }

    fn all(&mut self) -> Option<Truth> {
        let mut truth = self.term()?;
        while self.tokens.next_if_eq(&"and").is_some() {
            truth = truth.min(self.term()?);
        }
        Some(truth)
    }

    fn term(&mut self) -> Option<Truth> {
        Some(match self.tokens.next()? {
            "not" => match self.term()? {
                Truth::True => Truth::False,
                Truth::Unknown => Truth::Unknown,
                Truth::False => Truth::True,
            },
            "(" => {
                let truth = self.any()?;
                self.tokens.next_if_eq(&")")?;
                truth
            }
            "html" | "format_html" | "builder_html" => Truth::True,
            tag if self.tags.iter().any(|added| added == tag) => Truth::True,
            tag if OTHER_BUILDERS.contains(&tag.trim_start_matches("format_").trim_start_matches("builder_")) => {
                Truth::False
            }
            _ => Truth::Unknown,
        })
    }
}
