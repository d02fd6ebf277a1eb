use askama::Template;
use jiff::{SignedDuration, Timestamp};
use scopewell_page::date::Period;
use scopewell_store::{Activity, Event, ExportFormat, Outcome};
use serde::Deserialize;
use serde_json::Value;
use tokio::task::block_in_place;

use super::search::page_named;
use super::{Browser, Frame, Shown, Visit, download, html};
use crate::admin::{AuditQuery, Empty, Operation, Rejection};
use crate::mcp::Failure;

const EVENTS_SHOWN: usize = 50;
const EVENTS_SEARCHED: u32 = 999;
const EVENTS_EXPORTED: usize = 50_000;
/// A longer log is checked only when someone asks.
const CHECKED_UNASKED: i64 = 50_000;
const STEPS: u8 = 24;
const CHART_HEIGHT: u32 = 100;

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    frame: Frame,
    browser: &'a Browser<'a>,
    /// The query of this screen without its place in the timeline.
    filters: String,
    /// Newest first.
    events: Vec<Event>,
    older: Option<Timestamp>,
    chart: Chart,
    chain: Option<Chain>,
}

#[derive(Deserialize)]
struct Chain {
    events: u64,
    erased: u64,
    checkpoints: u64,
    fault: Option<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    record: i64,
    problem: String,
}

struct Chart {
    since: Timestamp,
    step: SignedDuration,
    counts: Vec<Activity>,
}

pub(super) async fn screen(visit: &mut Visit<'_>) -> Shown {
    let (browser, query) = (visit.browser, query_of(visit.browser)?);
    let until = browser.field("before").and_then(|time| time.parse().ok()).or(query.until);
    let newest = AuditQuery { limit: Some(EVENTS_SEARCHED), until, ..query.clone() };
    let mut events: Vec<Event> = visit.ask(Operation::Events(newest), "/events").await?;
    let mut older = events.first().filter(|_| events.len() == EVENTS_SEARCHED as usize).map(|event| event.time);
    events.retain(|event| browser.field("routine").is_some() || !is_routine(event));
    events.reverse();
    if events.len() > EVENTS_SHOWN {
        events.truncate(EVENTS_SHOWN);
        older = events.last().map(|event| event.time);
    }

    let next_hour = Timestamp::from_second((Timestamp::now().as_second() / 3600 + 1) * 3600).unwrap_or_default();
    let end = query.until.unwrap_or(next_hour);
    let since = query.since.or(end.checked_sub(SignedDuration::from_hours(24)).ok()).unwrap_or(end);
    let step = (end.duration_since(since) / i32::from(STEPS)).max(SignedDuration::from_secs(1));
    let counts = visit.ask(Operation::Activity { user: query.user, since, step, steps: STEPS }, "/steps").await?;

    let is_short = block_in_place(|| visit.desk.admitted.node.store.log_length())? < CHECKED_UNASKED;
    let chain = if is_short || browser.field("check").is_some() {
        visit.ask(Operation::VerifyLog(Empty {}), "").await?
    } else {
        None
    };
    let filters = browser.fields.iter().filter(|(name, _)| !matches!(name.as_str(), "before" | "check"));
    let filters = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish();
    html(&Audit {
        frame: visit.frame.clone(),
        chart: Chart { since, step, counts },
        browser,
        filters,
        events,
        older,
        chain,
    })
}

pub(super) async fn export(visit: &mut Visit<'_>) -> Shown {
    let (format, name, media_type) = match visit.browser.text("format") {
        "csv" => (ExportFormat::Csv, "audit.csv", "text/csv; charset=utf-8"),
        "ocsf" => (ExportFormat::Ocsf, "audit.ocsf.jsonl", "application/x-ndjson"),
        _ => (ExportFormat::Jsonl, "audit.jsonl", "application/x-ndjson"),
    };
    let (mut query, mut events) = (query_of(visit.browser)?, Vec::<Event>::new());
    loop {
        let part: Part = visit.ask(Operation::Events(query.clone()), "").await?;
        events.extend(part.events);
        query.cursor = part.next_cursor;
        if events.len() > EVENTS_EXPORTED {
            return Err(Rejection::new(
                413,
                format!("more than {EVENTS_EXPORTED} events match"),
                "narrow the filters, or use `scopewell audit export`, which has no limit",
            ));
        } else if query.cursor.is_none() {
            let mut bytes = Vec::new();
            format.write(&mut bytes, events.into_iter()).map_err(Failure::internal)?;
            return Ok(download(name, media_type, bytes));
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    events: Vec<Event>,
    next_cursor: Option<String>,
}

fn query_of(browser: &Browser<'_>) -> Result<AuditQuery, Rejection> {
    let wrong = |cause| Rejection::new(400, cause, "go back, and correct that filter");
    let day = |name| {
        browser
            .field(name)
            .map(Period::parse)
            .transpose()
            .map_err(|cause| Rejection::new(400, cause, "write a day as 2026-03-14"))
    };
    let (since, until) = (day("since")?.map(|day| day.start), day("until")?.map(|day| day.end));
    if since.zip(until).is_some_and(|(since, until)| since >= until) {
        return Err(wrong("the first day is later than the last"));
    }
    Ok(AuditQuery {
        user: browser.field("user").map(str::to_owned),
        outcome: serde_json::from_value(Value::from(browser.field("outcome")))
            .map_err(|_| wrong("there is no such outcome"))?,
        page: browser
            .field("page")
            .map(|text| {
                page_named(text).ok_or_else(|| wrong("a page is written as docs://project/version/language/path"))
            })
            .transpose()?,
        since,
        until,
        ..AuditQuery::default()
    })
}

/// Allowed, and neither a change nor a reading of pages. Opening this screen makes several.
fn is_routine(event: &Event) -> bool {
    let is_intent = matches!(event.method.as_str(), "admin" | "console")
        && event.target.is_none()
        && !matches!(event.tool.as_deref(), Some("sign-in" | "sign-out"));
    let is_look =
        event.method.ends_with("/list") || matches!(event.method.as_str(), "audit/query" | "audit/verify" | "parity");
    event.outcome == Outcome::Allowed && event.results.is_empty() && (is_intent || is_look)
}

/// A change of access is logged as JSON. What it leaves unlimited or empty is not worth reading.
fn in_words(detail: &str) -> String {
    let Ok(Value::Object(fields)) = serde_json::from_str(detail) else { return detail.to_owned() };
    let described = fields.iter().filter_map(|(name, value)| match value {
        Value::Null => None,
        Value::String(text) => Some(format!("{name} {text}")),
        Value::Array(items) if items.is_empty() => (name != "groups").then(|| format!("no {name}")),
        Value::Array(items) => Some(format!("{name} {}", super::listed(items.iter().filter_map(Value::as_str)))),
        other => Some(format!("{name} {other}")),
    });
    described.collect::<Vec<_>>().join("; ")
}

impl Chart {
    fn most(&self) -> u32 {
        self.counts.iter().map(|count| count.reads.max(count.denials)).max().unwrap_or(0).max(1)
    }

    fn height(&self, count: u32) -> u64 {
        (u64::from(count) * u64::from(CHART_HEIGHT)).div_ceil(self.most().into())
    }

    fn start(&self, step: usize) -> String {
        super::minute(&self.since.saturating_add(self.step * step as i32).unwrap_or(self.since))
    }

    fn total(&self) -> Activity {
        self.counts.iter().fold(Activity::default(), |sum, count| Activity {
            reads: sum.reads.saturating_add(count.reads),
            denials: sum.denials.saturating_add(count.denials),
        })
    }
}
