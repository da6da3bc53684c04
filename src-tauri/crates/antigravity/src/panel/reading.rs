//! What a panel shows at one moment.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The four designs of the panel; `docs/antigravity.md` says which product has which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub enum Generation {
    A,
    B,
    C,
    D,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PanelState {
    Idle,
    Busy,
    /// The turn is over, but tasks or subagents still run.
    Background,
    Approval,
    Plan,
    Question,
    Quota,
    Error,
    #[default]
    Unknown,
}
