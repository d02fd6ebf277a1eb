//! A database that cannot be written, such as an investigator's copy.
//!
//! SQLite must write in order to read a journal, and so must a migration. So a working copy is opened in its place.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::{Access, access};
use rustix::io::Errno;

use super::{Reserve, ScratchFolder};
use crate::database::{Location, journal_of, open_private};
use crate::secret::Vault;
use crate::{Store, StoreError, StoreOptions};

impl Store {
    /// Whether there is an SQLite database here that this process may not write, or not keep a journal beside.
    pub fn is_read_only(database: &Path) -> bool {
        let Ok(database) = database.canonicalize() else { return false };
        let is_refused =
            |path: &Path| matches!(access(path, Access::WRITE_OK), Err(Errno::ROFS | Errno::ACCESS | Errno::PERM));
        is_refused(&database) || database.parent().is_some_and(is_refused)
    }

    /// Opens a working copy of `database`, in which nothing is recorded. The original stays as it is.
    pub fn open_copy(data_folder: &Path, database: &Path, options: StoreOptions) -> Result<Self, StoreError> {
        let secrets = data_folder.join("secret.key");
        File::open(&secrets).map_err(|error| StoreError::Refused {
            cause: format!("cannot read {}: {error}", secrets.display()),
            help: "copy the whole data folder, and name it with --data",
        })?;
        let database = database.canonicalize().map_err(StoreError::file(database))?;
        let folder = ScratchFolder::new_in(&std::env::temp_dir())?;
        let copy = folder.path().join("copy");
        let journal = &journal_of(&database);

        let before = [stamp_of(&database), stamp_of(journal)];
        copy_file(&database, &copy)?;
        if journal.exists() {
            copy_file(journal, &journal_of(&copy))?;
        }
        // A torn copy would look like a log that was tampered with.
        if before != [stamp_of(&database), stamp_of(journal)] {
            return Err(StoreError::Refused {
                cause: format!("{} is read-only here, and changed while it was read", database.display()),
                help: "run this as the user who may write it, or on a copy that nothing is writing",
            });
        }
        let mut store = Self::at(Location::Sqlite(copy), Vault::File(secrets), Reserve::default(), options)?;
        store.working_copy = Some(folder);
        Ok(store)
    }
}

/// The copy is for its owner alone, and can be written whatever the original's mode.
pub(crate) fn copy_file(original: &Path, copy: &Path) -> Result<(), StoreError> {
    let mut source = File::open(original).map_err(StoreError::file(original))?;
    std::io::copy(&mut source, &mut open_private(copy)?).map(drop).map_err(|error| StoreError::Refused {
        cause: format!("cannot copy {} to {}: {error}", original.display(), copy.display()),
        help: "check that it is a file, and that the temporary folder has room for it; TMPDIR names another",
    })
}

fn stamp_of(file: &Path) -> Option<(u64, SystemTime)> {
    let found = file.metadata().ok()?;
    Some((found.len(), found.modified().ok()?))
}
