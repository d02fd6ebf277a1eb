//! How much a PDF may hold. The limits of its process stand behind these.

pub(super) const MAX_PAGES: usize = 20_000;
pub(super) const MAX_GLYPHS: usize = 16_000_000;
pub(super) const MAX_GLYPHS_ON_A_PAGE: usize = 500_000;
/// A form is a drawing that a page or another form can use many times.
pub(super) const MAX_FORMS_ON_A_PAGE: usize = 250_000;
/// With each form counted every time that it is drawn.
pub(super) const MAX_CONTENT_BYTES_ON_A_PAGE: usize = 128 << 20;
/// For forms, clipping paths, colour spaces and conditions on layers.
pub(super) const MAX_NESTING: usize = 64;
/// Some programs never restore one.
pub(super) const MAX_SAVED_STATES: usize = 100_000;
/// Comparisons of a point of a glyph with an edge of a shape.
pub(super) const MAX_OVERLAP_STEPS_ON_A_PAGE: usize = 200_000_000;

/// What a page has too much of.
pub(super) struct Excess(pub(super) String);
