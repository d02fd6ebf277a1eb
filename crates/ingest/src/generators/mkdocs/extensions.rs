//! The extensions and plugins that change a page's text.

use scopewell_page::paths;
use serde_json::Value;

use super::configuration::Configuration;
use crate::dialect::{CriticMode, Extensions, IncludeSyntax, SnippetBase, Snippets};
use crate::generators::survey::{Survey, flag_at, one_or_many, text_at, texts};

/// Each include's syntax, with the extensions and the plugins that add it.
const INCLUDES: [(IncludeSyntax, &[&str], &[&str]); 4] = [
    (IncludeSyntax::Starred, &["markdown_include_variants"], &[]),
    (IncludeSyntax::Banged, &["mdx_include", "markdown_include"], &[]),
    (IncludeSyntax::Snippet, &["pymdownx.snippets"], &["techdocs-core"]),
    (IncludeSyntax::Statement, &["zensical.extensions.macros"], &["include-markdown", "macros", "jinja2"]),
];

pub(super) fn read(config: &Configuration, survey: &Survey<'_>) -> Option<Extensions> {
    if config.file.is_empty() {
        return None;
    }
    let mut includes = Vec::new();
    for (syntax, extensions, plugins) in INCLUDES {
        if extensions.iter().any(|name| config.extension(name).is_some())
            || plugins.iter().any(|name| config.plugins(name).next().is_some())
        {
            includes.push(syntax);
        }
    }
    let marker = |key| Some(text_at(config.plugins("include-markdown").next()?, key)?.to_owned());
    if marker("/opening_tag").is_some_and(|tag| tag != "{%") {
        let place = survey.place_of(&config.file, "opening_tag");
        survey.unknowns.may_hide(&place, "opening_tag", "an include with another `opening_tag`");
    }
    let critic = match text_at(&config.extension("pymdownx.critic").unwrap_or_default(), "/mode") {
        Some("accept") => Some(CriticMode::Accept),
        Some("reject") => Some(CriticMode::Reject),
        _ => None,
    };
    Some(Extensions {
        includes,
        snippets: snippets(config, survey),
        include_markers: ["/start", "/end"].map(marker),
        critic,
    })
}

fn snippets(config: &Configuration, survey: &Survey<'_>) -> Snippets {
    let options = config.extension("pymdownx.snippets").unwrap_or_default();
    let here = Value::from(".");
    let written = options.get("base_path").unwrap_or(&here);
    let docs = text_at(&config.data, "/docs_dir").unwrap_or("docs");
    let (mut bases, mut from_top) = (Vec::new(), Vec::new());
    for base in if written.is_array() { one_or_many(Some(written)) } else { std::slice::from_ref(written) } {
        // Nothing is left of a bare `!relative`.
        let Some(base) = base.as_str() else {
            bases.push(SnippetBase::BesidePage);
            continue;
        };
        let path = base.replace("$config_dir", ".").replace("$docs_dir", docs);
        if path.split('/').any(|name| name.starts_with('.') && !matches!(name, "." | "..")) {
            let what = format!("{base}, since a name in it begins with a dot,");
            survey.unknowns.may_hide(&survey.place_of(&config.file, base), "base_path", &what);
        }
        bases.extend(paths::join(survey.folder, &path).map(SnippetBase::Path));
        // A plain path begins where MkDocs is run, which may be the top of the repository.
        if path == base && !survey.folder.is_empty() {
            from_top.extend(paths::join("", base).map(SnippetBase::Path));
        }
    }
    bases.extend(from_top);
    Snippets {
        bases,
        may_leave_base: flag_at(&options, "/restrict_base_path") == Some(false),
        appended: texts(options.get("auto_append")).map(str::to_owned).collect(),
    }
}
