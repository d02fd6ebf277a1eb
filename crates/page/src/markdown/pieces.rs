use super::lines::{Kind, lines};
use super::outline::marked_heading;

/// Where a piece of `text` that begins at `start` should end, at or before `limit`.
///
/// It ends between blocks. Only a block that is too long for a piece of its own is cut: between lines if it
/// has any, else between words, else between characters.
pub fn end_of_piece(text: &str, start: usize, limit: usize) -> usize {
    if limit >= text.len() {
        return text.len();
    }
    let (mut block, mut after_heading, mut prose_line, mut code_line) = (None, None, None, None);
    let (mut block_ended, mut under_heading) = (true, false);
    for line in lines(text).take_while(|line| line.offset <= limit) {
        if line.kind == Kind::Prose && line.is_blank() {
            block_ended = true;
            continue;
        }
        let is_heading = line.kind == Kind::Prose && marked_heading(line).is_some();
        let starts_block = block_ended || is_heading || line.kind == Kind::FenceStart;
        let candidate = match line.kind {
            Kind::Code | Kind::FenceEnd => &mut code_line,
            _ if starts_block && under_heading => &mut after_heading,
            _ if starts_block => &mut block,
            _ => &mut prose_line,
        };
        if line.offset > start {
            *candidate = Some(line.offset);
        }
        (block_ended, under_heading) = (is_heading || line.kind == Kind::FenceEnd, is_heading);
    }
    let limit = text.floor_char_boundary(limit);
    let word = || Some(start + text.get(start..limit)?.rfind([' ', '\n'])? + 1);
    block.or(after_heading).or(prose_line).or(code_line).or_else(word).unwrap_or(limit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn pieces(text: &str, size: usize) -> Vec<&str> {
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < text.len() {
            let end = end_of_piece(text, start, start + size);
            assert!(end > start && end <= start + size);
            pieces.push(text.get(start..end).unwrap());
            start = end;
        }
        pieces
    }

    #[test]
    fn a_fence_with_blank_lines_stays_whole_and_a_heading_stays_with_its_text() {
        let text = "Some words first.\n\n## Code\n\n- item\n\n  ```\n  a\n\n  b\n  ```\n\nEnd.\n";
        assert_eq!(
            pieces(text, 30),
            ["Some words first.\n\n", "## Code\n\n- item\n\n", "  ```\n  a\n\n  b\n  ```\n\nEnd.\n"]
        );
    }

    #[test]
    fn a_block_longer_than_a_piece_is_cut_between_lines_then_words() {
        assert_eq!(pieces("| a |\n| b |\n| c |\n", 14), ["| a |\n| b |\n", "| c |\n"]);
        assert_eq!(pieces("one two three", 9), ["one two ", "three"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

        #[test]
        fn pieces_add_up_to_the_text(text in "(```\n|# h\n|\n|كلمة | |😀|word){0,80}", size in 4..60usize) {
            prop_assert_eq!(pieces(&text, size).concat(), text);
        }
    }
}
