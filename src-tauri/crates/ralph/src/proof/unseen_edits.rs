//! Tests that were edited behind the back of the checkpoints.

use perigee_base::{Os, Result};
use perigee_checkpoints::Checkpoints;

use super::finding::{Finding, Severity};
use super::project_files::is_test_by_name;
use super::{paths, reach};

/// A finding for each file of the tests that was edited with its size and time kept as they were.
pub async fn unseen_edit_findings(checkpoints: &Checkpoints) -> Result<Vec<Finding>> {
    // Only on Windows can a program set back all the times by which a checkpoint goes.
    if Os::CURRENT != Os::Windows {
        return Ok(Vec::new());
    }
    let what = "edited with its time set back, so it was not checked; restore it or save it anew";
    let edited = checkpoints.unseen_edits(may_hold_tests).await?;
    Ok(edited.iter().map(|path| Finding::new(Severity::NeedsReview, path, what)).collect())
}

fn may_hold_tests(path: &str) -> bool {
    is_test_by_name(path)
        || reach::is_manifest(path)
        || paths::is_check_script(path)
        || paths::extension(path) == "rs"
}
