//! The lock file: a catalogue and its source as indented JSON, for a person to read in a pull request.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use scopewell_mcp::Section;
use scopewell_page::invisible::reveal;
use serde_json::{Map, Value, json};

use crate::file::{cannot_read, read_text};
use crate::{Catalogue, Source, digest_of};

/// A lock with no source is still written in the first format, which every release reads.
const WITHOUT_SOURCE: &str = "scopewell-lock-1";
const WITH_SOURCE: &str = "scopewell-lock-2";

const EDITED: &str = "it was edited after it was pinned, since its digest no longer matches";

/// What was approved.
#[derive(Clone, Debug)]
pub struct Lock {
    pub catalogue: Catalogue,
    pub source: Option<Source>,
}

impl Lock {
    pub fn read(file: &Path) -> Result<Self, String> {
        Self::in_file(file, &read_text(file)?)
    }

    /// `text` has been read from `file`.
    pub fn in_file(file: &Path, text: &str) -> Result<Self, String> {
        Self::parse(text).map_err(|cause| cannot_read(file, &cause))
    }

    /// Whether `pin` wrote this text, whatever has been done to it since.
    pub fn is_marked_in(text: &str) -> bool {
        [WITHOUT_SOURCE, WITH_SOURCE].iter().any(|format| text.contains(&format!("\"{format}\"")))
    }

    pub fn to_text(&self) -> String {
        text_of(&self.catalogue, self.source.as_ref())
    }

    /// All at once, since a running guard may read it at any moment.
    pub fn write(&self, file: &Path) -> std::io::Result<()> {
        let partial = file.with_added_extension(format!("{}.partial", std::process::id()));
        std::fs::File::create_new(&partial)?
            .write_all(self.to_text().as_bytes())
            .and_then(|()| std::fs::rename(&partial, file))
            .inspect_err(|_| _ = std::fs::remove_file(&partial))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut saved: Map<String, Value> = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|error| format!("it is not a JSON object ({error})"))?;
        let catalogue = take_catalogue(&mut saved)?;
        let has_source = match (saved.get("format"), saved.get("digest")) {
            // A saved catalogue may have a `source` of its own, which is not ours to read.
            (None, None) if !saved.contains_key("source_digest") => return Ok(Self { catalogue, source: None }),
            (Some(format), _) if format != WITHOUT_SOURCE && format != WITH_SOURCE => {
                return Err(format!("its format is not {WITH_SOURCE}; a newer Scopewell may have written it"));
            }
            (format, Some(digest)) if *digest == catalogue.digest() => format.is_some_and(|own| own == WITH_SOURCE),
            _ => return Err(EDITED.to_owned()),
        };
        let source = match (saved.remove("source"), saved.get("source_digest")) {
            (None, None) if !has_source => None,
            (Some(source), Some(digest)) if has_source && *digest == source_digest(&catalogue, &source) => {
                Some(serde_json::from_value(source).map_err(|_| "its `source` is not a command or a URL")?)
            }
            _ => return Err("its source was edited after it was pinned, since its digest no longer matches".to_owned()),
        };
        Ok(Self { catalogue, source })
    }
}

impl Catalogue {
    /// A file's catalogue, and its text.
    pub fn read(file: &Path) -> Result<(Self, String), String> {
        let text = read_text(file)?;
        Ok((Lock::in_file(file, &text)?.catalogue, text))
    }

    /// A lock file that records no source.
    pub fn to_lock(&self) -> String {
        text_of(self, None)
    }

    /// A lock file, or a catalogue saved as an `initialize` result with its lists beside it.
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(Lock::parse(text)?.catalogue)
    }
}

fn take_catalogue(saved: &mut Map<String, Value>) -> Result<Catalogue, String> {
    if !saved.contains_key("initialize") && !saved.contains_key("tools") {
        return Err("it has neither `initialize` nor `tools`, so it is no catalogue".to_owned());
    }
    let mut lists: [Vec<Value>; 4] = Default::default();
    for (section, list) in Section::ALL.into_iter().zip(&mut lists) {
        *list = serde_json::from_value::<Option<_>>(saved.remove(section.field()).unwrap_or_default())
            .map_err(|_| format!("its `{}` is not a list", section.field()))?
            .unwrap_or_default();
    }
    let offered = saved.remove("offered").and_then(|offered| serde_json::from_value(offered).ok()).unwrap_or_default();
    let mut catalogue = Catalogue::new(saved.remove("initialize").unwrap_or_else(|| json!({})), offered, lists);
    catalogue.era = saved.remove("era").and_then(|era| serde_json::from_value(era).ok());
    Ok(catalogue)
}

/// Over the catalogue too, so that one lock's source cannot be pasted into another.
fn source_digest(catalogue: &Catalogue, source: &Value) -> String {
    digest_of(&json!([catalogue.digest(), source]))
}

fn text_of(catalogue: &Catalogue, source: Option<&Source>) -> String {
    let format = if source.is_some() { WITH_SOURCE } else { WITHOUT_SOURCE };
    let mut fields = vec![("format", format.into()), ("digest", catalogue.digest().into())];
    if let Some(source) = source.map(|source| json!(source)) {
        fields.push(("source_digest", source_digest(catalogue, &source).into()));
        fields.push(("source", source));
    }
    if let Some(era) = catalogue.era {
        fields.push(("era", json!(era)));
    }
    fields.push(("offered", json!(catalogue.offered)));
    fields.push(("initialize", catalogue.server.clone()));
    fields.extend(Section::ALL.map(|section| (section.field(), catalogue.items(section).into())));
    let text = format!("{:#}\n", Value::from_iter(fields));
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
