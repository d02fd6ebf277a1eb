mod pdf_pages;

use std::ops::Range;

use scopewell_scope::PagePath;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use self::pdf_pages::PdfPage;
use crate::derived::Derived;
use crate::listing::Listing;
use crate::markdown::{AnchorStyle, Heading, WrittenLink, links_in, outline};
use crate::origin::Origin;
use crate::text_index::TextIndex;

/// One page as readers get it. Its audience is kept apart, so that nothing in a page can depend on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub path: PagePath,
    pub title: String,
    pub description: Option<String>,
    /// Its author's `keywords` and `tags`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keywords: Vec<String>,
    /// Where a person opens it.
    pub url: Option<String>,
    /// A page that an earlier release stored has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Box<Origin>>,
    /// Without one, it stands in the folders of its path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<Box<Listing>>,
    pub headings: Vec<Heading>,
    /// The bytes of each admonition whose end is known, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callouts: Vec<Range<usize>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// In order. Only a page that was made from a PDF has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pdf_pages: Vec<PdfPage>,
    /// Markdown, without front matter.
    pub text: String,
    #[serde(skip)]
    pub(crate) derived: Derivations,
}

/// A page must not change once any of these has been asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Derivations {
    text_index: Derived<Box<TextIndex>>,
    links: Derived<Vec<WrittenLink>>,
    pub(crate) digest: Derived<[u8; 32]>,
    pub(crate) fingerprint: Derived<Option<i64>>,
}

/// A small picture that a page shows. Whoever may read the page may read it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Unique in its page.
    pub name: String,
    pub media_type: String,
    /// SHA-256, in hexadecimal.
    pub digest: String,
    /// Stored apart from the page, so empty once that is loaded again.
    #[serde(skip)]
    pub bytes: std::sync::Arc<[u8]>,
}

/// Stands between a page's path and an image's name. No page's path may hold it.
pub const IMAGE_SEPARATOR: &str = "/@images/";

impl Image {
    /// It has no name yet, but the extension for one.
    pub fn of(bytes: Vec<u8>) -> Option<(Self, &'static str)> {
        // SVG is left out: it is text that can hide instructions and hold scripts.
        let (media_type, extension) = match bytes.as_slice() {
            [0x89, b'P', b'N', b'G', ..] => ("image/png", "png"),
            [0xFF, 0xD8, 0xFF, ..] => ("image/jpeg", "jpg"),
            [b'G', b'I', b'F', b'8', ..] => ("image/gif", "gif"),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ("image/webp", "webp"),
            _ => return None,
        };
        let digest = hex::encode(Sha256::digest(&bytes));
        Some((Self { name: String::new(), media_type: media_type.to_owned(), digest, bytes: bytes.into() }, extension))
    }
}

impl Page {
    /// A page whose headings are those of its Markdown `text`.
    pub fn new(path: PagePath, title: String, text: String) -> Self {
        Self { title, ..Self::untitled(path, &text, AnchorStyle::Plain) }
    }

    pub fn untitled(path: PagePath, text: &str, anchors: AnchorStyle) -> Self {
        let (text, headings) = outline(text, anchors);
        let derived = Derivations::default();
        Self {
            path,
            title: String::new(),
            description: None,
            keywords: Vec::new(),
            url: None,
            origin: None,
            listing: None,
            headings,
            callouts: Vec::new(),
            images: Vec::new(),
            pdf_pages: Vec::new(),
            text,
            derived,
        }
    }

    /// Made at the first call and kept with the page, whose text must not change afterwards.
    pub fn text_index(&self) -> &TextIndex {
        self.derived.text_index.get_or(|| Box::new(TextIndex::of(&self.text)))
    }

    /// In order of offset. They are found at the first call and kept with the page.
    pub fn links(&self) -> &[WrittenLink] {
        self.derived.links.get_or(|| links_in(&self.text))
    }

    /// The bytes of the section with this anchor or heading, with its subsections.
    pub fn section(&self, name: &str) -> Option<Range<usize>> {
        let (given, name) = (name, name.trim_start_matches('#').trim());
        let folded = name.to_lowercase();
        let exact =
            [given, name].into_iter().find_map(|name| self.headings.iter().find(|heading| heading.anchor == name));
        let heading = exact.or_else(|| {
            let is_named = |text: &str| text.to_lowercase() == folded;
            self.headings.iter().find(|heading| is_named(&heading.anchor) || is_named(&heading.title))
        })?;
        let next = self.headings.iter().find(|next| next.offset > heading.offset && next.level <= heading.level);
        Some(heading.offset..next.map_or(self.text.len(), |next| next.offset))
    }
}

pub const MAX_DESCRIPTION_CHARS: usize = 500;
pub const MAX_KEYWORDS: usize = 50;
pub const MAX_KEYWORD_CHARS: usize = 100;
