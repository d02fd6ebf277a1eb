//! The audit log. One query gives the timeline, its chart and its export.

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use scopewell_admin::Rejection;
use scopewell_admin::audit::{AuditQuery, ShowTimeline, VerifyLog};
use scopewell_gate::Failure;
use scopewell_page::invisible::reveal;
use scopewell_store::{Activity, ChainReport, Chart, ExportFormat, Outcome, Timeline};
use serde_json::Value;
use tokio::task::block_in_place;
use url::form_urlencoded::Serializer;

use crate::browser::Browser;
use crate::frame::Frame;
use crate::narrowing::{Days, page_named};
use crate::render::{Shown, download, html, listed, minute};
use crate::screen::ScreenRequest;

const EVENTS_EXPORTED: usize = 50_000;
/// A longer log is checked only when someone asks.
const CHECKED_UNASKED: i64 = 50_000;
const CHART_HEIGHT: u32 = 100;
/// The fields that say which events are meant.
const FILTERS: [&str; 6] = ["user", "page", "outcome", "since", "until", "routine"];

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    frame: Frame,
    browser: &'a Browser,
    /// The query of this screen without its place in the timeline.
    filters: String,
    /// Or what is wrong with the filters.
    timeline: &'a Result<Timeline, Rejection>,
    chain: Option<ChainReport>,
}

/// A chart, as it is drawn.
struct Bars<'a>(&'a Chart);

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let timeline = match query_of(browser) {
        Ok(query) => {
            let cursor = browser.field("cursor").map(str::to_owned);
            Ok(request.ask(ShowTimeline(AuditQuery { cursor, ..query })).await?)
        }
        Err(fault) if !request.frame.abilities.audits => return Err(fault),
        Err(fault) => Err(fault),
    };
    let is_short = block_in_place(|| browser.console.gate.store.log_length())? < CHECKED_UNASKED;
    let is_checked = timeline.is_ok() && (is_short || browser.field("check").is_some());
    let chain = if is_checked { Some(request.ask(VerifyLog {}).await?) } else { None };

    let given = FILTERS.into_iter().filter_map(|name| Some((name, browser.field(name)?)));
    let filters = Serializer::new(String::new()).extend_pairs(given).finish();
    let page = html(&Audit { frame: request.frame.clone(), browser, filters, timeline: &timeline, chain })?;
    Ok(if timeline.is_ok() { page } else { (StatusCode::BAD_REQUEST, page).into_response() })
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
            request.admin.note("audit/export").await?;
            let mut bytes = Vec::new();
            format.write(&mut bytes, events.into_iter()).map_err(Failure::internal)?;
            return Ok(download(name, media_type, bytes));
        }
    }
}

fn query_of(browser: &Browser) -> Result<AuditQuery, Rejection> {
    let days = Days::of(browser)?;
    let outcome = serde_json::from_value(Value::from(browser.field("outcome")))
        .map_err(|_| Rejection::new(400, "there is no such outcome", "choose one from the list"))?;
    let not_a_page =
        || Rejection::new(400, "that is not a page's address", "write it as `docs://project/version/language/path`");
    Ok(AuditQuery {
        user: browser.field("user").map(str::to_owned),
        outcome,
        page: browser.field("page").map(|text| page_named(text).ok_or_else(not_a_page)).transpose()?,
        since: days.first.map(|day| day.start),
        until: days.last.map(|day| day.end),
        skip_routine: browser.field("routine").is_none(),
        as_of: browser.field("as_of").map(str::to_owned),
        ..AuditQuery::default()
    })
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

impl<'a> Bars<'a> {
    /// There are none to draw unless an event is a read or a denial.
    fn of(timeline: &'a Timeline) -> Option<Self> {
        timeline.chart.as_ref().map(Self).filter(|bars| bars.most() > 0)
    }

    fn counts(&self) -> &[Activity] {
        &self.0.steps
    }

    fn most(&self) -> u32 {
        self.counts().iter().map(|count| count.reads.max(count.denials)).max().unwrap_or(0)
    }

    fn height(&self, count: u32) -> u64 {
        (u64::from(count) * u64::from(CHART_HEIGHT)).div_ceil(self.most().max(1).into())
    }

    fn start(&self, number: usize) -> String {
        let Chart { since, step, .. } = self.0;
        minute(&since.saturating_add(step.saturating_mul(number as i32)).unwrap_or(*since))
    }

    /// How long each bar stands for, such as `3 hours`.
    fn step(&self) -> String {
        let minutes = self.0.step.as_mins();
        let units = [(1440, "day"), (60, "hour")];
        let (length, unit) = units.into_iter().find(|(length, _)| minutes % length == 0).unwrap_or((1, "minute"));
        if minutes == length { format!("one {unit}") } else { format!("{} {unit}s", minutes / length) }
    }

    fn total(&self) -> Activity {
        self.counts().iter().fold(Activity::default(), |sum, count| Activity {
            reads: sum.reads.saturating_add(count.reads),
            denials: sum.denials.saturating_add(count.denials),
        })
    }
}
