//! A stretch of time, and its ends as people type them.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};
use perigee_base::{Code, Problem, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// From `since`, up to but without `until`. `None` leaves that end open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Period {
    #[ts(type = "string | null")]
    pub since: Option<Timestamp>,
    #[ts(type = "string | null")]
    pub until: Option<Timestamp>,
}

impl Period {
    pub fn new(since: Option<Timestamp>, until: Option<Timestamp>) -> Result<Self> {
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            let fix = "Give an --until that is later than --since. A date means 00:00 on that day.";
            return Err(Problem::new(Code::Usage, "The period ends before it begins.", fix));
        }
        Ok(Self { since, until })
    }

    pub(crate) fn ends(self) -> (Timestamp, Timestamp) {
        (self.since.unwrap_or(Timestamp::MIN), self.until.unwrap_or(Timestamp::MAX))
    }
}

/// A time ago (`7d`, `3 hours ago`), `today` or `yesterday`, a local date or time, or RFC 3339.
pub fn parse_time(typed: &str, now: &ZonedDateTime) -> Result<Timestamp> {
    if let Some(count) = typed.trim().strip_suffix('M').and_then(|it| it.parse::<u32>().ok()) {
        let fix = format!("Write {count}mo for months, or {count}m for minutes.");
        return Err(Problem::new(Code::Usage, format!("{typed:?} may be months or minutes."), fix));
    }
    let text = typed.trim().to_lowercase();
    let local = match text.as_str() {
        "now" => Ok(now.clone()),
        "today" => now.start_of_day(),
        "yesterday" => now.yesterday().and_then(|day| day.start_of_day()),
        _ => match (text.parse::<Timestamp>(), text.parse::<DateTime>()) {
            (Ok(time), _) => return Ok(time),
            (_, Ok(local)) => local.to_zoned_datetime(now.time_zone().clone()),
            // As a span, 09:30:00 would be that long ago.
            (_, Err(error)) if text.contains(':') => Err(error),
            _ => text.parse::<Span>().and_then(|span| now.checked_sub(span.abs())),
        },
    };
    local.map(|time| time.timestamp()).map_err(|_| {
        let fix = "Write a time ago such as 7d or 5h, today, yesterday, a date such as 2026-12-24, \
            or a time such as 2026-12-24T09:30 or 2026-12-24T08:30:00Z.";
        Problem::new(Code::Usage, format!("{typed:?} is not a time that Perigee can read."), fix)
    })
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    fn parse(typed: &str) -> Result<String> {
        let now = "2026-12-25T23:30:00Z".parse::<Timestamp>().unwrap();
        parse_time(typed, &now.to_zoned_datetime(TimeZone::fixed(offset(9))))
            .map(|it| it.to_string())
    }

    #[test]
    fn a_time_is_read_as_people_type_it() {
        for (typed, expected) in [
            ("7d", "2026-12-18T23:30:00Z"),
            (" 7D ", "2026-12-18T23:30:00Z"),
            ("2 weeks ago", "2026-12-11T23:30:00Z"),
            ("1h30m", "2026-12-25T22:00:00Z"),
            ("1mo", "2026-11-25T23:30:00Z"),
            ("Today", "2026-12-25T15:00:00Z"),
            ("yesterday", "2026-12-24T15:00:00Z"),
            ("2026-12-01", "2026-11-30T15:00:00Z"),
            ("2026-12-01 09:15", "2026-12-01T00:15:00Z"),
            ("2026-12-01T09:15:00Z", "2026-12-01T09:15:00Z"),
            ("2026-12-01T09:15:00-05:00", "2026-12-01T14:15:00Z"),
        ] {
            assert_eq!(parse(typed).unwrap(), expected, "{typed}");
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_time_is_refused() {
        for typed in
            ["", "7", "1M", "01/02/2026", "2026-02-30", "09:30", "09:30:00", "99999y", "soon"]
        {
            assert_eq!(parse(typed).unwrap_err().code, Code::Usage, "{typed}");
        }
    }
}
