//! What is known of an iteration when it is judged.

use super::Work;
use crate::check::CheckResult;
use crate::stuck::Footprint;

/// What is known after a turn.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// `None` if the run has no check.
    pub check: Option<CheckResult>,
    /// `None` if the files are not watched.
    pub work: Option<Work>,
    pub footprint: Footprint,
}
