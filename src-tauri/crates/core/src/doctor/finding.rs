//! What the doctor has found.

use perigee_base::Problem;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Diagnosis {
    pub checks: Vec<DoctorCheck>,
    /// What was repaired before the checks, a sentence each.
    pub repaired: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct DoctorCheck {
    pub name: &'static str,
    pub state: Health,
    pub found: String,
    pub fix: Option<String>,
    /// The update since which it has not passed, as in "agy 1.5.0 → 1.5.1".
    pub broke_after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// Not set up, which may be what the user wants.
    Off,
    Warning,
    Failed,
}

/// What was found, and the fix.
pub struct Finding(pub Health, pub String, pub Option<String>);

impl Finding {
    pub fn ok(found: impl Into<String>) -> Self {
        Self(Health::Ok, found.into(), None)
    }

    pub fn new(state: Health, found: impl Into<String>, fix: impl Into<String>) -> Self {
        Self(state, found.into(), Some(fix.into()))
    }

    pub fn of(state: Health, problem: Problem) -> Self {
        Self::new(state, problem.message, problem.fix)
    }
}
