//! A line as it is seen becomes a line as it is read: Unicode's bidirectional algorithm, undone.
//!
//! Several texts can look the same, so this finds the likeliest of them.

use std::ops::Range;

use icu_properties::CodePointMapData;
use icu_properties::props::{BidiClass, BidiMirroringGlyph};

use super::clusters::Cluster;
use super::symbol::Kind;

const OPENING: [&str; 5] = ["(", "[", "{", "«", "<"];
const CLOSING: [&str; 5] = [")", "]", "}", "»", ">"];

/// `line` is from left to right, with its spaces as clusters.
pub(super) fn put_in_logical_order(line: &mut [Cluster], is_right_to_left: bool) {
    if is_right_to_left {
        return reverse(line);
    }
    let mut start = 0;
    while let Some(run) = next_right_to_left_run(line, start) {
        start = run.end;
        reverse(line.get_mut(run).unwrap_or_default());
    }
}

fn next_right_to_left_run(line: &[Cluster], from: usize) -> Option<Range<usize>> {
    let kinds = |from| line.iter().map(Cluster::kind).enumerate().skip(from);
    let first = kinds(from).find(|(_, kind)| *kind == Kind::RightToLeft)?.0;
    let within = kinds(first).take_while(|(_, kind)| *kind != Kind::LeftToRight);
    let last = within.filter(|(_, kind)| *kind == Kind::RightToLeft).last()?.0;
    // A number on its left follows it, unless that number belongs to a Latin word.
    let before = line.get(from..first)?;
    let letter = before.iter().rposition(|cluster| cluster.kind() == Kind::LeftToRight);
    let number = before.iter().position(|cluster| cluster.kind() == Kind::Digit).filter(|_| letter.is_none());
    Some(number.map_or(first, |number| from + number)..last + 1)
}

/// Words in Latin letters and numbers keep their own order.
fn reverse(run: &mut [Cluster]) {
    let is_arabic =
        run.iter().flat_map(|cluster| cluster.text().chars()).any(|next| class_of(next) == BidiClass::ArabicLetter);
    let mut is_reversed = vec![true; run.len()];
    let mut start = 0;
    while let Some(kept) = next_left_to_right_run(run, start, is_arabic) {
        start = kept.end;
        is_reversed.get_mut(kept.clone()).unwrap_or_default().fill(false);
        run.get_mut(kept).unwrap_or_default().reverse();
    }
    run.reverse();
    is_reversed.reverse();
    if has_brackets_as_drawn(run, &is_reversed) {
        for (cluster, _) in run.iter_mut().zip(is_reversed).filter(|(_, is_reversed)| *is_reversed) {
            let mirrors = CodePointMapData::<BidiMirroringGlyph>::new();
            if let Some(mirrored) = cluster.text().parse().ok().and_then(|own| mirrors.get(own).mirroring_glyph) {
                cluster.set_text(mirrored.to_string());
            }
        }
    }
}

fn next_left_to_right_run(line: &[Cluster], from: usize, is_arabic: bool) -> Option<Range<usize>> {
    let is_anchor = |cluster: &Cluster| matches!(cluster.kind(), Kind::LeftToRight | Kind::Digit);
    let first = from + line.get(from..)?.iter().position(is_anchor)?;
    let mut anchors =
        line.iter().enumerate().skip(first).take_while(|(_, cluster)| cluster.kind() != Kind::RightToLeft);
    let has_letters = anchors.clone().any(|(_, cluster)| cluster.kind() == Kind::LeftToRight);
    let (mut last, mut before) = anchors.next()?;
    for (position, cluster) in anchors.filter(|(_, cluster)| is_anchor(cluster)) {
        let is_joined = match line.get(last + 1..position)? {
            [] => true,
            // What was drawn later on the left is a run of its own, such as a number before a Latin word.
            _ if has_letters => before.order < cluster.order,
            [between] => joins_digits(between, is_arabic),
            _ => false,
        };
        if !is_joined {
            break;
        }
        (last, before) = (position, cluster);
    }
    Some(with_its_signs(line, first..last + 1, from, has_letters || !is_arabic))
}

/// After Arabic letters, a minus or a plus parts two numbers.
fn joins_digits(between: &Cluster, is_arabic: bool) -> bool {
    let class = between.text().chars().next().map(class_of);
    class == Some(BidiClass::CommonSeparator) || (!is_arabic && class == Some(BidiClass::EuropeanSeparator))
}

/// With the brackets that close its own, and a sign such as `%` beside a number.
fn with_its_signs(line: &[Cluster], mut run: Range<usize>, from: usize, takes_units: bool) -> Range<usize> {
    let count = |brackets: [&str; 5]| {
        line.get(run.clone()).into_iter().flatten().filter(|each| brackets.contains(&each.text())).count()
    };
    let (opened, closed) = (count(OPENING), count(CLOSING));
    let belongs = |outer: usize, inner: usize, brackets: [&str; 5], unmatched: &mut usize| {
        let Some((outer, inner)) = line.get(outer).zip(line.get(inner)) else { return false };
        if *unmatched > 0 && brackets.contains(&outer.text()) {
            *unmatched -= 1;
            return true;
        }
        let is_unit = outer.text().chars().next().map(class_of) == Some(BidiClass::EuropeanTerminator);
        takes_units && is_unit && inner.kind() == Kind::Digit
    };
    let mut unclosed = opened.saturating_sub(closed);
    while belongs(run.end, run.end - 1, CLOSING, &mut unclosed) {
        run.end += 1;
    }
    let mut unopened = closed.saturating_sub(opened);
    while run.start > from && belongs(run.start - 1, run.start, OPENING, &mut unopened) {
        run.start -= 1;
    }
    run
}

/// Some programs name a mirrored bracket as it was typed, and others as it looks. Its spaces tell which.
fn has_brackets_as_drawn(line: &[Cluster], is_reversed: &[bool]) -> bool {
    let is_in_word = |at: Option<usize>| {
        at.and_then(|at| line.get(at)).is_some_and(|cluster| !matches!(cluster.kind(), Kind::Space | Kind::Neutral))
    };
    let mut agreement = 0;
    let mut first_opens = None;
    for (at, (cluster, _)) in line.iter().zip(is_reversed).enumerate().filter(|(_, (_, is_reversed))| **is_reversed) {
        let opens = OPENING.contains(&cluster.text());
        if !opens && !CLOSING.contains(&cluster.text()) {
            continue;
        }
        first_opens.get_or_insert(opens);
        let (before, after) = (is_in_word(at.checked_sub(1)), is_in_word(Some(at + 1)));
        if before != after {
            agreement += if after == opens { 1 } else { -1 };
        }
    }
    agreement < 0 || (agreement == 0 && first_opens == Some(false) && is_balanced(line))
}

fn is_balanced(line: &[Cluster]) -> bool {
    let count = |brackets: [&str; 5]| line.iter().filter(|cluster| brackets.contains(&cluster.text())).count();
    count(OPENING) == count(CLOSING)
}

fn class_of(character: char) -> BidiClass {
    CodePointMapData::<BidiClass>::new().get(character)
}
