use askama::Template;
use scopewell_page::invisible::reveal;
use serde::Deserialize;
use serde_json::Value;
use similar::{DiffTag, TextDiff};

use super::{Frame, Shown, Visit, download, html, sentence};
use crate::admin::{Empty, Operation, Rejection};

const DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(200);

#[derive(Template)]
#[template(path = "upstreams.html")]
struct Upstreams {
    frame: Frame,
    upstreams: Vec<Upstream>,
}

#[derive(Deserialize)]
struct Upstream {
    name: String,
    fault: Option<String>,
    may_approve: bool,
    waiting: Vec<Waiting>,
    lock: Option<String>,
}

#[derive(Deserialize)]
struct Waiting {
    target: String,
    digest: String,
    old: Value,
    new: Value,
    changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
    path: String,
    widens: bool,
    explanation: String,
}

/// A line of each side.
struct Pair {
    old: Option<String>,
    new: Option<String>,
    differs: bool,
}

pub(super) async fn screen(visit: &mut Visit<'_>) -> Shown {
    html(&Upstreams {
        upstreams: visit.ask(Operation::Upstreams(Empty {}), "/upstreams").await?,
        frame: visit.frame.clone(),
    })
}

pub(super) async fn lock_file(visit: &mut Visit<'_>) -> Shown {
    let upstreams: Vec<Upstream> = visit.ask(Operation::Upstreams(Empty {}), "/upstreams").await?;
    let named = upstreams.into_iter().find(|upstream| upstream.name == visit.browser.text("name"));
    let (name, lock) = named.and_then(|upstream| Some((upstream.name, upstream.lock?))).ok_or_else(|| {
        Rejection::new(404, "nothing has been approved here for that server", "its lock file is up to date")
    })?;
    Ok(download(&format!("{name}.lock.json"), "application/json", lock.into_bytes()))
}

impl Waiting {
    /// Every line, with what a person could not see spelt out, since all of it is approved.
    fn pairs(&self) -> Vec<Pair> {
        let [old, new] = [&self.old, &self.new].map(|side| {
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
}
