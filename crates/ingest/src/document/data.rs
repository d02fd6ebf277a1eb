//! JSON and YAML files that a page draws on, such as the parts of an OpenAPI description.

use scopewell_page::injection::warnings_in;
use serde_json::Value;

use super::Document;
use crate::front_matter::parse_data;

const MAX_DATA_FILES: usize = 100_000;
const MAX_DATA_BYTES: usize = 128 << 20;

#[derive(Default)]
pub(super) struct Spent {
    files: usize,
    bytes: usize,
}

impl Document<'_> {
    /// A data file that the page may show, and its path. `from` is the file that refers to it.
    pub(crate) fn data(&mut self, reference: &str, from: Option<&str>) -> Result<Option<(String, Value)>, String> {
        self.open_files.extend(from.map(str::to_owned));
        let found = self.shown_file(reference, false);
        self.open_files.truncate(self.open_files.len() - usize::from(from.is_some()));

        self.data_spent.files += 1;
        self.data_spent.bytes += found.as_ref().map_or(0, |(_, source)| source.text.len());
        if self.data_spent.files > MAX_DATA_FILES || self.data_spent.bytes > MAX_DATA_BYTES {
            return Err(format!("it refers to more than {MAX_DATA_FILES} files or {} MiB", MAX_DATA_BYTES >> 20));
        }
        let Some((file, source)) = found else {
            self.note_missing(reference);
            return Ok(None);
        };
        self.warnings.extend(warnings_in(&file, &source.text));
        let data = parse_data(&file, &source.text).map_err(|cause| format!("{file} cannot be read ({cause})"))?;
        Ok(Some((file, data)))
    }
}
