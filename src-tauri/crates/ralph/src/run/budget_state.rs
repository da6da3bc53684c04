//! What a run remembers of its quota and its spending.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Level;

/// A model that cannot be used, and when it can again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Shortage {
    pub(super) until: Option<Timestamp>,
    pub(super) why: String,
    /// Only the reserve stands in the way.
    #[serde(default)]
    pub(super) is_reserve: bool,
}

/// Why the quota holds a run's next prompt back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum QuotaWait {
    /// The run keeps a reserve, and could go on without it.
    Reserve,
    Spent,
}

/// A run's standing with its budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BudgetState {
    /// When the limits began to count.
    pub(super) since: Option<Timestamp>,
    /// What was spent before that.
    pub(super) tokens_before: u64,
    pub(super) dollars_before: f64,
    pub(super) unpriced_tokens_before: u64,
    /// The run was resumed, so what it has spent by its next prompt does not count.
    pub(super) counts_anew: bool,
    /// The user has set the limit since, and so it counts all that the run has spent.
    pub(super) counts_all_tokens: bool,
    pub(super) counts_all_dollars: bool,
    /// The user has chosen another model, which has had no prompt yet.
    pub(super) has_new_model: bool,
    /// What held the latest prompt back, if that was the quota.
    pub(super) quota_wait: Option<QuotaWait>,
    /// When the latest turn ended.
    pub(super) turn_ended_at: Option<Timestamp>,
    /// The agent got to finish that turn, so it must have spent tokens.
    pub turn_finished: bool,
    /// Since when, and how many times in a row, a reserve has lacked a fresh reading.
    pub(super) unread_since: Option<Timestamp>,
    pub(super) failed_readings: u32,
    pub(super) on_fallback: bool,
    /// The latest quota error of the run's own model, and of its fallback.
    pub(super) refused: [Option<Shortage>; 2],
    /// Quota errors in a row.
    pub(super) refusals: u32,
    /// Since when the agent has not been able to work.
    pub(super) held_since: Option<Timestamp>,
    pub(super) backs_off: bool,
    /// The quota as the latest prompt went.
    pub levels: Vec<Level>,
    /// The pool that was last seen to fall during a turn.
    pub pool: Option<String>,
    /// A prompt went with a reserve set, but no quota to compare it with. Only runs that version
    /// 0.1.0 stored have this.
    pub went_blind: bool,
}
