//! Lists a project's paths, as hashes.

use std::collections::HashSet;
use std::hash::Hasher;
use std::path::Path;

use fnv::FnvHasher;
use walkdir::{DirEntry, WalkDir};

use crate::target::is_build_output;

pub const MAX_LISTED_PATHS: usize = 1_000_000;

/// Hashes the paths in `project`. `None` if there are too many.
pub fn list(project: &Path) -> Option<HashSet<u64>> {
    let hashes = entries(project).map(|(_, hash)| hash);
    let hashes: HashSet<u64> = hashes.take(MAX_LISTED_PATHS + 1).collect();
    (hashes.len() <= MAX_LISTED_PATHS).then_some(hashes)
}

/// Each entry of `project` with the hash of its path, except inside `.git` and build output.
pub fn entries(project: &Path) -> impl Iterator<Item = (DirEntry, u64)> {
    let mut walk = WalkDir::new(project).into_iter();
    std::iter::from_fn(move || {
        let entry = walk.find_map(Result::ok)?;
        let inside = relative(entry.path(), project)?;
        if entry.file_type().is_dir() && (entry.file_name() == ".git" || is_build_output(&inside)) {
            walk.skip_current_dir();
        }
        Some((entry, hash(&inside)))
    })
}

pub(super) fn relative(path: &Path, project: &Path) -> Option<String> {
    Some(path.strip_prefix(project).ok()?.to_string_lossy().replace('\\', "/"))
}

pub(super) fn hash(inside: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(inside.to_lowercase().as_bytes());
    hasher.finish()
}
