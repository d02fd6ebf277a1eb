//! A path such as `customers/{group}`, which gives each folder to the group of its name.

use std::collections::BTreeSet;

use icu_normalizer::ComposingNormalizerBorrowed;
use scopewell_page::GROUP_PLACEHOLDER;
use scopewell_page::paths::Pattern;
use scopewell_scope::{Audience, Group};

pub(super) struct GroupFolders {
    /// The folder that holds the groups' folders, at any depth. `None` is the rule's own folder.
    parent: Option<Pattern>,
    /// What the rule is for inside each group's folder. `None` is everything.
    inside: Option<Pattern>,
}

impl GroupFolders {
    pub(super) fn new(path: &str) -> Result<Self, String> {
        let names: Vec<&str> = path.trim().split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
        let parts: Vec<&[&str]> = names.split(|name| name.eq_ignore_ascii_case(GROUP_PLACEHOLDER)).collect();
        let misplaced = || {
            format!(
                "in `{path}`, {GROUP_PLACEHOLDER} must stand once, for a whole folder, as in customers/{GROUP_PLACEHOLDER}"
            )
        };
        let [before, after] = parts.as_slice() else { return Err(misplaced()) };
        if before.iter().chain(after.iter()).any(|name| has_placeholder(name)) {
            return Err(misplaced());
        }
        let parent = if before.is_empty() { None } else { Some(Pattern::typed(&before.join("/"), true)?) };
        let is_everything = after.iter().all(|name| matches!(*name, "*" | "**"));
        let inside = if is_everything { None } else { Some(Pattern::typed(&after.join("/"), false)?) };
        Ok(Self { parent, inside })
    }

    /// The groups whose folders hold `file`, or why it has none. `None` if the rule is not for this file.
    pub(super) fn groups_of(&self, file: &str) -> Option<Result<Vec<Group>, String>> {
        let mut groups = Vec::new();
        let starts = [0].into_iter().chain(file.match_indices('/').map(|(slash, _)| slash + 1));
        for (folder, rest) in starts.map(|start| file.split_at(start)) {
            if !self.is_parent(folder.trim_end_matches('/')) {
                continue;
            }
            match rest.split_once('/') {
                Some((name, within)) if self.inside.as_ref().is_none_or(|inside| inside.covers(within)) => {
                    groups.push(group_named(name));
                }
                None if self.inside.is_none() && groups.is_empty() => {
                    return Some(Err("this file is in no such folder; move it, or exclude it".to_owned()));
                }
                _ => {}
            }
        }
        if groups.is_empty() { None } else { Some(groups.into_iter().collect()) }
    }

    fn is_parent(&self, folder: &str) -> bool {
        match &self.parent {
            Some(parent) => !folder.is_empty() && parent.is_match(folder),
            None => folder.is_empty(),
        }
    }
}

/// With spaces too, so that `{ group }` is refused and not taken for a glob that matches nothing.
pub(super) fn has_placeholder(path: &str) -> bool {
    path.to_ascii_lowercase().replace(' ', "").contains(GROUP_PLACEHOLDER)
}

pub(super) fn lists_placeholder(audience: &Audience) -> bool {
    matches!(audience, Audience::Members(sets) if sets.iter().flatten().any(|group| group.as_str() == GROUP_PLACEHOLDER))
}

/// The folder's group takes the placeholder's place in `groups`. Where that has none, a reader needs both.
pub(super) fn audience_for(group: &Group, written: &Audience) -> Audience {
    match written {
        Audience::Members(sets) if lists_placeholder(written) => {
            let filled =
                |listed: &Group| if listed.as_str() == GROUP_PLACEHOLDER { group.clone() } else { listed.clone() };
            Audience::Members(sets.iter().map(|set| set.iter().map(filled).collect()).collect())
        }
        _ => written.clone().and(Audience::any_of(BTreeSet::from([group.clone()]))),
    }
}

fn group_named(folder: &str) -> Result<Group, String> {
    // A group's name is trimmed, which would give this folder to the owners of another.
    if folder.trim() != folder {
        return Err(format!("`{folder}` begins or ends with a space; rename the folder"));
    }
    // macOS and Linux spell an accented file name differently.
    let name = ComposingNormalizerBorrowed::new_nfc().normalize(folder);
    name.parse().map_err(|error| format!("`{folder}` is no group's name ({error}); rename the folder"))
}
