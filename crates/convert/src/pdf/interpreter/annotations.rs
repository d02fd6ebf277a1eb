//! Annotations. A link gives its address and a form's field its value. Any other can only cover text.

use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use hayro_syntax::page::Page;
use kurbo::{Affine, Rect};

use super::Interpreter;
use super::objects::rectangle;
use super::state::State;
use crate::pdf::colour::{Blend, Paint, colour_in};
use crate::pdf::limits::Excess;

/// The flags `Hidden` and `NoView`.
const NOT_SHOWN: u32 = 1 << 1 | 1 << 5;
const MAX_ADDRESS_BYTES: usize = 2000;

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn draw_annotations(&mut self, page: &Page<'a>, initial: &State<'a>) -> Result<(), Excess> {
        let Some(annotations) = page.raw().get::<Array<'_>>("Annots") else { return Ok(()) };
        for annotation in annotations.filter_iter::<Dict<'_>>() {
            let flags = annotation.get::<u32>("F").unwrap_or(0);
            let is_shown = flags & NOT_SHOWN == 0 && !self.shared.layers.hides(&annotation);
            let Some(place) = annotation.get("Rect").map(rectangle).filter(|_| is_shown) else { continue };
            self.state = initial.clone();
            let kind = annotation.get::<Name<'_>>("Subtype");
            match (kind.as_deref().unwrap_or_default(), appearance_of(&annotation)) {
                (b"Link", _) => {
                    let bounds = self.area_of(place).bounds;
                    self.drawing.links.extend(address_of(&annotation).map(|address| (bounds, address.into())));
                }
                // Text that is marked for redaction is not meant to be read, though a viewer still shows it.
                (b"Redact", _) => self.cover(&annotation, place, Paint::opaque(None)),
                // A note's icon is no cover, and whoever reads the page can move it.
                (b"Text" | b"Popup" | b"FileAttachment", _) => {}
                (kind, Some(appearance)) => {
                    self.is_in_comment = kind != b"Widget";
                    self.draw_appearance(appearance, place, page)?;
                }
                (kind @ (b"Square" | b"Circle" | b"Highlight"), None) => {
                    let (key, blend) =
                        if kind == b"Highlight" { ("C", Blend::Multiply) } else { ("IC", Blend::Normal) };
                    let opacity = annotation.get("CA").unwrap_or(1.0);
                    if let Some(colour) = colour_in(&annotation, key) {
                        self.cover(&annotation, place, Paint { colour: Some(colour), opacity, blend });
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn cover(&mut self, annotation: &Dict<'_>, place: Rect, paint: Paint) {
        let corners: Vec<f64> = annotation.get::<Array<'_>>("QuadPoints").iter().flat_map(Array::iter).collect();
        if corners.len() < 8 {
            self.fill(self.area_of(place), paint);
        }
        for &[x1, y1, x2, y2, x3, y3, x4, y4] in corners.as_chunks().0 {
            self.fill(self.area_of(rectangle([x1, y1, x2, y2]).union(rectangle([x3, y3, x4, y4]))), paint);
        }
    }

    /// It is scaled to fill its place.
    fn draw_appearance(&mut self, appearance: Stream<'a>, place: Rect, page: &Page<'a>) -> Result<(), Excess> {
        let form = self.load_form(appearance)?;
        let own = form.bounds.map(|bounds| form.matrix.transform_rect_bbox(bounds));
        let Some(own) = own.filter(|own| own.area() > 0.0) else { return Ok(()) };
        self.state.transform *= Affine::translate(place.origin().to_vec2())
            * Affine::scale_non_uniform(place.width() / own.width(), place.height() / own.height())
            * Affine::translate(-own.origin().to_vec2());
        self.draw_form(&form, page.resources())
    }
}

fn appearance_of<'a>(annotation: &Dict<'a>) -> Option<Stream<'a>> {
    match annotation.get::<Dict<'_>>("AP")?.get("N")? {
        Object::Stream(appearance) => Some(appearance),
        Object::Dict(states) => states.get(annotation.get::<Name<'_>>("AS")?),
        _ => None,
    }
}

/// One on the web, for mail, or beside the file.
fn address_of(link: &Dict<'_>) -> Option<String> {
    let bytes = link.get::<Dict<'_>>("A")?.get::<Object<'_>>("URI")?.into_string()?;
    let address = str::from_utf8(&bytes).ok()?.trim();
    let scheme = address.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    let is_plain = address.len() <= MAX_ADDRESS_BYTES
        && address.chars().all(|next| next.is_ascii_graphic() || next.is_alphanumeric());
    (is_plain && matches!(scheme.as_deref(), None | Some("http" | "https" | "mailto"))).then(|| address.to_owned())
}
