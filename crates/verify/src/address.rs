//! The values that stand for an object in requests, which are worked out once.

use scopewell_catalogue::Template;

use crate::knowledge::Name;
use crate::plan::Object;
use crate::route::{QUERY, Values};

pub(crate) struct Address {
    pub(crate) values: Values,
    pub(crate) names: Vec<Name>,
}

impl Address {
    pub(crate) fn of(object: &Object, templates: &[Template], made: Values) -> Self {
        let parameters =
            templates.iter().find_map(|template| template.values_in(object.uri.as_ref()?)).unwrap_or_default();
        let last = parameters.last().map(|(name, _)| name.clone());
        let query = object.query.as_ref().or(object.marker.as_ref().filter(|_| !object.is_page));
        let stated = Values::from_iter(object.values.clone().into_iter().chain(made));
        let mut values = Values::from_iter(parameters);
        values.extend(object.uri.clone().map(|uri| ("uri".to_owned(), uri)));
        values.extend(query.map(|query| (QUERY.to_owned(), query.clone())));
        values.extend(stated.clone());

        let mut names = Vec::new();
        for (placeholder, value) in values.iter().filter(|(name, _)| *name != QUERY) {
            // A page's value may be a language or a project, which many pages have.
            let is_id = !object.is_page || value.contains(|next: char| next.is_ascii_digit() || next == '@');
            if placeholder == "uri" || last.as_ref() == Some(placeholder) || (stated.contains_key(placeholder) && is_id)
            {
                names.push(Name { placeholder: placeholder.clone(), value: value.clone() });
            }
        }
        Self { values, names }
    }
}
