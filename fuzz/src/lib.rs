//! What must hold for a page, whatever its file held.

use scopewell_ingest::{Options, read_site};
use scopewell_page::markdown::end_of_piece;

pub fn check_file(name: &str, text: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    let Ok(site) = read_site(folder.path(), &Options::default()) else { return };
    for (_, page) in site.editions.iter().flat_map(|edition| &edition.pages) {
        assert!(page.text.len() < 64 * text.len() + 4096, "the page is far larger than its file");
        assert!(!page.text.contains(['\u{202E}', '\u{E0041}', '\u{200B}', '\0']), "an invisible character is left");
        assert!(!page.title.is_empty() && !page.title.contains('\n'));
        for heading in &page.headings {
            let section = page.section(&heading.anchor).expect("each heading's section opens");
            assert!(page.text.get(section).is_some());
        }
        let mut start = 0;
        while start < page.text.len() {
            let end = end_of_piece(&page.text, start, start + 64);
            assert!(end > start && page.text.is_char_boundary(end), "the pieces add up to the page");
            start = end;
        }
    }
}
