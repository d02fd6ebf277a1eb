//! The bullets and numbers that Word puts before paragraphs. A text refers to "clause 4.2", so they are worked out.

use std::collections::HashMap;

use roxmltree::Node;

use super::colour::Theme;
use super::look::Look;
use super::styles::Styles;
use super::xml;

const LEVELS: usize = 9;
const MAX_PATTERN_CHARS: usize = 100;
/// Beyond this, letters and Roman numerals grow long, and digits are used.
const MOST_IN_LETTERS: usize = 4000;

#[rustfmt::skip]
const ROMAN: [(usize, &str); 13] = [
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
    (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
];

pub(super) struct Numbering {
    lists: HashMap<usize, List>,
    /// The last number at each level. Lists that have one definition count together.
    counters: HashMap<usize, [Option<usize>; LEVELS]>,
}

struct List {
    definition: usize,
    levels: HashMap<usize, Level>,
    /// The levels at which it begins anew, until it has been used there.
    restarts: HashMap<usize, usize>,
}

#[derive(Clone)]
struct Level {
    start: usize,
    format: String,
    /// Such as `%1.%2)`.
    pattern: String,
    is_in_digits: bool,
    /// The id of the paragraph style that stands for it.
    style: Option<String>,
    look: Look,
}

pub(super) struct Marker {
    pub(super) level: usize,
    /// `None` for a bullet.
    pub(super) label: Option<String>,
    pub(super) look: Look,
}

impl Numbering {
    pub(super) fn read(root: Node<'_, '_>, styles: &Styles, theme: &Theme) -> Self {
        let numbered = |name, key| -> HashMap<usize, _> {
            let nodes = root.children().filter(|node| xml::name(*node) == name);
            nodes.filter_map(|node| Some((xml::attribute(node, key)?.parse().ok()?, node))).collect()
        };
        let (definitions, instances) = (numbered("abstractNum", "abstractNumId"), numbered("num", "numId"));
        // A definition may only name a list style, which has the real one.
        let linked = |definition: &usize| {
            let style = styles.get(xml::value(*definitions.get(definition)?, "numStyleLink")?)?;
            xml::number(*instances.get(&style.list?)?, "abstractNumId")
        };
        let mut lists = HashMap::new();
        for (id, instance) in &instances {
            let Some(definition) = xml::number(*instance, "abstractNumId") else { continue };
            let definition = linked(&definition).unwrap_or(definition);
            let changes = instance.children().filter(|node| xml::name(*node) == "lvlOverride");
            let nodes = definitions.get(&definition).into_iter().flat_map(Node::children);
            let nodes = nodes.chain(changes.clone().filter_map(|change| xml::child(change, "lvl")));
            let levels = nodes.filter_map(|node| Some((level_of(node)?, Level::read(node, theme)))).collect();
            let restarts = changes.filter_map(|change| level_of(change).zip(xml::number(change, "startOverride")));
            lists.insert(*id, List { definition, levels, restarts: restarts.collect() });
        }
        Self { lists, counters: HashMap::new() }
    }

    /// Counts a paragraph of a list. One that gives no level has that of its `style`.
    pub(super) fn next(&mut self, list: usize, level: Option<usize>, style: Option<&str>) -> Option<Marker> {
        let list = self.lists.get_mut(&list)?;
        let has_style = |level: &usize| list.levels.get(level).is_some_and(|level| level.style.as_deref() == style);
        let position = level.or_else(|| style.and((0..LEVELS).find(has_style))).unwrap_or(0);
        let level = list.levels.get(&position)?;
        let counters = self.counters.entry(list.definition).or_default();
        let (own, deeper) = counters.get_mut(position..)?.split_first_mut()?;
        *own = list.restarts.remove(&position).or(own.map(|last| last.saturating_add(1))).or(Some(level.start));
        deeper.fill(None);

        let mut label = level.pattern.clone();
        for (outer, counter) in counters.iter_mut().enumerate().take(position + 1) {
            let Some(outer_level) = list.levels.get(&outer) else { continue };
            let format = if level.is_in_digits { "decimal" } else { &outer_level.format };
            label =
                label.replace(&format!("%{}", outer + 1), &written(*counter.get_or_insert(outer_level.start), format));
        }
        let label = (level.format != "bullet").then(|| label.trim().to_owned());
        Some(Marker { level: position, label, look: level.look })
    }
}

impl Level {
    fn read(node: Node<'_, '_>, theme: &Theme) -> Self {
        Self {
            start: xml::number(node, "start").unwrap_or(1),
            format: xml::value(node, "numFmt").unwrap_or("decimal").to_owned(),
            pattern: xml::value(node, "lvlText").unwrap_or_default().chars().take(MAX_PATTERN_CHARS).collect(),
            is_in_digits: xml::flag(node, "isLgl") == Some(true),
            style: xml::value(node, "pStyle").map(str::to_owned),
            look: Look::of(node, theme),
        }
    }
}

fn level_of(node: Node<'_, '_>) -> Option<usize> {
    xml::attribute(node, "ilvl")?.parse().ok().filter(|level| *level < LEVELS)
}

fn written(number: usize, format: &str) -> String {
    match format {
        "none" | "bullet" => String::new(),
        _ if !(1..MOST_IN_LETTERS).contains(&number) => number.to_string(),
        "decimalZero" => format!("{number:02}"),
        "lowerLetter" => in_letters(number, "abcdefghijklmnopqrstuvwxyz"),
        "upperLetter" => written(number, "lowerLetter").to_uppercase(),
        "arabicAlpha" => in_letters(number, "أبتثجحخدذرزسشصضطظعغفقكلمنهوي"),
        "arabicAbjad" => in_letters(number, "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ"),
        "lowerRoman" => in_roman(number),
        "upperRoman" => in_roman(number).to_uppercase(),
        _ => number.to_string(),
    }
}

/// After z comes aa, and then bb.
fn in_letters(number: usize, alphabet: &str) -> String {
    let letters = alphabet.chars().count();
    alphabet.chars().nth((number - 1) % letters).map(String::from).unwrap_or_default().repeat(number.div_ceil(letters))
}

fn in_roman(mut number: usize) -> String {
    let mut numeral = String::new();
    for (value, letters) in ROMAN {
        numeral.push_str(&letters.repeat(number / value));
        number %= value;
    }
    numeral
}
