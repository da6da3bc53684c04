//! A notification about quota, as the user gets it.

use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct QuotaAlert {
    pub kind: QuotaAlertKind,
    pub title: String,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum QuotaAlertKind {
    Low,
    RunsOut,
    Back,
    Suspended,
}
