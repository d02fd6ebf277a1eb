//! Quarto's `::: {.content-hidden}` and its kin, which may open in one cell and close in another.

use scopewell_page::markdown::{Kind, lines};

scopewell_page::patterns! {
    OPENING = r"\A\s*:{3,}\s*[^:\s]";
    CLOSING = r"\A\s*:{3,}\s*\z";
    HIDING = r#"[\s{:]\.?(?:content-hidden|hidden)(?:[\s}]|\z)|\.content-visible\b.*\b(?:when|unless)-"#;
    /// The conditions that are sure to show it on a web page.
    SHOWING = r#"\{\s*\.(?:content-visible\s+when|content-hidden\s+unless)-format=["']?html["']?\s*\}"#;
}

#[derive(Default)]
pub(super) struct Divisions {
    /// How many are open, counting from the outermost that hides.
    hidden_depth: usize,
}

impl Divisions {
    pub(super) fn hide_what_follows(&self) -> bool {
        self.hidden_depth > 0
    }

    /// The lines of the next cell of prose that are outside every hiding division.
    pub(super) fn shown_in(&mut self, text: &str) -> String {
        let mut shown = String::new();
        for line in lines(text) {
            let is_fence = line.kind == Kind::Prose && line.text.trim_start().starts_with(":::");
            let hides = || HIDING.is_match(line.text) && !SHOWING.is_match(line.text);
            if is_fence && OPENING.is_match(line.text) && (self.hide_what_follows() || hides()) {
                self.hidden_depth += 1;
            } else if !self.hide_what_follows() {
                shown.push_str(line.text);
            } else if is_fence && CLOSING.is_match(line.text) {
                self.hidden_depth -= 1;
            }
        }
        shown
    }
}
