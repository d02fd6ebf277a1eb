//! A filtered list, a page at a time.

use std::num::NonZeroU32;

use crate::browser::Browser;

pub(super) const ROWS_SHOWN: Option<NonZeroU32> = NonZeroU32::new(50);

pub(super) struct Paging {
    /// The list's own.
    pub(super) path: &'static str,
    pub(super) filter: Option<String>,
    /// There is none on the first page.
    pub(super) after: Option<String>,
    /// There is none on the last.
    pub(super) next: Option<String>,
}

impl Paging {
    pub(super) fn of(browser: &Browser, path: &'static str) -> Self {
        let field = |name| browser.field(name).map(str::to_owned);
        Self { path, filter: field("filter"), after: field("after").or_else(|| field("keys_after")), next: None }
    }

    /// Of the page that begins after this place, or else of the first.
    pub(super) fn address(&self, after: Option<&str>) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.filter.iter().map(|filter| ("filter", filter)));
        query.extend_pairs(after.map(|after| ("after", after)));
        format!("{}?{}", self.path, query.finish()).trim_end_matches('?').to_owned()
    }
}
