//! What one of a form's limits is set to.

use std::collections::BTreeSet;

use scopewell_scope::Limit;
use serde_json::{Value, json};

use crate::browser::Browser;

/// It is a button of its own, so that no name can be taken for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    All,
    None,
    Provider,
    Named,
}

#[derive(Clone)]
pub(super) struct Selection {
    pub(super) choice: Choice,
    pub(super) ticked: BTreeSet<String>,
    /// More names, with commas between them.
    pub(super) typed: String,
}

impl Choice {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::None => "none",
            Self::Provider => "provider",
            Self::Named => "named",
        }
    }
}

impl Selection {
    pub(super) fn just(choice: Choice) -> Self {
        Self { choice, ticked: BTreeSet::new(), typed: String::new() }
    }

    pub(super) fn of<T: Ord + Clone + ToString>(limit: &Limit<T>, is_from_provider: bool) -> Self {
        match limit {
            _ if is_from_provider => Self::just(Choice::Provider),
            Limit::All => Self::just(Choice::All),
            Limit::Only(names) if names.is_empty() => Self::just(Choice::None),
            Limit::Only(names) => {
                Self { ticked: names.iter().map(T::to_string).collect(), ..Self::just(Choice::Named) }
            }
        }
    }

    /// Nothing, if the form says nothing of this limit. A choice that is not one of `choices` is taken for names.
    pub(super) fn posted(browser: &Browser, field: &str, choices: &[Choice]) -> Option<Self> {
        let boxes = format!("{field}_ticked");
        let ticked = browser.fields.iter().filter(|(name, _)| *name == boxes).map(|(_, value)| value.clone());
        let named = Self { choice: Choice::Named, ticked: ticked.collect(), typed: browser.text(field).to_owned() };
        let Some(chosen) = browser.field(&format!("{field}_choice")) else {
            return (!named.names().is_empty()).then_some(named);
        };
        let choice = choices.iter().copied().find(|choice| choice.as_str() == chosen);
        Some(Self { choice: choice.unwrap_or(Choice::Named), ..named })
    }

    /// Under another choice, the names are hidden and do not count.
    pub(super) fn names(&self) -> BTreeSet<&str> {
        if self.choice != Choice::Named {
            return BTreeSet::new();
        }
        let typed = self.typed.split([',', '،']).map(str::trim).filter(|name| !name.is_empty());
        self.ticked.iter().map(String::as_str).chain(typed).collect()
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.choice == other.choice && self.names() == other.names()
    }

    /// As an operation takes it.
    pub(super) fn to_json(&self) -> Value {
        if self.choice == Choice::All { Value::Null } else { json!(self.names()) }
    }

    /// Without the names that are not valid, which the operation refuses.
    pub(super) fn to_limit<T: Ord + Clone + std::str::FromStr>(&self) -> Limit<T> {
        Limit::all_unless_named(self.names().into_iter().filter_map(|name| name.parse().ok()))
    }
}
