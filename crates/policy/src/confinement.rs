//! A request's paths against the folders that a rule allows, and those that are denied.

use percent_encoding::percent_decode_str;
use scopewell_catalogue::snake_case;
use serde_json::Value;

use crate::argument_paths::rewrite;
use crate::decision::{Judge, Refusal};
use crate::denial::Denial;
use crate::paths::{Folder, Resolved, is_path_name};
use crate::pinned::Shape;
use crate::resolver::Resolver;
use crate::rule::Rule;

/// Where one request's paths may lead.
struct Bounds {
    /// Nothing where the rule has no `paths`.
    allowed: Option<Vec<Resolved>>,
    denied: Vec<Resolved>,
    /// To move or delete a folder is to do so to all that it holds.
    changes_folders: bool,
}

impl Judge<'_> {
    /// Each path argument is replaced by the path that was checked.
    pub(crate) fn confine_arguments(
        self,
        rule: &Rule,
        denials: &[&Denial],
        shape: &Shape,
        arguments: &mut Value,
    ) -> Result<(), Refusal> {
        if rule.paths.is_none() && denials.is_empty() {
            return Ok(());
        }
        let named = rule.path_arguments.iter().chain(denials.iter().flat_map(|denial| &denial.path_arguments));
        let given =
            arguments.as_object().into_iter().flatten().filter(|(_, value)| value.is_string() || value.is_array());
        let undeclared =
            given.map(|(name, _)| name).filter(|name| !shape.names.contains(*name) && is_path_name(&snake_case(name)));
        let places: Vec<_> = shape.path_fields.iter().chain(named).chain(undeclared).cloned().collect();
        let Some(first) = places.first() else { return Ok(()) };

        let outside = |place: &str| self.outside(rule, denials, place);
        let resolver = &mut Resolver::new(self.files);
        let bounds = self.bounds(rule, denials, !shape.is_read_only, resolver).ok_or_else(|| outside(first))?;
        let mut has_path = false;
        for place in &places {
            let mut check = |text: &str| {
                has_path = true;
                let path = Resolved::of_argument(text, resolver).filter(|path| bounds.admit(path))?;
                path.entry.into_os_string().into_string().ok()
            };
            rewrite(arguments, place, &mut check).ok_or_else(|| outside(place))?;
        }
        // With none, a server uses a default of its own.
        if has_path { Ok(()) } else { Err(outside(first)) }
    }

    /// Only a `file` URI names a path.
    pub(crate) fn is_confined_uri(self, rule: &Rule, denials: &[&Denial], uri: &str) -> bool {
        let Some(rest) = uri.strip_prefix("file:").filter(|_| rule.paths.is_some() || !denials.is_empty()) else {
            return true;
        };
        let path = percent_decode_str(rest.strip_prefix("//").unwrap_or(rest)).decode_utf8_lossy();
        let resolver = &mut Resolver::new(self.files);
        let path = Resolved::of_argument(&path, resolver).filter(|_| !uri.contains('?'));
        path.zip(self.bounds(rule, denials, false, resolver)).is_some_and(|(path, bounds)| bounds.admit(&path))
    }

    /// Nothing if it cannot be told where a denied folder is.
    fn bounds(
        self,
        rule: &Rule,
        denials: &[&Denial],
        changes_folders: bool,
        resolver: &mut Resolver<'_>,
    ) -> Option<Bounds> {
        let mut resolve = |folder: &Folder| folder.resolve(&self.principal, resolver);
        Some(Bounds {
            allowed: rule.paths.as_ref().map(|folders| folders.iter().filter_map(&mut resolve).collect()),
            denied: denials.iter().flat_map(|denial| &denial.paths).map(resolve).collect::<Option<_>>()?,
            changes_folders,
        })
    }

    /// One text for every cause, so that it says nothing of what is outside.
    fn outside(self, rule: &Rule, denials: &[&Denial], argument: &str) -> Refusal {
        let argument = scopewell_scope::plain_name(argument.trim_end_matches("[]"));
        let mut text = format!("`{argument}` must be an absolute path that you may use");
        if let Some(folders) = &rule.paths {
            let folders: Vec<_> = folders.iter().map(|folder| folder.text_for(&self.principal)).collect();
            text += &format!(", inside {}", folders.join(" or "));
        }
        if !denials.is_empty() {
            text += ", and not one that is denied";
        }
        Refusal::Forbidden(text)
    }
}

impl Bounds {
    fn admit(&self, path: &Resolved) -> bool {
        let is_denied = |denied: &Resolved| path.touches(denied) || (self.changes_folders && denied.touches(path));
        self.allowed.as_ref().is_none_or(|folders| path.is_inside(folders)) && !self.denied.iter().any(is_denied)
    }
}
