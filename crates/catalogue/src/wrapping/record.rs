//! What is kept so that a file can be restored. It holds the file's secrets, and so is private and has no `Debug`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client_file::{ClientFile, unique_name, write_private};
use crate::configuration::Patch;
use crate::digest_of;
use crate::file::{cannot_read, read_text};

const FORMAT: &str = "scopewell-wrap-1";
const FILE: &str = "record.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    format: String,
    /// By the digest of each text that was written: the name of the copy of the text that it replaced.
    copies: BTreeMap<String, String>,
    /// By lock file, so that an entry is still known after it is renamed or moved.
    pub(super) entries: BTreeMap<String, WrappedEntry>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct WrappedEntry {
    pub(super) before: Value,
    pub(super) after: Value,
    pub(super) patch: Patch,
}

impl Record {
    /// An empty one, if the file has never been wrapped.
    pub(super) fn read(folder: &Path) -> Result<Self, String> {
        let file = folder.join(FILE);
        if !file.exists() {
            return Ok(Self { format: FORMAT.to_owned(), copies: BTreeMap::new(), entries: BTreeMap::new() });
        }
        // The library's error could quote a secret.
        let record = serde_json::from_str::<Self>(&read_text(&file)?).ok().filter(|record| record.format == FORMAT);
        let cause = "it is damaged, or a newer Scopewell wrote it; the copies of your file are beside it";
        record.ok_or_else(|| cannot_read(&file, cause))
    }

    pub(super) fn write(&self, folder: &Path) -> Result<(), String> {
        write_private(&folder.join(FILE), &format!("{:#}\n", json!(self)))
    }

    /// Copies `file`, which is about to be replaced by `wrapped`.
    pub(super) fn keep_copy(&mut self, file: &ClientFile, wrapped: &str) -> Result<PathBuf, String> {
        let name = name_of_copy(&file.configuration.text);
        let copy = file.folder.join(&name);
        write_private(&copy, &file.configuration.text)?;
        self.copies.insert(digest_of(&wrapped.into()), name);
        Ok(copy)
    }

    /// The text that `text` replaced, if it is just as it was written and its copy is whole.
    pub(super) fn text_before(&self, text: &str, folder: &Path) -> Option<String> {
        let name = self.copies.get(&digest_of(&text.into()))?;
        read_text(&folder.join(name)).ok().filter(|copy| name_of_copy(copy) == *name)
    }

    /// Whether a text that was replaced had this in it already.
    pub(super) fn has_copy_with(&self, part: &str, folder: &Path) -> bool {
        self.copies.values().any(|name| read_text(&folder.join(name)).is_ok_and(|copy| copy.contains(part)))
    }
}

/// After its content, so that no copy ever takes another's place.
fn name_of_copy(text: &str) -> String {
    unique_name("copy", text.as_bytes())
}
