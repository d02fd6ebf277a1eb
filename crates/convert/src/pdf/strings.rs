//! Text outside a page's content, such as a bookmark's title.

use super::symbol::plain;

/// PDFDocEncoding from 0x80 to 0xA0. Its other letters are Latin-1's.
const UPPER_CODES: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";

pub(super) fn text_of(bytes: &[u8]) -> String {
    let text: String = match bytes {
        [0xFE, 0xFF, rest @ ..] => {
            String::from_utf16_lossy(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(u16::from_be_bytes)))
        }
        [0xEF, 0xBB, 0xBF, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => bytes.iter().map(|&byte| upper_character(byte).unwrap_or(char::from(byte))).collect(),
    };
    plain(&text)
}

fn upper_character(byte: u8) -> Option<char> {
    UPPER_CODES.chars().nth(usize::from(byte.checked_sub(0x80)?))
}
