//! What a tool's schema allows as an id. A made-up id outside it is refused as invalid, and not as missing.

use scopewell_catalogue::Argument;

use crate::absent::{FEWEST_DIGITS, absent_ids};

/// In a narrower range any number may well name something, and a comparison with that would hide a fault.
const FEWEST_VALUES: i128 = 500;
/// Where a range of numbers ends if it has no maximum, above its minimum.
const OPEN_RANGE: i128 = 987_365_214;

/// A made-up id is never shorter than the real one, so a least length needs no place here.
pub(crate) struct Bounds {
    minimum: Option<i64>,
    maximum: Option<i64>,
    max_length: Option<usize>,
}

impl Bounds {
    /// What all of `arguments` allow.
    pub(crate) fn of(arguments: &[Argument]) -> Self {
        Self {
            minimum: arguments.iter().filter_map(|argument| argument.minimum).max(),
            maximum: arguments.iter().filter_map(|argument| argument.maximum).min(),
            max_length: arguments.iter().filter_map(|argument| argument.max_length).min(),
        }
    }

    /// `usual` if they fit, and otherwise two other ids like `real` that do. If there are none, `usual` all the same.
    pub(crate) fn fit(&self, usual: [String; 2], real: &str, is_taken: impl Fn(&str) -> bool) -> [String; 2] {
        if usual.iter().all(|id| self.allows(id)) {
            return usual;
        }
        let others = absent_ids(real).into_iter().chain(self.shortened(real)).chain(self.highest_numbers(real));
        let mut fitting = others.filter(|id| self.allows(id) && id != real && !is_taken(id));
        match (fitting.next(), fitting.next()) {
            (Some(first), Some(second)) => [first, second],
            _ => usual,
        }
    }

    fn allows(&self, id: &str) -> bool {
        let is_in_range = |number: i128| {
            self.minimum.is_none_or(|least| number >= least.into())
                && self.maximum.is_none_or(|most| number <= most.into())
        };
        self.max_length.is_none_or(|most| id.chars().count() <= most) && id.parse().ok().is_none_or(is_in_range)
    }

    /// The usual ids without the last digits that make them too long.
    fn shortened(&self, real: &str) -> Vec<String> {
        let Some(most) = self.max_length else { return Vec::new() };
        let cut = |id: String| {
            let digits = id.chars().rev().take_while(char::is_ascii_digit).count();
            let excess = id.chars().count().saturating_sub(most);
            (excess > 0 && digits >= excess + FEWEST_DIGITS).then(|| id.chars().take(most).collect())
        };
        absent_ids(real).into_iter().filter_map(cut).collect()
    }

    /// The highest are the least likely to be taken. The maximum itself is left out, since a reply may quote it.
    fn highest_numbers(&self, real: &str) -> Vec<String> {
        let least = i128::from(self.minimum.unwrap_or(0));
        let most = self.maximum.map_or(least + OPEN_RANGE, i128::from);
        let has_range = self.minimum.is_some() || self.maximum.is_some();
        if !has_range || real.parse::<i64>().is_err() || most - least + 1 < FEWEST_VALUES {
            return Vec::new();
        }
        (1..FEWEST_VALUES).map(|below| (most - below).to_string()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn made_up_ids_fit_the_schema_unless_it_leaves_no_room_for_them() {
        let usual = ["987365214", "986475321"];
        let cases = [
            (json!({}), "7", usual),
            (json!({"minimum": 1, "maximum": 1_000_000_000}), "7", usual),
            (json!({"maximum": 5000}), "7", ["4999", "4998"]),
            (json!({"exclusiveMaximum": 5000}), "7", ["4998", "4997"]),
            (json!({"anyOf": [{"maximum": 5000}, {"type": "null"}]}), "7", ["4999", "4998"]),
            (json!({"type": "array", "items": {"maximum": 5000}}), "7", ["4999", "4998"]),
            (json!({"maximum": 5000}), "4999", ["4998", "4997"]),
            (json!({"maximum": 3001}), "7", ["2999", "2998"]),
            (json!({"minimum": 990_000_000}), "990000001", ["1977365213", "1977365212"]),
            (json!({"maximum": 20}), "7", usual),
            (json!({"minimum": 1000, "maximum": 1020}), "1007", usual),
            (json!({"maxLength": 5}), "7", ["98736", "98647"]),
            (json!({"maxLength": 2}), "7", usual),
            (json!({"maxLength": 3}), "T-7", ["T-987", "T-986"]),
            (json!({"minLength": 6, "maxLength": 6}), "T-1007", ["T-9873", "T-9864"]),
        ];
        for (schema, real, expected) in cases {
            let arguments = Argument::all_of(&json!({"inputSchema": {"properties": {"id": schema}}}));
            let made_up = Bounds::of(&arguments).fit(absent_ids(real), real, |id| id == "3000");
            assert_eq!(made_up, expected, "{real} in {schema}");
        }
    }
}
