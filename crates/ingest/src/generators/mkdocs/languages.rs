//! The `i18n` plugin, whose languages are suffixes or folders.

use std::collections::BTreeMap;

use scopewell_page::language::{language_code, language_named};
use scopewell_scope::Language;
use serde_json::Value;

use crate::generators::survey::{LANGUAGE_NOT_BUILT, flag_at, text_at};
use crate::layout::Role;

scopewell_page::patterns! {
    /// The plugin takes any such name for a language, whether or not the site lists it.
    LOCALE = r"\A[a-z]{2}(?:(?:-[A-Za-z]{4})?(?:-[A-Z]{2})?|_[A-Z]{2})\z";
}

pub(super) struct Languages {
    /// Each with whether it is built.
    locales: BTreeMap<String, bool>,
    main: String,
    are_folders: bool,
}

impl Languages {
    pub(super) fn read(options: &Value) -> Self {
        let mut main = text_at(options, "/default_language").unwrap_or_default().to_owned();
        let mut locales = BTreeMap::new();
        // Before version 1, the plugin had a table where it now has a list.
        let listed: Vec<_> = match options.get("languages") {
            Some(Value::Array(all)) => all.iter().filter_map(|one| Some((text_at(one, "/locale")?, one))).collect(),
            Some(Value::Object(all)) => all.iter().map(|(name, one)| (name.as_str(), one)).collect(),
            _ => Vec::new(),
        };
        for (name, language) in listed {
            if flag_at(language, "/default") == Some(true) {
                name.clone_into(&mut main);
            }
            locales.insert(name.to_owned(), flag_at(language, "/build") != Some(false));
        }
        locales.insert(main.clone(), true);
        if let Some(only) = text_at(options, "/build_only_locale").filter(|only| locales.contains_key(*only)) {
            locales.iter_mut().for_each(|(name, is_built)| *is_built = name == only);
            only.clone_into(&mut main);
        }
        Self { locales, main, are_folders: text_at(options, "/docs_structure") == Some("folder") }
    }

    pub(super) fn main_language(&self) -> Option<Language> {
        language_named(&self.main)
    }

    pub(super) fn declared(&self) -> BTreeMap<String, Language> {
        self.locales.keys().filter_map(|name| Some((name.clone(), language_named(name)?))).collect()
    }

    /// The locale that a path names, and the path without it.
    fn split<'p>(&self, stem: &'p str) -> Option<(&'p str, &'p str)> {
        let (locale, rest) = if self.are_folders {
            stem.split_once('/')?
        } else {
            stem.rsplit_once('.').map(|(rest, last)| (last, rest))?
        };
        (self.locales.contains_key(locale) || LOCALE.is_match(locale)).then_some((locale, rest))
    }

    /// Why a file is not built, if it is not.
    pub(super) fn hiding(&self, stem: &str) -> Option<Role> {
        match self.split(stem)? {
            (locale, _) if self.locales.get(locale) == Some(&true) => None,
            (locale, _) if language_code(locale).is_some() => Some(LANGUAGE_NOT_BUILT),
            _ => Some(Role::LeftOut("the site takes part of its path for a language that it does not build")),
        }
    }

    /// What stands before a page's route, and the rest of its path.
    pub(super) fn route<'p>(&self, stem: &'p str) -> (String, &'p str) {
        match self.split(stem) {
            Some((locale, rest)) if locale != self.main => (format!("{locale}/"), rest),
            Some((_, rest)) => (String::new(), rest),
            None => (String::new(), stem),
        }
    }
}
