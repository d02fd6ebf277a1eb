//! A page's own template, which can send its readers elsewhere or show none of its text.

use crate::restriction::Restriction;

scopewell_page::patterns! {
    REDIRECT = r#"(?i)<meta[^<>]*http-equiv=["']?refresh"#;
    NO_INDEX = r#"(?i)<meta[^<>]*(?:robots[^<>]*noindex|noindex[^<>]*robots)"#;
    CONDITION = r"\{[{%]-?\s*(?:if|unless|with|case)\b";
    /// In Liquid or in Go's templates: the page's text, or another template that may have it.
    MAY_SHOW_TEXT = r"\{[{%][^{}]*(?:[cC]ontent|\b(?:include\w*|partial\w*|template|block|define)\b|\.Render)";
}

/// A mark under a condition may not be for this page, and is passed over.
pub(super) fn restrict_by(template: &str, restriction: &mut Restriction) {
    let before_conditions = CONDITION.find(template).map_or(template, |first| template.split_at(first.start()).0);
    restriction.is_partial |= REDIRECT.is_match(before_conditions) || !MAY_SHOW_TEXT.is_match(template);
    restriction.unindexed_if(NO_INDEX.is_match(before_conditions));
}
