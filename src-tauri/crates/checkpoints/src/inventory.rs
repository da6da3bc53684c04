//! Notes what is in a place that no checkpoint holds, so that an undo can tell if it has lost any.

use std::fs::Metadata;
use std::path::Path;

use jiff::Timestamp;
use perigee_base::git;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::model::{child_of, is_within, last_part, text};
use super::scope::Scope;
use super::{limits, listing};

const MAX_ENTRIES: usize = 100_000;

/// How closely a place is noted. The less, the more a tool can rebuild it without that being a loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The names at its top.
    TopNames,
    AllNames,
    /// A file that is written anew is lost too.
    NamesAndVersions,
}

impl Detail {
    /// That for a dependency or build folder, or for a `.git`.
    pub fn of_folder(name: &str, path: &Path) -> Self {
        let last = last_part(name);
        if last == ".git" || limits::CACHES.contains(&last) || limits::has_output_mark(path) {
            Self::TopNames
        } else if limits::FILLED_BY_HAND_TOO.contains(&last) {
            Self::NamesAndVersions
        } else {
            Self::AllNames
        }
    }
}

/// A file's size, and when it was written.
type Version = (u64, Option<Timestamp>);

/// Names are from the top of what is covered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory {
    entries: Vec<(String, Option<Version>)>,
    /// There were too many to note, so any may be lost.
    is_partial: bool,
    /// The outermost repositories that were met.
    #[serde(skip)]
    pub repositories: Vec<String>,
}

impl Inventory {
    /// Blocks. `place` is a file or a folder.
    pub fn take(scope: &Scope, place: &str, detail: Detail) -> Self {
        let (top, mut inventory) = (scope.path_of(place.as_bytes()), Self::default());
        let depth = if detail == Detail::TopNames { 1 } else { usize::MAX };
        let mut walk = WalkDir::new(&top).follow_root_links(false).max_depth(depth).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let within = git::name(entry.path().strip_prefix(&top).unwrap_or(entry.path()));
            let name = if within.is_empty() {
                place.to_owned()
            } else {
                text(&child_of(place.as_bytes(), &within))
            };
            let (last, is_folder) = (last_part(&name), entry.file_type().is_dir());
            let is_apart = entry.depth() > 0 && (last == ".git" || limits::CACHES.contains(&last));
            if is_folder && (is_apart || scope.rules.is_tracked(&name)) && entry.depth() < depth {
                walk.skip_current_dir();
            }
            if scope.rules.is_tracked(&name) {
                continue;
            }
            if is_folder
                && inventory.repositories.last().is_none_or(|outer| !is_within(&name, outer))
                && entry.path().join(".git").exists()
            {
                inventory.repositories.push(name.clone());
            }
            if inventory.entries.len() == MAX_ENTRIES {
                inventory.is_partial = true;
                break;
            }
            let has_version = detail == Detail::NamesAndVersions && !is_folder && !is_apart;
            let found = if has_version { entry.metadata().ok() } else { None };
            inventory.entries.push((name, found.as_ref().map(version_of)));
        }
        inventory
    }

    /// Drops a folder that checkpoints hold after all.
    pub fn forget(&mut self, folder: &str) {
        self.entries.retain(|(name, _)| !is_within(name, folder));
    }

    /// Whether anything that was noted is gone or overwritten, or may be.
    pub fn has_loss(&self, scope: &Scope) -> bool {
        self.is_partial || self.losses(scope).next().is_some()
    }

    /// What was noted and is gone or overwritten, with its size if that is known.
    pub fn losses(&self, scope: &Scope) -> impl Iterator<Item = (&str, Option<u64>)> {
        let is_whole = |(name, version): &(String, Option<Version>)| {
            let found = scope.path_of(name.as_bytes()).symlink_metadata();
            found.is_ok_and(|found| version.is_none_or(|version| version == version_of(&found)))
        };
        let lost = self.entries.iter().filter(move |entry| !is_whole(entry));
        lost.map(|(name, version)| (name.as_str(), version.map(|(size, _)| size)))
    }
}

fn version_of(found: &Metadata) -> Version {
    (found.len(), listing::written_at(found))
}
