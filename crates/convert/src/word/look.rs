//! How a run of text looks, and whether a person can see it at all.

use roxmltree::Node;

use super::colour::{Colour, Theme};
use super::xml;
use crate::sign_fonts::SignFont;

const LEAST_POINTS: f32 = 3.0;
/// Word's size for text that is given none.
const USUAL_POINTS: f32 = 10.0;
/// In ems. Text of full size is often nudged by less.
const LEAST_SCRIPT_SHIFT: f32 = 0.16;
const TWIPS_IN_A_POINT: f32 = 20.0;
const LEAST_WIDTH_PERCENT: f32 = 20.0;
/// Of 100,000.
const MOST_TRANSPARENCY: usize = 90_000;
const MONOSPACED_FONTS: [&str; 7] =
    ["courier", "consolas", "menlo", "monaco", "lucida console", "cascadia", "inconsolata"];

/// What one style, or a run itself, sets. For a colour, `Some(None)` sets none or the automatic one.
#[derive(Clone, Copy, Default)]
pub(super) struct Look {
    pub(super) is_hidden: Option<bool>,
    pub(super) is_bold: Option<bool>,
    pub(super) is_italic: Option<bool>,
    pub(super) is_struck: Option<bool>,
    pub(super) is_monospaced: Option<bool>,
    /// `sup`, `sub` or nothing.
    script: Option<&'static str>,
    /// In points above the baseline.
    pub(super) rise: Option<f32>,
    pub(super) sign_font: Option<Option<SignFont>>,
    /// Its table's row or its frame is too low to show it.
    pub(super) is_cut_off: bool,
    /// Its paragraph's lines are too low to show it, unless they grow to fit.
    has_flat_lines: Option<bool>,
    do_lines_grow: Option<bool>,
    is_transparent: Option<bool>,
    is_squeezed: Option<bool>,
    /// Word has a second size for Arabic and other complex scripts.
    is_complex: Option<bool>,
    points: Option<f32>,
    complex_points: Option<f32>,
    colour: Option<Option<Colour>>,
    highlight: Option<Option<Colour>>,
    shading: Option<Option<Colour>>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Sight {
    Visible,
    /// It is marked as hidden.
    Hidden,
    /// It is too small, or has the colour of what is behind it.
    Illegible,
}

impl Look {
    /// From the `rPr` inside `holder`.
    pub(super) fn of(holder: Node<'_, '_>, theme: &Theme) -> Self {
        let Some(properties) = holder.children().find(|child| xml::name(*child) == "rPr") else {
            return Self::default();
        };
        let flag = |name| xml::flag(properties, name);
        let either = |one, other| flag(one).max(flag(other));
        let font = xml::child(properties, "rFonts").and_then(|fonts| {
            xml::attribute(fonts, "asciiTheme").or(xml::attribute(fonts, "ascii")).map(str::to_lowercase)
        });
        let fill = xml::child(properties, "textFill");
        let colour = xml::child(properties, "color").map(|colour| theme.colour(colour, "val", "themeColor"));
        let width = xml::value(properties, "w").and_then(|width| width.trim_end_matches('%').parse::<f32>().ok());
        Self {
            is_hidden: flag("vanish"),
            is_bold: flag("b"),
            is_italic: flag("i"),
            is_struck: either("strike", "dstrike"),
            is_monospaced: font.as_deref().map(is_monospaced),
            script: xml::value(properties, "vertAlign").map(|alignment| match alignment {
                "superscript" => "sup",
                "subscript" => "sub",
                _ => "",
            }),
            rise: xml::value(properties, "position").and_then(points),
            sign_font: font.as_deref().map(SignFont::named),
            is_transparent: fill.map(|fill| is_transparent(fill) && !has_outline(properties)),
            is_squeezed: width.map(|percent| percent > 0.0 && percent < LEAST_WIDTH_PERCENT),
            is_complex: either("rtl", "cs"),
            points: xml::value(properties, "sz").and_then(points),
            complex_points: xml::value(properties, "szCs").and_then(points),
            colour: fill.and_then(|fill| theme.drawn(fill)).map(Some).or(colour),
            highlight: xml::value(properties, "highlight").map(Colour::parse),
            shading: xml::child(properties, "shd").map(|_| theme.shading(properties)),
            ..Self::default()
        }
    }

    /// With the room that a paragraph's properties leave for its text.
    pub(super) fn in_paragraph(self, properties: Node<'_, '_>) -> Self {
        let spacing = |name| xml::attribute(xml::child(properties, "spacing")?, name);
        let rule = spacing("lineRule");
        // Where the spacing is a multiple, none at all stands for single spacing.
        let is_flat = |height| is_too_low(height) && (height != "0" || rule == Some("exact"));
        Self {
            is_cut_off: xml::child(properties, "framePr").is_some_and(|frame| is_fixed_too_low(frame, "h")),
            has_flat_lines: spacing("line").map(is_flat),
            do_lines_grow: rule.map(|rule| rule == "atLeast"),
            ..self
        }
    }

    /// `sup`, `sub` or nothing. `level` is the look of the text on the baseline.
    pub(super) fn script_beside(&self, level: &Self) -> &'static str {
        let [size, level_size] = [self, level].map(|look| look.points.unwrap_or(USUAL_POINTS));
        let shift = (self.rise.unwrap_or(0.0) - level.rise.unwrap_or(0.0)) / level_size;
        let least = if size < level_size * 0.9 { 0.0 } else { LEAST_SCRIPT_SHIFT };
        match self.script {
            Some(script @ ("sup" | "sub")) => script,
            _ if shift.abs() <= least || size > level_size * 1.1 => "",
            _ if shift > 0.0 => "sup",
            _ => "sub",
        }
    }

    /// This, with what it leaves open taken from `base`.
    pub(super) fn over(self, base: Self) -> Self {
        Self {
            is_hidden: self.is_hidden.or(base.is_hidden),
            is_bold: self.is_bold.or(base.is_bold),
            is_italic: self.is_italic.or(base.is_italic),
            is_struck: self.is_struck.or(base.is_struck),
            is_monospaced: self.is_monospaced.or(base.is_monospaced),
            script: self.script.or(base.script),
            rise: self.rise.or(base.rise),
            sign_font: self.sign_font.or(base.sign_font),
            is_cut_off: self.is_cut_off || base.is_cut_off,
            has_flat_lines: self.has_flat_lines.or(base.has_flat_lines),
            do_lines_grow: self.do_lines_grow.or(base.do_lines_grow),
            is_transparent: self.is_transparent.or(base.is_transparent),
            is_squeezed: self.is_squeezed.or(base.is_squeezed),
            is_complex: self.is_complex.or(base.is_complex),
            points: self.points.or(base.points),
            complex_points: self.complex_points.or(base.complex_points),
            colour: self.colour.or(base.colour),
            highlight: self.highlight.or(base.highlight),
            shading: self.shading.or(base.shading),
        }
    }

    /// The same for a style over one of another kind. Only a run itself can show what a style hides.
    pub(super) fn over_style(self, base: Self) -> Self {
        Self { is_hidden: self.is_hidden.max(base.is_hidden), ..self.over(base) }
    }

    /// `background` is `None` where it is a picture.
    pub(super) fn sight(&self, text: &str, background: Option<Colour>) -> Sight {
        if self.is_hidden == Some(true) {
            return Sight::Hidden;
        }
        let is_tiny = |points: Option<f32>| points.is_some_and(|points| points < LEAST_POINTS);
        let is_too_small = if self.is_complex == Some(true) {
            is_tiny(self.complex_points)
        } else {
            is_tiny(self.points) || (is_tiny(self.complex_points) && text.contains(is_complex_script))
        };
        let highlight = self.highlight.flatten();
        // The automatic colour turns white on dark shading, but stays black under a highlight.
        let colour = self.colour.flatten().or(highlight.map(|_| Colour::BLACK));
        let behind = highlight.or(self.shading.flatten()).or(background);
        let blends_in = colour.zip(behind).is_some_and(|(colour, behind)| colour.looks_like(behind));
        let is_flat = self.has_flat_lines == Some(true) && self.do_lines_grow != Some(true);
        let has_no_room = self.is_cut_off || is_flat || self.is_squeezed == Some(true);
        if is_too_small || has_no_room || blends_in || self.is_transparent == Some(true) {
            Sight::Illegible
        } else {
            Sight::Visible
        }
    }
}

/// Whether a row's or a frame's height, which is in this attribute, is exact and leaves no room for text.
pub(super) fn is_fixed_too_low(node: Node<'_, '_>, height: &str) -> bool {
    let is_set_too_low = |height| height != "0" && is_too_low(height);
    xml::attribute(node, "hRule") == Some("exact") && xml::attribute(node, height).is_some_and(is_set_too_low)
}

fn is_too_low(twips: &str) -> bool {
    length(twips, 1.0 / TWIPS_IN_A_POINT).is_some_and(|points| points.abs() < LEAST_POINTS)
}

/// A size is in half points, unless it names its unit.
fn points(size: &str) -> Option<f32> {
    length(size, 0.5)
}

/// In points. `bare` is the unit of a number that names none.
fn length(size: &str, bare: f32) -> Option<f32> {
    let units = [("pt", 1.0), ("mm", 2.835), ("cm", 28.35), ("in", 72.0), ("pc", 12.0), ("pi", 12.0), ("", bare)];
    let (number, factor) = units.iter().find_map(|(unit, factor)| Some((size.trim().strip_suffix(unit)?, factor)))?;
    Some(number.parse::<f32>().ok()? * factor)
}

fn is_complex_script(character: char) -> bool {
    matches!(character, '\u{0590}'..='\u{0EFF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

fn is_monospaced(font: &str) -> bool {
    MONOSPACED_FONTS.iter().any(|known| font.starts_with(known))
        || font.split([' ', ';', ',', '-']).any(|word| matches!(word, "mono" | "monospace" | "code"))
}

fn is_transparent(fill: Node<'_, '_>) -> bool {
    let solid = xml::child(fill, "solidFill").and_then(|solid| solid.first_element_child());
    xml::child(fill, "noFill").is_some()
        || solid.and_then(|colour| xml::number(colour, "alpha")).is_some_and(|alpha| alpha > MOST_TRANSPARENCY)
}

fn has_outline(properties: Node<'_, '_>) -> bool {
    xml::at(properties, &["textOutline", "solidFill"]).is_some()
}
