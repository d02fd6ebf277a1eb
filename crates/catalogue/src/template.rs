//! A URI template (RFC 6570), read backwards: which values would give this URI?

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use regex::Regex;

crate::patterns! {
    EXPRESSION = r"\{([+#./;?&]?)([^{}]*)\}";
}

#[derive(Clone, Debug)]
pub struct Template {
    text: String,
    pattern: Regex,
    /// One for each group of the pattern.
    names: Vec<String>,
}

impl FromStr for Template {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut pattern, mut names, mut end) = (String::from(r"\A"), Vec::new(), 0);
        for found in EXPRESSION.captures_iter(text) {
            let (whole, [operator, variables]) = (found.get_match(), found.extract().1);
            pattern += &regex::escape(text.get(end..whole.start()).unwrap_or_default());
            end = whole.end();
            for (number, variable) in variables.split(',').enumerate() {
                let (name, comma) =
                    (variable.split([':', '*']).next().unwrap_or_default(), if number == 0 { "" } else { "," });
                pattern += &match operator {
                    "+" => format!("{comma}([^?#]+)"),
                    "#" => "(?:[#,]([^,]*))?".to_owned(),
                    "/" if variable.ends_with('*') => "(?:/([^?#]+))?".to_owned(),
                    "/" | "." => format!("(?:[{operator}]([^/?#]+))?"),
                    "?" | "&" | ";" => format!("(?:[?&;]{}=([^&;#]*))?", regex::escape(name)),
                    _ if variable.ends_with('*') => format!("{comma}([^?#]+)"),
                    _ => format!("{comma}([^/?#]+)"),
                };
                names.push(name.to_owned());
            }
        }
        pattern += &regex::escape(text.split_at(end).1);
        Ok(Self { text: text.to_owned(), pattern: Regex::new(&(pattern + r"\z"))?, names })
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
        let filled = |found: &regex::Captures<'_>| if matches!(found.extract().1, ["" | "+", _]) { "x" } else { "" };
        EXPRESSION.replace_all(&self.text, filled).into_owned()
    }

    /// Each parameter that `uri` gives, in order and decoded, if it fits.
    pub fn values_in(&self, uri: &str) -> Option<Vec<(String, String)>> {
        let found = self.pattern.captures(uri)?;
        let values = self.names.iter().zip(found.iter().skip(1));
        Some(
            values
                .filter_map(|(name, value)| {
                    Some((name.clone(), percent_decode_str(value?.as_str()).decode_utf8_lossy().into_owned()))
                })
                .collect(),
        )
    }

    /// `uri` with `text`, just as it is, in the place of one parameter.
    pub fn written_with(&self, uri: &str, name: &str, text: &str) -> String {
        let place = self
            .names
            .iter()
            .position(|own| own == name)
            .and_then(|number| self.pattern.captures(uri)?.get(number + 1));
        place.map_or_else(
            || uri.to_owned(),
            |place| [uri.split_at(place.start()).0, text, uri.split_at(place.end()).1].concat(),
        )
    }
}
