//! The client's file on disk, and the names of what is kept for it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::configuration::Server;
use crate::file::{cannot_read, read_text};
use crate::{Configuration, digest_of};

/// With the digest after it, a name still fits a project's, which an upstream's must.
const MAX_NAME_CHARS: usize = 32;

pub(super) struct ClientFile {
    pub(super) configuration: Configuration,
    /// Past any symbolic link, which is thereby left in place.
    real_path: PathBuf,
    /// In the data folder, for this file alone.
    pub(super) folder: PathBuf,
}

impl ClientFile {
    pub(super) fn read(file: &Path, data: &Path) -> Result<Self, String> {
        let real_path = file.canonicalize().map_err(|error| cannot_read(file, &error.to_string()))?;
        if !real_path.is_file() {
            return Err(cannot_read(file, "it is no plain file"));
        }
        let configuration = Configuration::in_file(file, &read_text(file)?)?
            .ok_or_else(|| cannot_read(file, "it has no table of MCP servers"))?;
        let name = real_path.file_name().unwrap_or_default().to_string_lossy();
        let folder = data.join("wrapped").join(unique_name(&name, real_path.as_os_str().as_encoded_bytes()));
        Ok(Self { configuration, real_path, folder })
    }

    /// The guard names its upstream after this file, so the name too is unlike any other file's or project's.
    pub(super) fn lock_for(&self, server: &Server, locks: Option<&Path>) -> Result<String, String> {
        let identity = digest_of(&json!([self.folder.file_name().map(|name| name.to_string_lossy()), server.keys]));
        let name = unique_name(&server.name, identity.as_bytes());
        let lock = locks.unwrap_or(&self.folder).join(format!("{name}.lock.json"));
        lock.into_os_string().into_string().map_err(|_| "the path of its lock file is not in UTF-8".to_owned())
    }

    /// Any other run on this file waits until the result is dropped.
    pub(super) fn take_turn(&self) -> Result<File, String> {
        let take = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            let folder = File::open(&self.folder)?;
            folder.lock().map(|()| folder)
        };
        take().map_err(|error| cannot_write(&self.folder, &error))
    }

    pub(super) fn check_unchanged(&self) -> Result<(), String> {
        let Configuration { file, text, .. } = &self.configuration;
        if file.canonicalize().is_ok_and(|now| now == self.real_path) && read_text(&self.real_path)? == *text {
            return Ok(());
        }
        Err(format!("{} was changed meanwhile, so it is left as it is; close its client and try again", file.display()))
    }

    /// All at once, with the same owner and mode, and only if it is still as it was read.
    pub(super) fn replace(&self, text: &str) -> Result<(), String> {
        let prepare = || {
            let (draft, old) = (draft_of(&self.real_path, text)?, fs::metadata(&self.real_path)?);
            fchown(draft.as_file(), Some(old.uid()), Some(old.gid()))?;
            draft.as_file().set_permissions(old.permissions()).map(|()| draft)
        };
        let draft = prepare().map_err(|error| cannot_write(&self.real_path, &error))?;
        self.check_unchanged()?;
        draft.persist(&self.real_path).map(drop).map_err(|failure| cannot_write(&self.real_path, &failure.error))
    }
}

/// All at once, and for its owner alone.
pub(super) fn write_private(file: &Path, text: &str) -> Result<(), String> {
    let write = || Ok(draft_of(file, text)?.persist(file)?);
    write().map(drop).map_err(|error| cannot_write(file, &error))
}

/// A private file beside `file`, which is removed if it is dropped.
fn draft_of(file: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut draft = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all().map(|()| draft)
}

pub(super) fn cannot_write(file: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", file.display())
}

/// As much of `name` as is safe in any path, and then a digest of `identity`.
pub(super) fn unique_name(name: &str, identity: &[u8]) -> String {
    let start: String = name.to_lowercase().chars().take(MAX_NAME_CHARS).collect();
    let digest: String = hex::encode(Sha256::digest(identity)).chars().take(12).collect();
    let words = start.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words.chain([digest.as_str()])).join("-")
}
