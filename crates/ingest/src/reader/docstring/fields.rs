//! Sphinx's fields, such as `:param name:`, gathered into lists.

use std::collections::HashMap;

use super::{Item, PARAMETERS, Section, items};

const OTHER_PARAMETERS: &str = "Other parameters";
const ORDER: [&str; 6] = [PARAMETERS, OTHER_PARAMETERS, "Attributes", "Returns", "Yields", "Raises"];

#[derive(Default)]
pub(super) struct Fields {
    items: Vec<(&'static str, Item)>,
    /// By the list and the name that each is for.
    types: HashMap<(&'static str, String), String>,
}

impl Fields {
    /// Takes a field, if it is one of those that describe an object.
    pub(super) fn add(&mut self, field: &str, first: &str, more: &[&str]) -> bool {
        let (word, argument) = field.split_once(' ').unwrap_or((field, ""));
        let (kind, name) = argument.trim().rsplit_once(' ').unwrap_or(("", argument));
        let (list, is_type) = match word {
            "meta" => return true,
            "param" | "parameter" | "arg" | "argument" => (PARAMETERS, false),
            "type" | "paramtype" if !name.is_empty() => (PARAMETERS, true),
            "key" | "keyword" | "kwarg" | "kwparam" => (OTHER_PARAMETERS, false),
            "kwtype" => (OTHER_PARAMETERS, true),
            "var" | "ivar" | "cvar" => ("Attributes", false),
            "vartype" => ("Attributes", true),
            "return" | "returns" => ("Returns", false),
            "rtype" => ("Returns", true),
            "yield" | "yields" => ("Yields", false),
            "ytype" => ("Yields", true),
            "raise" | "raises" | "except" | "exception" => ("Raises", false),
            _ => return false,
        };
        if is_type {
            let words: Vec<_> =
                [first].iter().chain(more).map(|line| line.trim()).take_while(|line| !line.starts_with("..")).collect();
            self.types.insert((list, name.to_owned()), words.join(" ").trim().to_owned());
        } else if list == "Raises" {
            self.items.push((list, items::named(argument, "", first, more)));
        } else {
            self.items.push((list, items::named(name, kind, first, more)));
        }
        true
    }

    pub(super) fn into_sections(mut self) -> Vec<Section> {
        for (list, item) in &mut self.items {
            if let Some(kind) = self.types.remove(&(*list, item.name.clone())) {
                item.kind = kind;
            }
        }
        // A result may have only its type.
        for list in ["Returns", "Yields"] {
            let kind = self.types.remove(&(list, String::new()));
            self.items.extend(kind.map(|kind| (list, Item { kind, ..Item::default() })));
        }
        let mut sections = Vec::new();
        for list in ORDER {
            let items: Vec<_> = self.items.extract_if(.., |(own, _)| *own == list).map(|(_, item)| item).collect();
            sections.extend((!items.is_empty()).then_some(Section::Items(list, items)));
        }
        sections
    }
}
