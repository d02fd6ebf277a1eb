//! Words that make a sentence a question without saying what it is about. Pages keep them; queries drop them.
//!
//! The words of conversation matter most. Documentation seldom has them, so they would count as its rarest.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const ENGLISH: &str = "a am an and any are as at be been by can could did do does for from had has have how i if in \
    is it its m me my of on or our s should t that the their there these this to was we were what when where which \
    who whom whose why will with would you your";

/// As spelt after folding.
const ARABIC: &str = "ال الي التي الذي الذين ام ان انا او اي اين ب تلك تم ذلك علي عن في قد كان كانت كم كيف كيفيه ل لماذا \
    ما ماذا ماهو ماهي متي مع من هذا هذه هل هو هي و يتم يمكن يمكنني";

/// Particles with their pronouns, and ways to wish.
const ARABIC_CONVERSATION: &str = "اذا انه انها اني انني اننا ايضا بان به بها بينما ثم جدا حتي حين زال شيء عليه عليها عند عندما \
    عنده عندنا عندي عنه عنها فيه فيها كلما كي لا لان لانه لدي لدينا لقد لكن لكنه لكي لم لما لن لنا له لها لو لي ليس معه معي منه منها \
    نحن هنا هناك هم اريد اريده اريدها نريد اود احتاج استطيع ممكن اجعل اجعله اجعلها";

/// The same in the Gulf, the Levant, Egypt and the Maghreb.
const ARABIC_DIALECTS: &str = "ابغي ابغا ابيه ابيها بدي بدنا عايز عاوز عايزه بغيت محتاج اقدر اخلي اخليه اسوي ازاي شلون كيفاش \
    وش ايش شو شنو واش ليش ليه وين فين امتي اللي الي ده دي هاد هذي كده كذا هيك مش مو مب مفيش مافي بس عشان علشان مشان لسه \
    لازم زي يعني كمان برضه تبع بتاع بتاعي صار";

static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    [ENGLISH, ARABIC, ARABIC_CONVERSATION, ARABIC_DIALECTS].into_iter().flat_map(str::split_whitespace).collect()
});

/// Arabic's "and" may be attached to it.
pub(super) fn contains(word: &str) -> bool {
    WORDS.contains(word) || word.strip_prefix('و').is_some_and(|rest| WORDS.contains(rest))
}
