//! The words by which `agy` says that something went wrong.

use perigee_base::redact;

const MAX_CAUSE_CHARS: usize = 300;

const QUOTA: [&str; 6] = [
    "quota reached",
    "quota limit reached",
    "quota exceeded",
    "exhausted your quota",
    "exhausted your capacity",
    "credits balance is too low",
];
const OVERLOAD: [&str; 9] = [
    "high traffic",
    "overloaded",
    "no capacity",
    "model_capacity_exhausted",
    "rate limit",
    "temporarily unavailable",
    "service is currently unavailable",
    "(code 503)",
    "(code 429)",
];
const SIGNED_OUT: [&str; 3] =
    ["authentication required", "authentication failed", "please sign in"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    /// It tries again by itself.
    Retrying,
    GaveUp,
    Quota,
    /// The servers are busy, which passes in minutes.
    Overloaded,
}

/// What a chunk of `agy acp`'s answer means, if it is `agy` that speaks and not the model.
pub fn warning(chunk: &str) -> Option<Warning> {
    let text = chunk.strip_prefix("\n⚠ ")?.strip_suffix('\n')?;
    if says(text, &["api error (attempt", "model produced invalid output"]) {
        Some(spent_or_busy(text).filter(|&it| it == Warning::Quota).unwrap_or(Warning::Retrying))
    } else {
        spent_or_busy(text).or(says(text, &["terminated due to error"]).then_some(Warning::GaveUp))
    }
}

/// [`Warning::Quota`] or [`Warning::Overloaded`], if an error's text says so.
pub fn spent_or_busy(error: &str) -> Option<Warning> {
    let spent = says(error, &QUOTA).then_some(Warning::Quota);
    spent.or(is_overload(error).then_some(Warning::Overloaded))
}

pub fn is_overload(error: &str) -> bool {
    says(error, &OVERLOAD)
}

pub(super) fn is_signed_out(text: &str) -> bool {
    says(text, &SIGNED_OUT)
}

/// A program's complaint, fit for a message: one short line without secrets.
pub fn cause(text: &str) -> String {
    let line: String = redact::secrets(text.trim()).chars().take(MAX_CAUSE_CHARS).collect();
    line.replace(char::is_control, " ")
}

/// The line of a failed program's output that most likely says why.
pub fn last_words(output: &str) -> String {
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_error = |line: &&str| {
        ["error", "panic", "fatal", "flag"].iter().any(|it| line.to_lowercase().starts_with(it))
    };
    cause(lines().rfind(is_error).or(lines().next_back()).unwrap_or("it printed nothing"))
}

fn says(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_agys_own_chunks_are_warnings() {
        for (chunk, expected) in [
            ("\n⚠ Individual quota reached. Resets in 2h30m0s.\n", Some(Warning::Quota)),
            ("\n⚠ Your AI credits balance is too low to continue.\n", Some(Warning::Quota)),
            ("\n⚠ API error (attempt 2): UNAVAILABLE (code 503)\n", Some(Warning::Retrying)),
            ("\n⚠ We see high traffic.\n", Some(Warning::Overloaded)),
            ("\n⚠ Agent execution terminated due to error.\n", Some(Warning::GaveUp)),
            ("\n⚠ This migration drops a table.\n", None),
            ("The page now shows \"⚠ Individual quota reached\".", None),
        ] {
            assert_eq!(warning(chunk), expected, "{chunk}");
        }
    }

    #[test]
    fn a_crash_is_told_by_its_cause_and_not_by_its_stack() {
        assert_eq!(last_words("panic: nil map\n\ngoroutine 1:\n\tmain.go:7\n"), "panic: nil map");
        assert_eq!(last_words("starting\nno \x1b[1mdisk\n\n"), "no  [1mdisk");
    }
}
