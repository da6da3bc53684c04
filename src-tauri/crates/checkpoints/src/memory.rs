//! What one look at the files leaves for the next.

use std::sync::Arc;

use jiff::Timestamp;

use super::Snapshot;
use super::moved_files::RecentlySeen;
use super::postponing::Costs;
use super::seen::Seen;

/// What one process remembers from look to look.
#[derive(Default)]
pub struct LookCache {
    /// Its snapshot is one that a span or a journal names, so it is not collected.
    pub(super) seen: Option<Arc<Seen>>,
    pub(super) is_unsaved: bool,
    pub(super) latest: Option<LatestLook>,
}

pub(super) struct LatestLook {
    pub(super) span: i64,
    pub(super) snapshot: Snapshot,
    pub(super) started_at: Timestamp,
    pub(super) costs: Costs,
    pub(super) recently_seen: RecentlySeen,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LookOccasion {
    BetweenSpans,
    DuringSpan,
    EndOfSpan,
}
