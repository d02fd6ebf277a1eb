//! `{% raw %}` on a site whose templates are not expanded first. Its marks go, and what is between them is no template.

use std::borrow::Cow;
use std::ops::Range;

use scopewell_page::markdown::{Kind, lines};

scopewell_page::patterns! {
    MARK = r"\{%-?\s*(end)?raw\s*-?%\}";
}

/// The text without those marks, and the parts of it that were between them, in order.
///
/// A page that has them only in its code is about templates, and keeps them.
pub(super) fn without_raw_marks(text: &str) -> (Cow<'_, str>, Vec<Range<usize>>) {
    let has_mark_in_prose = |line: &str| line.split('`').step_by(2).any(|prose| MARK.is_match(prose));
    if !text.contains("endraw") || !lines(text).any(|line| line.kind != Kind::Code && has_mark_in_prose(line.text)) {
        return (text.into(), Vec::new());
    }
    let (mut kept, mut parts) = (String::with_capacity(text.len()), Vec::new());
    let (mut copied, mut opening) = (0, None);
    for found in MARK.captures_iter(text) {
        let mark = found.get_match();
        if found.get(1).is_none() {
            opening.get_or_insert(mark);
        } else if let Some(opening) = opening.take() {
            kept.push_str(text.get(copied..opening.start()).unwrap_or_default());
            let start = kept.len();
            kept.push_str(text.get(opening.end()..mark.start()).unwrap_or_default());
            parts.push(start..kept.len());
            copied = mark.end();
        }
    }
    kept.push_str(text.get(copied..).unwrap_or_default());
    (kept.into(), parts)
}
