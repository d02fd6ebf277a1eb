//! Follows a page's instructions, and notes what they paint.

mod annotations;
mod objects;
mod paths;
mod state;
mod text;

use std::rc::Rc;

use hayro_syntax::Filter;
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};
use kurbo::{Affine, BezPath, Rect};
use rustc_hash::FxHashMap;

use self::objects::XObject;
use self::state::State;
use super::drawing::{Drawing, FillRule, Tags};
use super::fonts::Fonts;
use super::layers::Layers;
use super::limits::{Excess, MAX_CONTENT_BYTES_ON_A_PAGE, MAX_SAVED_STATES};
use super::strings::text_of;

/// Put after the last instruction, since the parser stops in silence at what it cannot read.
const END: &[u8] = b"EndOfContent";

/// What a document's pages share.
pub(super) struct Shared<'a> {
    fonts: Fonts<'a>,
    layers: Layers,
    objects: FxHashMap<ObjectIdentifier, Rc<XObject<'a>>>,
}

struct Interpreter<'s, 'a> {
    shared: &'s mut Shared<'a>,
    drawing: Drawing,
    state: State<'a>,
    path: BezPath,
    /// The path is to clip, once it has been painted.
    pending_clip: Option<FillRule>,
    text_matrix: Affine,
    line_matrix: Affine,
    /// Around the glyphs that are to clip, once their text object ends.
    text_clip: Option<Rect>,
    tags: Tags,
    open_forms: Vec<ObjectIdentifier>,
    forms_drawn: usize,
    bytes_read: usize,
    /// A comment can cover the page's text, but its own is not read.
    is_in_comment: bool,
    /// Instructions were lost, which may have covered some text.
    is_incomplete: bool,
}

/// An instruction's operands.
struct Operands<'o, 'c> {
    numbers: &'o [f64],
    /// The first and the last that are not numbers.
    first: Option<&'o Object<'c>>,
    last: Option<&'o Object<'c>>,
}

impl<'a> Shared<'a> {
    pub(super) fn new(catalogue: &Dict<'a>) -> Self {
        Self { fonts: Fonts::new(), layers: Layers::of(catalogue), objects: FxHashMap::default() }
    }
}

pub(super) fn draw<'a>(page: &Page<'a>, shared: &mut Shared<'a>) -> Result<Drawing, Excess> {
    let unit = page.raw().get::<f64>("UserUnit").filter(|unit| *unit > 0.0).unwrap_or(1.0);
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, f64::from(width) * unit, f64::from(height) * unit);
    let initial = State::new(Affine::scale(unit) * Affine::new(page.initial_transform(true).as_coeffs()), bounds);
    let mut interpreter = Interpreter {
        shared,
        drawing: Drawing { bounds, ..Drawing::default() },
        state: initial.clone(),
        path: BezPath::new(),
        pending_clip: None,
        text_matrix: Affine::IDENTITY,
        line_matrix: Affine::IDENTITY,
        text_clip: None,
        tags: Tags::default(),
        open_forms: Vec::new(),
        forms_drawn: 0,
        bytes_read: 0,
        is_in_comment: false,
        is_incomplete: false,
    };
    let streams = match page.raw().get::<Object<'_>>("Contents") {
        Some(Object::Array(parts)) => {
            let mut streams: Vec<_> = parts.filter_iter::<Stream<'_>>().map(Some).collect();
            streams.resize(parts.raw_iter().count(), None);
            streams
        }
        Some(Object::Stream(stream)) => vec![Some(stream)],
        _ => Vec::from_iter(page.raw().get_ref("Contents").map(|_| None)),
    };
    let content = interpreter.content_of(&streams)?;
    interpreter.follow(&content, page.resources())?;
    interpreter.draw_annotations(page, &initial)?;
    if interpreter.is_incomplete {
        return Ok(Drawing { bounds, is_damaged: true, ..Drawing::default() });
    }
    Ok(interpreter.drawing)
}

impl<'a> Interpreter<'_, 'a> {
    fn content_of(&mut self, streams: &[Option<Stream<'_>>]) -> Result<Vec<u8>, Excess> {
        let mut content = Vec::new();
        for stream in streams {
            let Some((stream, Ok(bytes))) = stream.as_ref().map(|stream| (stream, stream.decoded_data())) else {
                self.is_incomplete = true;
                continue;
            };
            self.check_length(content.len() + bytes.len())?;
            self.drawing.is_damaged |= !has_its_checksum(stream, &bytes);
            content.extend_from_slice(&bytes);
            content.push(b'\n');
        }
        content.extend_from_slice(END);
        Ok(content)
    }

    fn check_length(&self, more: usize) -> Result<(), Excess> {
        if self.bytes_read + more > MAX_CONTENT_BYTES_ON_A_PAGE {
            return Err(Excess(format!("expands to more than {} MiB", MAX_CONTENT_BYTES_ON_A_PAGE >> 20)));
        }
        Ok(())
    }

    /// Whatever the content leaves open ends with it.
    fn follow(&mut self, content: &[u8], resources: &Resources<'a>) -> Result<(), Excess> {
        self.check_length(content.len())?;
        self.bytes_read += content.len();
        let outer_tags = self.tags;
        let (mut saved_states, mut saved_tags, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        let mut instructions = UntypedIter::new(content);
        let mut has_ended = false;
        while let Some(instruction) = instructions.next() {
            numbers.clear();
            let (mut first, mut last) = (None, None);
            for operand in instruction.operands() {
                match operand {
                    Object::Number(number) => numbers.push(number.as_f64()),
                    other => (first, last) = (first.or(Some(other)), Some(other)),
                }
            }
            let operands = Operands { numbers: &numbers, first, last };
            let operator: &[u8] = instruction.operator;
            has_ended = operator == END;
            match operator {
                b"q" if saved_states.len() >= MAX_SAVED_STATES => {
                    return Err(Excess(format!("nests its drawing more than {MAX_SAVED_STATES} deep")));
                }
                b"q" => saved_states.push(self.state.clone()),
                b"Q" if let Some(state) = saved_states.pop() => self.state = state,
                b"BMC" | b"BDC" => {
                    saved_tags.push(self.tags);
                    self.begin_marked_content(&operands, resources);
                }
                b"EMC" => self.tags = saved_tags.pop().unwrap_or(outer_tags),
                b"Do" if let Some(name) = operands.name() => self.draw_object(name, resources)?,
                b"BI" if let Some(Object::Stream(image)) = last => self.draw_inline_image(image),
                b"sh" => self.shade(operands.name().and_then(|name| resources.get_shading(name)).as_ref()),
                b"Q" | END => {}
                _ => {
                    let is_followed = self.follow_text(operator, &operands, resources)?
                        || self.follow_path(operator, operands.numbers)?
                        || self.state.follow(operator, &operands, resources);
                    self.drawing.is_damaged |= !is_followed && !operator.iter().all(u8::is_ascii_graphic);
                }
            }
        }
        self.is_incomplete |= !has_ended;
        self.tags = outer_tags;
        self.path.truncate(0);
        Ok(())
    }

    fn begin_marked_content(&mut self, operands: &Operands<'_, '_>, resources: &Resources<'a>) {
        let tag: &[u8] = operands.name().map_or(&[], |name| name);
        if let [b'H', level @ b'1'..=b'6'] = tag {
            self.tags.heading_level = Some(level - b'0');
        }
        match operands.last {
            Some(Object::Dict(properties)) => self.take_properties(tag, properties),
            Some(Object::Name(name)) if let Some(properties) = resources.properties.get(name) => {
                self.take_properties(tag, &properties);
            }
            _ => {}
        }
    }

    fn take_properties(&mut self, tag: &[u8], properties: &Dict<'_>) {
        self.tags.is_in_hidden_layer |= tag == b"OC" && !self.shared.layers.shows(properties);
        if let (None, Some(Object::String(text))) = (self.tags.actual_text, properties.get("ActualText")) {
            self.tags.actual_text = Some(self.drawing.actual_texts.len());
            self.drawing.actual_texts.push(text_of(&text));
        }
    }
}

impl<'o, 'c> Operands<'o, 'c> {
    fn name(&self) -> Option<&'o Name<'c>> {
        if let Some(Object::Name(name)) = self.first { Some(name) } else { None }
    }
}

/// The parser gives whatever it could inflate of a damaged stream, and does not say so.
fn has_its_checksum(stream: &Stream<'_>, decoded: &[u8]) -> bool {
    if *stream.filters() != [Filter::FlateDecode] || stream.dict().contains_key("DecodeParms") {
        return true;
    }
    let checksum = adler2::adler32_slice(decoded).to_be_bytes();
    let raw = stream.raw_data();
    raw.is_empty() || raw.windows(4).rev().take(64).any(|bytes| bytes == checksum)
}
