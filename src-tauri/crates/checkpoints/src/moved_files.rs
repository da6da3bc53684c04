//! Knows a covered file again at its new place, when no one look has seen both ends of its move.
//!
//! A look reads one folder after another, so it can find a moving file in neither place or in both.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::listing;
use super::model::child_of;
use super::scope::Scope;
use super::seen::Seen;

/// A file that was gone for more looks than this has really been outside, where anyone may have
/// changed it.
const MOST_LOOKS_IN_TRANSIT: usize = 3;

/// What a span's latest looks began with, oldest first.
#[derive(Default)]
pub struct RecentlySeen(VecDeque<Arc<Seen>>);

impl RecentlySeen {
    pub fn add(&mut self, seen: Arc<Seen>) {
        if self.0.len() > MOST_LOOKS_IN_TRANSIT {
            self.0.pop_front();
        }
        self.0.push_back(seen);
    }

    /// Those of `identities` whose files were covered a moment ago, and have left their places.
    pub fn just_moved(&self, identities: &HashSet<u64>, now: &Seen, scope: &Scope) -> HashSet<u64> {
        self.0.iter().flat_map(|earlier| moved_since(identities, earlier, now, scope)).collect()
    }
}

fn moved_since(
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
