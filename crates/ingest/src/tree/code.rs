//! Python source for an API reference. It alone may lie outside the tree, in the project around it.
//!
//! The path of such a file begins with `../`. It is never listed with the tree's files, so no include can reach it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scopewell_page::paths;

use super::{Consulted, TOOL_FOLDER_MARKS, Tree, is_ignored};
use crate::hashing::hash_of;

/// They mark the top of a Python project.
pub(crate) const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const MAX_LEVELS_IN_REPOSITORY: usize = 8;
const MAX_LEVELS_IN_PROJECT: usize = 3;

impl Tree {
    /// The top of the repository, or else of the nearest Python project, or else of the tree.
    fn project_top(&self) -> &Path {
        self.project_top.get_or_init(|| {
            let around = || [self.root.as_path()].into_iter().chain(self.folders_above());
            let is_project = |folder: &&Path| PROJECT_FILES.iter().any(|file| folder.join(file).is_file());
            let repository = around().take(MAX_LEVELS_IN_REPOSITORY + 1).find(|folder| folder.join(".git").exists());
            let top = repository.or_else(|| around().take(MAX_LEVELS_IN_PROJECT + 1).find(is_project));
            top.unwrap_or(&self.root).to_owned()
        })
    }

    /// Where a path lies on the disk, unless it leaves the project or goes through a folder that is never read.
    fn in_project(&self, path: &str) -> Option<PathBuf> {
        let top = self.project_top();
        let way_down = self.root.strip_prefix(top).ok()?.to_str()?;
        let place = top.join(paths::join(way_down, path)?);
        let shared = self.root.ancestors().find(|folder| place.starts_with(folder))?;
        let is_read = !place.strip_prefix(shared).ok()?.iter().any(is_ignored);
        is_read.then_some(place)
    }

    /// The same for a path outside the tree. A link is not followed, since rules for its target would be missed.
    fn outside(&self, path: &str) -> Option<PathBuf> {
        let place = self.in_project(path).filter(|place| !place.starts_with(&self.root))?;
        self.lookout.tell(&place);
        place.canonicalize().ok().filter(|real| *real == place)
    }

    /// The same for a file that may be read there: Python source, or the rules for it.
    pub(super) fn readable_outside(&self, file: &str) -> Option<PathBuf> {
        self.outside(file).filter(|place| (is_code(file) || is_rules(file)) && place.is_file())
    }

    /// The folder that `path` means from `folder`, by its one spelling.
    pub(crate) fn project_folder(&self, folder: &str, path: &str) -> Option<String> {
        let place = self.in_project(&format!("{folder}{path}")).filter(|_| !path.starts_with('/'))?;
        let (ups, shared) = self.root.ancestors().enumerate().find(|(_, outer)| place.starts_with(outer))?;
        Some("../".repeat(ups) + &paths::join_folder("", place.strip_prefix(shared).ok()?.to_str()?)?)
    }

    /// A folder and those around it up to the project's top, the nearest first.
    pub(crate) fn project_folders_around(&self, folder: &str) -> Vec<String> {
        std::iter::successors(Some(folder.to_owned()), |inner| self.project_folder(inner, "..")).collect()
    }

    pub(crate) fn has_code(&self, file: &str) -> bool {
        if !is_outside(file) {
            return self.look_for(file);
        }
        let is_there = self.outside(file).is_some_and(|place| place.is_file());
        self.note(Consulted::HasCode(file.to_owned(), is_there));
        is_there
    }

    /// The names of a folder's Python files, project files and rules, and of its folders with `/` after each.
    pub(crate) fn code_in(&self, folder: &str) -> BTreeSet<String> {
        let is_wanted = |name: &String| {
            name.ends_with('/') || is_code(name) || is_rules(name) || PROJECT_FILES.contains(&name.as_str())
        };
        if !is_outside(folder) {
            let inside = self.under(folder).filter_map(|file| file.strip_prefix(folder)?.split_inclusive('/').next());
            return BTreeSet::from_iter(inside).into_iter().map(str::to_owned).filter(is_wanted).collect();
        }
        let is_for_tools = |place: &PathBuf| TOOL_FOLDER_MARKS.iter().any(|mark| place.join(mark).exists());
        // Any name inside it has the folder itself watched.
        self.outside(&format!("{folder}__init__.py"));
        let entries = self.outside(folder).filter(|place| !is_for_tools(place)).and_then(|place| place.read_dir().ok());
        let names = entries.into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let slash = if entry.file_type().ok()?.is_dir() { "/" } else { "" };
            (!is_ignored(name.as_ref()) && name != "__pycache__").then(|| name + slash)
        });
        let names: BTreeSet<_> = names.filter(is_wanted).collect();
        self.note(Consulted::CodeIn(folder.to_owned(), hash_of(&names)));
        names
    }
}

pub(crate) fn is_outside(path: &str) -> bool {
    path.starts_with("../")
}

pub(crate) fn is_rules(file: &str) -> bool {
    paths::split(file).1.eq_ignore_ascii_case("scopewell.toml")
}

fn is_code(file: &str) -> bool {
    file.ends_with(".py") || file.ends_with(".pyi")
}
