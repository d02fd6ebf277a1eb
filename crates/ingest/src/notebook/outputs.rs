//! What a cell's code printed or displayed, as it was saved.

use serde_json::value::RawValue;

use super::file::Bundle;
use super::hiding::{Hidden, SiteRules};
use scopewell_convert::IMAGE_SCHEME;

use super::{Block, Notebook, picture_in};

/// For each cell. Text that is printed in a row is one output.
const MAX_OUTPUTS: usize = 20;
const MAX_TEXT_LINES: usize = 100;
const MAX_TEXT_BYTES: usize = 8 << 10;
const MAX_MARKUP_BYTES: usize = 64 << 10;
const CUT_SHORT: &str = "(The rest of this output is left out.)";

scopewell_page::patterns! {
    TERMINAL_CODE = r"\x1B(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1B\n]*(?:\x07|\x1B\\)?|[ -/]*[0-~])?";
    /// A Markdown table has no merged cells, so such a frame is clearer as the text that pandas saves with it.
    SPANNED_FRAME = r#"(?s)<table[^>]*class="dataframe".*<th (?:row|col)span="#;
    /// A browser draws these, and the plain text beside them is only an object's name or state.
    DRAWN = r"\Aimage/|\Aapplication/(?:javascript|json|pdf|geo|vdom|vnd\.(?:jupyter|plotly|vega|bokeh|holoviews))";
}

impl Notebook {
    pub(super) fn add_outputs(&mut self, outputs: &[&RawValue], hidden: Hidden, filtered: &[String], site: &SiteRules) {
        let (mut printed, mut count) = (String::new(), 0);
        for json in outputs {
            let Some(output) = Bundle::parse(json) else {
                self.add(Block::Unread, "a damaged output");
                break;
            };
            let field = |name| output.text(name).unwrap_or_default();
            if field("output_type") == "stream" {
                let is_stderr = field("name") == "stderr" || field("stream") == "stderr";
                if !(if is_stderr { hidden.stderr } else { hidden.stdout }) {
                    printed.push_str(&field("text"));
                }
                continue;
            } else if !Hidden::by_metadata(&output.metadata(), &[], site, &[]).is_ok_and(|own| !own.outputs) {
                continue;
            }
            self.add_text(&std::mem::take(&mut printed), filtered);
            count += 1;
            if count > MAX_OUTPUTS {
                return self.add(Block::Markdown, CUT_SHORT);
            }
            match (field("output_type").as_str(), output.field("data").and_then(Bundle::parse)) {
                // Its traceback quotes other cells, which may be hidden.
                ("error" | "pyerr", _) => self.add_text(&format!("{}: {}", field("ename"), field("evalue")), &[]),
                (_, Some(data)) => self.add_display(&data),
                (_, None) => self.add_display(&output),
            }
        }
        self.add_text(&printed, filtered);
    }

    /// A person sees only one of its media types.
    fn add_display(&mut self, data: &Bundle<'_>) {
        let drawn = data.names().find(|name| DRAWN.is_match(name));
        if let Some(widget) = data.names().find(|name| name.starts_with("application/vnd.jupyter.widget")) {
            self.add(Block::Unread, widget);
        } else if let Some(picture) = picture_in(data) {
            let name = format!("output-{}.png", self.pictures.len() + 1);
            self.add(Block::Markdown, &format!("![Output]({IMAGE_SCHEME}{name})"));
            self.pictures.push((name, picture));
        } else if let Some(html) = data.text("text/html").filter(|html| !SPANNED_FRAME.is_match(html)) {
            self.add_html(&html);
            self.add(Block::Unread, drawn.unwrap_or_default());
        } else if let Some(markdown) = data.text("text/markdown").or_else(|| data.text("text/latex")) {
            // A part of it could lack the end of a comment.
            self.add(Block::Markdown, if markdown.len() > MAX_MARKUP_BYTES { CUT_SHORT } else { &markdown });
        } else if let Some(drawn) = drawn {
            self.add(Block::Unread, drawn);
        } else {
            self.add_text(&data.text("text/plain").unwrap_or_default(), &[]);
        }
    }

    fn add_html(&mut self, html: &str) {
        if html.len() <= MAX_MARKUP_BYTES {
            return self.add(Block::Html, html);
        }
        let start = html.split_at(html.floor_char_boundary(MAX_MARKUP_BYTES)).0;
        self.add(Block::Html, start.rsplit_once("</tr>").map_or(start, |(whole_rows, _)| whole_rows));
        self.add(Block::Markdown, CUT_SHORT);
    }

    fn add_text(&mut self, printed: &str, filtered: &[String]) {
        let plain = TERMINAL_CODE.replace_all(printed, "");
        let lines = plain.lines().map(as_last_drawn).filter(|line| !filtered.iter().any(|word| line.contains(word)));
        let (mut shown, mut is_cut) = (String::new(), false);
        for (number, line) in lines.enumerate() {
            let room = MAX_TEXT_BYTES.saturating_sub(shown.len());
            is_cut = number >= MAX_TEXT_LINES || line.len() > room;
            if number < MAX_TEXT_LINES {
                shown.extend([line.split_at(line.floor_char_boundary(room)).0.trim_end(), "\n"]);
            }
            if is_cut {
                break;
            }
        }
        self.add(Block::Output, &shown);
        if is_cut {
            self.add(Block::Markdown, CUT_SHORT);
        }
    }
}

/// A progress bar draws its line again and again, after a carriage return or backspaces.
fn as_last_drawn(line: &str) -> String {
    let mut drawn = String::new();
    for next in line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default().chars() {
        match next {
            '\u{8}' => drop(drawn.pop()),
            _ if next.is_control() && next != '\t' => {}
            _ => drawn.push(next),
        }
    }
    drawn
}
