//! What Fumadocs and Nextra both take from Next.js.

use regex::Regex;

use super::rewrites;
use super::survey::{Survey, with_trailing_slash};
use crate::script::{Script, Setting};

/// From `next.config.*`.
#[derive(Default)]
pub(super) struct NextSettings {
    pub(super) base_path: String,
    has_trailing_slash: bool,
    /// The routes that every request is sent on from.
    redirected: Vec<Regex>,
    /// The same as they are written, each with where it leads.
    pub(super) moved: Vec<(String, String)>,
}

impl NextSettings {
    pub(super) fn read(config: &Setting<'_>) -> Self {
        let redirects = config.get("redirects").items().into_iter();
        let unconditional =
            redirects.filter(|redirect| !redirect.get("has").is_set() && !redirect.get("missing").is_set());
        let unconditional: Vec<_> = unconditional.collect();
        Self {
            moved: unconditional
                .iter()
                .filter_map(|redirect| redirect.get("source").text().zip(redirect.get("destination").text()))
                .collect(),
            redirected: unconditional
                .iter()
                .filter_map(|redirect| rewrites::compile(redirect.get("source").text()?.trim_end_matches('/')))
                .filter(|source| !source.is_match(""))
                .collect(),
            base_path: config.get("basePath").address().unwrap_or_default(),
            has_trailing_slash: config.get("trailingSlash").flag() == Some(true),
        }
    }

    pub(super) fn redirects(&self, route: &str) -> bool {
        let path: String = route.split('/').filter(|name| !name.is_empty()).flat_map(|name| ["/", name]).collect();
        self.redirected.iter().any(|source| source.is_match(&path))
    }

    pub(super) fn route(&self, path: &str) -> String {
        with_trailing_slash(path, self.has_trailing_slash)
    }
}

/// The configuration, which a site exports through one wrapper or more.
pub(super) fn configuration<'s>(script: &'s Script<'_>) -> Setting<'s> {
    let wrapped = script.arguments_to(|name| name.ends_with("()"));
    [script.settings()]
        .into_iter()
        .chain(wrapped)
        .find(|argument| !argument.is_computed())
        .unwrap_or_else(|| script.settings())
}

/// A path without the folders that only group routes, as `(guides)` does.
pub(super) fn without_groups(path: &str) -> String {
    let is_group = |name: &str| name.starts_with('(') && name.ends_with(')');
    path.split('/').filter(|name| !is_group(name)).collect::<Vec<_>>().join("/")
}

/// Code that runs before each request can keep some readers from a page.
pub(super) fn report_middleware(survey: &Survey<'_>) {
    scopewell_page::patterns! {
        GUARDS = r"(?i)auth|session|clerk|password|token";
    }
    let stems = ["middleware", "src/middleware", "proxy", "src/proxy"].map(|stem| survey.path(stem));
    for file in stems.iter().flat_map(|stem| crate::script::javascript_names(stem)) {
        if let Some(word) = survey.tree.text(&file).ok().as_deref().and_then(|text| GUARDS.find(text)) {
            let place = survey.place_of(&file, word.as_str());
            survey.unknowns.may_hide(&place, "middleware", "this middleware, which seems to check who is asking,");
        }
    }
}
