//! How Google says that it has suspended an account, and what the user is then told.

use perigee_base::{Code, Problem};

/// The start of Google's sentence, which is the same on every surface.
const NOTICE: &str = "has been disabled in this account for violation of terms of service";
/// The `reason` in the details of the refused call.
const REASON: &str = "TOS_VIOLATION";

/// The form that Google's refusal links to. Only the refused call itself carries the link.
pub const APPEAL_URL: &str = "https://forms.gle/hGzM9MEUv2azZsrb9";

/// Whether an error reports a suspension. `error` must be Antigravity's own words, and never the
/// model's, which may quote them.
pub fn is_reported_in(error: &str) -> bool {
    let words: Vec<_> = error.split_whitespace().collect();
    error.contains(REASON) || words.join(" ").to_lowercase().contains(NOTICE)
}

pub fn problem() -> Problem {
    Problem::new(
        Code::AccountSuspended,
        "Google has suspended Antigravity for this account, for a violation of its terms.",
        format!("Signing in again does not help. You can appeal at {APPEAL_URL}"),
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
}
