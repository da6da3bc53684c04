//! The problems that arise in the app itself.

use std::fmt::Display;

use perigee_core::{Code, Problem};

/// Describes something that the desktop would not do. `what` completes "Could not …".
pub fn could_not(what: &str, cause: impl Display, fix: &str) -> Problem {
    let cause = cause.to_string();
    let message = format!("Could not {what}: {}.", cause.trim_end_matches('.'));
    Problem::new(Code::Desktop, message, fix)
}
