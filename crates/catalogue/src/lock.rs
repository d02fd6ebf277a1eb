//! The lock file: a catalogue as indented JSON, for a person to read in a pull request.

use std::fmt::Write;

use scopewell_mcp::Section;
use scopewell_page::invisible::reveal;
use serde_json::{Map, Value, json};

use crate::Catalogue;

const FORMAT: &str = "scopewell-lock-1";

const MAX_FILE_BYTES: u64 = 256 << 20;

impl Catalogue {
    /// A file's catalogue, and its text.
    pub fn read(file: &std::path::Path) -> Result<(Self, String), String> {
        let text = if file.metadata().is_ok_and(|found| found.len() > MAX_FILE_BYTES) {
            Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
        } else {
            std::fs::read_to_string(file).map_err(|error| error.to_string())
        };
        text.and_then(|text| Ok((Self::parse(&text)?, text)))
            .map_err(|cause| format!("cannot read {}: {cause}", file.display()))
    }

    pub fn to_lock(&self) -> String {
        let head = [
            ("format", FORMAT.into()),
            ("digest", self.digest().into()),
            ("offered", json!(self.offered)),
            ("initialize", self.server.clone()),
        ];
        let lists = Section::ALL.map(|section| (section.field(), self.items(section).into()));
        let text = format!("{:#}\n", head.into_iter().chain(lists).collect::<Value>());
        // Escaped, so that whoever approves the file sees all that a model would read.
        text.chars().fold(String::new(), |mut escaped, next| {
            if next.is_ascii() || reveal(next.encode_utf8(&mut [0; 4])).len() == next.len_utf8() {
                escaped.push(next);
            } else {
                next.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(escaped, "\\u{unit:04x}"));
            }
            escaped
        })
    }

    /// A lock file, or a catalogue saved as an `initialize` result with its lists beside it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut saved: Map<String, Value> = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|error| format!("it is not a JSON object ({error})"))?;
        if !saved.contains_key("initialize") && !saved.contains_key("tools") {
            return Err("it has neither `initialize` nor `tools`, so it is no catalogue".to_owned());
        }
        let mut lists: [Vec<Value>; 4] = Default::default();
        for (section, list) in Section::ALL.into_iter().zip(&mut lists) {
            *list = serde_json::from_value::<Option<_>>(saved.remove(section.field()).unwrap_or_default())
                .map_err(|_| format!("its `{}` is not a list", section.field()))?
                .unwrap_or_default();
        }
        let offered =
            saved.remove("offered").and_then(|offered| serde_json::from_value(offered).ok()).unwrap_or_default();
        let catalogue = Self::new(saved.remove("initialize").unwrap_or_else(|| json!({})), offered, lists);
        match (saved.get("format"), saved.get("digest")) {
            (None, None) => Ok(catalogue),
            (Some(format), _) if format != FORMAT => {
                Err(format!("its format is not {FORMAT}; a newer Scopewell may have written it"))
            }
            (_, Some(digest)) if *digest == catalogue.digest() => Ok(catalogue),
            _ => Err("it was edited after it was pinned, since its digest no longer matches".to_owned()),
        }
    }
}
