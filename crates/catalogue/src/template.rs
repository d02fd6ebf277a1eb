//! A URI template (RFC 6570), read backwards: which values would give this URI?

mod pattern;
mod query;

use std::ops::Range;
use std::str::FromStr;

use self::pattern::{Pattern, Piece, pieces};
use self::query::{Query, decoded};

#[derive(Clone, Debug)]
pub struct Template {
    text: String,
    path: Pattern,
    query: Query,
    /// With its `#`.
    fragment: Pattern,
    names: Vec<String>,
}

impl FromStr for Template {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut path, mut query, mut fragment) = (Vec::new(), Vec::new(), Vec::new());
        let mut names = Vec::new();
        let mut is_in_query = false;
        for piece in pieces(text) {
            if let Piece::Variable(variable) = piece {
                names.push(variable.name.to_owned());
            }
            is_in_query |= piece == Piece::Literal('?') || (piece == Piece::Literal('&') && !query.is_empty());
            match piece {
                _ if !fragment.is_empty() || piece.begins_fragment() => fragment.push(piece),
                Piece::Variable(variable) if matches!(variable.operator, "?" | "&") => query.push(piece),
                _ if is_in_query => query.push(piece),
                _ => path.push(piece),
            }
        }
        Ok(Self {
            text: text.to_owned(),
            path: Pattern::of_path(&path)?,
            query: Query::of(&query)?,
            fragment: Pattern::of_path(&fragment)?,
            names,
        })
    }
}

impl Template {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A URI that fits.
    pub fn example(&self) -> String {
        pattern::example(&self.text)
    }

    /// Each parameter that `uri` gives, in the template's order and decoded, if it fits.
    ///
    /// After the items of a list such as `{?tag*}` comes the whole list, joined by commas. So whoever keeps only the
    /// last value of a name still judges all that the server gets.
    pub fn values_in(&self, uri: &str) -> Option<Vec<(String, String)>> {
        let mut values = Vec::new();
        for same in self.places_in(uri)?.chunk_by(|one, other| one.0 == other.0) {
            let name = same.first()?.0;
            let items =
                Vec::from_iter(same.iter().map(|(_, place)| decoded(uri.get(place.clone()).unwrap_or_default())));
            let whole = items.iter().any(|item| Some(item) != items.first()).then(|| items.join(","));
            values.extend(items.into_iter().chain(whole).map(|value| (name.to_owned(), value)));
        }
        Some(values)
    }

    /// `uri` with `text`, just as it is, in the place of one parameter.
    pub fn written_with(&self, uri: &str, name: &str, text: &str) -> String {
        let mut written = uri.to_owned();
        if let Some((_, place)) = self.places_in(uri).into_iter().flatten().find(|(own, _)| *own == name) {
            written.replace_range(place, text);
        }
        written
    }

    fn places_in(&self, uri: &str) -> Option<Vec<(&str, Range<usize>)>> {
        let fragment_start = uri.find('#').unwrap_or(uri.len());
        let query_start = uri.find(['?', '#']).unwrap_or(uri.len());
        let mut places = self.path.places_in(uri, 0..query_start)?;
        places.extend(self.query.places_in(uri, query_start..fragment_start, &self.names)?);
        places.extend(self.fragment.places_in(uri, fragment_start..uri.len())?);
        places.sort_by_key(|(name, _)| self.names.iter().position(|own| own == name));
        Some(places)
    }
}
