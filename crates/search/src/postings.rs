//! The pages that hold one term. They are stored as variable-length integers, and unpacked when a shard is opened.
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
pub(crate) struct Posting {
    pub(crate) page: u32,
    count_and_title: u32,
    /// Where its offsets begin in the packed bytes, with their length.
    offsets_at: u32,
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

/// `packed` holds one list after another, of the given lengths.
pub(crate) fn unpack(packed: &[u8], lengths: impl Iterator<Item = u32> + Clone) -> Vec<Posting> {
    let (mut postings, mut rest) = (Vec::with_capacity(lengths.clone().sum::<u32>() as usize), packed);
    for length in lengths {
        let mut page = 0;
        postings.extend((0..length).map_while(|_| {
            page += take(&mut rest)?;
            let (count_and_title, offsets_at) = (take(&mut rest)?, (packed.len() - rest.len()) as u32);
            take_offsets(&mut rest)?;
            Some(Posting { page, count_and_title, offsets_at })
        }));
    }
    postings
}

impl Posting {
    pub(crate) fn count(self) -> u32 {
        self.count_and_title >> 1
    }

    pub(crate) fn is_in_title(self) -> bool {
        self.count_and_title & 1 == 1
    }

    pub(crate) fn offsets(self, packed: &[u8]) -> impl Iterator<Item = u32> {
        let own = packed.get(self.offsets_at as usize..).and_then(|mut rest| take_offsets(&mut rest));
        let (mut gaps, mut offset) = (own.unwrap_or_default(), 0);
        std::iter::from_fn(move || {
            offset += take(&mut gaps)?;
            Some(offset)
        })
    }
}

fn take_offsets<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take(bytes)? as usize;
    bytes.split_off(..length)
}

#[inline]
fn take(bytes: &mut &[u8]) -> Option<u32> {
    let (number, used) = match **bytes {
        // Nearly every number has one byte or two, and a branch between those could not be predicted.
        [low, high, ..] if low & high < 0x80 => {
            let is_long = u32::from(low >> 7);
            (u32::from(low & 0x7F) | ((u32::from(high) << 7) * is_long), 1 + is_long as usize)
        }
        _ => u32::decode_var(bytes)?,
    };
    *bytes = bytes.get(used..)?;
    Some(number)
}
