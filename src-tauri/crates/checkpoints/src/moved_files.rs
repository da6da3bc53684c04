//! Knows a covered file again at its new place, when no one look has seen both ends of its move.
//!
//! A look reads one folder after another, so it can find a moving file in neither place or in both.

use std::collections::HashSet;

use super::listing;
use super::model::child_of;
use super::scope::Scope;
use super::seen::Seen;

/// Those of `identities` whose files were covered `earlier`, and have left their places since.
pub fn moved_since(
    identities: &HashSet<u64>,
    earlier: &Seen,
    now: &Seen,
    scope: &Scope,
) -> HashSet<u64> {
    let mut moved = HashSet::new();
    if identities.is_empty() {
        return moved;
    }
    for (folder, seen_folder) in &earlier.folders {
        let mut files = seen_folder.files();
        files.retain(|_, file| identities.contains(&file.identity));
        if files.is_empty() {
            continue;
        }
        let listed_now = now.folders.get(folder).map(|it| it.files()).unwrap_or_default();
        for (name, file) in files {
            // Only the listing shows a change of letter case, and only the disk a move since then.
            let is_listed = listed_now.get(name).is_some_and(|it| it.identity == file.identity);
            let on_disk = scope.path_of(&child_of(folder, name)).symlink_metadata();
            if !is_listed || !on_disk.is_ok_and(|it| listing::identity(&it) == file.identity) {
                moved.insert(file.identity);
            }
        }
    }
    moved
}
