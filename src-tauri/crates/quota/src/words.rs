//! Quota in words.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::Span;
use perigee_base::duration::{Style, in_words};

/// The moment, and the time zone in which people read it.
#[derive(Clone, Debug)]
pub struct Clock {
    pub now: Timestamp,
    pub zone: TimeZone,
}

impl Clock {
    pub fn system() -> Self {
        Self { now: Timestamp::now(), zone: TimeZone::system() }
    }

    /// Words a time, as in `at 14:05`, `tomorrow at 02:30`, `Thursday` or `on 3 January`.
    pub fn when(&self, time: Timestamp) -> String {
        let local = |time: Timestamp| time.to_zoned_datetime(self.zone.clone());
        let days = local(time).date().duration_since(local(self.now).date()).as_hours() / 24;
        let format = match days {
            0 => "at %H:%M",
            1 => "tomorrow at %H:%M",
            2..=6 => "%A",
            _ => "on %-d %B",
        };
        local(time).strftime(format).to_string()
    }
}

/// Rounded, but never up to full or down to empty.
pub fn percent(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "under 1%".into(),
        percent if percent > 99.0 && percent < 100.0 => "99%".into(),
        percent => format!("{}%", percent.round()),
    }
}

/// Names a window, as in "Gemini, week". A window of a new kind goes by its id.
pub fn window(pool_name: &str, pool: &str, id: &str, span: Option<Span>) -> String {
    match span {
        Some(Span::FiveHours) => format!("{pool_name}, 5 hours"),
        Some(Span::Week) => format!("{pool_name}, week"),
        None if id == pool => pool_name.to_owned(),
        None => format!("{pool_name}, {}", id.trim_start_matches(pool).trim_start_matches('-')),
    }
}

/// The two largest units, as in `3h 19m` or `2d 4h`.
pub fn duration(length: SignedDuration) -> String {
    in_words(length, Style::ToTheMinute)
}
