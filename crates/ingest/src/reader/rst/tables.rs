//! Simple tables, ruled with `=`, and grid tables, drawn with `+`, `-` and `|`.

use super::Parser;
use crate::reader::sphinx::write_table;

scopewell_page::patterns! {
    SIMPLE_RULE = r"\A=+(?: +=+)+\s*\z";
    GRID_RULE = r"\A\+(?:[-=]+\+)+\s*\z";
}

const MAX_COLUMNS: usize = 100;

impl Parser<'_, '_> {
    pub(super) fn table<'l, 't>(&mut self, lines: &'l [&'t str]) -> Result<Option<&'l [&'t str]>, String> {
        let Some((rule, rest)) = lines.split_first() else { return Ok(None) };
        let is_grid = GRID_RULE.is_match(rule);
        if !is_grid && !SIMPLE_RULE.is_match(rule) {
            return Ok(None);
        }
        let length = if is_grid {
            rest.iter().take_while(|line| line.starts_with(['+', '|'])).count()
        } else {
            let ends = |(number, line): (usize, &&str)| {
                SIMPLE_RULE.is_match(line) && rest.get(number + 1).is_none_or(|next| next.trim().is_empty())
            };
            rest.iter().enumerate().position(ends).map_or(rest.len(), |last| last + 1)
        };
        let starts = rule.match_indices(if is_grid { "+" } else { " =" }).map(|(offset, _)| offset + 1);
        let mut starts: Vec<_> = (!is_grid).then_some(0).into_iter().chain(starts).take(MAX_COLUMNS).collect();
        starts.truncate(starts.len() - usize::from(is_grid));
        let (inside, rest) = rest.split_at(length);
        let mut rows: Vec<Vec<String>> = Vec::new();
        let mut begins_row = true;
        for line in inside {
            if GRID_RULE.is_match(line) || line.chars().all(|next| matches!(next, '=' | '-' | ' ')) {
                begins_row |= !line.trim().is_empty();
                continue;
            }
            if std::mem::take(&mut begins_row) || (!is_grid && !line.starts_with(' ')) {
                rows.push(vec![String::new(); starts.len()]);
            }
            // Wide and joining letters upset the count of columns, so a grid's own bars are trusted where they add up.
            let barred: Vec<_> = line.trim().trim_matches('|').split('|').map(str::to_owned).collect();
            let cells = if is_grid && barred.len() == starts.len() { barred } else { by_columns(line, &starts) };
            for (cell, text) in rows.last_mut().into_iter().flatten().zip(cells) {
                cell.extend([text.trim_end().trim_end_matches('|'), "\n"]);
            }
        }
        write_table(rows, self).map(|()| Some(rest))
    }
}

fn by_columns(line: &str, starts: &[usize]) -> Vec<String> {
    let mut cells = vec![String::new(); starts.len()];
    for (column, letter) in line.chars().enumerate() {
        let number = starts.partition_point(|&start| start <= column).checked_sub(1);
        number.and_then(|number| cells.get_mut(number)).into_iter().for_each(|cell| cell.push(letter));
    }
    cells
}
