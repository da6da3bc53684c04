//! A run that was given a lower reserve than that of the settings keeps it by itself, and the hook
//! must then not stop its turns. A lock says so, which ends with the turn or with its process.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use perigee_antigravity::hooks::HookInput;
use perigee_base::{Folders, Lock, Result};

/// Has the hook keep no reserve in `project` while the lock is held.
pub fn waive_reserve(folders: &Folders, project: &Path) -> Result<Option<Lock>> {
    Lock::take(folders, &lock_name(project))
}

pub(super) fn is_reserve_waived(folders: &Folders, input: &HookInput) -> bool {
    let mut projects = input.workspace_paths.iter().chain(&input.cwd);
    projects.any(|project| Lock::is_held(folders, &lock_name(project)))
}

fn lock_name(project: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    project.canonicalize().as_deref().unwrap_or(project).hash(&mut hasher);
    format!("reserve {:x}", hasher.finish())
}
