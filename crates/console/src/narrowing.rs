//! What the filters of several screens share.

use scopewell_admin::Rejection;
use scopewell_page::date::Period;
use scopewell_scope::PageUri;

use crate::browser::Browser;

/// The days that the fields `since` and `until` name. Both are included.
pub(crate) struct Days {
    pub(crate) first: Option<Period>,
    pub(crate) last: Option<Period>,
}

impl Days {
    pub(crate) fn of(browser: &Browser) -> Result<Self, Rejection> {
        let day = |name| {
            let day = browser.field(name).map(Period::parse).transpose();
            day.map_err(|cause| Rejection::new(400, cause, "write a day as 2026-03-14"))
        };
        let (first, last) = (day("since")?, day("until")?);
        if first.as_ref().zip(last.as_ref()).is_some_and(|(first, last)| first.start >= last.end) {
            return Err(Rejection::new(400, "the first day is later than the last", "swap them"));
        }
        Ok(Self { first, last })
    }
}

/// What a list offers. It has what was chosen even if that does not exist, so that it shows the filter in force.
pub(crate) fn choices<T: ToString>(existing: impl IntoIterator<Item = T>, chosen: Option<&str>) -> Vec<String> {
    let mut names = Vec::from_iter(existing.into_iter().map(|name| name.to_string()));
    if let Some(chosen) = chosen
        && !names.iter().any(|name| name == chosen)
    {
        names.push(chosen.to_owned());
    }
    names
}

/// By its URI, or by its reader page's address.
pub(crate) fn page_named(text: &str) -> Option<PageUri> {
    let place = text.strip_prefix("docs://").or_else(|| Some(text.split_once("/read/")?.1))?;
    PageUri::as_typed(&format!("docs://{}", place.split('#').next()?))
}
