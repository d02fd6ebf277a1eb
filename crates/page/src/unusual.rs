//! Most of a text is plain ASCII, which can be passed over many bytes at a time.

const STEP: usize = 32;

/// Short pieces of `text` that together hold every character but printable ASCII, tabs and line ends.
pub(crate) fn unusual_pieces(text: &str) -> impl Iterator<Item = &str> {
    // With no early exit, the bytes of a step are compared at once.
    let is_plain =
        |bytes: &[u8]| bytes.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n' | b'\t'));
    let steps = text.as_bytes().chunks(STEP).zip((0..).step_by(STEP)).filter(move |(bytes, _)| !is_plain(bytes));
    steps.filter_map(|(_, start)| text.get(text.floor_char_boundary(start)..text.ceil_char_boundary(start + STEP)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unusual_character_is_found_wherever_it_stands() {
        for unusual in ['\u{1B}', '\u{7F}', 'é', '\u{200B}', '\u{E0041}'] {
            for before in 0..3 * STEP {
                let text = format!("{}{unusual}\tand\nmore", "x".repeat(before));
                assert!(unusual_pieces(&text).any(|piece| piece.contains(unusual)), "{before}");
                assert_eq!(unusual_pieces(&text.replace(unusual, "~")).count(), 0);
            }
        }
    }
}
