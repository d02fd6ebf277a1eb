//! What one reading of a source leaves for the next, so that a page whose file is unchanged is not written again.
//!
//! Every file is still read, and who may read each page is always worked out anew. Only the writing is remembered, and
//! only while nothing else that it could rest on has changed: this program, the options, the names of the files, the
//! pages' places, and each file that was read as a setting or for another page.
//!
//! A converted page rests on no other file, so it is kept whatever happens to those. A sample of its text is remembered
//! too, to place it by, so that it is not converted at all. So is the reason why a file cannot be converted.

use std::collections::{BTreeMap, HashMap};

use scopewell_page::{KeptPage, Warning};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::conversions::{Conversion, Conversions};
use crate::files::{Files, SourceFile};
use crate::format::Format;
use crate::hashing::{PROGRAM, hash_of};
use crate::options::Options;
use crate::placing::Placed;
use crate::render::{Outcome, RememberedPage};
use crate::tree::Consulted;

use rayon::prelude::*;

#[derive(Serialize, Deserialize)]
struct Record {
    /// Of all that was known before the first page was written.
    fingerprint: u128,
    /// The files that were read while pages were written.
    consulted: Vec<Consulted>,
    files: Vec<(u128, Vec<Remembered>)>,
    conversions: BTreeMap<u128, Conversion>,
}

/// An [`Outcome`], less a page's text and audience.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Remembered {
    Page(Box<RememberedPage>),
    Unpublished(Warning),
    Warning(Warning),
}

/// What a file in one place came to, under a hash of both.
pub(crate) type Note = (u128, Vec<Remembered>);

/// What still holds of the last reading.
pub(crate) struct Memory<'s> {
    files: &'s Files<'s>,
    fingerprint: u128,
    /// Of the part of that which a converted page rests on.
    converted_fingerprint: u128,
    known: HashMap<u128, Vec<Remembered>>,
    /// Otherwise only the converted pages in `known` count.
    holds: bool,
}

impl<'s> Memory<'s> {
    /// Call it once all is known that pages are written with. `last` is what [`Self::finish`] gave, or anything else.
    pub(crate) fn recall(last: &[u8], files: &'s Files<'s>, placed: &[Placed<'_>], options: &Options) -> Self {
        let (fingerprint, converted_fingerprint) = fingerprints(files, placed, options);
        let holds = |record: &Record| {
            record.fingerprint == fingerprint && record.consulted.par_iter().all(|file| files.tree.still_has(file))
        };
        let record = decode(last);
        let holds = record.as_ref().is_some_and(holds);
        if !holds {
            files.tree.take_consulted();
        }
        let known = record.into_iter().flat_map(|record| record.files).collect();
        Self { files, fingerprint, converted_fingerprint, known, holds }
    }

    /// Whether a file need not be written again.
    pub(crate) fn knows(&self, placed: &Placed<'_>, format: Format, source: &SourceFile) -> bool {
        self.find(placed, format, source).1.is_some()
    }

    /// A file's key, and what is known under it.
    fn find(&self, placed: &Placed<'_>, format: Format, source: &SourceFile) -> (u128, Option<&Vec<Remembered>>) {
        let converted = format.conversion().map(|_| self.converted_fingerprint);
        let key = hash_of((placed, source.text_hash, &source.restriction, converted));
        (key, self.known.get(&key).filter(|_| self.holds || converted.is_some()))
    }

    /// What was remembered of a file, or else what `write` gives.
    pub(crate) fn outcomes(
        &self,
        placed: &Placed<'_>,
        format: Format,
        source: &SourceFile,
        write: impl FnOnce() -> Vec<Outcome>,
    ) -> (Vec<Outcome>, Option<Note>) {
        // An API's description has restrictions inside it, which are found only as it is written.
        if format == Format::OpenApi || source.front_matter.text("openapi").is_some() {
            return (write(), None);
        }
        let (key, known) = self.find(placed, format, source);
        let Some(known) = known else {
            let outcomes = write();
            let note = outcomes.iter().map(|outcome| Remembered::of(outcome, placed)).collect();
            return (outcomes, Some((key, note)));
        };
        let outcomes = known.iter().cloned().map(|remembered| match remembered {
            Remembered::Page(page) => Outcome::Kept(source.restriction.audience_under(self.files.visibility), page),
            Remembered::Unpublished(reason) => Outcome::Unpublished(reason),
            Remembered::Warning(warning) => Outcome::Warning(warning),
        });
        (outcomes.collect(), Some((key, known.clone())))
    }

    /// What the next reading is to be given. It is empty if nothing may be remembered.
    pub(crate) fn finish(self, files: Vec<Note>, conversions: Conversions) -> Vec<u8> {
        if PROGRAM.is_none() || self.files.shows_timed_text() {
            return Vec::new();
        }
        let conversions = conversions.finish();
        let record =
            Record { fingerprint: self.fingerprint, consulted: self.files.tree.take_consulted(), files, conversions };
        let mut bytes = postcard::to_stdvec(&record).unwrap_or_default();
        bytes.extend(xxh3_128(&bytes).to_le_bytes());
        bytes
    }
}

impl Remembered {
    fn of(outcome: &Outcome, placed: &Placed<'_>) -> Self {
        match outcome {
            Outcome::Page(_, page) => Self::Page(Box::new(RememberedPage {
                kept: KeptPage::of(page, &placed.language),
                title: page.title.clone(),
                url: page.url.clone(),
            })),
            Outcome::Kept(_, page) => Self::Page(page.clone()),
            Outcome::Unpublished(reason) => Self::Unpublished(reason.clone()),
            Outcome::Warning(warning) => Self::Warning(warning.clone()),
        }
    }
}

/// `last` is as for [`Memory::recall`].
pub(crate) fn recall_conversions(last: &[u8]) -> Conversions {
    Conversions::after(decode(last).map(|record| record.conversions).unwrap_or_default())
}

fn decode(bytes: &[u8]) -> Option<Record> {
    let (body, checksum) = bytes.split_last_chunk()?;
    if xxh3_128(body).to_le_bytes() == *checksum { postcard::from_bytes(body).ok() } else { None }
}

/// For any page, and for a converted one.
fn fingerprints(files: &Files<'_>, placed: &[Placed<'_>], options: &Options) -> (u128, u128) {
    // The shared versions count through the pages' places.
    let Options {
        project,
        source,
        version,
        language,
        visibility,
        base_url,
        fetched,
        shared_versions: _,
        progress: _,
        lookout: _,
    } = options;
    let mut fetched = Vec::from_iter(fetched.iter().flatten());
    fetched.sort();
    let mut inherited = Vec::from_iter(&files.inherited);
    inherited.sort_by_key(|(file, _)| *file);
    let asked = (project, source, version, language, visibility.as_str(), base_url, fetched);
    let converted =
        hash_of((*PROGRAM, asked, files.layout.generator as u8, &files.layout.folder, &files.layout.site_url));
    (hash_of((converted, files.tree.names(), files.tree.take_consulted(), inherited, placed)), converted)
}
