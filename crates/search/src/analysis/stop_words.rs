//! Words that make a sentence a question without saying what it is about. Pages keep them; queries drop them.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const ENGLISH: &str = "a am an and any are as at be been by can could did do does for from had has have how i if in \
    is it its m me my of on or our s should t that the their there these this to was we were what when where which \
    who whom whose why will with would you your";

/// As spelt after folding.
const ARABIC: &str = "ال الي التي الذي الذين ام ان انا او اي اين ب تلك تم ذلك علي عن في قد كان كانت كم كيف كيفيه ل لماذا \
    ما ماذا ماهو ماهي متي مع من هذا هذه هل هو هي و يتم يمكن يمكنني";

static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| ENGLISH.split(' ').chain(ARABIC.split(' ')).collect());

pub(super) fn contains(word: &str) -> bool {
    WORDS.contains(word)
}
