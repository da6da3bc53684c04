//! Tells whether something was lost deep in `node_modules`, a virtual environment or `.git`.
//!
//! A list of all that they hold would cost more than the checkpoint, so this goes by the times of
//! what is in them when an undo asks.

use std::fs::Metadata;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use walkdir::{DirEntry, WalkDir};

use super::{limits, listing, repository};

/// The folders of a `.git` in which people keep files of their own.
const WRITTEN_BY_HAND_IN_GIT: [&str; 2] = ["hooks", "info"];
/// The folders of a virtual environment to which an installer adds single files.
const SHARED_BY_PACKAGES: [&str; 3] = ["Scripts", "bin", "site-packages"];
/// On a busy machine, a folder is dated up to this much later than the entry that was made in it.
const MAKING_TIME: SignedDuration = SignedDuration::from_millis(250);

/// Whether a file below the top of `place` has been removed or overwritten `since` then. A package
/// that was installed anew is no loss, and neither is anything in another kind of folder.
pub fn has_loss(place: &Path, since: Timestamp) -> bool {
    let name = place.file_name().unwrap_or_default().to_string_lossy();
    if name == ".git" {
        return WRITTEN_BY_HAND_IN_GIT.iter().any(|it| has_loss_within(&place.join(it), 0, since));
    }
    let holds_packages =
        limits::PACKAGE_CACHES.contains(&&*name) || place.join("pyvenv.cfg").exists();
    holds_packages && has_loss_within(place, 1, since)
}

fn has_loss_within(top: &Path, min_depth: usize, since: Timestamp) -> bool {
    let mut walk = WalkDir::new(top).min_depth(min_depth).into_iter();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let Ok(found) = entry.metadata() else { continue };
        let is_older = listing::made_at(&found).is_some_and(|at| at <= since);
        if !is_older || is_a_tools_own(&entry) {
            if found.is_dir() {
                walk.skip_current_dir();
            }
            continue;
        }
        if let Some(written_at) = listing::written_at(&found).filter(|&at| at > since)
            && written_at <= listing::at_the_latest(Timestamp::now())
            && !(found.is_dir() && was_installed_into(&entry, written_at, since))
        {
            return true;
        }
    }
    false
}

/// Whether it is a cache or a record that tools rewrite all the time, such as `node_modules/.vite`.
fn is_a_tools_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_hidden_at_top = entry.depth() == 1 && name.starts_with('.') && name != ".pnpm";
    let is_list_of_packages = entry.depth() <= 2 && name == "lock.yaml";
    is_hidden_at_top || is_list_of_packages || ["__pycache__", ".bin", ".cache"].contains(&&*name)
}

/// Whether the folder's last change, at `written_at`, is explained by something that is new in it.
fn was_installed_into(folder: &DirEntry, written_at: Timestamp, since: Timestamp) -> bool {
    let takes_files = SHARED_BY_PACKAGES.iter().any(|name| folder.file_name() == *name);
    let explains = |child: Metadata| {
        (child.is_dir() || takes_files)
            && listing::made_at(&child).is_some_and(|at| at > since)
            && listing::changed_at(&child)
                .is_some_and(|at| written_at.duration_since(at) <= MAKING_TIME)
    };
    repository::children(folder.path()).any(|child| child.symlink_metadata().is_ok_and(explains))
}
