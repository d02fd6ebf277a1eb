//! The rules in `scopewell.toml` that give paths an audience or exclude them.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Map, Value};

use crate::paths::{self, Pattern};
use crate::report::Warning;
use crate::restriction::Restriction;

/// An audience for some paths.
pub(crate) struct Rule {
    file: String,
    path: String,
    /// The tree's folder that it applies in, and the way from its file down to the tree if it lies above.
    folder: String,
    way_down: Option<String>,
    /// A restriction holds at any depth, so that it covers every version and language. An opening does not.
    anywhere: Pattern,
    from_top: Pattern,
    restriction: Restriction,
    has_matched: AtomicBool,
}

impl Rule {
    /// The rules of one file, from its `exclude` and its `[[audience]]` tables.
    pub(crate) fn all(
        file: &str,
        folder: &str,
        way_down: Option<&str>,
        exclude: &[String],
        audiences: &[Map<String, Value>],
    ) -> Result<Vec<Rule>, String> {
        let mut excluded = Restriction::default();
        excluded.unpublish_if(true, "scopewell.toml excludes it");
        let mut restricted: Vec<_> = exclude.iter().map(|path| (path.as_str(), excluded.clone())).collect();
        for fields in audiences {
            if let Some(key) =
                fields.keys().find(|key| !matches!(key.as_str(), "path" | "groups" | "visibility" | "public" | "draft"))
            {
                return Err(format!(
                    "[[audience]] has no key `{key}`; its keys are path, groups, visibility, public and draft"
                ));
            }
            let mut restriction = Restriction::default();
            restriction.read(fields, &[])?;
            let named =
                fields.get("path").map(|paths| paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice));
            let named = named
                .and_then(|paths| paths.iter().map(Value::as_str).collect::<Option<Vec<_>>>())
                .filter(|_| fields.len() > 1);
            let named =
                named.ok_or("each [[audience]] needs a `path`, and `groups`, `visibility`, `public` or `draft`")?;
            restricted.extend(named.into_iter().map(|path| (path, restriction.clone())));
        }
        let rule = |(path, restriction): (&str, Restriction)| {
            let glob = if paths::join("", path).is_some_and(|path| path.is_empty()) { "**" } else { path };
            Ok(Rule {
                file: file.to_owned(),
                path: path.to_owned(),
                folder: folder.to_owned(),
                way_down: way_down.map(str::to_owned),
                anywhere: Pattern::typed(glob, true)?,
                from_top: Pattern::typed(glob, false)?,
                restriction,
                has_matched: AtomicBool::new(way_down.is_some()),
            })
        };
        restricted.into_iter().map(rule).collect()
    }

    pub(crate) fn apply(&self, file: &str, restriction: &mut Restriction) {
        let Some(inside) = file.strip_prefix(&self.folder) else { return };
        let inside = [self.way_down.as_deref().unwrap_or_default(), inside].concat();
        // A rule for `plan.md` is for `plan.ar.md` too.
        let untranslated =
            format!("{}.{}", paths::without_extension(paths::without_extension(&inside)), paths::extension(&inside));
        let may_open = self.way_down.is_none() && self.from_top.covers(&inside);
        if may_open
            || (!self.restriction.is_open() && (self.anywhere.covers(&inside) || self.anywhere.covers(&untranslated)))
        {
            self.has_matched.store(true, Ordering::Relaxed);
            restriction.add(&self.restriction, may_open);
        }
    }

    pub(crate) fn warning_if_unused(&self) -> Option<Warning> {
        (!self.has_matched.load(Ordering::Relaxed))
            .then(|| Warning::new(&self.file, format!("`{}` matches no page; check its spelling", self.path)))
    }
}
