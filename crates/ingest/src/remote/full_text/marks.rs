//! The lines with which generators begin a page in an `llms-full.txt`.

use url::Url;

use crate::scanning::group;

const MAX_FRONT_MATTER_LINES: usize = 200;

scopewell_page::patterns! {
    /// Cloudflare's `<page>`, and the `<doc title="…">` of `llms_txt2ctx`.
    TAG = r#"\A(?:</?\w+>)*<(?:page|doc)((?:\s+[\w-]+="[^"]*")*)\s*>"#;
    TAG_TITLE = r#"\stitle="([^"]+)""#;
    TAG_ADDRESS = r#"\s(?:url|source|href)="([^"\s]+)""#;
    FIELD = r"\A(?:[\w-]+ ?:(?:\s|\z)|\s|- |\z)";
    /// Without one of these, it may be prose between two rules.
    PAGE_FIELD = r"(?m)^(?:title|description|url|source|source_url|canonical|permalink|slug|(?i:draft|groups?|visibility|hidden|unlisted|noindex|public|published|private|internal)) ?:";
    TITLE_FIELD = r#"(?m)^title: *["']?([^>|\s].*?)["']? *$"#;
    ADDRESS_FIELD = r#"(?m)^(?:url|source|source_url|canonical|canonical_url|permalink|source_url:\n +html): *(?:[>|]-?\n +|\n +)?["']?((?:https?://|/)[^\s"']*)"#;
    HEADING = r"\A(#{1,2}) +(\S.*?)\s*\z";
    /// Fumadocs' `# Title (/docs/page)`.
    HEADING_WITH_ADDRESS = r"\A(.*[^\s\]]) \(((?:https?://|/)[^\s()]*)\)\z";
    /// Mintlify's `Source: URL` and its like, or the link that a crawled page begins with.
    ADDRESS_LINE = r"(?ix)\A(?:>\ ?)?\**(?:source|url|source\ url|page\ url|canonical\ url)\**:\**\ +(?:\[[^\]]*\]\(|<)?((?:https?://|/)[^\s<>()]*)[)>]?\s*\z
        |\A\[Skip\ to\ (?:main\ )?content\]\((https?://[^\s()]+)\)";
    COMMENT = r"(?i)\A<!-- *(?:(?:source|url|page): *((?:https?://|/)\S*)|(https?://\S+)) *-->\s*\z";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Tag,
    FrontMatter,
    AddressedHeading,
    /// One that holds an address.
    Comment,
    /// A top heading and nothing else, which may also stand inside a page.
    Heading,
}

pub(super) struct Mark<'t> {
    pub(super) kind: Kind,
    /// How many it takes up.
    pub(super) lines: usize,
    pub(super) title: Option<&'t str>,
    pub(super) address: Option<Url>,
    pub(super) front_matter: Option<String>,
    names_host: bool,
}

impl<'t> Mark<'t> {
    /// The one that these lines begin with.
    pub(super) fn at(lines: &[&'t str], base: &Url) -> Option<Self> {
        let (first, rest) = lines.split_first()?;
        match first.as_bytes() {
            [b'#', ..] => Self::heading(first, rest, base),
            [b'<', b'!', ..] => Some(Self::new(Kind::Comment, 1).at_address(address_in(&COMMENT, first)?, base)),
            [b'<', ..] => Self::tag(first, base),
            _ if first.trim_end() == "---" => Self::front_matter(rest, base),
            _ => None,
        }
    }

    /// That of its address, if that is written with one.
    pub(super) fn host(&self) -> Option<String> {
        self.address.as_ref().filter(|_| self.names_host)?.host_str().map(str::to_owned)
    }

    fn new(kind: Kind, lines: usize) -> Self {
        Self { kind, lines, title: None, address: None, front_matter: None, names_host: false }
    }

    fn at_address(self, written: &str, base: &Url) -> Self {
        let address = base.join(written).ok().filter(|url| !written.is_empty() && url.scheme().starts_with("http"));
        Self { address, names_host: written.starts_with("http"), ..self }
    }

    fn tag(line: &'t str, base: &Url) -> Option<Self> {
        let found = TAG.captures(line).filter(|found| found.get_match().len() == line.trim_end().len())?;
        let attributes = group(&found, 1);
        let title = TAG_TITLE.captures(attributes).map(|found| group(&found, 1));
        let mark = Self { title, ..Self::new(Kind::Tag, 1) };
        Some(mark.at_address(address_in(&TAG_ADDRESS, attributes).unwrap_or_default(), base))
    }

    fn heading(line: &'t str, rest: &[&'t str], base: &Url) -> Option<Self> {
        let found = HEADING.captures(line)?;
        let (is_top, title) = (group(&found, 1) == "#", group(&found, 2));
        let titled = |kind, lines, title| Self { title: Some(title), ..Self::new(kind, lines) };
        // A section may name its source in a paragraph, so only a top heading's may follow a blank line.
        let gap = usize::from(is_top && rest.first().is_some_and(|next| next.trim().is_empty()));
        if let Some(address) = rest.get(gap).and_then(|next| address_in(&ADDRESS_LINE, next)) {
            return Some(titled(Kind::AddressedHeading, gap + 2, title).at_address(address, base));
        } else if !is_top {
            return None;
        }
        Some(if let Some(address) = address_in(&ADDRESS_LINE, title) {
            Self::new(Kind::AddressedHeading, 1).at_address(address, base)
        } else if let Some(found) = HEADING_WITH_ADDRESS.captures(title) {
            titled(Kind::AddressedHeading, 1, group(&found, 1)).at_address(group(&found, 2), base)
        } else {
            titled(Kind::Heading, 1, title)
        })
    }

    fn front_matter(rest: &[&'t str], base: &Url) -> Option<Self> {
        let count = rest.iter().take(MAX_FRONT_MATTER_LINES).take_while(|line| FIELD.is_match(line)).count();
        let (fields, after) = rest.split_at(count);
        let text = fields.join("\n");
        if after.first()?.trim_end() != "---" || !PAGE_FIELD.is_match(&text) {
            return None;
        }
        let title = fields.iter().find_map(|line| Some(group(&TITLE_FIELD.captures(line)?, 1)));
        let front_matter = Some(format!("---\n{text}\n---\n"));
        let mark = Self { title, front_matter, ..Self::new(Kind::FrontMatter, count + 2) };
        Some(mark.at_address(address_in(&ADDRESS_FIELD, &text).unwrap_or_default(), base))
    }
}

/// The first group that matched.
fn address_in<'t>(pattern: &regex::Regex, text: &'t str) -> Option<&'t str> {
    Some(pattern.captures(text)?.iter().skip(1).flatten().next()?.as_str())
}
