//! The guarded servers, and their changes that wait for approval.

use askama::Template;
use scopewell_admin::Rejection;
use scopewell_admin::upstreams::ListUpstreams;
use scopewell_guard::{PendingChange, Survey};
use scopewell_page::invisible::reveal;
use similar::{DiffTag, TextDiff};

use crate::frame::Frame;
use crate::render::{Shown, download, html, prose};
use crate::screen::ScreenRequest;

const DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(200);

#[derive(Template)]
#[template(path = "upstreams.html")]
struct Upstreams {
    frame: Frame,
    upstreams: Vec<Survey>,
}

/// A line of each side.
struct Pair {
    old: Option<String>,
    new: Option<String>,
    differs: bool,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    html(&Upstreams { upstreams: request.ask(ListUpstreams {}).await?.upstreams, frame: request.frame.clone() })
}

pub(crate) async fn lock_file(request: &mut ScreenRequest<'_>) -> Shown {
    let upstreams = request.ask(ListUpstreams {}).await?.upstreams;
    let named = upstreams.into_iter().find(|upstream| upstream.name.as_str() == request.browser.text("name"));
    let (name, lock) = named.and_then(|upstream| Some((upstream.name, upstream.lock?))).ok_or_else(|| {
        Rejection::new(404, "nothing has been approved here for that server", "its lock file is up to date")
    })?;
    Ok(download(&format!("{name}.lock.json"), "application/json", lock.into_bytes()))
}

/// Every line, with what a person could not see spelt out, since all of it is approved.
fn pairs(change: &PendingChange) -> Vec<Pair> {
    let [old, new] = [&change.old, &change.new].map(|side| {
        let mut sorted = side.clone();
        sorted.sort_all_objects();
        if side.is_null() { String::new() } else { reveal(&format!("{sorted:#}")).into_owned() }
    });
    let [old, new] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
    let line = |lines: &[&str], place: Option<usize>| lines.get(place?).map(|line| (*line).to_owned());
    let mut pairs = Vec::new();
    for (tag, mut left, mut right) in diff.ops().iter().map(similar::DiffOp::as_tag_tuple) {
        for _ in 0..left.len().max(right.len()) {
            pairs.push(Pair {
                old: line(&old, left.next()),
                new: line(&new, right.next()),
                differs: tag != DiffTag::Equal,
            });
        }
    }
    pairs
}
