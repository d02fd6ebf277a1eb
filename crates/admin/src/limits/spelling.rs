//! What a name that matches nothing may have been meant as.

/// Whether it is what people type when they want no limit.
pub(super) fn stands_for_all(name: &str) -> bool {
    ["all", "any", "every", "*"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

/// The known name that is most like it, if any is like it. Of equals, the last is taken, which is the newest version.
pub(super) fn nearest(name: &str, known: impl DoubleEndedIterator<Item = String>) -> Option<String> {
    let typed = bare(name);
    let mut best: Option<(usize, String)> = None;
    for candidate in known.rev() {
        let Some(distance) = distance(&typed, &bare(&candidate)) else { continue };
        if best.as_ref().is_none_or(|(least, _)| distance < *least) {
            best = Some((distance, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// In lower case, and without the `v` of a version.
fn bare(name: &str) -> String {
    let name = name.to_lowercase();
    match name.strip_prefix('v') {
        Some(number) if number.starts_with(|first: char| first.is_ascii_digit()) => number.to_owned(),
        _ => name,
    }
}

fn distance(typed: &str, known: &str) -> Option<usize> {
    let begins =
        |whole: &str, part: &str| whole.strip_prefix(part).is_some_and(|rest| rest.starts_with(['.', '-', '_']));
    if typed == known {
        return Some(0);
    } else if begins(known, typed) || begins(typed, known) {
        return Some(1);
    }
    let slips = strsim::osa_distance(typed, known);
    (slips <= (typed.chars().count() / 3).min(2)).then_some(1 + slips)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_taken_for_one_that_it_abbreviates_or_nearly_spells_and_for_no_other() {
        for (typed, known, meant) in [
            ("1.12.0", &["1.12.1", "v1.12.0", "v1.13.0"][..], Some("v1.12.0")),
            ("V2", &["v1", "v2"], Some("v2")),
            ("1.12", &["v1.11", "v1.12.0", "v1.12.3"], Some("v1.12.3")),
            ("pt", &["en", "pt-BR"], Some("pt-BR")),
            ("en-US", &["ar", "en"], Some("en")),
            ("hnadbok", &["handbook", "wiki"], Some("handbook")),
            ("fr", &["ar", "en"], None),
            ("v3", &["v1", "v2"], None),
            ("billing", &["handbook"], None),
        ] {
            assert_eq!(nearest(typed, known.iter().map(ToString::to_string)).as_deref(), meant, "{typed}");
        }
    }
}
