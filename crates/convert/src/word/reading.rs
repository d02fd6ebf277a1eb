//! What is known and gathered while one document is read.

use std::collections::{BTreeMap, HashMap};

use super::colour::{Colour, Theme};
use super::fields::Fields;
use super::look::{Look, Sight};
use super::numbering::Numbering;
use super::package::{Package, Relations};
use super::styles::Styles;

pub(super) struct Reading<'r> {
    pub(super) package: Package<'r>,
    pub(super) theme: &'r Theme,
    pub(super) styles: &'r Styles,
    pub(super) numbering: Numbering,
    pub(super) fields: Fields,
    /// The kind and the id of each note that has been referred to, in order.
    pub(super) notes: Vec<(&'static str, String)>,
    note_numbers: HashMap<(&'static str, String), usize>,
    pub(super) images: Vec<Vec<u8>>,
    /// By each picture's part, its position in `images` if it is there.
    pub(super) image_positions: HashMap<String, Option<usize>>,
    omissions: BTreeMap<&'static str, usize>,
}

/// Where in the document something stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'p> {
    pub(super) relations: &'p Relations,
    /// `None` for a picture.
    pub(super) background: Option<Colour>,
    /// What a table's style sets for this cell.
    pub(super) table_look: &'p Look,
}

impl<'r> Reading<'r> {
    pub(super) fn new(package: Package<'r>, theme: &'r Theme, styles: &'r Styles, numbering: Numbering) -> Self {
        let (fields, notes, note_numbers, images, image_positions, omissions) = Default::default();
        Self { package, theme, styles, numbering, fields, notes, note_numbers, images, image_positions, omissions }
    }

    /// Whether a person sees this text.
    pub(super) fn shows(&mut self, text: &str, look: &Look, place: Place<'_>) -> bool {
        if self.fields.hides_text() {
            return false;
        }
        match look.sight(text, place.background) {
            Sight::Visible => true,
            Sight::Hidden => false,
            // It still keeps two words apart.
            Sight::Illegible if text.trim().is_empty() => true,
            Sight::Illegible => {
                self.omit("text that is too small to read, or has the colour of its background");
                false
            }
        }
    }

    /// Footnotes and endnotes are numbered together.
    pub(super) fn note_number(&mut self, kind: &'static str, id: &str) -> usize {
        *self.note_numbers.entry((kind, id.to_owned())).or_insert_with_key(|note| {
            self.notes.push(note.clone());
            self.notes.len()
        })
    }

    /// Notes something that the publisher may expect in the page.
    pub(super) fn omit(&mut self, what: &'static str) {
        *self.omissions.entry(what).or_default() += 1;
    }

    /// The pictures, and a sentence for each kind of omission.
    pub(super) fn finish(self) -> (Vec<Vec<u8>>, Vec<String>) {
        let sentence = |(what, count)| match count {
            1 => format!("left out {what}"),
            count => format!("left out {what} (and {} more)", count - 1),
        };
        (self.images, self.omissions.into_iter().map(sentence).collect())
    }
}
