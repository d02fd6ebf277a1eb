//! The instructions that place glyphs.

use std::rc::Rc;

use hayro_syntax::object::Object;
use hayro_syntax::page::Resources;
use kurbo::{Affine, Point, Rect, Vec2};

use super::{Interpreter, Operands};
use crate::pdf::colour::Blend;
use crate::pdf::drawing::{Area, Glyph};
use crate::pdf::limits::{Excess, MAX_GLYPHS_ON_A_PAGE};

/// A glyph of vertical text is centred on its line, so its own baseline is this many ems to the side.
const VERTICAL_BASELINE: f64 = 0.35;

impl<'a> Interpreter<'_, 'a> {
    /// Whether the operator is one for text.
    pub(super) fn follow_text(
        &mut self,
        operator: &[u8],
        operands: &Operands<'_, '_>,
        resources: &Resources<'a>,
    ) -> Result<bool, Excess> {
        let text = &mut self.state.text;
        match (operator, operands.numbers, operands.last) {
            (b"BT", ..) => self.begin_line(Affine::IDENTITY),
            (b"ET", ..) => self.end_text(),
            (b"Tc", &[.., spacing], _) => text.character_spacing = spacing,
            (b"Tw", &[.., spacing], _) => text.word_spacing = spacing,
            (b"Tz", &[.., percent], _) => text.stretch = percent / 100.0,
            (b"TL", &[.., leading], _) => text.leading = leading,
            (b"Ts", &[.., rise], _) => text.rise = rise,
            (b"Tr", &[.., mode], _) => text.rendering_mode = mode as u8,
            (b"Tf", &[.., size], Some(Object::Name(name))) => {
                (text.font, text.size) = (self.shared.fonts.named(&resources.fonts, name), size);
            }
            (b"Td", &[.., x, y], _) => self.begin_line(self.line_matrix.pre_translate(Vec2::new(x, y))),
            (b"TD", &[.., x, y], _) => {
                text.leading = -y;
                self.begin_line(self.line_matrix.pre_translate(Vec2::new(x, y)));
            }
            (b"Tm", &[.., a, b, c, d, e, f], _) => self.begin_line(Affine::new([a, b, c, d, e, f])),
            (b"T*", ..) => self.next_line(),
            (b"Tj", _, Some(Object::String(codes))) => self.show(codes)?,
            (b"'" | b"\"", spacings, Some(Object::String(codes))) => {
                if let &[word, character] = spacings {
                    (text.word_spacing, text.character_spacing) = (word, character);
                }
                self.next_line();
                self.show(codes)?;
            }
            (b"TJ", _, Some(Object::Array(parts))) => {
                for part in parts.iter::<Object<'_>>() {
                    match part {
                        Object::String(codes) => self.show(&codes)?,
                        Object::Number(thousandths) => {
                            self.shift(-thousandths.as_f64() / 1000.0 * self.state.text.size)
                        }
                        _ => {}
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn begin_line(&mut self, matrix: Affine) {
        (self.text_matrix, self.line_matrix) = (matrix, matrix);
    }

    fn next_line(&mut self) {
        self.begin_line(self.line_matrix.pre_translate(Vec2::new(0.0, -self.state.text.leading)));
    }

    fn end_text(&mut self) {
        if let Some(bounds) = self.text_clip.take() {
            self.state.clip = self.state.clip.narrowed(Area::rectangle(bounds));
            self.state.mask();
        }
    }

    fn shift(&mut self, distance: f64) {
        let text = &self.state.text;
        let is_horizontal = text.font.as_ref().is_none_or(|font| font.is_horizontal());
        let shift = if is_horizontal { Vec2::new(distance * text.stretch, 0.0) } else { Vec2::new(0.0, distance) };
        self.text_matrix = self.text_matrix.pre_translate(shift);
    }

    fn show(&mut self, codes: &[u8]) -> Result<(), Excess> {
        let text = self.state.text.clone();
        let Some(font) = &text.font else {
            self.drawing.is_damaged |= !codes.is_empty();
            return Ok(());
        };
        let em = text.size * font.em;
        let [a, b, c, d, ..] = (self.state.transform * self.text_matrix).as_coeffs();
        let (right, up) = (Vec2::new(a, b) * (em * text.stretch), Vec2::new(c, d) * em);
        let (forward, across, sign) = if font.is_horizontal() { (right, up, 1.0) } else { (-up, right, -1.0) };
        let baseline_shift = if font.is_horizontal() { Vec2::ZERO } else { right * -VERTICAL_BASELINE };
        let em_width = forward.length();
        let along = forward / em_width;
        let size = along.cross(across).abs();
        let paints = [
            matches!(text.rendering_mode % 4, 0 | 2).then(|| self.state.paint_of(&self.state.fill)),
            matches!(text.rendering_mode % 4, 1 | 2).then(|| self.state.paint_of(&self.state.stroke)),
        ];
        let is_masked = text.rendering_mode == 7 || paints.iter().flatten().any(|paint| paint.blend == Blend::Other);
        let paints = if is_masked { [None; 2] } else { paints };
        let is_read = !self.is_in_comment && !self.tags.is_in_hidden_layer;
        self.drawing.has_masked_text |= is_masked && is_read;

        let mut offset = 0;
        while offset < codes.len() {
            let code = font.code_at(codes, offset);
            offset += usize::from(code.len.max(1));
            let symbol = font.symbol(code);
            let origin = self.state.transform * (self.text_matrix * Point::new(0.0, text.rise)) + baseline_shift;
            let word_spacing = if (code.value, code.len) == (32, 1) { text.word_spacing } else { 0.0 };
            self.shift(sign * symbol.advance * em + text.character_spacing + word_spacing);
            let (clip, fills_before) = (Rc::clone(&self.state.clip), self.drawing.fills.len());
            let mut glyph =
                Glyph { symbol, origin, along, em_width, size, paints, clip, fills_before, tags: self.tags };
            let centre = glyph.point_at(0.5, 0.3);
            for (paint, brush) in glyph.paints.iter_mut().zip([&self.state.fill, &self.state.stroke]) {
                *paint = paint.map(|_| self.state.paint_at(brush, centre));
            }
            if text.rendering_mode >= 4 {
                let bounds = Rect::from_points(glyph.point_at(0.0, -0.3), glyph.point_at(1.0, 1.0));
                self.text_clip = Some(self.text_clip.map_or(bounds, |others| others.union(bounds)));
            }
            if self.drawing.glyphs.len() >= MAX_GLYPHS_ON_A_PAGE {
                return Err(Excess(format!("has more than {MAX_GLYPHS_ON_A_PAGE} characters")));
            } else if is_read {
                self.drawing.glyphs.push(glyph);
            }
        }
        Ok(())
    }
}
