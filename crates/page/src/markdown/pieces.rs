//! Where a long text is cut.

use super::lines::{Kind, LineReader};
use super::outline::marked_heading;

const BYTES_BETWEEN_MARKS: usize = 4096;

/// Places in one text from which its blocks can be read, so that no piece needs all that comes before it.
#[derive(Debug, Default)]
pub struct Pieces {
    /// Each comes after a line, and is given with that line's offset.
    marks: Vec<(usize, BlockReader)>,
}

/// What begins at a line. A cut is better before an earlier kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    Block,
    BlockUnderHeading,
    ProseLine,
    CodeLine,
    BlankLine,
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockReader {
    lines: LineReader,
    is_in_block: bool,
    is_under_heading: bool,
}

/// As [`Pieces::end`], for a text of which only one piece is wanted.
pub fn end_of_piece(text: &str, start: usize, limit: usize) -> usize {
    Pieces::default().end(text, start, limit)
}

impl Pieces {
    pub fn of(text: &str) -> Self {
        let mut marks = Vec::new();
        let mut reader = BlockReader::default();
        let mut marked = 0;
        while let Some((offset, _)) = reader.next_in(text) {
            if reader.lines.offset - marked >= BYTES_BETWEEN_MARKS {
                marked = reader.lines.offset;
                marks.push((offset, reader));
            }
        }
        Self { marks }
    }

    /// Where a piece that begins at `start` should end, at or before `limit`. `text` is the one that was marked, or
    /// its first lines.
    ///
    /// It ends between blocks. Only a block that is too long for a piece of its own is cut: between lines if it
    /// has any, else between words, else between characters.
    pub fn end(&self, text: &str, start: usize, limit: usize) -> usize {
        if limit >= text.len() {
            return text.len();
        }
        let passed = self.marks.split_at(self.marks.partition_point(|(line, _)| *line <= start)).0;
        let mut reader = passed.last().map(|(_, reader)| *reader).unwrap_or_default();
        let mut best: Option<(usize, Cut)> = None;
        while reader.lines.offset <= limit
            && let Some((offset, cut)) = reader.next_in(text)
        {
            if offset > start && cut != Cut::BlankLine && best.is_none_or(|(_, best)| cut <= best) {
                best = Some((offset, cut));
            }
        }
        let limit = text.floor_char_boundary(limit);
        let word = || Some(start + text.get(start..limit)?.rfind([' ', '\n'])? + 1);
        best.map(|(offset, _)| offset).or_else(word).unwrap_or(limit)
    }
}

impl BlockReader {
    /// The next line's offset, and what begins there.
    fn next_in(&mut self, text: &str) -> Option<(usize, Cut)> {
        let line = self.lines.next_in(text)?;
        if line.kind == Kind::Prose && line.is_blank() {
            self.is_in_block = false;
            return Some((line.offset, Cut::BlankLine));
        }
        let is_heading = line.kind == Kind::Prose && marked_heading(line).is_some();
        let starts_block = !self.is_in_block || is_heading || line.kind == Kind::FenceStart;
        let cut = match line.kind {
            Kind::Code | Kind::FenceEnd => Cut::CodeLine,
            _ if starts_block && self.is_under_heading => Cut::BlockUnderHeading,
            _ if starts_block => Cut::Block,
            _ => Cut::ProseLine,
        };
        self.is_in_block = !is_heading && line.kind != Kind::FenceEnd;
        self.is_under_heading = is_heading;
        Some((line.offset, cut))
    }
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

        #[test]
        fn marks_move_no_cut(text in "(```\n|> ~~~\n|# h\n|\n|word |x{3000}){0,40}", size in 1000..6000usize) {
            let marked = Pieces::of(&text);
            for start in (0..text.len()).step_by(997) {
                prop_assert_eq!(marked.end(&text, start, start + size), end_of_piece(&text, start, start + size));
            }
        }
    }
}
