//! What one download of a site leaves for the next: each answer that pages came of, to ask whether it has changed, and
//! to stand in for it while the site fails.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use scopewell_egress::http::{HeaderMap, HeaderValue, header};
use scopewell_egress::{Fetched, without_secrets};
use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::xxh3_128;

/// Of one site's copies, compressed. They are one row of the database.
const MAX_BYTES: usize = 64 << 20;
/// Changes with the layout of a [`Record`], so that another release's is not misread.
const FORMAT: u128 = 1;

/// An answer as it is stored.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredAnswer {
    /// After any redirects, and without its query.
    pub(super) address: String,
    pub(super) content_type: String,
    etag: Option<String>,
    last_modified: Option<String>,
    deflated: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// By the hash of each link, which may be signed.
    answers: BTreeMap<u128, StoredAnswer>,
    /// No live page came of any other link.
    pub(super) is_complete: bool,
}

/// A download's answers, until it is known which of them pages come of.
#[derive(Default)]
pub(crate) struct Copies {
    /// Each link's hash, its answer unless that was over the limit, and its files. A list has none.
    gathered: Vec<(u128, Option<StoredAnswer>, Vec<String>)>,
    bytes: usize,
}

impl StoredAnswer {
    pub(super) fn of(reply: &Fetched) -> Self {
        let text = |name| Some(reply.headers.get(name)?.to_str().ok()?.to_owned());
        let time = |name| httpdate::parse_http_date(&text(name)?).ok();
        // A page that was fetched in the second of its last change may change again in that second.
        let is_settled = time(header::DATE).is_none_or(|now| time(header::LAST_MODIFIED) < Some(now));
        let mut deflated = Vec::new();
        // Reading from memory cannot fail.
        let _ = DeflateEncoder::new(reply.body.as_slice(), Compression::new(3)).read_to_end(&mut deflated);
        Self {
            address: without_secrets(&reply.url),
            content_type: text(header::CONTENT_TYPE).unwrap_or_default(),
            etag: text(header::ETAG),
            last_modified: text(header::LAST_MODIFIED).filter(|_| is_settled),
            deflated,
        }
    }

    pub(super) fn body(&self) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        DeflateDecoder::new(self.deflated.as_slice()).read_to_end(&mut body).ok().map(|_| body)
    }

    /// The headers that ask for an answer only if it is no longer this one.
    pub(super) fn conditions(&self) -> HeaderMap {
        let named = [(header::IF_NONE_MATCH, &self.etag), (header::IF_MODIFIED_SINCE, &self.last_modified)];
        named
            .into_iter()
            .filter_map(|(name, value)| Some((name, HeaderValue::from_str(value.as_ref()?).ok()?)))
            .collect()
    }

    /// Whether a 304 is about this answer. One from the end of a new redirect, or for an older file, is not.
    pub(super) fn is_confirmed_by(&self, reply: &Fetched) -> bool {
        let date = reply.headers.get(header::LAST_MODIFIED).and_then(|date| date.to_str().ok());
        let has_same_date = self.last_modified.is_some() && (date.is_none() || date == self.last_modified.as_deref());
        without_secrets(&reply.url) == self.address && (self.etag.is_some() || has_same_date)
    }
}

impl Record {
    /// `bytes` is what [`Copies::of_files`] gave, or anything else.
    pub(super) fn decode(bytes: &[u8]) -> Self {
        let intact = bytes.split_last_chunk().filter(|(body, last)| checksum(body) == **last);
        intact.and_then(|(body, _)| postcard::from_bytes(body).ok()).unwrap_or_default()
    }

    pub(super) fn answer_to(&self, link: &Url) -> Option<&StoredAnswer> {
        self.answers.get(&key_of(link))
    }
}

impl Copies {
    pub(super) fn add(&mut self, link: &Url, answer: StoredAnswer, files: Vec<String>) {
        let answer = Some(answer).filter(|answer| self.bytes + answer.deflated.len() <= MAX_BYTES);
        self.bytes += answer.as_ref().map_or(0, |answer| answer.deflated.len());
        self.gathered.push((key_of(link), answer, files));
    }

    /// What the next download is to be given once these files' pages are live. It has nothing of any other page.
    pub(crate) fn of_files(&self, published: &HashSet<&str>) -> Vec<u8> {
        let mut record = Record { answers: BTreeMap::new(), is_complete: true };
        for (key, answer, files) in &self.gathered {
            if files.is_empty() || files.iter().any(|file| published.contains(file.as_str())) {
                record.is_complete &= answer.is_some();
                record.answers.extend(answer.clone().map(|answer| (*key, answer)));
            }
        }
        let mut bytes = postcard::to_stdvec(&record).unwrap_or_default();
        bytes.extend(checksum(&bytes));
        bytes
    }
}

fn key_of(link: &Url) -> u128 {
    xxh3_128(link.as_str().as_bytes())
}

fn checksum(bytes: &[u8]) -> [u8; 16] {
    (xxh3_128(bytes) ^ FORMAT).to_le_bytes()
}
