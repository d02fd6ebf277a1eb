//! A link definition that nothing refers to is shown to nobody, and is a common way to write a comment.

use std::collections::HashMap;

use scopewell_page::markdown::{Kind, lines};

use crate::scanning::group;

scopewell_page::patterns! {
    DEFINITION = r#"\A(?:[ >]{0,3}|\s*(?:[-*+]|\d+\.) )\[([^\[\]]+)\]:(?:\s*\S+(?:\s+["'(].*)?)?\s*\z"#;
    FOOTNOTE = r"\A\[(\^[^\[\]]+)\]:";
    LABEL = r"\[([^\[\]]{1,200})\]";
}

pub(crate) fn without_unused_definitions(text: String) -> String {
    if !text.contains("]:") {
        return text;
    }
    let folded = |label: &str| label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let defined = |line: &str| {
        DEFINITION.captures(line).or_else(|| FOOTNOTE.captures(line)).map(|found| folded(group(&found, 1)))
    };
    let mut uses = HashMap::<_, isize>::new();
    LABEL.captures_iter(&text).for_each(|found| *uses.entry(folded(group(&found, 1))).or_default() += 1);
    lines(&text).filter_map(|line| defined(line.text)).for_each(|label| *uses.entry(label).or_default() -= 1);

    let (mut kept, mut is_dropping, mut is_in_paragraph) = (String::new(), false, false);
    let (mut is_title_open, mut is_footnote) = (false, false);
    for line in lines(&text) {
        let label = defined(line.text)
            .filter(|_| line.kind == Kind::Prose && (!is_in_paragraph || line.text.starts_with(['-', '*', '+'])));
        is_footnote = label.as_ref().map_or(is_footnote, |label| label.starts_with('^'));
        is_dropping = match &label {
            Some(label) => uses.get(label).is_none_or(|count| *count <= 0),
            None => {
                is_dropping
                    && line.kind == Kind::Prose
                    && (line.text.starts_with(' ')
                        || (is_footnote && line.is_blank())
                        || (is_title_open && !line.is_blank()))
            }
        };
        is_title_open = is_dropping
            && (is_title_open || line.text.contains(['(', '"']))
            && !line.text.trim_end().ends_with([')', '"']);
        is_in_paragraph =
            line.kind == Kind::Prose && label.is_none() && !line.is_blank() && !line.text.starts_with([' ', '#']);
        // A blank line after a dropped footnote may be all that parts two paragraphs.
        if (!is_dropping || line.is_blank())
            && !(line.kind == Kind::Prose && line.is_blank() && (kept.is_empty() || kept.ends_with("\n\n")))
        {
            kept.push_str(line.text);
        }
    }
    kept.truncate(kept.len() - usize::from(kept.ends_with("\n\n")));
    kept
}
