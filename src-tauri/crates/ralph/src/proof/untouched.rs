//! Whether a folder is exactly as it was, down to its ignored files and installed packages.

use std::path::Path;

use jiff::Timestamp;
use perigee_checkpoints::touched_at;
use walkdir::WalkDir;

/// With more files than this, looking at them all may take longer than a check.
const MOST_ENTRIES: usize = 500_000;

/// Whether nothing under `root` was written, added, moved or removed after `time`. In doubt, it was.
pub fn is_untouched_since(root: &Path, time: Timestamp) -> bool {
    let is_older = |path: &Path| {
        let touched = path.symlink_metadata().ok().and_then(|found| touched_at(path, &found));
        touched.is_some_and(|touched| touched <= time)
    };
    for (count, entry) in WalkDir::new(root).into_iter().enumerate() {
        let Ok(entry) = entry else { return false };
        if count == MOST_ENTRIES || !is_older(entry.path()) {
            return false;
        }
        if entry.path_is_symlink()
            && let Ok(target) = dunce::canonicalize(entry.path())
            && !target.starts_with(root)
            && (target.is_dir() || !is_older(&target))
        {
            return false;
        }
    }
    true
}
