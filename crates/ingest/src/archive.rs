//! A zip file that is named as a source. Its files are read where they are, and none is unpacked under its own name.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use scopewell_page::paths;
use zip::ZipArchive;

use crate::limits::{MAX_FILES, MAX_FOLDER_DEPTH};

const MAX_EXPANDED_BYTES: u64 = 16 << 30;
/// Pages are held in memory together, which attachments are not.
const MAX_TEXT_BYTES: u64 = 2 << 30;
/// It may expand to so many times its own size, and `FREE_BYTES` more. Text expands about five times.
const MAX_EXPANSION: u64 = 100;
const FREE_BYTES: u64 = 32 << 20;
const TEXT_EXTENSIONS: [&str; 12] =
    ["csv", "htm", "html", "json", "markdown", "md", "mdx", "rest", "rst", "txt", "yaml", "yml"];

pub(crate) struct Archive {
    /// The zip file's own.
    pub(crate) name: String,
    /// Itself, or the zip files that are all that it holds.
    parts: Vec<Mutex<ZipArchive<File>>>,
    /// Each file's part, and its position there.
    entries: BTreeMap<String, (usize, usize)>,
}

/// What an archive may still expand to.
struct Allowance {
    files: usize,
    bytes: u64,
    text_bytes: u64,
}

impl Archive {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|error| error.to_string())?;
        let size = file.metadata().map_err(|error| error.to_string())?.len();
        let bytes = size.saturating_mul(MAX_EXPANSION).saturating_add(FREE_BYTES).min(MAX_EXPANDED_BYTES);
        let mut allowance = Allowance { files: MAX_FILES, bytes, text_bytes: MAX_TEXT_BYTES };
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();

        let mut outer = Self { name: name.clone(), parts: Vec::new(), entries: BTreeMap::new() };
        outer.add_part(file, &mut allowance)?;
        if !outer.files().all(|file| paths::extension(file) == "zip") {
            return Ok(outer);
        }
        // Notion packs its export twice. A zip file any deeper is an attachment.
        let mut inner = Self { name, parts: Vec::new(), entries: BTreeMap::new() };
        for part in outer.files() {
            let mut copy = tempfile::tempfile().map_err(|error| format!("no temporary file can be made ({error})"))?;
            outer.copy(part, u64::MAX, &mut copy).map_err(|cause| format!("{part}: {cause}"))?;
            inner.add_part(copy, &mut allowance)?;
        }
        Ok(inner)
    }

    fn add_part(&mut self, file: File, allowance: &mut Allowance) -> Result<(), String> {
        let damaged = |error| format!("it is damaged, or is no zip file ({error})");
        let zip = ZipArchive::new(file).map_err(damaged)?;
        allowance.files =
            allowance.files.checked_sub(zip.len()).ok_or(format!("it holds more than {MAX_FILES} files"))?;
        for position in 0..zip.len() {
            let entry = zip.by_index_data(position).map_err(damaged)?;
            // macOS writes UTF-8 and does not say so.
            let written =
                str::from_utf8(entry.name_raw()).map(Into::into).or_else(|_| entry.name()).map_err(damaged)?;
            let name = checked_name(&written)?;
            if entry.is_symlink() {
                return Err(format!("{written:?} in it is a symbolic link"));
            } else if entry.encrypted() {
                return Err("it is encrypted".to_owned());
            }
            allowance.spend(&name, entry.size())?;
            let is_for_macos = |name: &str| matches!(name, "__MACOSX" | ".DS_Store") || name.starts_with("._");
            if !entry.is_dir() && !name.is_empty() && !name.split('/').any(is_for_macos) {
                self.entries.insert(name, (self.parts.len(), position));
            }
        }
        self.parts.push(Mutex::new(zip));
        Ok(())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        self.entries.contains_key(file)
    }

    pub(crate) fn read(&self, file: &str, most: u64) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        self.copy(file, most, &mut bytes).map(|()| bytes)
    }

    fn copy(&self, file: &str, most: u64, to: &mut impl std::io::Write) -> Result<(), String> {
        let found = self.entries.get(file).and_then(|(part, position)| Some((self.parts.get(*part)?, *position)));
        let (part, position) = found.ok_or("it is not in the tree")?;
        let mut part = part.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = part.by_index(position).map_err(|error| format!("it cannot be read ({error})"))?;
        // The limits were checked against the size that it claims.
        let size = entry.size();
        if size > most {
            return Err(format!("it is larger than {} MiB; split it", most >> 20));
        }
        match std::io::copy(&mut entry.take(size + 1), to) {
            Ok(copied) if copied == size => Ok(()),
            Ok(_) => Err("it is damaged, and does not have the size that it claims".to_owned()),
            Err(error) => Err(format!("it cannot be read ({error})")),
        }
    }
}

impl Allowance {
    fn spend(&mut self, file: &str, bytes: u64) -> Result<(), String> {
        let too_much = || {
            let most = MAX_EXPANDED_BYTES >> 30;
            format!("it expands to more than {MAX_EXPANSION} times its size, or to more than {most} GiB")
        };
        self.bytes = self.bytes.checked_sub(bytes).ok_or_else(too_much)?;
        if TEXT_EXTENSIONS.contains(&&*paths::extension(file)) {
            let too_much = || format!("its pages come to more than {} GiB", MAX_TEXT_BYTES >> 30);
            self.text_bytes = self.text_bytes.checked_sub(bytes).ok_or_else(too_much)?;
        }
        Ok(())
    }
}

fn checked_name(written: &str) -> Result<String, String> {
    let is_absolute = written.starts_with(['/', '\\']) || matches!(written.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    let escapes = (is_absolute && written != "/") || written.split(['/', '\\']).any(|name| name == "..");
    let name = paths::join("", written).filter(|_| !escapes);
    let name = name.ok_or_else(|| format!("the name {written:?} leads out of it"))?;
    if name.matches('/').count() > MAX_FOLDER_DEPTH {
        return Err(format!("a file in it is more than {MAX_FOLDER_DEPTH} folders deep"));
    }
    Ok(name)
}
