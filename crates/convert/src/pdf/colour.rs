//! Colours, nearly enough to tell whether two look alike.

use std::rc::Rc;

use hayro_syntax::object::{Array, Dict, Name, Object, Stream, dict_or_stream};

use super::limits::MAX_NESTING;

/// Red, green and blue, from 0 to 1.
pub(super) type Rgb = [f32; 3];
pub(super) const WHITE: Rgb = [1.0; 3];

#[derive(Clone, Copy)]
pub(super) struct Paint {
    /// A photograph or a gradient has no one colour.
    pub(super) colour: Option<Rgb>,
    pub(super) opacity: f32,
    pub(super) blend: Blend,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blend {
    Normal,
    Multiply,
    Screen,
    /// What is behind shows through in a way that is not worked out.
    Other,
}

#[derive(Clone)]
pub(super) enum ColourSpace {
    Gray,
    Rgb,
    Cmyk,
    Lab,
    Indexed(Rc<[Option<Rgb>]>),
    /// Named inks, with the colour of one at full strength.
    Inks(Option<Rgb>),
    /// The ink `None`, which leaves no mark.
    NoInk,
    Unknown,
}

impl Paint {
    pub(super) fn opaque(colour: Option<Rgb>) -> Self {
        Self { colour, opacity: 1.0, blend: Blend::Normal }
    }
}

impl Blend {
    pub(super) fn named(name: &[u8]) -> Self {
        match name {
            b"Normal" | b"Compatible" => Self::Normal,
            b"Multiply" | b"Darken" => Self::Multiply,
            b"Screen" | b"Lighten" => Self::Screen,
            _ => Self::Other,
        }
    }
}

impl ColourSpace {
    pub(super) fn with_components(count: usize) -> Self {
        match count {
            1 => Self::Gray,
            3 => Self::Rgb,
            4 => Self::Cmyk,
            _ => Self::Unknown,
        }
    }

    pub(super) fn of(object: &Object<'_>) -> Self {
        Self::nested(object, 0).unwrap_or(Self::Unknown)
    }

    fn nested(object: &Object<'_>, depth: usize) -> Option<Self> {
        let parts: Vec<Object<'_>> = match object {
            Object::Array(array) if depth < MAX_NESTING => array.iter().take(4).collect(),
            other => vec![other.clone()],
        };
        let (Object::Name(family), parameters) = parts.split_first()? else { return None };
        Some(match (&**family, parameters) {
            (b"DeviceGray" | b"CalGray" | b"G", _) => Self::Gray,
            (b"DeviceRGB" | b"CalRGB" | b"RGB", _) => Self::Rgb,
            (b"DeviceCMYK" | b"CMYK", _) => Self::Cmyk,
            (b"Lab", _) => Self::Lab,
            (b"ICCBased", [Object::Stream(profile)]) => Self::with_components(profile.dict().get("N")?),
            (b"Indexed" | b"I", [base, _, table]) => Self::nested(base, depth + 1)?.indexed(table)?,
            (b"Separation", [Object::Name(ink), ..]) if &**ink == b"None" => Self::NoInk,
            (b"Separation", [_, other, function]) => {
                let full = dict_or_stream(function).and_then(|(function, _)| function.get::<Array<'_>>("C1"));
                let full = full.map(|full| full.iter().collect::<Vec<f32>>());
                Self::Inks(full.and_then(|full| Self::nested(other, depth + 1)?.colour(&full)))
            }
            (b"DeviceN", _) => Self::Inks(None),
            _ => return None,
        })
    }

    fn indexed(&self, table: &Object<'_>) -> Option<Self> {
        let bytes = match table {
            Object::String(bytes) => bytes.to_vec(),
            Object::Stream(stream) => stream.decoded_data().ok()?.into_owned(),
            _ => return None,
        };
        Some(Self::Indexed(
            bytes.chunks(self.components()).take(256).map(|entry| self.colour_of_bytes(entry)).collect(),
        ))
    }

    fn components(&self) -> usize {
        match self {
            Self::Rgb | Self::Lab => 3,
            Self::Cmyk => 4,
            _ => 1,
        }
    }

    fn colour_of_bytes(&self, bytes: &[u8]) -> Option<Rgb> {
        let most = match self {
            Self::Indexed(_) => 1.0,
            Self::Lab => return None,
            _ => 255.0,
        };
        self.colour(&Vec::from_iter(bytes.iter().map(|byte| f32::from(*byte) / most)))
    }

    /// The colour that choosing this space sets.
    pub(super) fn initial(&self) -> Option<Rgb> {
        match self {
            Self::Indexed(table) => *table.first()?,
            Self::Inks(full) => *full,
            Self::NoInk | Self::Unknown => None,
            _ => Some([0.0; 3]),
        }
    }

    pub(super) fn colour(&self, components: &[f32]) -> Option<Rgb> {
        let colour = match (self, components) {
            (Self::Gray, &[gray]) => [gray; 3],
            (Self::Rgb, &[red, green, blue]) => [red, green, blue],
            (Self::Cmyk, &[cyan, magenta, yellow, black]) => {
                [cyan, magenta, yellow].map(|ink| (1.0 - ink.min(1.0)) * (1.0 - black.min(1.0)))
            }
            (Self::Lab, &[light, a, b]) => [light + a, light - a / 2.0, light - b].map(|part| part / 100.0),
            (Self::Indexed(table), &[index]) => (*table.get(index as usize)?)?,
            (Self::Inks(_), tints) if tints.iter().all(|tint| *tint < 0.05) => WHITE,
            (Self::Inks(full), &[tint]) => (*full)?.map(|part| 1.0 - tint * (1.0 - part)),
            _ => return None,
        };
        Some(colour.map(|part| part.clamp(0.0, 1.0)))
    }
}

/// An image as paint. Only one that is flat is decoded, and such an image is tiny or compresses very well.
pub(super) fn paint_of_image(image: &Stream<'_>) -> Paint {
    let dict = image.dict();
    let is_stencil = dict.get("ImageMask").or_else(|| dict.get("IM")).unwrap_or(false);
    let has_holes = is_stencil || dict.contains_key("Mask") || dict.get::<u8>("SMaskInData").is_some_and(|on| on > 0);
    let opacity = match dict.get::<Stream<'_>>("SMask") {
        _ if has_holes => None,
        Some(mask) => flat_colour(&mask).map(|[gray, ..]| gray),
        None => Some(1.0),
    };
    match opacity {
        Some(opacity) => Paint { colour: flat_colour(image), opacity, blend: Blend::Normal },
        None => Paint { colour: None, opacity: 1.0, blend: Blend::Other },
    }
}

fn flat_colour(image: &Stream<'_>) -> Option<Rgb> {
    let dict = image.dict();
    let number = |long, short| dict.get::<usize>(long).or_else(|| dict.get(short));
    let pixels = number("Width", "W")?.checked_mul(number("Height", "H")?)?;
    let may_be_flat = pixels <= 4096 || (pixels <= 16 << 20 && image.raw_data().len() < pixels / 40);
    if !may_be_flat || number("BitsPerComponent", "BPC")? != 8 || dict.contains_key("Decode") {
        return None;
    }
    let space = ColourSpace::of(&dict.get("ColorSpace").or_else(|| dict.get("CS"))?);
    let bytes = image.decoded_data().ok()?;
    let mut samples = bytes.chunks_exact(space.components()).take(pixels);
    let first = samples.next()?;
    samples.all(|sample| sample == first).then(|| space.colour_of_bytes(first))?
}

/// An annotation's colour, whose space follows from how many numbers it has.
pub(super) fn colour_in(dict: &Dict<'_>, key: &str) -> Option<Rgb> {
    let components: Vec<f32> = dict.get::<Array<'_>>(key)?.iter().take(5).collect();
    ColourSpace::with_components(components.len()).colour(&components)
}

/// `BM` is a name or a list of names.
pub(super) fn blend_in(dict: &Dict<'_>) -> Option<Blend> {
    let name = dict.get::<Name<'_>>("BM").or_else(|| dict.get::<Array<'_>>("BM")?.iter().next())?;
    Some(Blend::named(&name))
}
