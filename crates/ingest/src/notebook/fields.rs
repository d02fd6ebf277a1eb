//! A notebook's front matter, wherever its tools have it written.

use serde_json::{Map, Value};

use super::file::Cell;
use crate::front_matter::{FrontMatter, parse_yaml};
use crate::restriction::Restriction;
use crate::scanning::group;

const MAX_FURTHER_SETS: usize = 100;

scopewell_page::patterns! {
    /// In Markdown, a rule before anything else is only a rule.
    FENCED_FIELDS = r"\A\s*(?:---|\+\+\+)[ \t]*\n(?:\s*\n|#.*\n)*[\w-]+ *[:=]";
    /// nbdev's first cell: a title, a quoted description, and a list of fields.
    LISTED_FIELDS = r"\A(\s*# .+\n\s*> .+\n)\s*((?:- [\w-]+ *:.*\s*)+)\z";
}

/// Takes the front matter out of its cells. That of a hidden cell counts too.
pub(super) fn take_from(cells: &mut [Cell<'_>], metadata: &Value) -> Result<FrontMatter, String> {
    let mut sets = Vec::new();
    let prose = cells.iter_mut().filter(|cell| cell.cell_type != "code" && !cell.source.trim().is_empty());
    for (place, cell) in prose.enumerate() {
        let is_raw = cell.cell_type == "raw";
        if FENCED_FIELDS.is_match(&cell.source) {
            let split = FrontMatter::split(&cell.source).map(|(fields, rest)| (fields.0, rest.to_owned()));
            // Further down, Markdown between two rules is more often prose.
            if is_raw || place == 0 || split.as_ref().is_ok_and(|(fields, _)| restricts(fields)) {
                let fields;
                (fields, cell.source) = split?;
                sets.push(fields);
            }
        } else if let Some(found) = LISTED_FIELDS.captures(&cell.source).filter(|_| place == 0) {
            let lines = Vec::from_iter(group(&found, 2).lines().map(|line| line.trim_start_matches("- ")));
            let fields = parse_yaml(&lines.join("\n"));
            let fields = fields.map_err(|cause| format!("the fields in its first cell cannot be read ({cause})"))?;
            sets.extend(fields.as_object().cloned());
            cell.source = group(&found, 1).to_owned();
        } else if place == 0 {
            FrontMatter::absent(&cell.source)?;
        }
    }
    if sets.len() > MAX_FURTHER_SETS {
        return Err(format!("more than {MAX_FURTHER_SETS} of its cells have front matter"));
    }
    let mut sets = sets.into_iter();
    let mut fields = sets.next().unwrap_or_default();
    // Each under a key of its own, which is read for restrictions and for nothing that is shown.
    for (number, set) in (1..).zip(sets.chain(metadata.as_object().cloned())) {
        fields.insert(format!("scopewell{}", "-".repeat(number)), set.into());
    }
    Ok(FrontMatter(fields))
}

fn restricts(fields: &Map<String, Value>) -> bool {
    let mut restriction = Restriction::default();
    restriction.read(fields, &[]).is_err() || !restriction.is_open()
}
