//! A font's codes become symbols.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::{CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont};
use hayro_syntax::object::{Array, Dict, Name, ObjectIdentifier, Stream};
use kurbo::{BezPath, Shape};
use rustc_hash::FxHashMap;

use super::symbol::{Kind, Symbol, text_of_glyph};
use crate::sign_fonts::{SignFont, is_private_code};

const UNITS_PER_EM: f64 = hayro_font::UNITS_PER_EM as f64;
#[rustfmt::skip]
const MONOSPACE_NAMES: [&str; 15] = [
    "mono", "courier", "consol", "menlo", "monaco", "cmtt", "cmsltt", "sftt", "txtt", "typewriter", "sourcecode",
    "firacode", "cascadia", "nimbusmon", "cousine",
];
const BOLD_NAMES: [&str; 8] = ["bold", "black", "heavy", "demi", "-medi", "cmbx", "sfbx", "cmssbx"];

/// The fonts of one document.
pub(super) struct Fonts<'a> {
    programs: FontCache<'a>,
    known: FxHashMap<ObjectIdentifier, Rc<Font<'a>>>,
    substitute: FontResolverFn,
    predefined_cmap: CMapResolverFn,
}

pub(super) struct Font<'a> {
    program: hayro_font::Font<'a>,
    symbols: RefCell<FxHashMap<CharCode, Rc<Symbol>>>,
    /// How many units of text space its letters are tall. It is 1, but for some fonts made of drawings.
    pub(super) em: f64,
    is_embedded: bool,
    /// It stands in for one that is missing or cannot be read, so its codes mean nothing.
    is_stand_in: bool,
    /// Its glyphs have no names but their codes, as in TeX's bitmap fonts.
    is_named_by_codes: bool,
    /// It has ornaments under the codes of letters.
    is_ornamental: bool,
    sign_font: Option<SignFont>,
    is_monospace: bool,
    is_bold: bool,
}

impl<'a> Fonts<'a> {
    pub(super) fn new() -> Self {
        Self {
            programs: FontCache::new(),
            known: FxHashMap::default(),
            substitute: Arc::new(|query| match query {
                FontQuery::Standard(font) => Some(font.get_font_data()),
                FontQuery::Fallback(font) => Some(font.pick_standard_font().get_font_data()),
            }),
            predefined_cmap: Arc::new(hayro_cmap::load_embedded),
        }
    }

    /// The font that `resources` has under this name.
    pub(super) fn named(&mut self, resources: &Dict<'a>, name: &[u8]) -> Option<Rc<Font<'a>>> {
        let id = resources.get_ref(name).map(ObjectIdentifier::from);
        if let Some(known) = id.and_then(|id| self.known.get(&id)) {
            return Some(Rc::clone(known));
        }
        let font = Rc::new(self.load(&resources.get(name).unwrap_or_default())?);
        self.known.extend(id.map(|id| (id, Rc::clone(&font))));
        Some(font)
    }

    fn load(&self, dict: &Dict<'a>) -> Option<Font<'a>> {
        let own = self.programs.font(dict, &self.substitute, &self.predefined_cmap);
        let descendant = dict.get::<Array<'_>>("DescendantFonts").and_then(|fonts| fonts.iter::<Dict<'_>>().next());
        let descriptor: Dict<'_> = descendant.as_ref().unwrap_or(dict).get("FontDescriptor").unwrap_or_default();
        let name = dict.get::<Name<'_>>("BaseFont").or_else(|| descriptor.get("FontName"));
        let name = name.map(|name| name.as_str().to_ascii_lowercase().replace("monotype", "")).unwrap_or_default();
        let is_named = |names: &[&str]| names.iter().any(|part| name.contains(part));
        // Fonts for Chinese and Japanese prose have a fixed pitch too.
        let has_fixed_pitch =
            descendant.is_none() && descriptor.get::<u32>("Flags").is_some_and(|flags| flags & 1 == 1);
        Some(Font {
            is_stand_in: own.is_none(),
            program: own.or_else(|| self.programs.standard_font(StandardFont::Helvetica, &self.substitute))?,
            symbols: RefCell::default(),
            em: em_of_drawn_font(dict).unwrap_or(1.0),
            is_embedded: ["FontFile", "FontFile2", "FontFile3"].iter().any(|key| descriptor.contains_key(key)),
            is_named_by_codes: is_named_by_codes(dict).unwrap_or(false),
            is_ornamental: is_named(&["wingdings", "webdings"]),
            // A subset's name begins with a tag and a plus.
            sign_font: name.rsplit('+').next().and_then(SignFont::named),
            is_monospace: has_fixed_pitch || is_named(&MONOSPACE_NAMES),
            is_bold: is_named(&BOLD_NAMES) || descriptor.get::<u32>("FontWeight").is_some_and(|weight| weight >= 600),
        })
    }
}

/// A Type 3 font may use any unit, so its size is told from its widths: a letter is about half an em wide.
fn em_of_drawn_font(dict: &Dict<'_>) -> Option<f64> {
    let [scale, ..] = dict.get::<[f64; 6]>("FontMatrix")?;
    let widths: Vec<f64> = dict.get::<Array<'_>>("Widths")?.iter().filter(|width| *width > 0.0).collect();
    let mean = widths.iter().sum::<f64>() / widths.len() as f64 * scale.abs();
    (mean.is_normal() && !(0.2..1.5).contains(&mean)).then_some(mean * 2.0)
}

/// Such as `a65` or `C41` for the code 65.
fn is_named_by_codes(dict: &Dict<'_>) -> Option<bool> {
    let mut entries = dict.get::<Dict<'_>>("Encoding")?.get::<Array<'_>>("Differences")?.flex_iter();
    let (code, name) = (entries.next::<u8>()?, entries.next::<Name<'_>>()?);
    let is_drawn = dict.contains_key("CharProcs");
    Some(is_drawn && [format!("a{code}"), format!("C{code:02x}")].iter().any(|own| own == name.as_str()))
}

/// Where TeX's two usual encodings agree, or only one has the code.
fn text_of_tex_code(code: u32) -> String {
    match code {
        11 | 27 => "ff".to_owned(),
        12 | 28 => "fi".to_owned(),
        13 | 29 => "fl".to_owned(),
        14 | 30 => "ffi".to_owned(),
        15 | 31 => "ffl".to_owned(),
        32..=122 | 192..=254 => String::from_iter(char::from_u32(code)),
        _ => String::new(),
    }
}

/// Each operator that paints has one of these letters.
fn is_blank(glyph: Option<&Stream<'_>>) -> bool {
    let content = glyph.and_then(|glyph| glyph.decoded_data().ok());
    content.is_none_or(|content| !content.iter().any(|byte| b"fFbBsSDT".contains(byte)))
}

impl Font<'_> {
    pub(super) fn is_horizontal(&self) -> bool {
        self.program.is_horizontal()
    }

    pub(super) fn code_at(&self, bytes: &[u8], offset: usize) -> CharCode {
        self.program.read_code(bytes, offset)
    }

    pub(super) fn symbol(&self, code: CharCode) -> Rc<Symbol> {
        Rc::clone(self.symbols.borrow_mut().entry(code).or_insert_with(|| Rc::new(self.look_up(code))))
    }

    /// Of the pictures, only ticks and boxes say more than a bullet does.
    fn sign_for(&self, mapped: char) -> Option<char> {
        match self.sign_font? {
            font @ SignFont::Symbol => font.shown_for(mapped).filter(|_| is_private_code(mapped)),
            font => font.shown_for(mapped).filter(|sign| "✓✗☒☐".contains(*sign)),
        }
    }

    fn look_up(&self, code: CharCode) -> Symbol {
        let (mapped, outline) = match self.program.glyph(self.program.map_code(code), code) {
            FontGlyph::Outline(glyph) => (glyph.as_unicode(), self.is_embedded.then(|| glyph.outline())),
            FontGlyph::Type3(glyph) => (glyph.as_unicode(), is_blank(glyph.program()).then(BezPath::new)),
        };
        let mut text = match mapped.filter(|_| !self.is_stand_in) {
            Some(BfString::Char(character)) => {
                text_of_glyph(self.sign_for(character).unwrap_or(character).encode_utf8(&mut [0; 4]))
            }
            Some(BfString::String(text)) => text_of_glyph(&text),
            None if self.is_named_by_codes || (code.value, code.len) == (32, 1) => text_of_tex_code(code.value),
            None => String::new(),
        };
        if outline.as_ref().is_some_and(|outline| outline.is_empty()) {
            if text.is_empty() {
                text.push(' ');
            } else if text.chars().any(char::is_alphanumeric) {
                // A letter with no shape shows nothing.
                text.clear();
            }
        } else if self.is_ornamental && text.chars().any(|next| ('!'..='ÿ').contains(&next)) {
            "•".clone_into(&mut text);
        }
        let kind = Kind::of(&text);
        let step = self.program.code_advance(code);
        let advance = if self.is_horizontal() { step.x } else { -step.y } / UNITS_PER_EM / self.em;
        let ink = outline.filter(|_| kind == Kind::Mark || advance == 0.0).map(|outline| outline.bounding_box());
        let ink_centre = ink.map_or(advance / 2.0, |ink| ink.center().x / UNITS_PER_EM);
        Symbol { text, kind, advance, ink_centre, is_monospace: self.is_monospace, is_bold: self.is_bold }
    }
}
