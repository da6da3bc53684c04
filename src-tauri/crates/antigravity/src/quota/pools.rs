//! The names of pools and windows, and which pool a model draws on.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

const GEMINI: &str = "gemini";
const THIRD_PARTY: &str = "3p";
const ARGON: &str = "gemini-argon";

/// In the order in which they are shown.
const KNOWN: [(&str, &str); 3] =
    [(GEMINI, "Gemini"), (THIRD_PARTY, "Claude and GPT"), (ARGON, "Gemini Argon")];

/// How long a window lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub enum Span {
    #[serde(rename = "5h")]
    FiveHours,
    #[serde(rename = "weekly")]
    Week,
}

impl Span {
    pub fn length(self) -> SignedDuration {
        match self {
            Self::FiveHours => SignedDuration::from_hours(5),
            Self::Week => SignedDuration::from_hours(7 * 24),
        }
    }

    /// That of a bucket whose id ends in it.
    pub fn of_bucket(id: &str) -> Option<Self> {
        of_bucket(id, None).1
    }

    fn named(word: &str) -> Option<Self> {
        match word {
            "5h" => Some(Self::FiveHours),
            "weekly" => Some(Self::Week),
            _ => None,
        }
    }
}

/// A new pool goes by its id.
pub fn pool_name(id: &str) -> &str {
    KNOWN.iter().find(|known| known.0 == id).map_or(id, |known| known.1)
}

pub(super) fn rank(id: &str) -> usize {
    KNOWN.iter().position(|known| known.0 == id).unwrap_or(KNOWN.len())
}

/// The pool and span of a bucket such as `gemini-argon-wtu-weekly`. `window` is the bucket's own
/// word for its span, which the status line leaves out.
pub(super) fn of_bucket<'a>(id: &'a str, window: Option<&str>) -> (&'a str, Option<Span>) {
    let is_period = |word: &str| {
        Some(word) == window
            || ["hourly", "daily", "weekly", "monthly"].contains(&word)
            || word.strip_suffix(['h', 'd']).is_some_and(|count| count.parse::<u32>().is_ok())
    };
    let (pool, period) = match id.rsplit_once('-') {
        Some((pool, period)) if is_period(period) && !pool.is_empty() => (pool, Some(period)),
        _ => (id, None),
    };
    (pool.strip_suffix("-wtu").unwrap_or(pool), window.or(period).and_then(Span::named))
}

/// False for `auto` and the like.
pub fn names_a_pool(model: &str) -> bool {
    !of_model(model).is_empty()
}

/// The pools that a model may draw on, by its id or label: the first one that the plan has.
pub fn of_model(model: &str) -> &'static [&'static str] {
    let model = model.trim().to_lowercase();
    if model.is_empty() || model == "auto" {
        &[]
    } else if model.contains("claude") || model.contains("gpt") {
        &[THIRD_PARTY]
    } else if model.contains("argon") {
        &[ARGON, GEMINI]
    } else if model.starts_with("model_placeholder") {
        &[]
    } else {
        // Gemini's models do not all carry the word, as in "Orchestrator (Neon)".
        &[GEMINI]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_names_its_pool_and_span_and_new_ones_are_kept() {
        for (id, window, expected) in [
            ("gemini-5h", None, ("gemini", Some(Span::FiveHours))),
            ("3p-weekly", Some("weekly"), ("3p", Some(Span::Week))),
            ("gemini-argon-wtu-weekly", None, ("gemini-argon", Some(Span::Week))),
            ("gemini-xenon-weekly", None, ("gemini-xenon", Some(Span::Week))),
            ("gemini-24h", None, ("gemini", None)),
            ("video-fortnight", Some("fortnight"), ("video", None)),
            ("gemini-image", Some("5h"), ("gemini-image", Some(Span::FiveHours))),
            ("-5h", None, ("-5h", None)),
        ] {
            assert_eq!(of_bucket(id, window), expected, "{id}");
        }
    }

    #[test]
    fn a_model_names_its_pool_unless_it_is_chosen_automatically() {
        for (model, expected) in [
            ("Claude Opus 4.6 (Thinking)", &["3p"][..]),
            ("MODEL_OPENAI_GPT_OSS_120B_MEDIUM", &["3p"]),
            ("gemini-3.8-flash-high", &["gemini"]),
            ("Orchestrator (Neon)", &["gemini"]),
            ("Gemini 4 Argon (Low)", &["gemini-argon", "gemini"]),
            ("MODEL_PLACEHOLDER_M26", &[]),
            (" Auto ", &[]),
            ("", &[]),
        ] {
            assert_eq!(of_model(model), expected, "{model}");
        }
    }
}
