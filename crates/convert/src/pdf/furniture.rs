//! Running headers and footers, page numbers and watermarks, which are dropped.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Stack;
use super::sheet::Sheet;
use super::symbol::folded;

/// Shares of a page's height, from its top or its bottom. LaTeX sets a page's number far from the edge.
const MARGIN: f64 = 0.13;
const MARGIN_FOR_NUMBERS: f64 = 0.2;
const MAX_LINES: usize = 3;
/// Of a page's top or bottom row.
const MAX_STACKS: usize = 6;
const MAX_TEXT_BYTES: usize = 400;
#[rustfmt::skip]
const PAGE_WORDS: [&str; 16] = [
    "page", "p", "pg", "sheet", "slide", "seite", "página", "pagina", "strona", "sida", "side", "sayfa", "стр", "ص", "صفحة",
    "الصفحة",
];
const SEPARATORS: [char; 7] = ['|', '•', '·', '-', '–', '—', '/'];

/// A stack that stands apart at the top or the bottom of its page.
struct Candidate {
    sheet: usize,
    order: usize,
    /// Whether it is at the top, and about how far from that edge.
    place: (bool, i32),
    /// Its text, and that text with each number that may be its page's replaced by its difference from that.
    patterns: Vec<String>,
    is_number: bool,
    /// It says no more than which page of the file it is on.
    is_own_number: bool,
    /// It is a number, or is in small type, or repeats a heading.
    may_be_running_title: bool,
}

pub(super) fn remove_furniture(sheets: &mut [Sheet], body_size: f64) {
    if sheets.iter().all(|sheet| sheet.stacks.len() < 2 && sheet.flaws.is_empty()) {
        return remove_watermarks(sheets);
    }
    let headings =
        sheets.iter().flat_map(Sheet::lines).filter(|line| line.size > body_size * 1.1 || line.bookmark.is_some());
    let headings =
        FxHashSet::from_iter(headings.map(|line| letters_of(&line.text)).filter(|letters| !letters.is_empty()));
    // A second round finds a header under a header.
    for _ in 0..2 {
        let candidates =
            sheets.iter().enumerate().flat_map(|(number, sheet)| candidates_in(sheet, number, body_size, &headings));
        let furniture = furniture_among(&Vec::from_iter(candidates), sheets.len());
        for (number, sheet) in sheets.iter_mut().enumerate() {
            sheet.stacks.retain(|stack| !furniture.contains(&(number, stack.order)));
        }
    }
    remove_watermarks(sheets);
}

fn furniture_among(candidates: &[Candidate], sheets: usize) -> FxHashSet<(usize, usize)> {
    let mut sheets_with = FxHashMap::<_, FxHashSet<usize>>::default();
    for candidate in candidates {
        for pattern in &candidate.patterns {
            sheets_with.entry((candidate.place, pattern)).or_default().insert(candidate.sheet);
        }
    }
    let recurs = |candidate: &&Candidate| {
        let counts = candidate.patterns.iter().filter_map(|pattern| sheets_with.get(&(candidate.place, pattern)));
        counts.map(FxHashSet::len).any(|count| count > 1)
    };
    let mut recurring = FxHashMap::<_, FxHashSet<usize>>::default();
    for candidate in candidates.iter().filter(recurs) {
        recurring.entry(candidate.place).or_default().insert(candidate.sheet);
    }
    // The body's first line is at one height too, and now and then the same.
    let count_at = |place| recurring.get(&place).map_or(0, FxHashSet::len);
    let is_furniture = |candidate: &&Candidate| {
        let count = count_at(candidate.place);
        // A chapter of one page has a running title of its own, beside its number.
        let is_in_their_row =
            || count > 2 && recurring.get(&candidate.place).is_some_and(|on| on.contains(&candidate.sheet));
        candidate.is_own_number
            || (candidate.is_number && recurs(candidate))
            || (count * 5 >= sheets * 2 && (recurs(candidate) || (candidate.may_be_running_title && is_in_their_row())))
    };
    candidates.iter().filter(is_furniture).map(|candidate| (candidate.sheet, candidate.order)).collect()
}

fn candidates_in(sheet: &Sheet, number: usize, body_size: f64, headings: &FxHashSet<String>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for is_top in [true, false] {
        // How far from the edge it begins and ends.
        let depths = |stack: &Stack| match is_top {
            true => (stack.bounds.y0 - sheet.bounds.y0, stack.bounds.y1 - sheet.bounds.y0),
            false => (sheet.bounds.y1 - stack.bounds.y1, sheet.bounds.y1 - stack.bounds.y0),
        };
        let Some((_, row_end)) = sheet.stacks.iter().map(depths).min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        let (row, rest): (Vec<&Stack>, Vec<&Stack>) = sheet.stacks.iter().partition(|stack| depths(stack).0 < row_end);
        let body_start = rest.iter().map(|stack| depths(stack).0).fold(f64::INFINITY, f64::min);
        for stack in row.iter().filter(|_| row.len() <= MAX_STACKS) {
            let (start, end) = depths(stack);
            let text = text_of(stack);
            let shown = page_number_in(&text);
            let margin = sheet.bounds.height() * if shown.is_some() { MARGIN_FOR_NUMBERS } else { MARGIN };
            let largest = body_size * if shown.is_some() { 1.5 } else { 1.15 };
            let size = stack.lines.first().map_or(body_size, |line| line.size);
            let gap = (body_start - end) / size;
            // A table's header is repeated too, and must stay once.
            let may_head_table = number == 0 && is_top && row.len() > 1 && size >= body_size * 0.95 && gap < 2.0;
            let is_apart = (gap > 1.2 || size < body_size * 0.75) && (shown.is_some() || !may_head_table);
            let is_small = stack.lines.len() <= MAX_LINES
                && text.len() <= MAX_TEXT_BYTES
                && stack.lines.iter().all(|line| line.size < largest && line.bookmark.is_none());
            // What is alone on its page is that page's text, unless the page is a picture.
            let has_body = !rest.is_empty() || shown.is_some() || !sheet.flaws.is_empty();
            if is_small && has_body && end < margin && is_apart {
                let is_fine_print = size < body_size * 0.95;
                let mut endings =
                    text.match_indices(' ').filter_map(|(start, _)| text.get(start..)).chain([text.as_str()]);
                let repeats_heading = endings.any(|ending| headings.contains(&letters_of(ending)));
                candidates.push(Candidate {
                    sheet: number,
                    order: stack.order,
                    place: (is_top, (start / 4.0).round() as i32),
                    patterns: patterns_of(&text, shown, number, is_fine_print || repeats_heading),
                    is_number: shown.is_some(),
                    is_own_number: shown == Some(number as i64 + 1),
                    may_be_running_title: shown.is_some() || is_fine_print || repeats_heading,
                });
            }
        }
    }
    candidates
}

fn text_of(stack: &Stack) -> String {
    Vec::from_iter(stack.lines.iter().map(|line| line.text.as_str())).join(" ")
}

fn letters_of(text: &str) -> String {
    folded(text).replace(char::is_numeric, "")
}

/// The body's own numbers can rise with the page too, as those of invoices do.
fn patterns_of(text: &str, shown: Option<i64>, sheet: usize, is_unlike_body: bool) -> Vec<String> {
    if let Some(shown) = shown {
        return vec![(shown - sheet as i64).to_string()];
    }
    let characters = Vec::from_iter(text.char_indices());
    let runs = characters.chunk_by(|a, b| a.1.is_numeric() && b.1.is_numeric());
    let numbered = runs.filter_map(|run| {
        let digits = String::from_iter(run.iter().map(|(_, digit)| digit));
        let (before, rest) = text.split_at_checked(run.first()?.0)?;
        let (after, difference) = (rest.get(digits.len()..)?, decimal(&digits)? - sheet as i64);
        (is_unlike_body || is_set_as_page_number(before, after)).then(|| format!("{before}\n{difference}\n{after}"))
    });
    numbered.chain([text.to_owned()]).collect()
}

/// Whether a number between these follows a word for a page, or stands apart, as in `Handbook | 7`.
fn is_set_as_page_number(before: &str, after: &str) -> bool {
    let is_gap = |word: Option<&str>| word.is_none_or(|word| word.trim_matches(SEPARATORS).is_empty());
    let last = before.split_whitespace().next_back();
    last.is_some_and(|word| PAGE_WORDS.contains(&folded(word).as_str()))
        || (is_gap(last) && is_gap(after.split_whitespace().next()))
}

/// In text such as `7`, `- vii -`, `7 / 12` or `Page 7 of 12`.
fn page_number_in(text: &str) -> Option<i64> {
    let words = text.split(|next: char| next.is_whitespace() || "-–—/|[]".contains(next));
    let is_label =
        |word: &str| ["", "page", "of", "p.", "صفحة", "الصفحة", "من"].contains(&word.to_lowercase().as_str());
    match Vec::from_iter(words.filter(|word| !is_label(word))).as_slice() {
        [number] => decimal(number).or_else(|| roman(number)),
        [number, total] => decimal(number).filter(|number| decimal(total).is_some_and(|total| *number <= total)),
        _ => None,
    }
}

fn decimal(digits: &str) -> Option<i64> {
    let value_of =
        |digit| ['0', '٠', '۰'].into_iter().find_map(|zero| (zero..).take(10).position(|each| each == digit));
    let is_short = (1..=5).contains(&digits.chars().count());
    is_short.then(|| digits.chars().try_fold(0, |number, digit| Some(number * 10 + value_of(digit)? as i64)))?
}

fn roman(word: &str) -> Option<i64> {
    const UNITS: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    let units = word.trim_start_matches('x');
    Some(((word.len() - units.len()) * 10 + UNITS.iter().position(|each| *each == units)?) as i64)
}

fn remove_watermarks(sheets: &mut [Sheet]) {
    let mut counts = FxHashMap::<String, usize>::default();
    for sheet in &*sheets {
        for text in FxHashSet::from_iter(sheet.asides.iter().map(text_of)) {
            *counts.entry(text).or_default() += 1;
        }
    }
    let least = (sheets.len() * 4 / 5).max(2);
    for sheet in sheets {
        sheet.asides.retain(|stack| counts.get(&text_of(stack)).is_none_or(|count| *count < least));
    }
}
