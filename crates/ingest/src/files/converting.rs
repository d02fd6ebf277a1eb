//! Files that are not text. Converting one is dear, so it is done only for a page that is going to be written.

use scopewell_convert::{Converted, Failure, Job, Link};
use scopewell_page::paths;
use xxhash_rust::xxh3::xxh3_128;

use super::{Files, SourceFile};
use crate::conversions::{Conversion, Conversions};

/// As much as is read to tell a page's language.
const SAMPLE_CHARS: usize = 2000;

scopewell_page::patterns! {
    NOT_PROSE = r"(?s)<pre\b.*?</pre>|<style\b.*?</style>|<script\b.*?</script>|<[^<>]*>|&#?\w+;";
}

impl Files<'_> {
    /// A file that `conversions` knows from the last reading is not converted.
    pub(crate) fn read_converted(
        &self,
        file: &str,
        job: fn(Vec<u8>) -> Job,
        conversions: &Conversions,
    ) -> Result<SourceFile, String> {
        let empty = self.source_of(file, String::new(), None)?;
        if empty.restriction.unpublished.is_some() {
            return Ok(empty);
        }
        let bytes = self.tree.page_bytes(file)?;
        let text_hash = xxh3_128(&bytes);
        let job = job(bytes);
        // A PDF that was misnamed `.docx` is read once it is renamed.
        let key = (std::mem::discriminant(&job), text_hash);
        match conversions.carry_over(key) {
            Some(Conversion::Done(sample)) => {
                return Ok(SourceFile { text_hash, sample: Some(sample), is_unconverted: true, ..empty });
            }
            Some(Conversion::Failed(reason)) => return Err(reason),
            None => {}
        }
        let Converted { title, html, doubts, images } = match job.convert(&self.processes, &mut |_| Link::default()) {
            Ok(converted) => converted,
            Err(Failure { reason, is_lasting }) => {
                if is_lasting {
                    conversions.add(key, Conversion::Failed(reason.clone()));
                }
                return Err(reason);
            }
        };
        let sample = sample_of(&html);
        conversions.add(key, Conversion::Done(sample.clone()));
        let images = images.into_iter().enumerate().map(|(position, bytes)| {
            self.images.embed(position.to_string(), format!("image-{}.png", position + 1), bytes)
        });
        let images = images.collect();
        let mut source = SourceFile { text_hash, doubts, images, sample: Some(sample), text: html, ..empty };

        // Such a title is often left over from a template, so the document's own heading comes first.
        let name = self.layout.conventions.exported(file).map_or(file, |exported| &exported.name);
        let title = title.filter(|title| !title.contains(['<', '{']));
        let title = title.unwrap_or_else(|| paths::without_extension(paths::split(name).1).replace(['<', '{'], ""));
        source.front_matter.0.insert("linkTitle".to_owned(), title.into());
        Ok(source)
    }
}

/// The first words of some HTML.
pub(super) fn sample_of(html: &str) -> String {
    let words = NOT_PROSE.split(html).flat_map(str::split_whitespace);
    words.flat_map(|word| word.chars().chain([' '])).take(SAMPLE_CHARS).collect()
}
