//! All of the file system that one process is shown, and the reasons to refuse it one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use scopewell_problem::Problem;
use serde::{Deserialize, Serialize};

use super::place::{Place, make_folder};
use super::program_files::ProgramFiles;
use super::route::Route;
use super::surroundings::{Surroundings, TEMPORARY_FOLDER};
use crate::{Holder, Sandbox};

/// SQLite keeps a part of a database in files beside it.
const PROTECTED_SUFFIXES: [&str; 4] = ["", "-wal", "-shm", "-journal"];

/// Where two are at one path, the later kind is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    /// A new folder that cannot be written.
    Empty,
    /// A new folder in memory, which is lost with the process.
    Private,
    Read,
    Write,
}

/// Each is at its real path, and a folder comes before what is in it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct View {
    pub(super) mounts: BTreeMap<PathBuf, Kind>,
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
}

impl Kind {
    /// Whether it shows the machine's own files.
    pub(super) fn is_shared(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }
}

impl View {
    pub(super) fn new(
        sandbox: &Sandbox,
        command: &[OsString],
        surroundings: &Surroundings,
        holder: &Holder<'_>,
        protected: &[PathBuf],
    ) -> Result<Self, Problem> {
        let read = sandbox.read.iter().map(|text| Place::new(text, false, surroundings));
        let write = sandbox.write.iter().map(|text| Place::new(text, true, surroundings));
        let places = read.chain(write).collect::<Result<Vec<_>, _>>()?;
        let protected = routes_of(protected);
        for place in &places {
            check_place(place, &places, &protected)?;
        }

        let mut view = Self::default();
        let files = ProgramFiles::of(command, surroundings)?;
        for lead in &files.leads {
            check_unchangeable(lead, &places)?;
        }
        let libraries = files.libraries.iter().filter(|library| writer_of(library.stops(), &places).is_none());
        for route in files.leads.iter().chain(libraries) {
            check_program_file(&route.real, &places, &protected)?;
            view.add(route, Kind::Read);
        }
        for place in &places {
            view.add_place(place, holder)?;
        }
        view.add(&surroundings.folder, Kind::Empty);
        view.add(&surroundings.home, Kind::Private);
        view.add_path(Path::new(TEMPORARY_FOLDER), Kind::Private);
        view.add_path(Path::new("/dev/shm"), Kind::Private);
        Ok(view.without_repeats())
    }

    fn add_place(&mut self, place: &Place<'_>, holder: &Holder<'_>) -> Result<(), Problem> {
        let kind = if place.is_writable { Kind::Write } else { Kind::Read };
        if !place.has_placeholder() {
            if let Err(error) = place.base.real.metadata() {
                return Err(Problem::new(format!("cannot open {place}: {error}"), "make it, or leave it out"));
            }
            self.add(&place.base, kind);
            return Ok(());
        }

        // In a private folder, a write to another holder's path would otherwise seem to work.
        self.add(&place.base, Kind::Empty);
        let path = place.path_for(holder)?;
        if !place.belongs_to(holder) {
            // The server may need the folder to exist, so it gets one that is nobody's.
            self.add_path(&path, if place.is_writable { Kind::Private } else { Kind::Empty });
            return Ok(());
        }
        if let Some(link) = Route::to(&path).link_paths().next() {
            return Err(planted(place, link));
        }
        if place.is_writable && !path.exists() {
            make_folder(&path).map_err(|error| {
                Problem::new(format!("cannot make {}: {error}", path.display()), "let this user write its parent")
            })?;
        }
        self.add_path(&path, if path.exists() { kind } else { Kind::Empty });
        Ok(())
    }

    fn add(&mut self, route: &Route, kind: Kind) {
        self.links.extend(route.links.iter().cloned());
        self.add_path(&route.real, kind);
    }

    fn add_path(&mut self, path: &Path, kind: Kind) {
        // The root is always a new folder.
        if path.parent().is_some() {
            let known = self.mounts.entry(path.to_owned()).or_insert(kind);
            *known = kind.max(*known);
        }
    }

    /// Leaves out what a shared folder already shows.
    fn without_repeats(self) -> Self {
        let mut view = Self::default();
        for (path, kind) in self.mounts {
            if view.shared_around(&path).is_none_or(|around| kind.is_shared() && kind != around) {
                view.mounts.insert(path, kind);
            }
        }
        view.links = self.links.into_iter().filter(|(link, _)| view.shared_around(link).is_none()).collect();
        view
    }

    /// The kind of the nearest shared folder above a path.
    pub(super) fn shared_around(&self, path: &Path) -> Option<Kind> {
        path.ancestors().skip(1).filter_map(|folder| self.mounts.get(folder).copied()).find(|kind| kind.is_shared())
    }
}

fn routes_of(protected: &[PathBuf]) -> Vec<Route> {
    let mut routes = Vec::new();
    for path in protected {
        let route = Route::to(path);
        for suffix in PROTECTED_SUFFIXES {
            let mut beside = route.clone();
            beside.real.as_mut_os_string().push(suffix);
            routes.push(beside);
        }
    }
    routes
}

/// A protected file is not hidden under a mount, since that falls away when `pin` or an editor replaces the file.
fn check_place(place: &Place<'_>, places: &[Place<'_>], protected: &[Route]) -> Result<(), Problem> {
    if let Some((link, _)) = writer_of(place.base.link_paths(), places) {
        return Err(planted(place, link));
    }
    let binary = std::env::current_exe().ok();
    let mut reached = protected.iter().map(|route| route.real.as_path()).find(|path| place.may_overlap(path));
    if place.is_writable && reached.is_none() {
        reached = protected.iter().flat_map(Route::stops).chain(binary.as_deref()).find(|stop| place.may_hold(stop));
    }
    match reached {
        Some(path) => Err(Problem::new(
            format!("{place} reaches {}, which is Scopewell's own", path.display()),
            "name a folder that is apart from Scopewell's files, or move those",
        )),
        None => Ok(()),
    }
}

/// A server that could rewrite its `#!` line would choose what it is shown next time.
fn check_unchangeable(lead: &Route, places: &[Place<'_>]) -> Result<(), Problem> {
    match writer_of(lead.stops(), places) {
        Some((path, place)) => Err(Problem::new(
            format!("{place} would let the server change its own program, {}", path.display()),
            "install the program outside the folders that it may write",
        )),
        None => Ok(()),
    }
}

fn check_program_file(path: &Path, places: &[Place<'_>], protected: &[Route]) -> Result<(), Problem> {
    let shown = path.display();
    if let Some(own) = protected.iter().find(|own| own.real.starts_with(path) || path.starts_with(&own.real)) {
        return Err(Problem::new(
            format!("the program needs {shown}, which reaches {}, which is Scopewell's own", own.real.display()),
            "keep the program and Scopewell's files in separate folders",
        ));
    }
    if let Some(place) = places.iter().find(|place| place.has_placeholder() && place.may_overlap(path)) {
        return Err(Problem::new(
            format!("the program needs {shown}, so {place} would not be one holder's alone"),
            "name a folder that is apart from the program",
        ));
    }
    Ok(())
}

/// The first of `paths` that some holder's process may change, and the place that lets it.
fn writer_of<'p, 'a>(
    mut paths: impl Iterator<Item = &'p Path>,
    places: &'a [Place<'a>],
) -> Option<(&'p Path, &'a Place<'a>)> {
    paths.find_map(|path| Some((path, places.iter().find(|place| place.is_writable && place.may_hold(path))?)))
}

fn planted(place: &Place<'_>, link: &Path) -> Problem {
    Problem::new(
        format!("{place} leads through the link {}, which a server could have made", link.display()),
        "remove the link, or name the folder that it leads to",
    )
}
