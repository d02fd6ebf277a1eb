//! Times and durations as people type them. A time with no offset is in UTC, like the log.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};

pub(crate) use scopewell_page::date::{Period, parse_duration};

pub(crate) fn parse_overlap(text: &str) -> Result<SignedDuration, String> {
    if text == "0" || text.parse::<Span>().is_ok_and(|span| span.is_zero()) {
        Ok(SignedDuration::ZERO)
    } else {
        parse_duration(text)
    }
}

pub(crate) fn parse_period(text: &str) -> Result<Period, String> {
    period_at(text, Timestamp::now())
}

fn period_at(text: &str, now: Timestamp) -> Result<Period, String> {
    let (word, today) = (text.trim().to_lowercase(), TimeZone::UTC.to_datetime(now).date());
    let relative = match word.as_str() {
        "now" => Some(Period::moment(now)),
        "today" => Period::day(today),
        "yesterday" => today.yesterday().ok().and_then(Period::day),
        ago => parse_duration(ago.trim_end_matches(" ago"))
            .ok()
            .and_then(|ago| now.checked_sub(ago).ok())
            .map(Period::moment),
    };
    relative.map_or_else(|| Period::parse(text).map_err(|cause| format!("{cause}, or as yesterday or 2h")), Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(text: &str) -> Result<String, String> {
        period_at(text, "2026-03-15T12:00:00Z".parse().unwrap()).map(|Period { start, end }| format!("{start} {end}"))
    }

    #[test]
    fn every_spelling_of_a_day_is_that_whole_day() {
        for day in
            ["2026-03-14", "2026/3/14", "20260314", "14 Mar 2026", "march 14, 2026", "14-Mar-2026", " Yesterday "]
        {
            assert_eq!(period(day).unwrap(), "2026-03-14T00:00:00Z 2026-03-15T00:00:00Z", "{day}");
        }
    }

    #[test]
    fn every_spelling_of_a_moment_is_that_moment() {
        for moment in [
            "2026-03-15T10:00:00Z",
            "2026-03-15 10:00 UTC",
            "2026/03/15 10:00",
            "2026-03-15t13:00+03:00",
            "2h",
            "2 hours ago",
        ] {
            assert_eq!(period(moment).unwrap(), "2026-03-15T10:00:00Z 2026-03-15T10:00:00Z", "{moment}");
        }
    }

    #[test]
    fn a_date_that_could_be_read_two_ways_is_refused() {
        for date in ["03/04/2026", "3.4.26", "03-04-2026 10:00"] {
            assert!(period(date).unwrap_err().contains("either way round"), "{date}");
        }
    }

    #[test]
    fn a_duration_is_positive() {
        assert_eq!(parse_duration("30D").unwrap(), SignedDuration::from_hours(24 * 30));
        assert_eq!(parse_duration("1y").unwrap(), SignedDuration::from_hours(24 * 365));
        assert_eq!(parse_duration("10m").unwrap(), SignedDuration::from_mins(10));
        for bad in ["0s", "-1d", "30", "soon"] {
            assert!(parse_duration(bad).is_err(), "{bad}");
        }
    }
}
