//! One entry of `sandbox.read` or `sandbox.write`, which stands for a path for each holder.

use std::ffi::OsStr;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, mkdirat, open, openat};
use rustix::io::Errno;
use scopewell_problem::Problem;

use super::route::Route;
use super::surroundings::Surroundings;
use crate::Holder;

const TENANT: &str = "{tenant}";
const USER: &str = "{user}";

pub(super) struct Place<'a> {
    text: &'a str,
    pub(super) is_writable: bool,
    /// The part that is the same for every holder.
    pub(super) base: Route,
    /// The names from the first that has a placeholder.
    rest: Vec<&'a str>,
}

impl<'a> Place<'a> {
    pub(super) fn new(text: &'a str, is_writable: bool, surroundings: &Surroundings) -> Result<Self, Problem> {
        let mut names = text.split('/').filter(|name| !["", "."].contains(name)).peekable();
        let mut base = surroundings.absolute(if text.starts_with('/') { "/" } else { "" });
        if text == "~" || text.starts_with("~/") {
            names.next();
            base.clone_from(&surroundings.home.real);
        }
        while let Some(name) = names.next_if(|name| !name.contains('{')) {
            base.push(name);
        }
        let place = Self { text, is_writable, base: Route::to(&base), rest: names.collect() };

        let real = &place.base.real;
        let fault = if text.is_empty() {
            Some(("is empty", "name a file or a folder"))
        } else if text.replace(TENANT, "").replace(USER, "").contains(['{', '}']) {
            Some(("has an unknown placeholder", "use {tenant} or {user}"))
        } else if place.rest.contains(&"..") {
            Some(("has `..` after a placeholder", "write the path without it"))
        } else if real.starts_with("/proc") || (real.starts_with("/dev") && !real.starts_with("/dev/shm")) {
            Some(("is in /proc or /dev, where a sandbox has its own", "leave it out"))
        } else {
            None
        };
        match fault {
            Some((fault, help)) => Err(Problem::new(format!("{place} {fault}"), help)),
            None => Ok(place),
        }
    }

    pub(super) fn has_placeholder(&self) -> bool {
        !self.rest.is_empty()
    }

    /// Whether the holder has each name that it needs.
    pub(super) fn belongs_to(&self, holder: &Holder<'_>) -> bool {
        let lacks = |placeholder, name: &str| self.text.contains(placeholder) && name.is_empty();
        !lacks(TENANT, holder.tenant) && !lacks(USER, holder.user)
    }

    pub(super) fn path_for(&self, holder: &Holder<'_>) -> Result<PathBuf, Problem> {
        let mut path = self.base.real.clone();
        for name in &self.rest {
            let name = name.replace(TENANT, holder.tenant).replace(USER, holder.user);
            if name.contains('/') || name == "." || name == ".." {
                return Err(Problem::new(format!("{self} cannot have {name:?} in it"), "rename it"));
            }
            if !name.is_empty() {
                path.push(name);
            }
        }
        Ok(path)
    }

    /// Whether a real path could be some holder's, or inside it.
    pub(super) fn may_hold(&self, path: &Path) -> bool {
        self.may_overlap(path) && path.iter().count() >= self.base.real.iter().count() + self.rest.len()
    }

    /// Whether a real path could be some holder's, or inside it, or around it.
    pub(super) fn may_overlap(&self, path: &Path) -> bool {
        match path.strip_prefix(&self.base.real) {
            Ok(below) => self.rest.iter().zip(below).all(|(pattern, name)| may_become(pattern, name)),
            Err(_) => self.base.real.starts_with(path),
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the sandbox's {} path {:?}", if self.is_writable { "write" } else { "read" }, self.text)
    }
}

/// It takes a placeholder to stand for anything, and so errs towards yes.
fn may_become(pattern: &str, name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    match (pattern.split_once('{'), pattern.rsplit_once('}')) {
        (Some((start, _)), Some((_, end))) => name.starts_with(start) && name.ends_with(end),
        _ => name == pattern,
    }
}

/// Makes a folder and its parents through no link, since a running server could plant one at any moment.
pub(super) fn make_folder(path: &Path) -> io::Result<()> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut folder = open("/", flags, Mode::empty())?;
    for name in path.iter().skip(1) {
        match mkdirat(&folder, name, Mode::RWXU) {
            Ok(()) | Err(Errno::EXIST) => folder = openat(&folder, name, flags, Mode::empty())?,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
