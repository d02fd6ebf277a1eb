//! Which files Jekyll reads, and the values that its `defaults` give them.

use scopewell_page::paths;
use serde_json::{Map, Value};

use crate::generators::survey::{one_or_many, text_at, texts};
use crate::glob::{GlobRules, Globs};

#[rustfmt::skip]
const ALWAYS_EXCLUDED: [&str; 7] = [
    "gemfiles", "Gemfile", "node_modules", "vendor/bundle/", "vendor/cache/", "vendor/gems/", "vendor/ruby/",
];

/// `exclude` and `include`.
pub(super) struct EntryFilter {
    excluded: Patterns,
    included: Patterns,
}

/// Each is a glob, and also what a path may begin with.
struct Patterns {
    globs: Globs,
    prefixes: Vec<String>,
}

/// The weakest first.
pub(super) struct Defaults(Vec<Scoped>);

struct Scoped {
    path: String,
    /// Set for a path with a wildcard.
    globs: Option<Globs>,
    kind: Option<String>,
    values: Map<String, Value>,
}

impl Patterns {
    fn new<'a>(written: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let prefixes: Vec<_> = written.map(|pattern| pattern.trim_start_matches('/').to_owned()).collect();
        Ok(Self { globs: GlobRules::FNMATCH.compile(&prefixes)?, prefixes })
    }

    fn matches(&self, path: &str) -> bool {
        self.globs.matches(path) || self.prefixes.iter().any(|prefix| path.starts_with(prefix))
    }
}

impl EntryFilter {
    pub(super) fn read(config: &Value) -> Result<Self, String> {
        let included: Vec<_> = texts(config.get("include")).collect();
        let output = format!(
            "{}/",
            text_at(config, "/destination").unwrap_or("_site").trim_start_matches("./").trim_end_matches('/')
        );
        let excluded = texts(config.get("exclude")).chain(ALWAYS_EXCLUDED).chain([output.as_str()]);
        Ok(Self {
            excluded: Patterns::new(excluded.filter(|pattern| !included.contains(pattern)))?,
            included: Patterns::new(included.into_iter())?,
        })
    }

    /// Jekyll tests each folder on the way to a file, and then the file.
    pub(super) fn admits(&self, path: &str) -> bool {
        let admits_one = |path: &str| {
            let name = paths::split(path).1;
            let is_excluded = self.excluded.matches(path) || self.excluded.globs.matches(path.trim_end_matches('/'));
            !name.ends_with('.') && (self.included.matches(name) || !(is_excluded || is_special(name)))
        };
        let mut steps = paths::folders_around(path).filter(|folder| !folder.is_empty()).chain([path]);
        self.included.prefixes.iter().any(|file| file == path) || steps.all(admits_one)
    }

    /// In a collection, only the start of a file's path and its name are tested for special characters.
    pub(super) fn admits_in_collection(&self, collection: &str, inside: &str) -> bool {
        let is_excluded = self.excluded.matches(&format!("{collection}{inside}"));
        let name = paths::split(inside).1;
        self.included.matches(inside)
            || self.included.matches(name)
            || !(is_excluded || is_special(inside) || is_special(name))
    }
}

fn is_special(name: &str) -> bool {
    name.starts_with(['.', '_', '#', '~']) || name.ends_with('~')
}

impl Defaults {
    pub(super) fn read(config: &Value) -> Result<Self, String> {
        let mut all = Vec::new();
        for set in one_or_many(config.get("defaults")) {
            let path = text_at(set, "/scope/path").unwrap_or_default().trim_start_matches("./").trim_start_matches('/');
            let path = if path == "." { "" } else { path };
            let globs =
                path.contains('*').then(|| GlobRules::PICOMATCH.compile([path.trim_end_matches('/')])).transpose()?;
            let kind = text_at(set, "/scope/type").map(|kind| match kind {
                "page" | "post" | "draft" => format!("{kind}s"),
                other => other.to_owned(),
            });
            let values = set.get("values").and_then(Value::as_object).cloned().unwrap_or_default();
            all.push(Scoped { path: path.to_owned(), globs, kind, values });
        }
        all.sort_by_key(|scoped| (scoped.path.len(), scoped.kind.is_some()));
        Ok(Self(all))
    }

    /// `path` is the same as `whole_path`, without the folder of collections.
    pub(super) fn of(&self, kind: &str, whole_path: &str, path: &str) -> Vec<&Map<String, Value>> {
        let applies = |scoped: &&Scoped| {
            let is_inside =
                scoped.globs.as_ref().map_or_else(|| path.starts_with(&scoped.path), |globs| globs.covers(whole_path));
            is_inside && scoped.kind.as_ref().is_none_or(|own| own == kind)
        };
        self.0.iter().filter(applies).map(|scoped| &scoped.values).collect()
    }
}
