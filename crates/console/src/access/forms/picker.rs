//! The part of a form that sets one limit, by offering what exists.

use scopewell_admin::limits::{Names, Unmatched};
use scopewell_scope::Limit;

use super::selection::{Choice, Selection};

/// The rest can be typed.
const NAMES_OFFERED: usize = 200;

pub(super) struct Picker {
    /// Such as `projects`.
    pub(super) field: &'static str,
    pub(super) choices: Vec<Choice>,
    pub(super) selection: Selection,
    pub(super) offers: Vec<Offer>,
    pub(super) not_offered: usize,
    pub(super) warnings: Vec<String>,
}

pub(super) struct Offer {
    pub(super) name: String,
    pub(super) remark: Option<&'static str>,
}

impl Picker {
    pub(super) fn new(
        field: &'static str,
        choices: Vec<Choice>,
        selection: &Selection,
        names: &Names,
        unmatched: &[Unmatched],
    ) -> Self {
        let known = known(field, names);
        let mut offers = Vec::new();
        for name in selection.ticked.iter().filter(|name| !known.contains(name)) {
            offers.push(Offer { name: name.clone(), remark: Some("on no page") });
        }
        let mut not_offered = 0;
        for (place, name) in known.into_iter().enumerate() {
            if place >= NAMES_OFFERED && !selection.ticked.contains(&name) {
                not_offered += 1;
                continue;
            }
            let is_guarded = field == "projects" && names.upstreams.iter().any(|upstream| upstream.as_str() == name);
            offers.push(Offer { name, remark: is_guarded.then_some("guarded server") });
        }
        let warnings = unmatched.iter().filter(|name| name.field == field).map(|name| name.warning.clone()).collect();
        Self { field, choices, selection: selection.clone(), offers, not_offered, warnings }
    }

    pub(super) fn label(&self, choice: &Choice) -> String {
        let field = self.field;
        match choice {
            Choice::All => format!("All {field}, and any that come later"),
            Choice::None => format!("No {field}"),
            Choice::Provider => format!("The {field} that their provider gives"),
            Choice::Named => format!("Only these {field}"),
        }
    }
}

/// Versions come newest first.
fn known(field: &str, names: &Names) -> Vec<String> {
    match field {
        "projects" => names.project_names().iter().map(ToString::to_string).collect(),
        "versions" => names.versions(&Limit::All).iter().rev().map(ToString::to_string).collect(),
        "languages" => names.languages(&Limit::All).iter().map(ToString::to_string).collect(),
        _ => names.groups(&Limit::All).iter().map(ToString::to_string).collect(),
    }
}
