//! The folders and variables that a server starts with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scopewell_client::Program;
use scopewell_problem::Problem;

use super::route::Route;

pub(super) const TEMPORARY_FOLDER: &str = "/tmp";
/// For a user who has no home.
const SPARE_HOME: &str = "/home/sandbox";
const SPARE_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub(super) struct Surroundings {
    /// The working folder, where relative paths start.
    pub(super) folder: Route,
    /// The private home is at the real one's path, so that `~` names the same grants inside as outside.
    pub(super) home: Route,
    /// Besides the usual few that it inherits.
    pub(super) environment: BTreeMap<String, String>,
}

impl Surroundings {
    pub(super) fn of(program: &Program) -> Result<Self, Problem> {
        let folder = Path::new(".").join(program.folder.clone().unwrap_or_default());
        let folder = std::path::absolute(folder).map_err(|error| {
            Problem::new(format!("cannot find the working folder: {error}"), "start from a folder that exists")
        })?;
        let home = std::env::var("HOME").ok().filter(|home| can_be_home(Path::new(home)));
        let home = home.unwrap_or_else(|| SPARE_HOME.to_owned());

        let mut environment = BTreeMap::new();
        if program.environment.is_none() {
            let all = std::env::vars_os();
            environment.extend(all.filter_map(|(name, text)| name.into_string().ok().zip(text.into_string().ok())));
        }
        environment.insert("PATH".to_owned(), std::env::var("PATH").unwrap_or_else(|_| SPARE_PATH.to_owned()));
        environment.insert("HOME".to_owned(), home.clone());
        environment.insert("TMPDIR".to_owned(), TEMPORARY_FOLDER.to_owned());
        environment.extend(program.environment.iter().flatten().cloned());
        Ok(Self { folder: Route::to(&folder), home: Route::to(Path::new(&home)), environment })
    }

    pub(super) fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.real.join(path)
    }

    /// The folders of the server's `PATH`.
    pub(super) fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        self.environment.get("PATH").into_iter().flat_map(std::env::split_paths).map(|folder| self.absolute(folder))
    }
}

/// A service's user may have `/` or `/dev/null` instead.
fn can_be_home(path: &Path) -> bool {
    path.is_absolute() && path.parent().is_some() && (path.is_dir() || !path.exists())
}
