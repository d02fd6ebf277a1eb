//! What stands inside a paragraph.

use roxmltree::Node;

use super::fields::link_to;
use super::html::{Block, Marks, Span};
use super::look::Look;
use super::reading::{Place, Reading};
use super::xml;
use crate::sign_fonts::{SignFont, is_private_code};

/// A paragraph so far.
#[derive(Default)]
pub(super) struct Line {
    pub(super) spans: Vec<Span>,
    /// The text boxes that are anchored in it, which come after it.
    pub(super) boxes: Vec<Block>,
}

/// What is around a run.
#[derive(Clone, Copy)]
pub(super) struct Setting<'s> {
    pub(super) place: Place<'s>,
    /// What the paragraph's styles set.
    pub(super) look: Look,
    /// That of the text on the paragraph's baseline.
    pub(super) level_look: &'s Look,
    pub(super) link: Option<&'s str>,
}

impl Line {
    pub(super) fn push(&mut self, text: &str, marks: Marks, link: Option<&str>) {
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.image.is_none() && last.marks == marks && last.link.as_deref() == link => {
                last.text.push_str(text);
            }
            _ => self.spans.push(Span { text: text.to_owned(), marks, link: link.map(str::to_owned), image: None }),
        }
    }
}

impl Reading<'_> {
    pub(super) fn inline(&mut self, holder: Node<'_, '_>, setting: Setting<'_>, line: &mut Line) {
        for node in xml::content(holder) {
            match xml::name(node) {
                "r" => self.run(node, setting, line),
                "hyperlink" => {
                    let address = xml::attribute(node, "id").and_then(|id| setting.place.relations.address(id));
                    let link = address.and_then(|address| link_to(address, xml::attribute(node, "anchor")));
                    self.inline(node, Setting { link: link.as_deref(), ..setting }, line);
                }
                "fldSimple" => {
                    self.fields.begin();
                    self.fields.instruct(xml::attribute(node, "instr").unwrap_or_default());
                    self.fields.separate();
                    self.inline(node, setting, line);
                    self.fields.end();
                }
                "subDoc" => self.omit("a subdocument, which is a file of its own"),
                "" if matches!(xml::local_name(node), "oMath" | "oMathPara") => self.equation(node, setting, line),
                _ => {}
            }
        }
    }

    /// What a run and its character style set, and then its whole look.
    pub(super) fn looks(&self, run: Node<'_, '_>, setting: Setting<'_>) -> (Look, Look) {
        let properties = run.children().find(|child| xml::name(*child) == "rPr");
        let style = properties.and_then(|properties| self.styles.get(xml::value(properties, "rStyle")?));
        let (own, style) = (Look::of(run, self.theme), style.map(|style| style.look).unwrap_or_default());
        let mut whole = own.over(style.over_style(setting.look));
        if properties.is_some_and(|properties| properties.children().any(|change| xml::name(change) == "del")) {
            whole.is_hidden = Some(true);
        }
        (own.over(style), whole)
    }

    /// The look of the longest of the runs that are least raised or lowered. A whole paragraph may be shifted.
    pub(super) fn level_look(&self, paragraph: Node<'_, '_>, setting: Setting<'_>) -> Look {
        let runs = xml::content(paragraph).into_iter().filter(|node| xml::name(*node) == "r");
        let texts =
            runs.filter_map(|run| Some((self.looks(run, setting).1, xml::child(run, "t")?.text()?.trim().len())));
        let shift = |look: &Look| look.rise.unwrap_or(0.0).abs();
        let level = texts
            .filter(|(_, length)| *length > 0)
            .min_by(|(a, a_length), (b, b_length)| shift(a).total_cmp(&shift(b)).then(b_length.cmp(a_length)));
        level.map_or(setting.look, |(look, _)| look)
    }

    fn run(&mut self, run: Node<'_, '_>, setting: Setting<'_>, line: &mut Line) {
        let (own, look) = self.looks(run, setting);
        // A paragraph's style makes a heading or a quotation bold or slanted, which stresses no word in it.
        let marks = Marks {
            is_bold: own.is_bold == Some(true),
            is_italic: own.is_italic == Some(true),
            is_struck: look.is_struck == Some(true),
            is_code: look.is_monospaced == Some(true) && !self.styles.is_all_monospaced(),
            script: look.script_beside(setting.level_look),
        };
        for node in xml::content(run) {
            let text = match xml::name(node) {
                "t" => as_shown(&text_of(node).replace(['\n', '\r'], " "), look.sign_font.flatten()),
                "tab" | "ptab" => "\t".to_owned(),
                "br" | "cr" => "\n".to_owned(),
                "noBreakHyphen" => "-".to_owned(),
                "sym" => symbol(node).unwrap_or_default(),
                "fldChar" => {
                    if let Some(answer) = form_answer(node).filter(|answer| self.shows(answer, &look, setting.place)) {
                        line.push(answer, marks, None);
                    }
                    self.field_mark(node);
                    continue;
                }
                "instrText" => {
                    self.fields.instruct(&text_of(node));
                    continue;
                }
                _ if look.is_hidden == Some(true) || self.fields.hides_text() => continue,
                _ => {
                    self.object(node, setting, line);
                    continue;
                }
            };
            if self.shows(&text, &look, setting.place) {
                if text.contains(char::REPLACEMENT_CHARACTER) {
                    self.omit("a sign that is not known, such as a picture of Wingdings");
                }
                line.push(&text, marks, setting.link.or(self.fields.link()));
            }
        }
    }

    fn field_mark(&mut self, mark: Node<'_, '_>) {
        match xml::attribute(mark, "fldCharType") {
            Some("begin") => self.fields.begin(),
            Some("separate") => self.fields.separate(),
            Some("end") => self.fields.end(),
            _ => {}
        }
    }

    /// What a run holds besides text.
    fn object(&mut self, node: Node<'_, '_>, setting: Setting<'_>, line: &mut Line) {
        match xml::name(node) {
            name @ ("footnoteReference" | "endnoteReference") if let Some(id) = xml::attribute(node, "id") => {
                let number = self.note_number(if name == "footnoteReference" { "footnote" } else { "endnote" }, id);
                line.push(&format!("[^{number}]"), Marks::default(), None);
            }
            "ruby" if let Some(base) = xml::child(node, "rubyBase") => self.inline(base, setting, line),
            "drawing" | "pict" => self.drawing(node, setting, line),
            "object" => self.omit("an embedded object, such as a spreadsheet"),
            _ => {}
        }
    }
}

pub(super) fn text_of(node: Node<'_, '_>) -> String {
    node.children().filter(Node::is_text).filter_map(|text| text.text()).collect()
}

/// What a form's check box or list shows. Neither has a result as other fields do.
fn form_answer<'a>(mark: Node<'a, '_>) -> Option<&'a str> {
    let form = xml::child(mark, "ffData")?;
    if let Some(list) = xml::child(form, "ddList") {
        let chosen = xml::number(list, "result").or(xml::number(list, "default")).unwrap_or(0);
        return xml::attribute(list.children().filter(|entry| xml::name(*entry) == "listEntry").nth(chosen)?, "val");
    }
    let state = xml::child(form, "checkBox")?;
    Some(if xml::flag(state, "checked").or(xml::flag(state, "default")) == Some(true) { "☒" } else { "☐" })
}

/// A character that names its own font.
fn symbol(node: Node<'_, '_>) -> Option<String> {
    let character = char::from_u32(u32::from_str_radix(xml::attribute(node, "char")?, 16).ok()?)?;
    Some(as_shown(&character.to_string(), SignFont::named(xml::attribute(node, "font")?)))
}

/// A sign that is not known leaves a mark, so that `5 μg` never reads as `5 g`.
fn as_shown(text: &str, font: Option<SignFont>) -> String {
    let shown = |character| match font {
        Some(font) => font.shown_for(character),
        None => Some(character).filter(|character| !is_private_code(*character)),
    };
    text.chars().map(|character| shown(character).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
