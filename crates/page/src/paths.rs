//! Paths inside a tree, and patterns over them.

use globset::{GlobBuilder, GlobMatcher};

const BRACKETS: [char; 4] = ['[', ']', '{', '}'];

/// The folder that holds a file or a folder, and its own name.
pub fn split(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches('/');
    path.split_at(path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1))
}

/// The folders around `file`, the nearest first.
pub fn folders_around(file: &str) -> impl Iterator<Item = &str> {
    file.rmatch_indices('/').map(|(slash, _)| file.split_at(slash + 1).0).chain([""])
}

pub fn without_extension(file: &str) -> &str {
    match file.bytes().enumerate().rfind(|(_, byte)| matches!(byte, b'.' | b'/')) {
        Some((dot, b'.')) => file.split_at(dot).0,
        _ => file,
    }
}

pub fn extension(file: &str) -> String {
    file.split_at(without_extension(file).len()).1.trim_start_matches('.').to_ascii_lowercase()
}

/// `reference` as seen from `folder`, unless it leaves the tree.
pub fn join(folder: &str, reference: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in folder.split('/').chain(reference.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    Some(names.join("/"))
}

pub fn join_folder(folder: &str, reference: &str) -> Option<String> {
    join(folder, reference).map(|path| if path.is_empty() { path } else { path + "/" })
}

/// A glob that ignores letter case.
#[derive(Debug)]
pub struct Pattern(Vec<GlobMatcher>);

impl Pattern {
    pub fn new(glob: &str) -> Result<Self, String> {
        let mut builder = GlobBuilder::new(glob);
        let built = builder.case_insensitive(true).literal_separator(true).empty_alternates(true).build();
        built.map(|glob| Self(vec![glob.compile_matcher()])).map_err(|error| error.to_string())
    }

    /// A path as people type it, from the top of a folder or at any depth in it. Documents often have brackets in
    /// their names, so those also stand for themselves.
    pub fn typed(path: &str, at_any_depth: bool) -> Result<Self, String> {
        let path = path.trim().replace('\\', "/");
        let path = path.trim_start_matches("./").trim_matches('/');
        let glob = format!("{}{path}", if at_any_depth && !path.starts_with("**") { "**/" } else { "" });
        let mut pattern = Self::new(&glob)?;
        if glob.contains(BRACKETS) {
            let escape = |next: char| if BRACKETS.contains(&next) { format!("[{next}]") } else { next.to_string() };
            pattern.0.extend(Self::new(&String::from_iter(glob.chars().map(escape)))?.0);
        }
        Ok(pattern)
    }

    pub fn is_match(&self, path: &str) -> bool {
        self.0.iter().any(|glob| glob.is_match(path))
    }

    /// Whether it names `file`, with or without its extension, or a folder around it.
    pub fn covers(&self, file: &str) -> bool {
        let folders =
            folders_around(file).map(|folder| folder.trim_end_matches('/')).filter(|folder| !folder.is_empty());
        [file, without_extension(file)].into_iter().chain(folders).any(|path| self.is_match(path))
    }
}
