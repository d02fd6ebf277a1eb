//! Images, and forms: drawings that a page uses by name.

use std::rc::Rc;

use hayro_syntax::object::{Name, ObjectIdentifier, Stream};
use hayro_syntax::page::Resources;
use kurbo::{Affine, Rect, Shape};

use super::Interpreter;
use crate::pdf::colour::{Paint, paint_of_image};
use crate::pdf::drawing::{Area, FillRule};
use crate::pdf::limits::{Excess, MAX_FORMS_ON_A_PAGE, MAX_NESTING};

pub(super) enum XObject<'a> {
    Image(Paint),
    Form(Box<Form<'a>>),
    Hidden,
}

pub(super) struct Form<'a> {
    id: ObjectIdentifier,
    content: Vec<u8>,
    resources: Option<Resources<'a>>,
    pub(super) matrix: Affine,
    pub(super) bounds: Option<Rect>,
    is_group: bool,
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn draw_object(&mut self, name: &Name<'_>, resources: &Resources<'a>) -> Result<(), Excess> {
        let id = resources.x_objects.get_ref(name).map(ObjectIdentifier::from);
        let object = if let Some(known) = id.and_then(|id| self.shared.objects.get(&id)) {
            Rc::clone(known)
        } else if let Some(stream) = resources.get_x_object(name) {
            let object = Rc::new(self.load(stream)?);
            // Each page that uses a damaged form must find it so.
            if !self.drawing.is_damaged && !self.is_incomplete {
                self.shared.objects.extend(id.map(|id| (id, Rc::clone(&object))));
            }
            object
        } else {
            self.drawing.is_damaged = true;
            return Ok(());
        };
        match &*object {
            XObject::Image(paint) => self.draw_image(*paint),
            XObject::Form(form) => self.draw_form(form, resources)?,
            XObject::Hidden => {}
        }
        Ok(())
    }

    fn load(&mut self, stream: Stream<'a>) -> Result<XObject<'a>, Excess> {
        Ok(match stream.dict().get::<Name<'_>>("Subtype").as_deref() {
            _ if self.shared.layers.hides(stream.dict()) => XObject::Hidden,
            Some(b"Image") => XObject::Image(paint_of_image(&stream)),
            Some(b"Form") => XObject::Form(Box::new(self.load_form(stream)?)),
            _ => XObject::Hidden,
        })
    }

    pub(super) fn load_form(&mut self, stream: Stream<'a>) -> Result<Form<'a>, Excess> {
        let dict = stream.dict().clone();
        Ok(Form {
            id: stream.obj_id(),
            content: self.content_of(&[Some(stream)])?,
            resources: dict.get("Resources").map(Resources::new),
            matrix: dict.get("Matrix").map_or(Affine::IDENTITY, Affine::new),
            bounds: dict.get("BBox").map(rectangle),
            is_group: dict.contains_key("Group"),
        })
    }

    pub(super) fn draw_form(&mut self, form: &Form<'a>, outer_resources: &Resources<'a>) -> Result<(), Excess> {
        self.forms_drawn += 1;
        if self.open_forms.contains(&form.id) || self.open_forms.len() >= MAX_NESTING {
            return Err(Excess(format!(
                "has a drawing that contains itself, or is nested more than {MAX_NESTING} deep"
            )));
        } else if self.forms_drawn > MAX_FORMS_ON_A_PAGE {
            return Err(Excess(format!("expands to more than {MAX_FORMS_ON_A_PAGE} drawings")));
        }
        let outer = (self.state.clone(), self.text_matrix, self.line_matrix);
        self.state.transform *= form.matrix;
        self.state.pattern_space = self.state.transform;
        if let Some(bounds) = form.bounds {
            self.state.clip = self.state.clip.narrowed(self.area_of(bounds));
        }
        if form.is_group {
            self.state.enter_group();
        }
        self.open_forms.push(form.id);
        self.follow(&form.content, form.resources.as_ref().unwrap_or(outer_resources))?;
        self.open_forms.pop();
        (self.state, self.text_matrix, self.line_matrix) = outer;
        Ok(())
    }

    pub(super) fn draw_inline_image(&mut self, image: &Stream<'_>) {
        self.draw_image(paint_of_image(image));
    }

    fn draw_image(&mut self, paint: Paint) {
        let area = self.area_of(Rect::new(0.0, 0.0, 1.0, 1.0));
        if !self.tags.is_in_hidden_layer {
            self.drawing.image_area += area.bounds.intersect(self.state.clip.bounds).area();
        }
        self.fill(area, self.state.paint_with(paint));
    }

    pub(super) fn area_of(&self, rectangle: Rect) -> Area {
        Area::inside(self.state.transform * rectangle.to_path(0.1), FillRule::NonZero)
    }
}

pub(super) fn rectangle([x0, y0, x1, y1]: [f64; 4]) -> Rect {
    Rect::new(x0, y0, x1, y1).abs()
}
