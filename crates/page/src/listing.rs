//! Where a page stands in its site's navigation.

use serde::{Deserialize, Serialize};

use crate::invisible::remove_invisible;
use crate::markdown::one_line;

const MAX_CHILDREN: usize = 5000;
const MAX_PATH_BYTES: usize = 2048;
/// A label with one of these may hold what its site does not show, so the page's title stands in for it.
const MARKUP: [&str; 5] = ["<!", "</", "/>", "{{", "{/*"];

/// It follows from the page's own file and its site's configuration. The navigation is put together when it is read, from
/// the reader's own pages, so no hidden page's title or weight has a say in it.
///
/// An index holds it too, in a format that has no optional fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    /// The outermost first. Without them, the page stands in the folders of its path.
    pub sections: Option<Vec<Section>>,
    /// It is the innermost section's own page.
    pub opens_section: bool,
    /// What the navigation shows in place of its title.
    pub label: Option<String>,
    /// Its place among its neighbours. Only the order of these is ever shown.
    pub rank: Option<i64>,
    /// The title of the page that it says it stands under.
    pub parent: Option<String>,
    /// The pages that it says stand under it, in order.
    pub children: Vec<Child>,
}

/// A group of pages. Two pages are in the same one if they name it alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Section {
    /// What the site's configuration calls it.
    pub title: Option<String>,
    /// Its folder's, most often. It is shown only if the section has neither a title nor a page of its own, and with none
    /// of the three the section only keeps its pages together.
    pub name: String,
    pub rank: Option<i64>,
}

/// An entry in one of a page's tables of contents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Child {
    /// As it is written, so that it says nothing of which pages there are.
    pub path: String,
    pub naming: Naming,
    pub label: Option<String>,
    /// Of its table.
    pub caption: Option<String>,
}

/// How an entry names its pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Naming {
    Path,
    /// All that match, in order of path.
    Pattern,
    ReversedPattern,
}

impl Listing {
    pub const MAX_LABEL_CHARS: usize = 100;
    pub const MAX_DEPTH: usize = 12;
    /// Where a page with no rank stands.
    pub const UNRANKED: i64 = i64::MAX / 2;

    /// With its words visible and its sizes within the limits. Nothing if it says nothing.
    pub fn tidied(mut self) -> Option<Box<Self>> {
        let shown = |text: &str| one_line(&remove_invisible(text), Self::MAX_LABEL_CHARS);
        let is_words = |text: &String| !text.is_empty() && !MARKUP.iter().any(|mark| text.contains(mark));
        let tidy = |text: &mut Option<String>| *text = text.as_deref().map(shown).filter(is_words);
        tidy(&mut self.label);
        tidy(&mut self.parent);
        if let Some(sections) = &mut self.sections {
            self.opens_section &= sections.len() <= Self::MAX_DEPTH;
            sections.truncate(Self::MAX_DEPTH);
            for section in sections {
                section.name = Some(shown(&section.name)).filter(is_words).unwrap_or_default();
                tidy(&mut section.title);
            }
        }
        self.children.retain(|child| child.path.len() <= MAX_PATH_BYTES);
        self.children.truncate(MAX_CHILDREN);
        for child in &mut self.children {
            tidy(&mut child.label);
            tidy(&mut child.caption);
        }
        (self != Self::default()).then(|| Box::new(self))
    }

    /// Roughly.
    pub fn bytes_in_memory(&self) -> usize {
        let sections = self.sections.iter().flatten().map(|section| size_of::<Section>() + section.name.len());
        let children = self.children.iter().map(|child| size_of::<Child>() + child.path.len());
        size_of::<Self>() + sections.chain(children).sum::<usize>()
    }
}

impl Section {
    pub fn of_folder(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

/// Whether a page of this name stands for its folder.
pub fn is_index(name: &str) -> bool {
    ["index", "_index", "readme"].iter().any(|index| index.eq_ignore_ascii_case(name))
}
