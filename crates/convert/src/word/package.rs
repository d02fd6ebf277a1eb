//! The zip file that holds a document's parts, and the relations between them.

use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::xml;

pub(super) const DAMAGED: &str = "it is damaged; save it again";
pub(super) const NOT_WORD: &str = "it is not a Word document, though its name says so";

const MAX_PART_BYTES: u64 = 128 << 20;
/// How both an encrypted document and one from before 2007 begin.
const COMPOUND_FILE: [u8; 8] = [0xD0, 0xCF, 0x11, 0xE0, 0xA1, 0xB1, 0x1A, 0xE1];

pub(super) struct Package<'b> {
    archive: ZipArchive<Cursor<&'b [u8]>>,
    /// By each part's name in lower case, since Word ignores letter case there.
    positions: HashMap<String, usize>,
}

/// What one part refers to, by id.
#[derive(Default)]
pub(super) struct Relations(BTreeMap<String, Relation>);

struct Relation {
    kind: String,
    /// An address if it is external, and otherwise a part's name.
    target: String,
    is_external: bool,
}

impl<'b> Package<'b> {
    pub(super) fn open(bytes: &'b [u8]) -> Result<Self, String> {
        if !bytes.starts_with(b"PK") {
            return Err(why_no_package(bytes).to_owned());
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| DAMAGED)?;
        let names =
            archive.file_names_raw().map(|name| String::from_utf8_lossy(name).replace('\\', "/").to_lowercase());
        let positions = names.zip(0..).collect();
        Ok(Self { archive, positions })
    }

    pub(super) fn main_part(&mut self) -> Result<String, String> {
        Ok(self.relations("")?.part_of_kind("officeDocument").ok_or(NOT_WORD)?.to_owned())
    }

    pub(super) fn has(&self, part: &str) -> bool {
        self.positions.contains_key(part)
    }

    /// `None` if it expands to more than `most` bytes.
    pub(super) fn bytes(&mut self, part: &str, most: u64) -> Result<Option<Vec<u8>>, String> {
        let position = *self.positions.get(part).ok_or(DAMAGED)?;
        let entry = self.archive.by_index(position).map_err(|_| DAMAGED)?;
        if entry.size() > most {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        entry.take(most + 1).read_to_end(&mut bytes).map_err(|_| DAMAGED)?;
        Ok((bytes.len() as u64 <= most).then_some(bytes))
    }

    pub(super) fn text(&mut self, part: &str) -> Result<String, String> {
        let too_large = || format!("it expands to more than {} MiB; split it", MAX_PART_BYTES >> 20);
        let bytes = self.bytes(part, MAX_PART_BYTES)?.ok_or_else(too_large)?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed { Err(DAMAGED.to_owned()) } else { Ok(text.into_owned()) }
    }

    pub(super) fn relations(&mut self, part: &str) -> Result<Relations, String> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let list = format!("{folder}_rels/{name}.rels");
        let mut relations = Relations::default();
        if !self.has(&list) {
            return Ok(relations);
        }
        let text = self.text(&list)?;
        let document = roxmltree::Document::parse(&text).map_err(|_| DAMAGED)?;
        for node in document.root_element().children() {
            let [Some(id), Some(kind), Some(target)] = ["Id", "Type", "Target"].map(|key| xml::attribute(node, key))
            else {
                continue;
            };
            let is_external = xml::attribute(node, "TargetMode") == Some("External");
            let target = if is_external { target.to_owned() } else { part_named(folder, target) };
            let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
            relations.0.insert(id.to_owned(), Relation { kind, target, is_external });
        }
        Ok(relations)
    }
}

impl Relations {
    pub(super) fn part_of_kind(&self, kind: &str) -> Option<&str> {
        let found = self.0.values().find(|relation| relation.kind == kind && !relation.is_external);
        found.map(|relation| relation.target.as_str())
    }

    pub(super) fn part(&self, id: &str) -> Option<&str> {
        self.0.get(id).filter(|relation| !relation.is_external).map(|relation| relation.target.as_str())
    }

    pub(super) fn address(&self, id: &str) -> Option<&str> {
        self.0.get(id).filter(|relation| relation.is_external).map(|relation| relation.target.as_str())
    }
}

fn part_named(folder: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in start.split('/').chain(target.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    names.join("/").to_lowercase()
}

fn why_no_package(bytes: &[u8]) -> &'static str {
    let has_stream = |name: &str| {
        let name: Vec<_> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
        bytes.starts_with(&COMPOUND_FILE) && bytes.windows(name.len()).any(|window| window == name)
    };
    if bytes.is_empty() {
        "it is empty"
    } else if has_stream("EncryptedPackage") {
        "it is encrypted; save a copy with no password or protection"
    } else if has_stream("WordDocument") {
        "it is in the format of Word 97-2003; save it as .docx"
    } else {
        NOT_WORD
    }
}
