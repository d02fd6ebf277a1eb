//! Dates and lengths of time as people type them. A date with no offset is in UTC.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const SPELLINGS: [&str; 9] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y"];

/// A moment, or a whole day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Period {
    pub fn moment(start: Timestamp) -> Self {
        Self { start, end: start }
    }

    pub fn day(day: Date) -> Option<Self> {
        Some(Self { start: in_utc(day.into())?, end: in_utc(day.tomorrow().ok()?.into())? })
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.split([' ', ',']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_uppercase();
        let text = text.strip_suffix(" UTC").unwrap_or(&text);
        let day =
            SPELLINGS.iter().filter_map(|spelling| Date::strptime(spelling, text).ok()).find(|day| day.year() > 999);
        let moment = || {
            let dashed = text.replace('/', "-").replace(" +", "+").replace(" -", "-");
            dashed.parse().ok().or_else(|| in_utc(dashed.parse().ok()?)).map(Self::moment)
        };
        day.and_then(Self::day).or_else(moment).ok_or_else(|| {
            let numbers: Vec<_> = text.split(['/', '.', '-', ' ']).take(3).collect();
            let year_is_not_first = numbers.len() == 3 && numbers.iter().take(2).all(|part| part.parse::<u8>().is_ok());
            let cause = if year_is_not_first { "the day and the month could be either way round; " } else { "" };
            format!("{cause}write it like 2026-03-14, \"2026-03-14 09:30\" or 2026-03-14T09:30+03:00")
        })
    }
}

fn in_utc(time: DateTime) -> Option<Timestamp> {
    TimeZone::UTC.to_timestamp(time).ok()
}

/// The day that a field gives, at its own offset.
pub fn written_date(value: &serde_json::Value) -> Option<Date> {
    // A TOML date arrives wrapped in a table.
    let text = value.as_object().and_then(|wrapped| wrapped.values().next()).unwrap_or(value).as_str()?.trim();
    let day = text.get(..10).and_then(|day| day.parse().ok());
    day.or_else(|| Some(TimeZone::UTC.to_datetime(Period::parse(text).ok()?.start).date()))
}

/// Such as `30d` or `10m`. A month is 30 days.
pub fn parse_duration(text: &str) -> Result<SignedDuration, String> {
    let span = text.trim().to_lowercase().parse::<Span>().ok();
    let span = span.ok_or("expected a length of time such as 30d, 12h or 10m")?;
    let days = span.get_years() as i32 * 365 + span.get_months() * 30;
    let rest = span.years(0).months(0).to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let duration = rest.and_then(|rest| DAY.checked_mul(days)?.checked_add(rest));
    duration.filter(SignedDuration::is_positive).ok_or_else(|| "it must be longer than nothing".to_owned())
}
