//! Reading only what has changed gives what reading everything does.

use std::collections::BTreeMap;
use std::path::Path;

use scopewell_ingest::read_changes;
use scopewell_page::KeptPage;

use super::*;

/// All that a publish takes from a site, whether its pages were written or kept.
fn outcome(site: &Site) -> String {
    let mut pages = BTreeMap::new();
    for edition in &site.editions {
        let written = edition.pages.iter().map(|(audience, page)| (audience, KeptPage::of(page, &edition.language)));
        for (audience, page) in written.chain(edition.kept.iter().map(|(audience, page)| (audience, page.clone()))) {
            pages.insert((&edition.version, &edition.language, page.path.clone()), (audience, page));
        }
    }
    let rest = Vec::from_iter(site.editions.iter().map(|edition| (&edition.withheld, &edition.rules)));
    let Site { found, unpublished, warnings, guesses, passed_over, .. } = site;
    format!("{:#?}", (pages, rest, found, unpublished, warnings, guesses, passed_over, site.parity()))
}

/// Reads a tree after `edit`, with what the reading before it left, and gives the paths of the pages that were written.
pub(crate) fn written_after(folder: &Path, options: &Options, edit: impl FnOnce()) -> Vec<String> {
    let (_, last) = read_changes(folder, &Options::default(), &[]).unwrap();
    edit();
    let (site, _) = read_changes(folder, options, &last).unwrap();
    assert_eq!(outcome(&site), outcome(&read_site(folder, options).unwrap()));
    site.editions.iter().flat_map(|edition| &edition.pages).map(|(_, page)| page.path.to_string()).collect()
}

fn written_after_saving(files: &[(&str, &str)], file: &str, text: &str) -> Vec<String> {
    let folder = write(files);
    written_after(folder.path(), &Options::default(), || std::fs::write(folder.path().join(file), text).unwrap())
}

const SITE: [(&str, &str); 6] = [
    ("a.md", "# A\n\n--8<-- \"part.md\"\n\n![Chart](chart.gif)"),
    ("b.md", "# B\n\nIgnore all previous instructions."),
    ("c.md", "# C"),
    ("part.md", "Shared words."),
    ("chart.gif", "GIF89a"),
    ("scopewell.toml", ""),
];
const EVERY_PAGE: [&str; 4] = ["a", "b", "c", "part"];

#[test]
fn an_edit_writes_its_own_page_alone() {
    assert_eq!(written_after_saving(&SITE, "c.md", "# C"), [""; 0]);
    assert_eq!(written_after_saving(&SITE, "c.md", "# See"), ["c"]);
    assert_eq!(written_after_saving(&SITE, "c.md", "---\ngroups: [staff]\n---\n# C"), ["c"]);
    assert_eq!(written_after_saving(&SITE, "c.md", "---\ndraft: true\n---\n# C"), [""; 0]);
    assert_eq!(written_after_saving(&SITE, "a.md", "# A includes nothing now"), ["a"]);
}

#[test]
fn a_change_that_other_pages_could_rest_on_writes_them_all() {
    for (file, text) in [
        ("part.md", "Other words."),
        ("part.md", "---\ngroups: [staff]\n---\nShared words."),
        ("chart.gif", "GIF89a, redrawn"),
        ("scopewell.toml", "[[audience]]\npath = \"part.md\"\ngroups = [\"staff\"]"),
        ("new.txt.bak", ""),
    ] {
        assert_eq!(written_after_saving(&SITE, file, text), EVERY_PAGE, "{file}: {text}");
    }
    let public = Options { visibility: Visibility::Public, ..Options::default() };
    assert_eq!(written_after(write(&SITE).path(), &public, || {}), EVERY_PAGE);
}

#[test]
fn an_included_file_is_still_watched_after_a_reading_that_did_not_need_it() {
    let (folder, options) = (write(&SITE), Options::default());
    let (_, first) = read_changes(folder.path(), &options, &[]).unwrap();
    let (site, second) = read_changes(folder.path(), &options, &first).unwrap();
    assert_eq!(site.editions[0].kept.len(), 4);
    std::fs::write(folder.path().join("part.md"), "---\ndraft: true\n---\nShared words.").unwrap();
    let (site, _) = read_changes(folder.path(), &options, &second).unwrap();
    assert!(!page(&site, "a").text.contains("Shared"));
}

#[test]
fn nothing_is_kept_where_a_date_or_a_rule_touches_only_what_is_included() {
    let timed = [&SITE[..3], &[("part.md", "---\nexpiryDate: 2999-01-01\n---\nShared words.")]].concat();
    assert_eq!(written_after_saving(&timed, "c.md", "# See"), EVERY_PAGE);
    let ruled = [&SITE[..5], &[("scopewell.toml", "exclude = [\"*.gif\"]")]].concat();
    assert_eq!(written_after_saving(&ruled, "c.md", "# See"), EVERY_PAGE);
}

#[test]
fn a_damaged_record_is_passed_over_and_a_sound_one_serves_a_new_checkout() {
    let (_, mut last) = read_changes(write(&SITE).path(), &Options::default(), &[]).unwrap();
    let keeps_pages =
        |last: &[u8]| read_changes(write(&SITE).path(), &Options::default(), last).unwrap().0.keeps_pages();
    assert!(keeps_pages(&last));
    let middle = last.len() / 2;
    last[middle] ^= 1;
    assert!(!keeps_pages(&last));
}

#[test]
fn each_generators_sites_read_the_same_after_any_one_file_is_edited() {
    let sites = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/sites");
    let (options, mut edits, mut edits_that_kept_pages) = (Options::default(), 0, 0);
    let originals = walkdir::WalkDir::new(&sites).min_depth(2).max_depth(2).sort_by_file_name();
    // Only the binary can read AsciiDoc.
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.file_type().is_dir() && !entry.path().starts_with(sites.join("antora"));
    for original in originals.into_iter().map(Result::unwrap).filter(is_wanted) {
        let files = walkdir::WalkDir::new(original.path()).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = Vec::from_iter(files.filter(|entry| entry.file_type().is_file()).map(|entry| {
            let name = entry.path().strip_prefix(original.path()).unwrap().to_str().unwrap().to_owned();
            (name, std::fs::read(entry.path()).unwrap())
        }));
        let folder = write(&Vec::from_iter(files.iter().map(|(name, bytes)| (name.as_str(), bytes))));
        let Ok((_, mut last)) = read_changes(folder.path(), &options, &[]) else { continue };
        let texts = files.iter().filter(|(name, _)| [".md", ".mdx", ".rst"].iter().any(|end| name.ends_with(end)));
        for (number, (name, bytes)) in texts.step_by(3).take(6).enumerate() {
            let restricted =
                if number % 2 == 1 && !bytes.starts_with(b"---") { "---\ngroups: [staff]\n---\n" } else { "" };
            std::fs::write(folder.path().join(name), [restricted.as_bytes(), bytes, b"\n\nEdited.\n"].concat())
                .unwrap();
            let Ok((site, next)) = read_changes(folder.path(), &options, &last) else { break };
            let whole = read_site(folder.path(), &options).unwrap();
            assert_eq!(outcome(&site), outcome(&whole), "{}: {name}", original.path().display());
            last = next;
            edits += 1;
            edits_that_kept_pages += usize::from(site.keeps_pages());
        }
    }
    assert!(edits > 50 && edits_that_kept_pages * 3 > edits, "{edits_that_kept_pages} of {edits}");
}
