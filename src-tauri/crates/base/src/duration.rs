//! A length of time in words.

use std::time::Duration;

use jiff::SignedDuration;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// Which units are named, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// One unit, for a sentence: `90 seconds`, `5 minutes`, `3 hours`.
    Spelled,
    /// One unit that seldom changes: `an hour`, `5 hours`, `3 days`.
    SpelledCoarsely,
    /// The two largest units down to seconds: `42s`, `3m 5s`, `26h 10m`.
    ToTheSecond,
    /// The two largest units down to minutes: `under a minute`, `3h 19m`, `2d 4h`.
    ToTheMinute,
}

/// Words a length of time, rounded down. A negative one counts as zero.
pub fn in_words(length: impl TryInto<Duration>, style: Style) -> String {
    let seconds = length.try_into().unwrap_or_default().as_secs();
    let minutes = seconds / MINUTE;
    let hours = seconds / HOUR;
    let days = seconds / DAY;
    match style {
        Style::Spelled if seconds == 1 => "1 second".into(),
        Style::Spelled if minutes < 2 => format!("{seconds} seconds"),
        Style::Spelled if hours < 2 => format!("{minutes} minutes"),
        Style::Spelled => format!("{hours} hours"),

        Style::SpelledCoarsely if hours < 2 => "an hour".into(),
        Style::SpelledCoarsely if days < 2 => format!("{hours} hours"),
        Style::SpelledCoarsely => format!("{days} days"),

        Style::ToTheSecond if minutes == 0 => format!("{seconds}s"),
        Style::ToTheSecond if hours == 0 => format!("{minutes}m {}s", seconds % 60),
        Style::ToTheSecond => format!("{hours}h {}m", minutes % 60),

        Style::ToTheMinute if minutes == 0 => "under a minute".into(),
        Style::ToTheMinute if hours == 0 => format!("{minutes}m"),
        Style::ToTheMinute if days == 0 => format!("{hours}h {}m", minutes % 60),
        Style::ToTheMinute => format!("{days}d {}h", hours % 24),
    }
}

/// Reads a length of time as people type it, such as `90m` or `2 hours`.
pub fn parse_seconds(typed: &str) -> Result<u64, &'static str> {
    let time = match typed.trim() {
        "0" => Ok(Duration::ZERO),
        typed => typed.to_lowercase().parse::<SignedDuration>().and_then(Duration::try_from),
    };
    time.map(|time| time.as_secs()).map_err(|_| "expected a time such as 45s, 90m or 8h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_style_changes_its_unit_at_its_own_bounds() {
        let styles =
            [Style::Spelled, Style::SpelledCoarsely, Style::ToTheSecond, Style::ToTheMinute];
        for (seconds, expected) in [
            (-5, ["0 seconds", "an hour", "0s", "under a minute"]),
            (1, ["1 second", "an hour", "1s", "under a minute"]),
            (119, ["119 seconds", "an hour", "1m 59s", "1m"]),
            (120, ["2 minutes", "an hour", "2m 0s", "2m"]),
            (7199, ["119 minutes", "an hour", "1h 59m", "1h 59m"]),
            (7200, ["2 hours", "2 hours", "2h 0m", "2h 0m"]),
            (172_799, ["47 hours", "47 hours", "47h 59m", "1d 23h"]),
            (172_800, ["48 hours", "2 days", "48h 0m", "2d 0h"]),
        ] {
            let length = SignedDuration::from_secs(seconds);
            assert_eq!(styles.map(|style| in_words(length, style)), expected);
        }
    }
}
