//! Which way a paragraph runs. A PDF does not say, and the order of its words depends on it.

use super::clusters::Cluster;
use super::fragments::Fragment;
use super::symbol::Kind;

const SENTENCE_ENDS: [&str; 4] = [".", ":", "!", "؟"];

/// How many letters run each way. Code is left out, since it is in Latin letters in any language.
#[derive(Clone, Copy, Default)]
pub(super) struct Letters {
    right_to_left: usize,
    left_to_right: usize,
}

impl Letters {
    pub(super) fn in_all<'c>(clusters: impl IntoIterator<Item = &'c Cluster>) -> Self {
        let mut letters = Self::default();
        for cluster in clusters {
            match cluster.kind() {
                Kind::RightToLeft => letters.right_to_left += cluster.text().chars().count(),
                Kind::LeftToRight if !cluster.symbol.is_monospace => letters.left_to_right += 1,
                _ => {}
            }
        }
        letters
    }

    /// Arabic prose quotes English far more than English prose quotes Arabic.
    pub(super) fn is_right_to_left(self) -> bool {
        self.right_to_left * 2 > self.left_to_right
    }
}

/// `draws_in_reading_order` is whether the program that wrote the file draws a line's parts as they are read.
pub(super) fn is_right_to_left(stack: &[Fragment], page: Letters, draws_in_reading_order: bool) -> bool {
    if page.right_to_left == 0 {
        return false;
    }
    let own = Letters::in_all(stack.iter().flat_map(|fragment| &fragment.clusters));
    let (leftwards, rightwards) = turns_in(stack);
    if leftwards > rightwards || (draws_in_reading_order && rightwards > 0) {
        return leftwards > rightwards;
    }
    let ends = stack.last().and_then(|last| last.clusters.first().zip(last.clusters.last()));
    let is_end = |cluster: &Cluster| SENTENCE_ENDS.contains(&cluster.text());
    match ends.map(|(left, right)| (is_end(left), is_end(right))) {
        Some((true, false)) if own.right_to_left > 0 || page.is_right_to_left() => true,
        Some((false, true)) => false,
        _ if page.is_right_to_left() => own.right_to_left > 0,
        _ => own.right_to_left > own.left_to_right,
    }
}

/// Where letters of the two directions meet: how often the left ones were drawn later, and how often earlier.
fn turns_in(stack: &[Fragment]) -> (usize, usize) {
    let (mut leftwards, mut rightwards) = (0, 0);
    for fragment in stack {
        let is_letter = |cluster: &&Cluster| matches!(cluster.kind(), Kind::LeftToRight | Kind::RightToLeft);
        let letters = fragment.clusters.iter().filter(is_letter);
        for (left, right) in letters.clone().zip(letters.skip(1)).filter(|(left, right)| left.kind() != right.kind()) {
            if left.order > right.order {
                leftwards += 1;
            } else {
                rightwards += 1;
            }
        }
    }
    (leftwards, rightwards)
}
