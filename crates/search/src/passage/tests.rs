use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopewell_page::markdown::{Kind, lines};

use super::PassageRoom;
use super::writing::json_bytes;
use crate::cache::tests::Shelved;
use crate::{OpenScope, Question, search};

fn passage_within(text: &str, query: &str, room: PassageRoom) -> String {
    let shelved = Shelved::new("en", &[text, "unrelated"], 1);
    let scopes = [OpenScope::new(shelved.scope(), &shelved.cache(1 << 20)).unwrap()];
    search(&scopes, Question { text: query, meaning: None }, 1).unwrap()[0].passage(room)
}

fn passage(text: &str, query: &str, room: usize) -> String {
    passage_within(text, query, PassageRoom { usual: room, most: room })
}

fn filler() -> String {
    "Something else is told here at some length, and then told again. ".repeat(4) + "\n\n"
}

#[test]
fn the_code_after_the_matching_sentence_comes_whole_under_its_headings() {
    let answer = "Behind a proxy, run:\n\n```sh\nexport VIA=gateway\n\n# then\nstart\n```";
    let text = format!("## Network\n\n{0}### Access\n\n{0}{answer}\n\n{0}## Themes\n\n{0}", filler());
    assert_eq!(passage(&text, "proxy", 200), format!("## Network\n\n…\n\n### Access\n\n…\n\n{answer}"));
}

#[test]
fn several_sections_come_in_the_pages_order_and_one_that_does_not_match_stays_out() {
    let text = "## One\n\nA proxy.\n\n## Two\n\nThemes.\n\n## Proxy\n\n- A proxy\n- Its port\n";
    assert_eq!(passage(text, "proxy", 2000), "## One\n\nA proxy.\n\n…\n\n## Proxy\n\n- A proxy\n- Its port");
}

#[test]
fn a_heading_with_no_text_of_its_own_brings_its_subsections() {
    let text = "## Themes\n\nDark.\n\n## Proxy\n\n### First\n\nOpen the file.\n";
    assert_eq!(passage(text, "proxy", 2000), "## Proxy\n\n### First\n\nOpen the file.");
}

#[test]
fn a_block_takes_more_than_the_usual_room_to_stay_whole_and_past_the_most_is_cut_around_its_best_line() {
    let rows = String::from_iter((0..60).map(|row| format!("| name{row} | value |\n")));
    let table = format!("| Name | Value |\n|---|---|\n{rows}");
    assert_eq!(passage_within(&table, "name40", PassageRoom { usual: 300, most: 3000 }), table.trim_end());
    let cut = passage(&table, "name40", 300);
    assert!(
        cut.starts_with("| Name | Value |\n|---|---|\n| … |\n| name3") && cut.ends_with(" | value |\n| … |"),
        "{cut}"
    );
    assert!(cut.contains("\n| name40 | value |\n| name41 |"), "{cut}");

    let cut = passage(&format!("````text\n{rows}````\n"), "name40", 300);
    assert!(cut.starts_with("````text\n…\n") && cut.contains("name40") && cut.ends_with("\n…\n````"), "{cut}");
}

#[test]
fn a_block_from_inside_a_list_item_loses_its_indentation() {
    let text = format!("1. {}    Set the proxy:\n\n    ```toml\n    [a]\n      b = 1\n    ```\n", filler());
    assert_eq!(passage(&text, "proxy", 150), "Set the proxy:\n\n```toml\n[a]\n  b = 1\n```");
}

#[test]
fn indented_code_and_a_table_without_bars_at_its_sides_stay_whole() {
    let code = "    start --proxy\n\n    stop";
    let table = "Name | Value\n--- | ---\nproxy | 1\nport | 2";
    for block in [code, table] {
        let text = format!("{0}Like this:\n\n{block}\n\n{0}", filler());
        assert_eq!(passage(&text, "proxy", 150), format!("Like this:\n\n{block}"));
    }
    assert_eq!(passage(&format!("{}{code}\n", filler()), "proxy", 100), code);
}

#[test]
fn one_endless_line_is_cut_around_its_match() {
    let words = "and so on ".repeat(300);
    let cut = passage(&format!("{words}the proxy is here {words}"), "proxy", 400);
    assert!(cut.starts_with("… ") && cut.contains("the proxy is here") && cut.ends_with(" …"), "{cut}");
    assert!(cut.split(' ').all(|word| "… and so on the proxy is here".split(' ').any(|whole| whole == word)), "{cut}");
}

#[test]
fn a_long_nested_list_keeps_the_items_that_its_match_stands_under() {
    let options = |from| String::from_iter((from..from + 70).map(|number| format!("    - `--opt{number}`: a flag.\n")));
    let list = format!("- `build`: builds\n  - Slow\n{}  - Fast\n{}", options(0), options(100));
    let cut = passage(&list, "opt140", 400);
    assert!(cut.starts_with("- `build`: builds\n  - Fast\n    - …\n    - `--opt13"), "{cut}");
    assert!(cut.contains("--opt140") && cut.ends_with(": a flag.\n- …"), "{cut}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn a_passage_keeps_to_its_room_and_closes_its_code(
        text in "(\n```\n|\n> ~~~\n|\n## h\n|\n### needle\n|\n\n|\n|\n- |\n    |\n\\| a \\||\"q\". |كلمة |needle |(word ){40}|x{300}){0,60}",
        room in 0..1500usize,
    ) {
        let passage = passage(&format!("needle\n\n{text}"), "needle", room);
        prop_assert!(json_bytes(&passage) <= room, "{}", passage);
        prop_assert!(lines(&format!("{passage}\n\nafter")).last().unwrap().kind == Kind::Prose, "{}", passage);
    }
}
