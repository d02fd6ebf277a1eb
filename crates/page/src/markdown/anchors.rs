//! The anchor that each generator gives a heading.

use std::collections::{HashMap, HashSet};

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

const MAX_ANCHOR_CHARS: usize = 200;

crate::patterns! {
    INVISIBLE = r"\p{Default_Ignorable_Code_Point}";
    /// Persian spells words with the half-space.
    INVISIBLE_BUT_HALF_SPACE = r"[\p{Default_Ignorable_Code_Point}--\u{200C}]";
    NOT_KEPT_BY_GITHUB = r"[^\p{Alphabetic}\p{M}\p{Nd}\p{Pc} -]";
    NOT_KEPT_BY_HUGO = r"[^\p{L}\p{Nd}_ -]";
    NOT_A_PYTHON_WORD = r"[^\p{L}\p{N}_ -]";
    NOT_A_LETTER_OR_NUMBER = r"[^\p{L}\p{N}]+";
    NOT_KEPT_BY_MINTLIFY = r"[^\p{L}\p{M}\p{N}_’/& -]";
    SEPARATES_IN_VITEPRESS = r#"[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+"#;
    EMOJI_NAME = r"\B:(?:[a-z][a-z0-9_+-]*|[+-]1|100):\B";
    ACCENT = r"[\u{300}-\u{36F}]";
    SPACES_AND_DASHES = r"[ -]+";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AnchorStyle {
    /// GitHub's, with nothing left over at either end.
    #[default]
    Plain,
    GitHub,
    GitHubKeepingCase,
    /// GitHub's, after smart punctuation.
    SmartGitHub,
    /// GitHub's, where a page's title has none and an id that is given is made an anchor too.
    Nextra,
    Hugo,
    HugoAscii,
    Blackfriday,
    PythonMarkdown(PythonSlugs),
    Docutils,
    VitePress,
    MdBook,
    Kramdown,
    Mintlify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PythonSlugs {
    pub letters: PythonLetters,
    pub separator: char,
    /// `:smile:` has become a picture before the anchor is made.
    pub drops_emoji: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PythonLetters {
    Ascii,
    Unicode,
    /// PyMdown's, which keep every space.
    PyMdown {
        keeps_case: bool,
    },
}

/// A heading as its source gives it.
pub(super) struct Named<'a> {
    pub(super) level: u8,
    /// With every space, and after any smart punctuation.
    pub(super) words: String,
    pub(super) id: Option<&'a str>,
}

impl AnchorStyle {
    /// An anchor for each of a page's headings, no two alike.
    pub(super) fn anchors(self, headings: &[Named<'_>]) -> Vec<String> {
        let mut order: Vec<_> = headings.iter().enumerate().collect();
        order.sort_by_key(|(_, heading)| match self {
            Self::Nextra => heading.level == 1,
            Self::PythonMarkdown(_) => heading.id.is_none(),
            _ => false,
        });
        let (mut taken, mut repeats) = (HashSet::new(), HashMap::<String, usize>::new());
        let mut anchors = Vec::new();
        for (position, heading) in order {
            let wanted = match heading.id {
                Some(id) if self == Self::Nextra => self.slug(id),
                Some(id) => id.to_owned(),
                None if self == Self::VitePress => {
                    self.slug(&INVISIBLE_BUT_HALF_SPACE.replace_all(heading.words.trim(), ""))
                }
                // GitHub's rule drops an emoji and keeps the invisible mark after it.
                None => self.slug(&INVISIBLE.replace_all(heading.words.trim(), "")),
            };
            let base: String = wanted.chars().take(MAX_ANCHOR_CHARS).collect();
            let mut anchor = if base.is_empty() { self.nameless().to_owned() } else { base.clone() };
            while anchor.is_empty() || !taken.insert(anchor.clone()) {
                let counter = if self == Self::Docutils { "" } else { &base };
                let count = repeats.entry(counter.to_owned()).or_default();
                *count += 1;
                anchor = self.repeated(if base.is_empty() { self.nameless() } else { &base }, *count);
            }
            anchors.push((position, anchor));
        }
        anchors.sort();
        anchors.into_iter().map(|(_, anchor)| anchor).collect()
    }

    /// Whether `--` has become a dash, which no anchor keeps, before the anchor is made.
    pub(super) fn follows_smart_punctuation(self) -> bool {
        matches!(self, Self::SmartGitHub | Self::MdBook | Self::Hugo | Self::HugoAscii)
    }

    fn nameless(self) -> &'static str {
        match self {
            Self::PythonMarkdown(_) | Self::Docutils => "",
            Self::Hugo | Self::HugoAscii | Self::Blackfriday => "heading",
            _ => "section",
        }
    }

    fn repeated(self, base: &str, count: usize) -> String {
        match self {
            Self::Docutils => format!("id{count}"),
            Self::Mintlify => format!("{base}-{}", count + 1),
            Self::PythonMarkdown(_) => {
                match base.rsplit_once('_').and_then(|(stem, last)| Some((stem, last.parse::<u32>().ok()?))) {
                    Some((stem, last)) => format!("{stem}_{}", last as usize + count),
                    None => format!("{base}_{count}"),
                }
            }
            _ => format!("{base}-{count}"),
        }
    }

    pub fn slug(self, title: &str) -> String {
        let lower = title.to_lowercase();
        match self {
            Self::Plain => {
                kept_by_rust(&lower.split_whitespace().collect::<Vec<_>>().join(" ")).trim().replace(' ', "-")
            }
            Self::GitHub | Self::SmartGitHub | Self::Nextra => Self::GitHubKeepingCase.slug(&lower),
            Self::GitHubKeepingCase => NOT_KEPT_BY_GITHUB.replace_all(title, "").replace(' ', "-"),
            Self::MdBook => kept_by_rust(&lower).replace(' ', "-"),
            Self::Hugo => NOT_KEPT_BY_HUGO.replace_all(&lower, "").replace(' ', "-"),
            Self::HugoAscii => Self::Hugo.slug(&ascii(&lower)),
            Self::Blackfriday => NOT_A_LETTER_OR_NUMBER.replace_all(&lower, "-").trim_matches('-').to_owned(),
            Self::PythonMarkdown(slugs) if slugs.drops_emoji => slugs.slug(&EMOJI_NAME.replace_all(title, "")),
            Self::PythonMarkdown(slugs) => slugs.slug(title),
            Self::Docutils => {
                let spelt: String = lower.chars().map(spelt_by_docutils).collect();
                let id = NOT_A_LETTER_OR_NUMBER.replace_all(&ascii(&spelt), "-").into_owned();
                id.trim_start_matches(|next: char| next.is_ascii_digit() || next == '-')
                    .trim_end_matches('-')
                    .to_owned()
            }
            Self::VitePress => {
                let title = EMOJI_NAME.replace_all(title, "");
                let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize(&title);
                let id = SEPARATES_IN_VITEPRESS.replace_all(&ACCENT.replace_all(&decomposed, ""), "-").to_lowercase();
                let id = id.trim_matches('-');
                format!("{}{id}", if id.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" })
            }
            Self::Kramdown => {
                let from_letter = lower.trim_start_matches(|next: char| !next.is_ascii_alphabetic());
                from_letter
                    .replace(|next: char| !next.is_ascii_alphanumeric() && !" -".contains(next), "")
                    .replace(' ', "-")
            }
            Self::Mintlify => {
                let spelt = lower.replace('\'', "’").replace('.', "-");
                SPACES_AND_DASHES
                    .replace_all(&NOT_KEPT_BY_MINTLIFY.replace_all(&spelt, ""), "-")
                    .trim_matches('-')
                    .to_owned()
            }
        }
    }
}

impl PythonSlugs {
    fn slug(self, title: &str) -> String {
        let text = match self.letters {
            PythonLetters::Ascii => ascii(title).to_lowercase(),
            PythonLetters::Unicode => title.to_lowercase(),
            PythonLetters::PyMdown { keeps_case } => {
                let spaced = title.split_whitespace().collect::<Vec<_>>().join(" ");
                let composed = ComposingNormalizerBorrowed::new_nfc().normalize(&spaced);
                let text = if keeps_case { composed.into_owned() } else { composed.to_lowercase() };
                return NOT_A_PYTHON_WORD.replace_all(&text, "").replace(' ', self.separator.encode_utf8(&mut [0; 4]));
            }
        };
        let mut slug = String::new();
        for next in NOT_A_PYTHON_WORD.replace_all(&text, "").trim().chars() {
            if next != ' ' && next != self.separator {
                slug.push(next);
            } else if !slug.ends_with(self.separator) {
                slug.push(self.separator);
            }
        }
        slug
    }
}

fn kept_by_rust(text: &str) -> String {
    text.chars().filter(|next| next.is_alphanumeric() || matches!(next, ' ' | '-' | '_')).collect()
}

/// Without accents, and without the letters that are then not ASCII.
fn ascii(text: &str) -> String {
    DecomposingNormalizerBorrowed::new_nfkd().normalize(text).chars().filter(char::is_ascii).collect()
}

/// Letters that have no accent to lose.
fn spelt_by_docutils(letter: char) -> String {
    match letter {
        'ß' => "sz",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'đ' => "d",
        'ħ' => "h",
        'ı' => "i",
        'ł' => "l",
        'ŧ' => "t",
        other => return other.to_string(),
    }
    .to_owned()
}
