//! Names and terms that Arabic speakers write in their own letters, such as دوكر for Docker.
//!
//! Both spellings come down to the same consonants. Arabic writes a vowel only if it is long, and so the Latin word
//! must have one wherever the Arabic does.

use xxhash_rust::xxh3::xxh3_64;

use super::arabic;

/// Fewer are shared by too many words.
const MIN_CONSONANTS: usize = 3;
const MAX_UNWRITTEN_VOWELS: usize = 1;
const VOWEL: u8 = b'a';

/// Latin spellings with what they sound like. The first that fits is taken.
#[rustfmt::skip]
const LATIN: [(&str, &str); 26] = [
    ("tion", "San"), ("sion", "San"), ("ture", "tSar"), ("tch", "tS"), ("ch", "tS"), ("sh", "S"), ("th", "T"), ("ph", "f"),
    ("ck", "k"), ("ce", "sa"), ("ci", "sa"), ("cy", "sa"), ("c", "k"), ("q", "k"), ("x", "ks"), ("p", "b"), ("v", "f"), ("z", "s"),
    ("j", "g"), ("w", "a"), ("y", "a"), ("e", "a"), ("i", "a"), ("o", "a"), ("u", "a"), ("a", "a"),
];

/// A word's consonants, and [`VOWEL`] for each run of vowels.
pub(crate) struct Sound(Vec<u8>);

impl Sound {
    pub(crate) fn of_latin(word: &str) -> Option<Self> {
        let mut sound = Self(Vec::new());
        let mut rest = Some(word).filter(|word| word.is_ascii())?;
        if let Some(first @ (b'w' | b'y')) = rest.bytes().next() {
            sound.push(first);
            rest = rest.split_at(1).1.trim_start_matches('h');
        }
        while !rest.is_empty() {
            let own = rest.split_at(1).0;
            let (spelling, sounds) =
                LATIN.into_iter().find(|(spelling, _)| rest.starts_with(spelling)).unwrap_or((own, own));
            sounds.bytes().for_each(|next| sound.push(next));
            rest = rest.split_at(spelling.len()).1;
        }
        sound.if_distinct()
    }

    /// Nothing if it has a letter that no borrowed word is written with.
    fn of_arabic(word: &str) -> Option<Self> {
        let mut sound = Self(Vec::new());
        for letter in word.chars() {
            sound.push(match letter {
                'و' if sound.0.is_empty() => b'w',
                'ي' if sound.0.is_empty() => b'y',
                'ا' | 'و' | 'ي' => VOWEL,
                'ب' | 'پ' => b'b',
                'ت' => b't',
                'ث' => b'T',
                'ج' | 'غ' | 'گ' => b'g',
                'د' => b'd',
                'ر' => b'r',
                'ز' | 'س' => b's',
                'ش' => b'S',
                'ف' | 'ڤ' => b'f',
                'ك' => b'k',
                'ل' => b'l',
                'م' => b'm',
                'ن' => b'n',
                'ه' => b'h',
                _ => return None,
            });
        }
        // A borrowed word spells its vowels out.
        sound.0.contains(&VOWEL).then_some(sound)?.if_distinct()
    }

    pub(crate) fn consonants(&self) -> u32 {
        xxh3_64(&Vec::from_iter(self.0.iter().copied().filter(|&next| next != VOWEL))) as u32
    }

    /// Whether this Arabic word could be how `latin` is written.
    pub(crate) fn may_be(&self, latin: &str) -> bool {
        let Some(Self(latin)) = Self::of_latin(latin) else { return false };
        let mut own = self.0.iter().peekable();
        let mut unwritten = 0;
        for (place, next) in latin.iter().enumerate() {
            if own.next_if_eq(&next).is_none() {
                // A first vowel is always written, and a last one may be silent.
                if *next != VOWEL || place == 0 {
                    return false;
                }
                unwritten += usize::from(place + 1 < latin.len());
            }
        }
        own.next().is_none() && unwritten <= MAX_UNWRITTEN_VOWELS
    }

    fn push(&mut self, next: u8) {
        if self.0.last() != Some(&next) {
            self.0.push(next);
        }
    }

    fn if_distinct(self) -> Option<Self> {
        (self.0.iter().filter(|&&next| next != VOWEL).count() >= MIN_CONSONANTS).then_some(self)
    }
}

/// How a folded word sounds, with and without what Arabic attaches to it.
pub(crate) fn sounds_in_arabic(word: &str) -> Vec<Sound> {
    if !word.starts_with(arabic::is_letter) {
        return Vec::new();
    }
    let bare = arabic::without_prefixes(word);
    let singulars = bare.iter().filter_map(|word| word.strip_suffix("ات"));
    bare.iter().copied().chain(singulars).filter_map(Sound::of_arabic).collect()
}
