//! What the viewer shows of a trace before any call is opened.

use serde::Serialize;
use ts_rs::TS;

use crate::CallOverview;

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Overview {
    pub title: String,
    /// In order. A call is asked for by its place here.
    pub calls: Vec<CallOverview>,
    pub flaws: Vec<UnreadablePart>,
}

/// A part of a file that could not be read. The rest still shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "Flaw")]
pub struct UnreadablePart {
    pub file: String,
    /// From 1, as an editor counts. `None` if it concerns the whole file.
    pub line: Option<u64>,
    pub message: String,
}
