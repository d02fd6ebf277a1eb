//! The graphics state: what `q` saves and `Q` restores.

use std::rc::Rc;

use hayro_syntax::object::{Dict, Name, Object, dict_or_stream};
use hayro_syntax::page::Resources;
use kurbo::{Affine, Point, Rect};

use super::Operands;
use crate::pdf::colour::{Blend, ColourSpace, Paint, Rgb, blend_in};
use crate::pdf::drawing::Clip;
use crate::pdf::fonts::Font;
use crate::pdf::gradient::Gradient;

#[derive(Clone)]
pub(super) struct State<'a> {
    pub(super) transform: Affine,
    /// What `transform` was when the page or the form began.
    pub(super) pattern_space: Affine,
    pub(super) clip: Rc<Clip>,
    pub(super) fill: Brush,
    pub(super) stroke: Brush,
    pub(super) line_width: f64,
    blend: Blend,
    has_mask: bool,
    /// What the transparency groups around do to all that is in them.
    group_opacity: f32,
    group_blend: Blend,
    group_has_mask: bool,
    pub(super) text: TextState<'a>,
}

#[derive(Clone)]
pub(super) struct Brush {
    space: ColourSpace,
    colour: Option<Rgb>,
    pub(super) gradient: Option<Rc<Gradient>>,
    opacity: f32,
    /// A tiling pattern need not cover what is behind it.
    has_gaps: bool,
}

#[derive(Clone, Default)]
pub(super) struct TextState<'a> {
    pub(super) font: Option<Rc<Font<'a>>>,
    pub(super) size: f64,
    pub(super) character_spacing: f64,
    pub(super) word_spacing: f64,
    pub(super) stretch: f64,
    pub(super) leading: f64,
    pub(super) rise: f64,
    pub(super) rendering_mode: u8,
}

impl<'a> State<'a> {
    pub(super) fn new(transform: Affine, page: Rect) -> Self {
        let black =
            Brush { space: ColourSpace::Gray, colour: Some([0.0; 3]), gradient: None, opacity: 1.0, has_gaps: false };
        Self {
            transform,
            pattern_space: transform,
            clip: Clip::to(page),
            fill: black.clone(),
            stroke: black,
            line_width: 1.0,
            blend: Blend::Normal,
            has_mask: false,
            group_opacity: 1.0,
            group_blend: Blend::Normal,
            group_has_mask: false,
            text: TextState { stretch: 1.0, ..TextState::default() },
        }
    }

    /// From here on, paint falls only inside shapes that are not worked out.
    pub(super) fn mask(&mut self) {
        self.group_has_mask = true;
    }

    pub(super) fn paint_of(&self, brush: &Brush) -> Paint {
        let opacity = if matches!(brush.space, ColourSpace::NoInk) { 0.0 } else { brush.opacity };
        let blend = if brush.has_gaps { Blend::Other } else { Blend::Normal };
        self.composited(Paint { colour: brush.colour, opacity, blend })
    }

    /// For something as small as a glyph, which has one colour of a gradient.
    pub(super) fn paint_at(&self, brush: &Brush, point: Point) -> Paint {
        Paint { colour: brush.colour.or_else(|| brush.gradient.as_ref()?.colour_at(point)), ..self.paint_of(brush) }
    }

    /// For an image or a gradient, which has colours of its own.
    pub(super) fn paint_with(&self, own: Paint) -> Paint {
        self.composited(Paint { opacity: own.opacity * self.fill.opacity, ..own })
    }

    fn composited(&self, paint: Paint) -> Paint {
        let special = [paint.blend, self.blend, self.group_blend].into_iter().find(|blend| *blend != Blend::Normal);
        let blend = if self.has_mask || self.group_has_mask { Blend::Other } else { special.unwrap_or(Blend::Normal) };
        Paint { colour: paint.colour, opacity: paint.opacity * self.group_opacity, blend }
    }

    pub(super) fn enter_group(&mut self) {
        self.group_opacity *= self.fill.opacity;
        self.group_has_mask |= self.has_mask;
        if self.blend != Blend::Normal {
            self.group_blend = self.blend;
        }
        (self.fill.opacity, self.stroke.opacity, self.blend, self.has_mask) = (1.0, 1.0, Blend::Normal, false);
    }

    /// Whether the operator is one of the state's.
    pub(super) fn follow(&mut self, operator: &[u8], operands: &Operands<'_, '_>, resources: &Resources<'a>) -> bool {
        let brush = if operator.iter().all(u8::is_ascii_uppercase) { &mut self.stroke } else { &mut self.fill };
        match (operator, operands.numbers, operands.name()) {
            (b"cm", &[.., a, b, c, d, e, f], _) => self.transform *= Affine::new([a, b, c, d, e, f]),
            (b"w", &[.., width], _) => self.line_width = width,
            (b"g" | b"G" | b"rg" | b"RG" | b"k" | b"K", components, _) => {
                brush.space = ColourSpace::with_components(components.len());
                brush.set_colour(components);
            }
            (b"cs" | b"CS", _, Some(name)) => {
                let space = resources.get_color_space(name).unwrap_or_else(|| Object::Name(name.clone()));
                brush.space = ColourSpace::of(&space);
                (brush.colour, brush.gradient, brush.has_gaps) = (brush.space.initial(), None, false);
            }
            (b"scn" | b"SCN", _, Some(name)) => {
                let pattern = resources.get_pattern(name);
                let pattern = pattern.as_ref().and_then(dict_or_stream).map(|(dict, _)| dict);
                let kind = pattern.and_then(|pattern| pattern.get::<u8>("PatternType"));
                brush.gradient = pattern.and_then(|pattern| {
                    let matrix = pattern.get("Matrix").map_or(Affine::IDENTITY, Affine::new);
                    Gradient::of(&pattern.get("Shading")?, self.pattern_space * matrix).map(Rc::new)
                });
                (brush.colour, brush.has_gaps) = (None, kind != Some(2));
            }
            (b"sc" | b"SC" | b"scn" | b"SCN", components, None) => brush.set_colour(components),
            (b"gs", _, Some(name)) => self.take_parameters(&resources.get_ext_g_state(name).unwrap_or_default()),
            _ => return false,
        }
        true
    }

    fn take_parameters(&mut self, parameters: &Dict<'_>) {
        let opacity = |key| parameters.get::<f32>(key).map(|opacity| opacity.clamp(0.0, 1.0));
        self.fill.opacity = opacity("ca").unwrap_or(self.fill.opacity);
        self.stroke.opacity = opacity("CA").unwrap_or(self.stroke.opacity);
        self.line_width = parameters.get("LW").unwrap_or(self.line_width);
        self.blend = blend_in(parameters).unwrap_or(self.blend);
        if parameters.contains_key("SMask") {
            self.has_mask = parameters.get::<Name<'_>>("SMask").is_none();
        }
    }
}

impl Brush {
    fn set_colour(&mut self, numbers: &[f64]) {
        self.colour = self.space.colour(&Vec::from_iter(numbers.iter().map(|number| *number as f32)));
        (self.gradient, self.has_gaps) = (None, false);
    }
}
