//! The link targets and substitutions that a page defines, which hold wherever in it they stand.

use crate::document::{Document, scalar};
use crate::scanning::group;

/// How many of a page's includes are searched for definitions before it is written.
const MAX_INCLUDES_SEARCHED: usize = 20;

scopewell_page::patterns! {
    TARGET = r"(?m)^[ \t]*\.\. +_`?([^:`\n]+)`?:[ \t]*\n?[ \t]+(\S+)[ \t]*$";
    SUBSTITUTION = r"(?m)^[ \t]*\.\. +\|([^|\n]+)\| +([\w-]+):: *(.*(?:\n[ \t]+[^\s.:].*)*)";
    INCLUDE = r"(?m)^\.\. +include:: +(\S+)[ \t]*$";
    CHARACTER_CODE = r"(?i)\A(?:0x|x|\\x|u\+|u|\\u|&#x)([0-9a-f]+);?\z";
}

/// Gathers those of the site's configuration, and of the files that `text` includes.
pub(super) fn define_shared(text: &str, document: &mut Document<'_>) {
    for name in ["version", "release", "project"] {
        if let Some(value) = document.site_value(name).and_then(scalar) {
            document.rst.substitutions.insert(name.to_owned(), value);
        }
    }
    let settings = ["rst_prolog", "rst_epilog"].map(|name| document.site_value(name).and_then(|value| value.as_str()));
    for text in settings.into_iter().flatten().chain([text]) {
        for found in INCLUDE.captures_iter(text).take(MAX_INCLUDES_SEARCHED) {
            if let Some(included) = document.peek(group(&found, 1)) {
                define(&included, document);
            }
        }
        define(text, document);
    }
}

pub(super) fn define(text: &str, document: &mut Document<'_>) {
    for found in TARGET.captures_iter(text) {
        document.rst.targets.insert(group(&found, 1).to_lowercase(), group(&found, 2).to_owned());
    }
    for found in SUBSTITUTION.captures_iter(text) {
        let words = group(&found, 3).split_whitespace();
        let replacement = match group(&found, 2) {
            "replace" => words.collect::<Vec<_>>().join(" "),
            "unicode" => words.take_while(|word| *word != "..").map(character).collect(),
            _ => String::new(),
        };
        document.rst.substitutions.insert(group(&found, 1).to_owned(), replacement);
    }
}

fn character(code: &str) -> String {
    let number = match CHARACTER_CODE.captures(code) {
        Some(found) => u32::from_str_radix(group(&found, 1), 16).ok(),
        None => code.parse().ok(),
    };
    number.and_then(char::from_u32).map_or_else(|| code.to_owned(), String::from)
}
