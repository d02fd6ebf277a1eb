//! Admonitions, which a page's text has as a line such as `**Note: Limits**` and the blocks after it.

#[rustfmt::skip]
pub const CALLOUT_KINDS: [&str; 14] = [
    "attention", "caution", "check", "critical", "danger", "error", "example", "hint", "important", "info", "note",
    "success", "tip", "warning",
];

/// The kind that a label such as `Note` or `Note: Limits` names, and what follows its colon.
pub fn callout_named(label: &str) -> Option<(&'static str, &str)> {
    let (word, title) = label.split_once(':').unwrap_or((label, ""));
    Some((CALLOUT_KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(word))?, title.trim_start()))
}

/// Whether a line has nothing but such a label.
pub fn is_callout_label(line: &str) -> bool {
    let label = line.trim().strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    label.is_some_and(|label| !label.contains("**") && callout_named(label).is_some())
}
