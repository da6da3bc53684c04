//! Quota in words.

use jiff::SignedDuration;

/// The two largest units, as in `3h 19m` or `2d 4h`.
pub fn duration(length: SignedDuration) -> String {
    let minutes = length.as_mins().max(0);
    match (minutes / (24 * 60), minutes / 60 % 24, minutes % 60) {
        (0, 0, 0) => "under a minute".into(),
        (0, 0, minutes) => format!("{minutes}m"),
        (0, hours, minutes) => format!("{hours}h {minutes}m"),
        (days, hours, _) => format!("{days}d {hours}h"),
    }
}
