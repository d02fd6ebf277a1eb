//! A template's query, whose parameters may come in any order.
//!
//! One that the template lacks, or that is given twice, does not fit: the server might act on it, and not on the value
//! that a rule was shown.

use std::collections::HashSet;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::pattern::{Pattern, Piece};

#[derive(Clone, Debug)]
pub(super) struct Query(Vec<Parameter>);

#[derive(Clone, Debug)]
enum Parameter {
    /// As in `{?page}`, or in `{?tag*}`, which is a list.
    Optional { name: String, is_list: bool },
    /// As in `?page={number}`.
    Written { key: String, pair: Pattern },
    /// As in `?{filters}`, which stands for any others.
    Open(Pattern),
}

impl Query {
    pub(super) fn of(pieces: &[Piece<'_>]) -> Result<Self, regex::Error> {
        let mut parameters = Vec::new();
        let mut literal = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Variable(variable) if matches!(variable.operator, "?" | "&") => {
                    parameters
                        .push(Parameter::Optional { name: variable.name.to_owned(), is_list: variable.is_exploded });
                }
                other => literal.push(*other),
            }
        }
        let literal = literal.strip_prefix(&[Piece::Literal('?')]).unwrap_or(&literal);
        for pair in literal.split(|piece| *piece == Piece::Literal('&')).filter(|pair| !pair.is_empty()) {
            let key = pair.iter().take_while(|piece| **piece != Piece::Literal('=')).map(|piece| match piece {
                Piece::Literal(next) => Some(*next),
                Piece::Variable(_) => None,
            });
            let pair = Pattern::of_parameter(pair)?;
            parameters.push(match key.collect::<Option<String>>() {
                Some(key) => Parameter::Written { key: decoded(&key), pair },
                None => Parameter::Open(pair),
            });
        }
        Ok(Self(parameters))
    }

    /// Where each value stands in `uri`, if that `part` of it fits. The part is empty, or begins with `?`. `names` are
    /// those of all the template's variables.
    pub(super) fn places_in(
        &self,
        uri: &str,
        part: Range<usize>,
        names: &[String],
    ) -> Option<Vec<(&str, Range<usize>)>> {
        let query = uri.get(part.clone())?;
        // Some servers end a parameter at a semicolon.
        if query.contains(';') || (self.0.is_empty() && !query.is_empty()) {
            return None;
        }
        let mut places = Vec::new();
        let mut keys = HashSet::new();
        let mut start = part.start + 1;
        for pair in query.strip_prefix('?').unwrap_or_default().split('&') {
            let whole = start..start + pair.len();
            start = whole.end + 1;
            if pair.is_empty() {
                continue;
            }
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let key = decoded(key);
            let is_first = keys.insert(key.clone());
            match self.parameter(&key, names)? {
                Parameter::Optional { name, is_list } if is_first || *is_list => {
                    places.push((name.as_str(), whole.end - value.len()..whole.end));
                }
                Parameter::Written { pair, .. } | Parameter::Open(pair) if is_first => {
                    places.extend(pair.places_in(uri, whole)?)
                }
                _ => return None,
            }
        }
        let is_missing =
            |parameter: &Parameter| matches!(parameter, Parameter::Written { key, .. } if !keys.contains(key));
        (!self.0.iter().any(is_missing)).then_some(places)
    }

    fn parameter(&self, key: &str, names: &[String]) -> Option<&Parameter> {
        if let Some(named) = self.0.iter().find(|parameter| parameter.key().is_some_and(|own| own == key)) {
            return Some(named);
        }
        // A server may ignore letter case, or let a query's value stand in for that of a variable in the path.
        let known = self.0.iter().filter_map(Parameter::key).chain(names.iter().cloned());
        if known.map(|own| own.to_lowercase()).any(|own| own == key.to_lowercase()) {
            return None;
        }
        self.0.iter().find(|parameter| parameter.key().is_none())
    }
}

impl Parameter {
    fn key(&self) -> Option<String> {
        match self {
            Self::Optional { name, .. } => Some(decoded(name)),
            Self::Written { key, .. } => Some(key.clone()),
            Self::Open(_) => None,
        }
    }
}

pub(super) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
