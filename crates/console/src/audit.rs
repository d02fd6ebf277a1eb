use askama::Template;
use jiff::{SignedDuration, Timestamp};
use scopewell_admin::Rejection;
use scopewell_admin::audit::{AuditQuery, CountActivity, VerifyLog};
use scopewell_gate::Failure;
use scopewell_page::date::Period;
use scopewell_store::{Activity, ChainReport, Event, ExportFormat, Outcome};
use serde_json::Value;
use tokio::task::block_in_place;

use crate::browser::Browser;
use crate::frame::Frame;
use crate::render::{Shown, download, html, listed, minute};
use crate::screen::ScreenRequest;
use crate::view_as::page_named;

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
    browser: &'a Browser,
    /// The query of this screen without its place in the timeline.
    filters: String,
    /// Newest first.
    events: Vec<Event>,
    older: Option<Timestamp>,
    chart: Chart,
    chain: Option<ChainReport>,
}

struct Chart {
    since: Timestamp,
    step: SignedDuration,
    counts: Vec<Activity>,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let query = query_of(browser)?;
    let until = browser.field("before").and_then(|time| time.parse().ok()).or(query.until);
    let newest = AuditQuery { limit: Some(EVENTS_SEARCHED), until, ..query.clone() };
    let mut events = request.ask(newest).await?.events;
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
    let counts = request.ask(CountActivity { user: query.user, since, step, steps: STEPS }).await?.steps;

    let is_short = block_in_place(|| browser.console.gate.store.log_length())? < CHECKED_UNASKED;
    let chain =
        if is_short || browser.field("check").is_some() { Some(request.ask(VerifyLog {}).await?) } else { None };
    let filters = browser.fields.iter().filter(|(name, _)| !matches!(name.as_str(), "before" | "check"));
    let filters = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish();
    html(&Audit {
        frame: request.frame.clone(),
        chart: Chart { since, step, counts },
        browser,
        filters,
        events,
        older,
        chain,
    })
}

pub(crate) async fn export(request: &mut ScreenRequest<'_>) -> Shown {
    let (format, name, media_type) = match request.browser.text("format") {
        "csv" => (ExportFormat::Csv, "audit.csv", "text/csv; charset=utf-8"),
        "ocsf" => (ExportFormat::Ocsf, "audit.ocsf.jsonl", "application/x-ndjson"),
        _ => (ExportFormat::Jsonl, "audit.jsonl", "application/x-ndjson"),
    };
    let mut query = query_of(request.browser)?;
    let mut events = Vec::new();
    loop {
        let part = request.ask(query.clone()).await?;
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

fn query_of(browser: &Browser) -> Result<AuditQuery, Rejection> {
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
        Value::Array(items) => Some(format!("{name} {}", listed(items.iter().filter_map(Value::as_str)))),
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
        minute(&self.since.saturating_add(self.step * step as i32).unwrap_or(self.since))
    }

    fn total(&self) -> Activity {
        self.counts.iter().fold(Activity::default(), |sum, count| Activity {
            reads: sum.reads.saturating_add(count.reads),
            denials: sum.denials.saturating_add(count.denials),
        })
    }
}
