//! The pages that hold one term, as variable-length integers.
//!
//! Each page is: the gap from the previous page, its weighted count with a last bit for its title, the length in
//! bytes of its offsets, and the gaps between the offsets in its text at which the term stands.

use integer_encoding::VarInt;

#[derive(Default)]
pub(crate) struct PostingsWriter {
    pub(crate) bytes: Vec<u8>,
    last_page: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Posting<'a> {
    pub(crate) page: u32,
    pub(crate) count: u32,
    pub(crate) is_in_title: bool,
    offsets: &'a [u8],
}

impl PostingsWriter {
    /// Pages and offsets must come in rising order.
    pub(crate) fn add(&mut self, page: u32, count: u32, is_in_title: bool, offsets: &[u32]) {
        let gaps = || offsets.iter().scan(0, |last, &offset| Some(offset - std::mem::replace(last, offset)));
        let length: usize = gaps().map(VarInt::required_space).sum();
        for number in
            [page - self.last_page, count << 1 | u32::from(is_in_title), length as u32].into_iter().chain(gaps())
        {
            let mut encoded = [0; 5];
            let used = number.encode_var(&mut encoded);
            self.bytes.extend(encoded.iter().take(used));
        }
        self.last_page = page;
    }
}

pub(crate) fn postings(mut bytes: &[u8]) -> impl Iterator<Item = Posting<'_>> {
    let mut page = 0;
    std::iter::from_fn(move || {
        page += take(&mut bytes)?;
        let count = take(&mut bytes)?;
        let length = take(&mut bytes)? as usize;
        Some(Posting { page, count: count >> 1, is_in_title: count & 1 == 1, offsets: bytes.split_off(..length)? })
    })
}

impl Posting<'_> {
    pub(crate) fn offsets(mut self) -> impl Iterator<Item = usize> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            offset += take(&mut self.offsets)? as usize;
            Some(offset)
        })
    }
}

fn take(bytes: &mut &[u8]) -> Option<u32> {
    let (number, used) = u32::decode_var(bytes)?;
    *bytes = bytes.get(used..)?;
    Some(number)
}
