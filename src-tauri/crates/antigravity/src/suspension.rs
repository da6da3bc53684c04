//! How Google says that it has suspended an account, and what the user is then told.

use jiff::Timestamp;
use perigee_base::{Code, Problem};
use serde_json::Value;
use url::Url;

use crate::wire::Refusal;

/// The start of Google's sentence, which is the same on every surface.
const NOTICE: &str = "has been disabled in this account for violation of terms of service";
/// The `reason` in the details of the refused call.
const REASON: &str = "TOS_VIOLATION";
/// A longer link would not fit in a notification.
const MAX_LINK_BYTES: usize = 200;

/// The form that Google's refusal links to. Only the refused call itself carries the link.
pub const APPEAL_URL: &str = "https://forms.gle/hGzM9MEUv2azZsrb9";

/// Whether an error reports a suspension. `error` must be Antigravity's own words, and never the
/// model's, which may quote them.
pub fn is_reported_in(error: &str) -> bool {
    let words: Vec<_> = error.split_whitespace().collect();
    error.contains(REASON) || words.join(" ").to_lowercase().contains(NOTICE)
}

/// One sign that the account is suspended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub at: Timestamp,
    /// An https link, if the sign came with one.
    pub appeal_url: Option<String>,
    /// Set if a running program only remembers the suspension, from this time at the earliest.
    pub remembered_since: Option<Timestamp>,
}

impl Report {
    pub fn without_link(at: Timestamp) -> Self {
        Self { at, appeal_url: None, remembered_since: None }
    }

    /// The suspension, if any, in the answer to a model call that was refused at `at`.
    pub fn in_refusal(refusal: &Refusal, at: Timestamp) -> Option<Self> {
        let is_forbidden = refusal.code.is_none_or(|code| code == 403);
        let is_suspension = refusal.reason.as_deref() == Some(REASON)
            || (is_forbidden && is_reported_in(&refusal.message));
        if !is_suspension {
            return None;
        }
        let appeal_url = refusal.appeal_url.as_deref().and_then(https_link);
        Some(Self { appeal_url, ..Self::without_link(at) })
    }

    /// The suspension that a server remembers, if any. From the answer to `GetAuthStatus` of a
    /// server that has run since `started`.
    pub fn in_auth_status(answer: &Value, started: Timestamp, now: Timestamp) -> Option<Self> {
        let violation = answer["authResult"]["tosViolation"].as_object()?;
        let appeal_url = violation.get("appealUrl").and_then(Value::as_str).and_then(https_link);
        Some(Self { at: now, appeal_url, remembered_since: Some(started) })
    }
}

/// The link in a form that is safe to print and to open, or `None` if it is no plain https link.
fn https_link(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let hides_its_host = !url.username().is_empty() || url.password().is_some();
    let is_usable =
        url.scheme() == "https" && !hides_its_host && url.as_str().len() <= MAX_LINK_BYTES;
    is_usable.then(|| url.into())
}

pub fn problem() -> Problem {
    problem_with_link(APPEAL_URL)
}

pub fn problem_with_link(appeal_url: &str) -> Problem {
    Problem::new(
        Code::AccountSuspended,
        "Google has suspended Antigravity for this account, for a violation of its terms.",
        format!("Signing in again does not help. You can appeal at {appeal_url}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suspension_is_told_from_other_refusals() {
        let notice = "This service has been disabled in this account for violation of Terms of\n\
                      Service. Please submit an appeal to continue using this product.";
        assert!(is_reported_in(&format!("PERMISSION_DENIED (code 403): {notice}")));
        assert!(is_reported_in(r#"{"details":[{"reason":"TOS_VIOLATION"}]}"#));
        assert!(!is_reported_in("PERMISSION_DENIED (code 403): VALIDATION_REQUIRED"));
        assert!(!is_reported_in("PERMISSION_DENIED (code 403): You do not have a valid license"));
    }

    #[test]
    fn a_refusals_own_link_is_taken_only_if_it_is_a_plain_https_link() {
        let too_long = format!("https://example.com/{}", "a".repeat(MAX_LINK_BYTES));
        for (given, expected) in [
            ("https://example.com/appeal?id=7", Some("https://example.com/appeal?id=7")),
            ("https://example.com/\u{1b}[2J a", Some("https://example.com/%1B[2J%20a")),
            ("http://example.com/appeal", None),
            ("javascript:alert(1)", None),
            ("file:///etc/passwd", None),
            ("https://google.com@example.com/", None),
            (too_long.as_str(), None),
            ("", None),
        ] {
            let refusal = Refusal {
                reason: Some(REASON.into()),
                appeal_url: Some(given.into()),
                ..Refusal::default()
            };
            let report = Report::in_refusal(&refusal, Timestamp::UNIX_EPOCH).unwrap();
            assert_eq!(report.appeal_url.as_deref(), expected, "{given}");
        }
    }

    #[test]
    fn a_refusal_of_another_kind_that_quotes_the_notice_is_no_suspension() {
        let quoting = Refusal { code: Some(400), message: NOTICE.into(), ..Refusal::default() };
        assert_eq!(Report::in_refusal(&quoting, Timestamp::UNIX_EPOCH), None);
        let forbidden = Refusal { code: Some(403), ..quoting };
        assert!(Report::in_refusal(&forbidden, Timestamp::UNIX_EPOCH).is_some());
    }
}
