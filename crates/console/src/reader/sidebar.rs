//! The navigation as rows, of which a large site shows only those near the open page.

use scopewell_docs::Branch;
use scopewell_scope::PagePath;

use super::addresses::Link;

/// A site with more pages sends only the sections that are open. Each other is a link to its first page.
const MOST_SENT_WHOLE: usize = 1000;
/// A site with no more pages has all its sections open.
const MOST_ALL_OPEN: usize = 30;
/// On either side of the open page, in one section.
const MOST_NEIGHBOURS: usize = 150;

#[derive(Clone)]
pub(super) enum Row {
    Page {
        link: Link,
        is_current: bool,
    },
    /// A section whose pages are not sent. It leads to the first.
    Closed(Link),
    /// It opens a section, whose own page follows as an overview.
    Section {
        label: String,
        is_open: bool,
    },
    Overview {
        href: String,
        is_current: bool,
    },
    /// It leads to the nearest of the pages that are not shown.
    More {
        href: String,
    },
    End,
}

struct Sidebar<'a> {
    current: Option<&'a PagePath>,
    address_of: &'a dyn Fn(&PagePath) -> String,
    /// Up to one more than [`MOST_SENT_WHOLE`].
    page_count: usize,
    rows: Vec<Row>,
}

pub(super) fn rows(top: &[Branch], current: Option<&PagePath>, address_of: &dyn Fn(&PagePath) -> String) -> Vec<Row> {
    let page_count = top.iter().flat_map(Branch::pages).take(MOST_SENT_WHOLE + 1).count();
    let mut sidebar = Sidebar { current, address_of, page_count, rows: Vec::new() };
    sidebar.add_all(top);
    sidebar.rows
}

pub(super) fn holds(branch: &Branch, path: &PagePath) -> bool {
    branch.page.as_ref() == Some(path) || branch.branches.iter().any(|inner| holds(inner, path))
}

impl Sidebar<'_> {
    fn add_all(&mut self, branches: &[Branch]) {
        let open = self.current.and_then(|path| branches.iter().position(|branch| holds(branch, path)));
        let middle = open.unwrap_or(0);
        let first = middle.saturating_sub(MOST_NEIGHBOURS);
        let end = first + 2 * MOST_NEIGHBOURS;
        self.add_more(first.checked_sub(1).and_then(|before| branches.get(before)));
        for (position, branch) in branches.iter().enumerate().take(end).skip(first) {
            self.add(branch, Some(position) == open);
        }
        self.add_more(branches.get(end));
    }

    fn add(&mut self, branch: &Branch, holds_current: bool) {
        let label = branch.label.clone();
        let is_current = holds_current && branch.page.as_ref() == self.current;
        if branch.branches.is_empty() || (!holds_current && self.page_count > MOST_SENT_WHOLE) {
            let link = Link { label, href: self.first_page_of(branch).unwrap_or_default() };
            return self.rows.push(if branch.branches.is_empty() {
                Row::Page { link, is_current }
            } else {
                Row::Closed(link)
            });
        }
        self.rows.push(Row::Section { label, is_open: holds_current || self.page_count <= MOST_ALL_OPEN });
        if let Some(page) = &branch.page {
            self.rows.push(Row::Overview { href: (self.address_of)(page), is_current });
        }
        self.add_all(&branch.branches);
        self.rows.push(Row::End);
    }

    fn add_more(&mut self, nearest: Option<&Branch>) {
        if let Some(href) = nearest.and_then(|branch| self.first_page_of(branch)) {
            self.rows.push(Row::More { href });
        }
    }

    fn first_page_of(&self, branch: &Branch) -> Option<String> {
        branch.pages().next().map(|(_, page)| (self.address_of)(page))
    }
}
