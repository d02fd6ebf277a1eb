//! A stretch of a template whose parts come in a fixed order.

use std::ops::Range;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

crate::patterns! {
    EXPRESSION = r"\{([+#./;?&]?)([^{}]*)\}";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Literal(char),
    Variable(Variable<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Variable<'a> {
    pub(super) operator: &'a str,
    pub(super) name: &'a str,
    pub(super) is_exploded: bool,
    /// It follows another in one expression.
    is_later: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    regex: Regex,
    /// One for each group.
    names: Vec<String>,
}

pub(super) fn pieces(template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut end = 0;
    for found in EXPRESSION.captures_iter(template) {
        let (whole, [operator, variables]) = (found.get_match(), found.extract().1);
        pieces.extend(template.get(end..whole.start()).unwrap_or_default().chars().map(Piece::Literal));
        end = whole.end();
        for (number, written) in variables.split(',').map(str::trim).enumerate() {
            let name = written.split([':', '*']).next().unwrap_or_default();
            let is_exploded = written.ends_with('*');
            pieces.push(Piece::Variable(Variable { operator, name, is_exploded, is_later: number > 0 }));
        }
    }
    pieces.extend(template.split_at(end).1.chars().map(Piece::Literal));
    pieces
}

/// The template with `x` for each value that cannot be left out.
pub(super) fn example(template: &str) -> String {
    let filled = |found: &regex::Captures<'_>| match found.extract().1 {
        ["" | "+", variables] => Vec::from_iter(variables.split(',').map(|_| "x")).join(","),
        _ => String::new(),
    };
    EXPRESSION.replace_all(template, filled).into_owned()
}

impl Piece<'_> {
    pub(super) fn begins_fragment(self) -> bool {
        matches!(self, Self::Literal('#') | Self::Variable(Variable { operator: "#", .. }))
    }
}

impl Variable<'_> {
    fn comma(self) -> &'static str {
        if self.is_later { "," } else { "" }
    }
}

impl Pattern {
    /// For a path or a fragment.
    pub(super) fn of_path(pieces: &[Piece<'_>]) -> Result<Self, regex::Error> {
        // Otherwise the value before `{;name}` would take that parameter in, and no rule would see it.
        let has_parameters =
            pieces.iter().any(|piece| matches!(piece, Piece::Variable(Variable { operator: ";", .. })));
        let ends = if has_parameters { "?#;" } else { "?#" };
        Self::of(pieces, |variable| match (variable.operator, variable.is_exploded) {
            ("#", _) => "(?:[#,]([^,]*))?".to_owned(),
            ("/", true) => format!("(?:/([^{ends}]+))?"),
            (mark @ ("/" | "."), _) => format!("(?:[{mark}]([^/{ends}]+))?"),
            (";", _) => format!("(?:;{}=([^/&{ends}]*))?", regex::escape(variable.name)),
            ("+", _) | (_, true) => format!("{}([^{ends}]+)", variable.comma()),
            _ => format!("{}([^/{ends}]+)", variable.comma()),
        })
    }

    /// For what stands between two `&` of a query.
    pub(super) fn of_parameter(pieces: &[Piece<'_>]) -> Result<Self, regex::Error> {
        Self::of(pieces, |variable| format!("{}(.*)", variable.comma()))
    }

    fn of(pieces: &[Piece<'_>], group: impl Fn(Variable<'_>) -> String) -> Result<Self, regex::Error> {
        let mut regex = String::from(r"\A");
        let mut names = Vec::new();
        for piece in pieces {
            match *piece {
                Piece::Literal(literal) => regex += &spellings(literal),
                Piece::Variable(variable) => {
                    regex += &group(variable);
                    names.push(variable.name.to_owned());
                }
            }
        }
        Ok(Self { regex: Regex::new(&(regex + r"\z"))?, names })
    }

    /// Where each value stands in `uri`, if that `part` of it fits.
    pub(super) fn places_in(&self, uri: &str, part: Range<usize>) -> Option<Vec<(&str, Range<usize>)>> {
        let found = self.regex.captures(uri.get(part.clone())?)?;
        let given = self.names.iter().zip(found.iter().skip(1)).filter_map(|(name, value)| Some((name, value?)));
        Some(given.map(|(name, value)| (name.as_str(), part.start + value.start()..part.start + value.end())).collect())
    }
}

/// A client that expands a template encodes what a URI cannot hold.
fn spellings(literal: char) -> String {
    let text = literal.to_string();
    if literal.is_ascii_graphic() {
        return regex::escape(&text);
    }
    format!("(?:{}|(?i:{}))", regex::escape(&text), utf8_percent_encode(&text, NON_ALPHANUMERIC))
}
