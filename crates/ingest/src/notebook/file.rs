//! A notebook's JSON, in nbformat 4 or 3. Most of a large one is outputs, which are parsed only if they are shown.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

const MAX_CELLS: usize = 20_000;
/// Of one field of metadata. A larger one is a tool's state, such as that of widgets.
const MAX_FIELD_BYTES: usize = 16 << 10;

/// The names that nbformat 3 has for media types.
const OLD_NAMES: [(&str, &str); 8] = [
    ("text/plain", "text"),
    ("text/html", "html"),
    ("text/markdown", "markdown"),
    ("text/latex", "latex"),
    ("image/png", "png"),
    ("image/jpeg", "jpeg"),
    ("image/svg+xml", "svg"),
    ("application/javascript", "javascript"),
];

pub(super) struct NotebookFile<'j> {
    pub(super) metadata: Value,
    pub(super) cells: Vec<Cell<'j>>,
}

#[derive(Deserialize)]
struct Written<'j> {
    nbformat: u32,
    #[serde(default, deserialize_with = "metadata")]
    metadata: Value,
    #[serde(borrow)]
    cells: Option<Vec<&'j RawValue>>,
    #[serde(borrow, default)]
    worksheets: Vec<Worksheet<'j>>,
}

#[derive(Deserialize)]
struct Worksheet<'j> {
    #[serde(borrow)]
    cells: Vec<&'j RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Cell<'j> {
    pub(super) cell_type: String,
    #[serde(default, alias = "input", deserialize_with = "joined")]
    pub(super) source: String,
    #[serde(default, deserialize_with = "metadata")]
    pub(super) metadata: Value,
    #[serde(borrow, default)]
    pub(super) outputs: Vec<&'j RawValue>,
    #[serde(borrow, default)]
    pub(super) attachments: BTreeMap<String, Bundle<'j>>,
    /// In nbformat 3, a heading's.
    #[serde(default)]
    pub(super) level: usize,
    /// In nbformat 3.
    pub(super) language: Option<String>,
    /// In nbformat 3, where it is no part of the metadata.
    #[serde(default)]
    collapsed: bool,
}

/// An object whose fields are still to be parsed, such as an output in each of its media types.
#[derive(Default, Deserialize)]
pub(super) struct Bundle<'j>(#[serde(borrow)] BTreeMap<String, &'j RawValue>);

/// A text, or a list of its lines.
struct Joined;

impl<'j> NotebookFile<'j> {
    pub(super) fn parse(json: &'j [u8]) -> Result<Self, String> {
        let json = str::from_utf8(json).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
        let written: Written<'_> = serde_json::from_str(json.trim_start_matches('\u{FEFF}'))
            .map_err(|error| format!("it is not a notebook ({})", without_quotations(&error)))?;
        let listed = match (written.nbformat, written.cells) {
            (4, Some(cells)) => cells,
            (4, None) => return Err("it is not a notebook (it has no list of cells)".to_owned()),
            (3, _) => written.worksheets.into_iter().flat_map(|sheet| sheet.cells).collect(),
            (other, _) => return Err(format!("it is in nbformat {other}, and only 3 and 4 are read; save it again")),
        };
        if listed.len() > MAX_CELLS {
            return Err(format!("it has more than {MAX_CELLS} cells; split it"));
        }
        let mut cells = Vec::new();
        for (number, cell) in (1..).zip(listed) {
            let mut cell: Cell<'_> = serde_json::from_str(cell.get())
                .map_err(|_| format!("its cell {number} is not as nbformat describes one; save it again"))?;
            if cell.collapsed {
                cell.outputs.clear();
            }
            cells.push(cell);
        }
        Ok(Self { metadata: written.metadata, cells })
    }
}

impl<'j> Bundle<'j> {
    pub(super) fn parse(json: &'j RawValue) -> Option<Self> {
        serde_json::from_str(json.get()).ok()
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        joined(self.field(name)?).ok()
    }

    pub(super) fn field(&self, name: &str) -> Option<&'j RawValue> {
        let old_name = || OLD_NAMES.iter().find(|(new, _)| *new == name).map(|(_, old)| *old);
        self.0.get(name).or_else(|| self.0.get(old_name()?)).copied()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let new_name = |name: &str| OLD_NAMES.iter().find(|(_, old)| *old == name).map(|(new, _)| *new);
        self.0.keys().map(move |name| new_name(name).unwrap_or(name))
    }

    pub(super) fn metadata(&self) -> Value {
        self.field("metadata").and_then(|json| metadata(json).ok()).unwrap_or_default()
    }
}

/// A field that is too large becomes `true`, so that one which restricts still does.
fn metadata<'j, D: Deserializer<'j>>(json: D) -> Result<Value, D::Error> {
    let Bundle(fields) = Option::deserialize(json)?.unwrap_or_default();
    let parsed = |field: &RawValue| {
        let small = Some(field.get()).filter(|json| json.len() <= MAX_FIELD_BYTES);
        small.and_then(|json| serde_json::from_str(json).ok()).unwrap_or(Value::Bool(true))
    };
    Ok(Value::Object(fields.into_iter().map(|(key, field)| (key, parsed(field))).collect()))
}

fn joined<'j, D: Deserializer<'j>>(json: D) -> Result<String, D::Error> {
    json.deserialize_any(Joined).map(|text| if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}

impl<'j> Visitor<'j> for Joined {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a text or a list of lines")
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_seq<A: SeqAccess<'j>>(self, mut lines: A) -> Result<String, A::Error> {
        let mut text = String::new();
        while let Some(line) = lines.next_element::<String>()? {
            text.push_str(&line);
        }
        Ok(text)
    }
}

/// The parser quotes a value of the wrong type, which may be hidden text.
fn without_quotations(error: &serde_json::Error) -> String {
    let message = error.to_string();
    if message.contains('"') { format!("a field has the wrong type at line {}", error.line()) } else { message }
}
