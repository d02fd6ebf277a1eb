//! A Jupyter notebook becomes its settings and the blocks that a person is shown. What is hidden is dropped here, before
//! any page can draw on it.

mod directives;
mod divisions;
mod fields;
mod file;
mod hiding;
mod outputs;

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_convert::IMAGE_SCHEME;
use scopewell_page::paths;
use serde_json::Value;

use self::directives::Directives;
use self::divisions::Divisions;
use self::file::{Bundle, Cell, NotebookFile};
use self::hiding::Hidden;
pub(crate) use self::hiding::SiteRules;
use crate::front_matter::FrontMatter;

/// Begins each block's first line, and is in no block's text.
const BLOCK_MARK: char = '\u{1E}';
const PICTURE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

scopewell_page::patterns! {
    LANGUAGE_MAGIC = r"\A\s*%%(bash|html|javascript|js|latex|perl|ruby|sh|sql|R)\b";
    LANGUAGE_NAME = r"\A[\w+#-]{1,20}\z";
}

#[derive(Default)]
pub(crate) struct Notebook {
    pub(crate) front_matter: FrontMatter,
    /// What [`blocks_in`] reads.
    pub(crate) text: String,
    /// Each under the name that follows [`IMAGE_SCHEME`] in the text.
    pub(crate) pictures: Vec<(String, Vec<u8>)>,
    pub(crate) doubts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Block<'t> {
    Markdown,
    Rst,
    Html,
    /// With its language.
    Code(&'t str),
    Output,
    /// Its text names what only a build can show.
    Unbuilt,
    /// Its text is the type of an output that is not read.
    Unread,
}

pub(crate) fn is_notebook(file: &str) -> bool {
    paths::extension(file) == "ipynb"
}

/// Each block of a [`Notebook::text`], with its own text.
pub(crate) fn blocks_in(text: &str) -> impl Iterator<Item = (Block<'_>, &str)> {
    text.split(BLOCK_MARK).filter_map(|block| {
        let (kind, text) = block.split_once('\n')?;
        let kind = match kind {
            "m" => Block::Markdown,
            "r" => Block::Rst,
            "h" => Block::Html,
            "o" => Block::Output,
            "b" => Block::Unbuilt,
            "u" => Block::Unread,
            _ => Block::Code(kind.strip_prefix("c ")?),
        };
        Some((kind, text.trim_end_matches('\n')))
    })
}

impl Notebook {
    /// `ignored` are the fields that only look like restrictions.
    pub(crate) fn read(json: &[u8], site: &SiteRules, ignored: &[String]) -> Result<Self, String> {
        let NotebookFile { metadata, mut cells } = NotebookFile::parse(json)?;
        let mut notebook = Self { front_matter: fields::take_from(&mut cells, &metadata)?, ..Self::default() };
        let everywhere = site.everywhere.and(Hidden::in_every_cell(&metadata, &notebook.front_matter));
        let kernel = ["/language_info/name", "/kernelspec/language"].iter().find_map(|key| metadata.pointer(key));
        let is_nbdev = cells.iter().any(|cell| Directives::in_code(&cell.source).is_nbdev);
        let mut divisions = Divisions::default();
        for (number, cell) in (1..).zip(&cells) {
            let directives = match cell.cell_type.as_str() {
                "code" => Directives::in_code(&cell.source),
                _ => Directives::in_prose(&cell.source),
            };
            let hidden = match Hidden::by_metadata(&cell.metadata, &directives.tags, site, ignored) {
                Ok(hidden) => hidden.and(directives.hidden),
                Err(cause) => {
                    notebook.doubts.push(format!("left out cell {number}: {cause}"));
                    Hidden::ALL
                }
            };
            if cell.cell_type == "code" && !divisions.hide_what_follows() {
                notebook.add_code(cell, kernel, &directives, hidden.and(everywhere), site);
            } else if cell.cell_type != "code" {
                let shown = divisions.shown_in(&directives.rest);
                // nbdev drops a heading that ends in a dash.
                let is_dropped = is_nbdev && shown.starts_with('#') && shown.trim_end().ends_with(" -");
                if !hidden.input && !is_dropped {
                    notebook.add_prose(cell, number, shown);
                }
            }
        }
        let code = || cells.iter().filter(|cell| cell.cell_type == "code" && !cell.source.trim().is_empty());
        if site.runs_notebooks && code().next().is_some() && code().all(|cell| cell.outputs.is_empty()) {
            notebook.add(Block::Unbuilt, "code-cell");
        }
        Ok(notebook)
    }

    fn add_prose(&mut self, cell: &Cell<'_>, number: usize, mut text: String) {
        let raw_type = ["raw_mimetype", "format"].iter().find_map(|key| cell.metadata.get(key)?.as_str());
        match (cell.cell_type.as_str(), raw_type.unwrap_or_default()) {
            ("markdown", _) | ("raw", "text/markdown") => {
                // Each cell has names of its own for its attachments.
                if !cell.attachments.is_empty() {
                    text = text.replace(IMAGE_SCHEME, &format!("{IMAGE_SCHEME}{number}/"));
                }
                for (name, bundle) in &cell.attachments {
                    self.pictures.extend(picture_in(bundle).map(|bytes| (format!("{number}/{name}"), bytes)));
                }
                self.add(Block::Markdown, &text);
            }
            ("heading", _) => self
                .add(Block::Markdown, &format!("{} {}", "#".repeat(cell.level.clamp(1, 6)), text.replace('\n', " "))),
            ("raw", "text/restructuredtext" | "text/x-rst") => self.add(Block::Rst, &text),
            ("html", _) | ("raw", "text/html") => self.add(Block::Html, &text),
            // It is for one kind of export, or for none.
            ("raw", _) => {}
            _ => self.doubts.push(format!("left out cell {number}: its type is not known")),
        }
    }

    fn add_code(
        &mut self,
        cell: &Cell<'_>,
        kernel: Option<&Value>,
        directives: &Directives,
        hidden: Hidden,
        site: &SiteRules,
    ) {
        if directives.is_documented_by_build {
            self.add(Block::Unbuilt, "#| export");
        }
        if !hidden.input {
            let magic = LANGUAGE_MAGIC.captures(&directives.rest).and_then(|found| Some(found.get(1)?.as_str()));
            let stated = cell.metadata.pointer("/vscode/languageId").or(kernel).and_then(Value::as_str);
            let language = magic.or(stated).or(cell.language.as_deref()).filter(|name| LANGUAGE_NAME.is_match(name));
            self.add(Block::Code(&language.unwrap_or_default().to_lowercase()), &directives.rest);
        }
        if !hidden.outputs {
            self.add_outputs(&cell.outputs, hidden, &directives.filtered_words, site);
        }
    }

    fn add(&mut self, block: Block<'_>, text: &str) {
        let kind = match block {
            _ if text.trim().is_empty() => return,
            Block::Markdown => "m",
            Block::Rst => "r",
            Block::Html => "h",
            Block::Output => "o",
            Block::Unbuilt => "b",
            Block::Unread => "u",
            Block::Code(language) => &format!("c {language}"),
        };
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([BLOCK_MARK, '\0'], "");
        self.text.push(BLOCK_MARK);
        self.text.extend([kind, "\n", text.trim_matches('\n'), "\n\n"]);
    }
}

fn picture_in(bundle: &Bundle<'_>) -> Option<Vec<u8>> {
    let mut encoded = PICTURE_TYPES.iter().find_map(|media_type| bundle.text(media_type))?;
    encoded.retain(|next| !next.is_ascii_whitespace());
    BASE64_STANDARD.decode(encoded).ok()
}
