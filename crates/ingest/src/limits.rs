//! How large a source may be.

pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
/// For a file that is not text, such as a PDF.
pub(crate) const MAX_DOCUMENT_BYTES: u64 = 128 << 20;
pub(crate) const MAX_FILES: usize = 500_000;
/// How many folders may stand between the named one and a file.
pub(crate) const MAX_FOLDER_DEPTH: usize = 32;
/// In one publish, counting a page once for each version and language.
pub const MAX_PAGES: usize = 200_000;
