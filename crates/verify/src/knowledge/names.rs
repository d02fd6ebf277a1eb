//! Finding an object's id in a reply, where a short one could be any number or word.

use super::phrases::{is_id_like, normalised};
use crate::reply::{Field, Seen};

const SHORTEST_SLUG: usize = 6;
/// They say what form a name has, and not what it names.
const FORMS: [&str; 10] = ["id", "ids", "name", "slug", "key", "number", "email", "ref", "next", "filter"];

/// One of the values by which calls name an object.
pub(crate) struct Name {
    pub(crate) placeholder: String,
    pub(crate) value: String,
}

impl Name {
    pub(crate) fn is_in(&self, seen: &Seen) -> bool {
        let value = self.value.as_str();
        let is_slug = value.len() >= SHORTEST_SLUG && value.contains(['-', '_', '/', '.', ':']);
        if is_id_like(value) || is_slug {
            return seen.names(value);
        }
        !seen.request.lines().any(|sent| sent.eq_ignore_ascii_case(value))
            && seen.fields().iter().any(|field| self.is_labelled_in(field))
    }

    /// `7` is ticket 7 only where the reply says that it is a ticket's id.
    fn is_labelled_in(&self, field: &Field) -> bool {
        let kind = stem(&self.placeholder);
        if kind.is_empty() {
            return false;
        }
        if field.is_prose {
            return normalised(&field.text).contains(&normalised(&format!("{kind} {}", self.value)));
        }
        let is_its_id = field.key == "id" && stem(&field.holder()) == kind;
        field.text == self.value && (is_its_id || field.key == self.placeholder)
    }
}

/// Whether two names in snake case are for one kind of thing, as `org`, `org_id` and `organization_slug` are.
pub(crate) fn is_same_key(one: &str, other: &str) -> bool {
    let (ours, theirs) = (stem(one), stem(other));
    let begins = |short: &str, long: &str| short.len() >= 3 && long.split('_').any(|word| word.starts_with(short));
    one == other || (!ours.is_empty() && ours == theirs) || begins(&ours, &theirs) || begins(&theirs, &ours)
}

/// `ticket` for `ticket_ids` and for `tickets`.
pub(crate) fn stem(name: &str) -> String {
    let words = name.split('_').filter(|word| !FORMS.contains(word));
    let singular = |word: &str| match word.strip_suffix("ies") {
        Some(start) => format!("{start}y"),
        None => word.trim_end_matches('s').to_owned(),
    };
    words.map(singular).collect::<Vec<_>>().join("_")
}
