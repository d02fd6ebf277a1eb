//! Reading a file that a person named.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The text of a lock file, a saved catalogue or a client's configuration. It may be a pipe, so read it once.
pub fn read_text(file: &Path) -> Result<String, String> {
    read_at_most(file, MAX_FILE_BYTES).map_err(|cause| cannot_read(file, &cause))
}

pub(crate) fn read_at_most(file: &Path, max_bytes: u64) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|opened| opened.take(max_bytes + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > max_bytes {
        return Err(format!("it is larger than {} MiB", max_bytes >> 20));
    }
    String::from_utf8(bytes).map_err(|_| "it is not in UTF-8".to_owned())
}

pub(crate) fn cannot_read(file: &Path, cause: &str) -> String {
    format!("cannot read {}: {cause}", file.display())
}
