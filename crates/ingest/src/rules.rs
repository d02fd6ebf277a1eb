//! The rules in `scopewell.toml` that give paths an audience or exclude them.

mod group_folders;
mod index;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use scopewell_page::paths::{self, Pattern};
use scopewell_page::{GROUP_PLACEHOLDER, RuleReach, RuleRecord, Warning};
use scopewell_scope::{Audience, Group, Language, Version};
use serde_json::{Map, Value};

use self::group_folders::GroupFolders;
use self::index::RuleIndex;
use crate::restriction::Restriction;

pub(crate) const EXCLUDED: &str = "scopewell.toml excludes it";
const NEEDS: &str = "each [[audience]] needs a `path`, and `groups`, `visibility`, `public` or `draft` unless every \
                     path has {group}";

/// All the rules of a tree, in their order.
pub(crate) struct Rules {
    pub(crate) all: Vec<Rule>,
    index: Option<RuleIndex>,
}

/// An audience for some paths.
pub(crate) struct Rule {
    file: String,
    path: String,
    /// The tree's folder that it applies in, and the way from its file down to the tree if it lies above.
    folder: String,
    way_down: Option<String>,
    target: Target,
    restriction: Restriction,
    has_matched: AtomicBool,
}

enum Target {
    /// A restriction holds at any depth, so that it covers every version and language. An opening does not.
    Paths {
        anywhere: Pattern,
        from_top: Pattern,
    },
    GroupFolders(GroupFolders),
}

/// How a rule applies to one file.
enum Match {
    Path {
        may_open: bool,
    },
    /// The groups whose folders hold the file, or why there is none.
    Groups(Result<Vec<Group>, String>),
}

impl Rules {
    pub(crate) fn new(all: Vec<Rule>) -> Self {
        Self { index: RuleIndex::of(&all), all }
    }
}

/// The rules that are for `file`, in their order, each with its position.
fn matching<'r>(rules: &'r Rules, file: &str) -> impl Iterator<Item = (usize, &'r Rule, Match)> {
    let candidates = match &rules.index {
        Some(index) => index.candidates(file),
        None => (0..rules.all.len()).collect(),
    };
    candidates.into_iter().filter_map(move |position| {
        let rule = rules.all.get(position)?;
        Some((position, rule, rule.find(file)?))
    })
}

/// Adds what the rules say of a file, or tells why it must be withheld.
pub(crate) fn apply(rules: &Rules, file: &str, restriction: &mut Restriction) -> Result<(), String> {
    let matches = matching(rules, file).map(|(_, rule, found)| (rule, found));
    add(matches.inspect(|(rule, _)| rule.has_matched.store(true, Ordering::Relaxed)), restriction)
}

/// What the rules would say of a file at this path. No rule counts as having matched a page by this.
pub(crate) fn restriction_of(rules: &Rules, path: &str) -> Result<Restriction, String> {
    let mut restriction = Restriction::default();
    add(matching(rules, path).map(|(_, rule, found)| (rule, found)), &mut restriction).map(|()| restriction)
}

fn add<'r>(matches: impl Iterator<Item = (&'r Rule, Match)>, restriction: &mut Restriction) -> Result<(), String> {
    let mut doubt = None;
    for (rule, found) in matches {
        match found {
            Match::Path { may_open } => restriction.add(&rule.restriction, may_open),
            Match::Groups(Ok(groups)) => {
                for group in &groups {
                    let mut own = rule.restriction.clone();
                    own.audience = group_folders::audience_for(group, &own.audience);
                    restriction.add(&own, false);
                }
            }
            Match::Groups(Err(cause)) => {
                restriction.audience = Audience::any_of(BTreeSet::new());
                doubt = Some(format!("`{}` gives each folder to the group of its name, and {cause}", rule.path));
            }
        }
    }
    match doubt {
        Some(cause) if restriction.unpublished.is_none() => Err(cause),
        _ => Ok(()),
    }
}

/// For each edition, which restricting rules matched its files, drafts and excluded ones too. A file that is reached
/// through a link is given under both its paths.
pub(crate) fn records<'a>(
    rules: &Rules,
    files: impl Iterator<Item = (&'a Version, &'a Language, [&'a str; 2])>,
) -> BTreeMap<(Version, Language), Vec<RuleRecord>> {
    let mut by_edition = BTreeMap::<(Version, Language), BTreeSet<&str>>::new();
    for (version, language, names) in files.filter(|_| !rules.all.is_empty()) {
        by_edition.entry((version.clone(), language.clone())).or_default().extend(names);
    }
    let records_for = |files: &BTreeSet<&str>| {
        let matches = files.iter().flat_map(|file| matching(rules, file));
        let matched: BTreeSet<_> = matches.map(|(position, ..)| position).collect();
        let numbered = rules.all.iter().enumerate();
        numbered.filter_map(|(position, rule)| rule.record_for(files, matched.contains(&position))).collect()
    };
    by_edition.into_iter().map(|(edition, files)| (edition, records_for(&files))).collect()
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
        excluded.unpublish_if(true, EXCLUDED);
        let mut restricted: Vec<_> = exclude.iter().map(|path| (path.as_str(), excluded.clone())).collect();
        for fields in audiences {
            let (named, restriction) = read_audience(fields)?;
            restricted.extend(named.into_iter().map(|path| (path, restriction.clone())));
        }
        let rule = |(path, restriction): (&str, Restriction)| {
            Ok(Rule {
                file: file.to_owned(),
                path: path.to_owned(),
                folder: folder.to_owned(),
                way_down: way_down.map(str::to_owned),
                target: Target::of(path)?,
                restriction,
                has_matched: AtomicBool::new(way_down.is_some()),
            })
        };
        restricted.into_iter().map(rule).collect()
    }

    /// So far.
    pub(crate) fn has_matched(&self) -> bool {
        self.has_matched.load(Ordering::Relaxed)
    }

    pub(crate) fn warning_if_unused(&self) -> Option<Warning> {
        (!self.has_matched()).then(|| Warning::new(&self.file, RuleRecord::message_if_unused(&self.path)))
    }

    fn restricts(&self) -> bool {
        !self.restriction.is_open() || matches!(self.target, Target::GroupFolders(_))
    }

    fn find(&self, file: &str) -> Option<Match> {
        let inside = [self.way_down.as_deref().unwrap_or_default(), file.strip_prefix(&self.folder)?].concat();
        // The path of Python source outside the tree climbs first.
        let inside = if file.starts_with("../") { paths::join("", &inside).unwrap_or(inside) } else { inside };
        // A rule for `plan.md` is for `plan.ar.md` too.
        let untranslated =
            format!("{}.{}", paths::without_extension(paths::without_extension(&inside)), paths::extension(&inside));
        match &self.target {
            Target::Paths { anywhere, from_top } => {
                let may_open = self.way_down.is_none() && from_top.covers(&inside);
                let narrows = || self.restricts() && (anywhere.covers(&inside) || anywhere.covers(&untranslated));
                (may_open || narrows()).then_some(Match::Path { may_open })
            }
            Target::GroupFolders(folders) => {
                folders.groups_of(&inside).or_else(|| folders.groups_of(&untranslated)).map(Match::Groups)
            }
        }
    }

    /// `None` for a rule that restricts nothing, or that belongs to another edition's folder.
    fn record_for(&self, files: &BTreeSet<&str>, matches_one: bool) -> Option<RuleRecord> {
        if !self.restricts() {
            return None;
        }
        let reach = if matches_one {
            RuleReach::Here
        } else if !self.has_matched() {
            RuleReach::Nowhere
        } else if files.range(self.folder.as_str()..).next().is_some_and(|file| file.starts_with(&self.folder)) {
            RuleReach::Elsewhere
        } else {
            return None;
        };
        let audience = match self.target {
            Target::Paths { .. } => self.restriction.audience.clone(),
            Target::GroupFolders(_) => Audience::members(),
        };
        Some(RuleRecord {
            file: self.file.clone(),
            path: self.path.clone(),
            audience: self.restriction.unpublished.is_none().then_some(audience),
            reach,
        })
    }
}

impl Target {
    fn of(path: &str) -> Result<Self, String> {
        if group_folders::has_placeholder(path) {
            return GroupFolders::new(path).map(Self::GroupFolders);
        }
        let glob = if paths::join("", path).is_some_and(|path| path.is_empty()) { "**" } else { path };
        Ok(Self::Paths { anywhere: Pattern::typed(glob, true)?, from_top: Pattern::typed(glob, false)? })
    }
}

/// The paths of one `[[audience]]` table, and what it says of them.
fn read_audience(fields: &Map<String, Value>) -> Result<(Vec<&str>, Restriction), String> {
    if let Some(key) =
        fields.keys().find(|key| !matches!(key.as_str(), "path" | "groups" | "visibility" | "public" | "draft"))
    {
        return Err(format!(
            "[[audience]] has no key `{key}`; its keys are path, groups, visibility, public and draft"
        ));
    }
    let mut restriction = Restriction::default();
    restriction.read(fields, &[])?;
    let written = fields.get("path").ok_or(NEEDS)?;
    let written = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
    let named: Vec<&str> = written.iter().map(Value::as_str).collect::<Option<_>>().ok_or(NEEDS)?;

    let all_name_groups = !named.is_empty() && named.iter().all(|path| group_folders::has_placeholder(path));
    if !all_name_groups && fields.len() == 1 {
        return Err(NEEDS.to_owned());
    }
    if !all_name_groups && group_folders::lists_placeholder(&restriction.audience) {
        return Err(format!("`groups` has {GROUP_PLACEHOLDER}, so every path of that [[audience]] needs it too"));
    }
    Ok((named, restriction))
}
