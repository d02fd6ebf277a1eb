//! Tells changelogs and release notes from other pages. They name every feature, and explain none.

use scopewell_page::Page;

const MIN_RELEASES: usize = 5;

scopewell_page::patterns! {
    /// A folder's or a file's whole name, or a whole title, with any version or product before or after it.
    NAME = r"(?i)(?:^|[/ _-])(?:change[ _-]?logs?|release[ _-]?notes?|what['’]?s[ _-]new)(?:$|[/ _.:-])|(?:^|/)changes$|(?:^|/)releases/v?\d|^(?:سجل التغييرات|ملاحظات الإصدار)";
    RELEASE = r"(?i)^\W*(?:(?:version|release) )?v?\d+\.\d+(?:\.\d+|\.x|\W*$|\W+\d{4}-\d\d)";
}

pub(super) fn are_release_notes(page: &Page) -> bool {
    NAME.is_match(page.path.as_str()) || NAME.is_match(&page.title) || lists_releases(page)
}

/// Numbered chapters rise; releases are listed newest first.
fn lists_releases(page: &Page) -> bool {
    let releases = page.headings.iter().filter(|heading| RELEASE.is_match(&heading.title));
    let releases = Vec::from_iter(releases.map(|heading| numbers_in(&heading.title)));
    releases.len() >= MIN_RELEASES && releases.first() > releases.last()
}

fn numbers_in(title: &str) -> Vec<u64> {
    title.split(|next: char| !next.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).take(3).collect()
}
