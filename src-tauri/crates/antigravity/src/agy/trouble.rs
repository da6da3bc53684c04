//! The words by which `agy` says that something went wrong.

use perigee_base::{Code, Problem, redact};

use crate::suspension;

/// What each warning of `agy acp` begins with.
pub(super) const OPENING: &str = "\n⚠ ";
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
const RETRY: [&str; 2] = ["api error (attempt", "model produced invalid output"];
const GAVE_UP: [&str; 2] = ["terminated due to error", "there was a network issue"];
/// Refusals of the account or the key that are no suspension.
const REFUSED: [&str; 6] = [
    "validation_required",
    "not have a valid license",
    "api_key_invalid",
    "api key not valid",
    "api key expired",
    "api key was reported as leaked",
];
/// How `agy` begins a line that reports a suspension. A line that quotes one begins otherwise.
const SUSPENSION_OPENINGS: [&str; 7] = [
    "this service has been",
    "permission_denied",
    "eligibility check failed",
    "agent execution terminated",
    "api error",
    "agy_error",
    "error",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    /// It tries again by itself.
    Retrying,
    GaveUp,
    Quota,
    /// The servers are busy, which passes in minutes.
    Overloaded,
    /// Google does not accept the account or the key until the user has done something.
    Refused,
    Suspended,
}

/// What a whole line of `agy acp`'s answer means, if it is `agy` that speaks and not the model.
pub fn warning(line: &str) -> Option<Warning> {
    let text = line.strip_prefix(OPENING)?.strip_suffix('\n')?;
    if prints_suspension(text) {
        return Some(Warning::Suspended);
    }
    let known = spent_or_busy(text);
    if is_retry(text) {
        return Some(if known == Some(Warning::Quota) {
            Warning::Quota
        } else {
            Warning::Retrying
        });
    }
    if known.is_some() {
        return known;
    }
    if is_refusal(text) {
        return Some(Warning::Refused);
    }
    (gave_up(text) || begins_with_status(text)).then_some(Warning::GaveUp)
}

/// Whether a program's output reports a suspension, and does not merely quote one.
pub fn prints_suspension(output: &str) -> bool {
    let is_report = |line: &str| {
        let line = line.trim().to_lowercase();
        SUSPENSION_OPENINGS.iter().any(|opening| line.starts_with(opening))
    };
    suspension::is_reported_in(output) && output.lines().any(is_report)
}

pub(super) fn is_retry(text: &str) -> bool {
    says(text, &RETRY)
}

pub(super) fn gave_up(text: &str) -> bool {
    says(text, &GAVE_UP)
}

pub(super) fn is_refusal(text: &str) -> bool {
    text.starts_with("Verification Required") || says(text, &REFUSED)
}

pub(super) fn refusal(said: &str) -> Problem {
    Problem::new(
        Code::SignInFailed,
        format!("Google does not accept agy's sign-in or key: {}", cause(said)),
        "Start agy in a terminal and do what it asks, or correct the key.",
    )
}

/// As in `INTERNAL (code 500): …`.
fn begins_with_status(text: &str) -> bool {
    let is_status = |word: &str| word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    text.split_once(" (code ").is_some_and(|(word, _)| is_status(word))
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
            ("\n⚠ There was a network issue.\n", Some(Warning::GaveUp)),
            ("\n⚠ INTERNAL (code 500): Internal error.\n", Some(Warning::GaveUp)),
            ("\n⚠ Verification Required\n", Some(Warning::Refused)),
            ("\n⚠ PERMISSION_DENIED (code 403): VALIDATION_REQUIRED\n", Some(Warning::Refused)),
            ("\n⚠ Manual verification required before the release.\n", None),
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
