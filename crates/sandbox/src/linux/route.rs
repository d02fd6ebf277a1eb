//! Where a path really leads, and by way of what.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug)]
pub(super) struct Route {
    /// It has no link and no `..` in it. It need not exist.
    pub(super) real: PathBuf,
    /// Each link that was followed, at its own real path, with its text.
    pub(super) links: Vec<(PathBuf, PathBuf)>,
    /// Each folder that was left by `..`.
    left: Vec<PathBuf>,
}

impl Route {
    /// `path` is absolute.
    pub(super) fn to(path: &Path) -> Self {
        let mut route = Self { real: PathBuf::from("/"), links: Vec::new(), left: Vec::new() };
        let mut remaining: Vec<OsString> = path.iter().rev().map(Into::into).collect();
        while let Some(name) = remaining.pop() {
            if name == ".." {
                route.left.push(route.real.clone());
                route.real.pop();
            } else if name != "." {
                let next = route.real.join(name);
                match next.read_link() {
                    Ok(text) if route.links.len() < MAX_LINKS => {
                        remaining.extend(text.iter().rev().map(Into::into));
                        route.links.push((next, text));
                    }
                    _ => route.real = next,
                }
            }
        }
        route
    }

    /// The real paths of its links.
    pub(super) fn link_paths(&self) -> impl Iterator<Item = &Path> {
        self.links.iter().map(|(link, _)| link.as_path())
    }

    /// Whoever can replace one of these can make the path lead elsewhere.
    pub(super) fn stops(&self) -> impl Iterator<Item = &Path> {
        self.link_paths().chain(self.left.iter().map(PathBuf::as_path)).chain([self.real.as_path()])
    }
}
