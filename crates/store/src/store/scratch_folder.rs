//! Private folders for working copies of the database. None outlasts its process for long, however that ends.

use std::fs::{File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::database::open_private;
use crate::{Store, StoreError};

const PREFIX: &str = ".scopewell-scratch-";
/// The folder's process holds this file locked.
const LOCK: &str = "in-use";

static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// It is removed when it is dropped.
pub(crate) struct ScratchFolder {
    path: PathBuf,
    _lock: File,
}

impl ScratchFolder {
    /// It first removes those in `parent` whose processes have ended.
    pub(crate) fn new_in(parent: &Path) -> Result<Self, StoreError> {
        clear_abandoned(parent);
        let mut in_use = IN_USE.lock();
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(Permissions::from_mode(0o700));
        // Until it is locked, another process may take it for abandoned and remove it.
        loop {
            let folder = builder.tempdir_in(parent).map_err(StoreError::file(parent))?;
            let name = folder.path().join(LOCK);
            let lock = match open_private(&name) {
                Err(_) if !folder.path().exists() => continue,
                opened => opened?,
            };
            lock.lock().map_err(StoreError::file(&name))?;
            if name.exists() {
                let path = folder.keep();
                in_use.push(path.clone());
                return Ok(Self { path, _lock: lock });
            }
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        let mut in_use = IN_USE.lock();
        remove(&self.path);
        in_use.retain(|path| *path != self.path);
    }
}

impl Store {
    /// Removes this process's working copies, and ends it. It is for a signal, at which nothing would be dropped.
    pub fn exit_without_working_copies(code: i32) -> ! {
        // Kept to the end, so that no new one is made, and a thread that has lost its files cannot end the process first.
        let in_use = IN_USE.lock();
        for path in in_use.iter() {
            remove(path);
        }
        std::process::exit(code)
    }
}

/// Removes this user's scratch folders in `parent` that no process holds.
pub(crate) fn clear_abandoned(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
            && let Ok(lock) = open_private(&entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

/// Under another name, nothing that is still at work can add a file to it.
fn remove(folder: &Path) {
    let renamed = folder.with_added_extension("gone");
    let _ = std::fs::remove_dir_all(if std::fs::rename(folder, &renamed).is_ok() { &renamed } else { folder });
}
