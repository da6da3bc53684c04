//! Whether a window lasts until its reset, if it goes on being used as it lately was.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{QuotaWindow, Span};
use serde::Serialize;
use ts_rs::TS;

use crate::fraction::same_fraction;
use crate::history::Sample;

/// The furthest back that a forecast looks.
pub const REACH: SignedDuration = SignedDuration::from_hours(4 * 24);
/// So much use shows a pace in a twelfth of the usual time.
const HEAVY_USE: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[ts(rename = "QuotaForecast")]
pub enum Forecast {
    Lasts {
        /// What will be left at the reset.
        remaining: f64,
    },
    RunsOut {
        #[ts(type = "string")]
        at: Timestamp,
    },
}

/// Forecasts whether a window lasts until its reset. `None` for a window that is untouched or
/// empty, or was not watched for long enough. `samples` are the window's own, oldest first.
pub fn of(window: &QuotaWindow, samples: &[Sample]) -> Option<Forecast> {
    let left = window.remaining.filter(|&left| left > 0.0 && window.is_touched())?;
    let to_reset = window.resets_at?.duration_since(window.read_at);
    // A week's pace must take in a night; five hours' is that of the work at hand.
    let is_long = window.span.map_or(to_reset > Span::FiveHours.length(), |s| s == Span::Week);
    let (recent, least) = if is_long {
        (REACH / 2, SignedDuration::from_hours(12))
    } else {
        (SignedDuration::from_hours(1), SignedDuration::from_mins(15))
    };

    let ago = |at: Timestamp| window.read_at.duration_since(at);
    let mut base = None;
    for (since, until, value) in this_cycle(window, samples) {
        if ago(until) <= recent * 2 {
            base = Some((ago(since).min(recent).max(ago(until)), value));
        }
        if ago(since) >= recent {
            break;
        }
    }
    let (watched, used) = base.map(|(watched, then)| (watched, then - left))?;
    if watched < if used >= HEAVY_USE { least / 12 } else { least } || !to_reset.is_positive() {
        return None;
    }
    let by_reset = used.max(0.0) * to_reset.div_duration_f64(watched);
    Some(if by_reset <= left {
        Forecast::Lasts { remaining: left - by_reset }
    } else {
        let lasts = to_reset.mul_f64(left / by_reset).as_secs();
        Forecast::RunsOut { at: window.read_at.checked_add(SignedDuration::from_secs(lasts)).ok()? }
    })
}

/// What the window is known to have held since its last reset, from when to when, newest first.
fn this_cycle(window: &QuotaWindow, samples: &[Sample]) -> Vec<(Timestamp, Timestamp, f64)> {
    let mut values = Vec::new();
    let mut later = window.remaining.unwrap_or_default();
    for sample in samples.iter().rev() {
        let resets = sample.resets_at.zip(window.resets_at);
        if resets.is_none_or(|(a, b)| a.duration_since(b).abs() > SignedDuration::from_mins(1)) {
            // Seen untouched or in an earlier cycle, so this one began full.
            let length = window.span.map(Span::length);
            let began = window.resets_at.zip(length).and_then(|(at, l)| at.checked_sub(l).ok());
            values.extend(began.map(|began| began.max(sample.until)).map(|at| (at, at, 1.0)));
            break;
        }
        if sample.remaining < later && !same_fraction(sample.remaining, later) {
            // It was topped up, and what came before says nothing.
            break;
        }
        values.push((sample.since, sample.until, sample.remaining));
        later = sample.remaining;
    }
    values
}
