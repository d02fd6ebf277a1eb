//! A part of a list that is held whole.

use crate::browser::Browser;

/// Of a list that shares its screen with others.
const FIRST_FEW: usize = 10;
const PAGE_SIZE: usize = 200;

pub(super) struct Part<T> {
    pub(super) items: Vec<T>,
    pub(super) total: usize,
    /// How many come before these.
    pub(super) skipped: usize,
}

impl<T> Part<T> {
    pub(super) fn first_few(all: Vec<T>) -> Self {
        Self::of(all, 0, FIRST_FEW)
    }

    /// The page that the field `from` names. Past the end, it is the last one.
    pub(super) fn asked_for(all: Vec<T>, browser: &Browser) -> Self {
        let from = browser.text("from").parse().unwrap_or(0).min(all.len().saturating_sub(1));
        Self::of(all, from - from % PAGE_SIZE, PAGE_SIZE)
    }

    fn of(all: Vec<T>, skipped: usize, size: usize) -> Self {
        Self { total: all.len(), items: all.into_iter().skip(skipped).take(size).collect(), skipped }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.items.len() == self.total
    }

    pub(super) fn end(&self) -> usize {
        self.skipped + self.items.len()
    }

    pub(super) fn previous(&self) -> Option<usize> {
        self.skipped.checked_sub(PAGE_SIZE)
    }
}
