//! Lists a project's paths, as hashes.

use std::collections::HashSet;
use std::hash::Hasher;
use std::path::Path;

use fnv::FnvHasher;
use walkdir::WalkDir;

use crate::target::is_build_output;

const MAX_LISTED_PATHS: usize = 1_000_000;

/// Hashes the paths in `project`, except inside `.git` and build output.
pub fn list(project: &Path) -> Option<HashSet<u64>> {
    let mut hashes = HashSet::new();
    let mut entries = WalkDir::new(project).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let inside = relative(entry.path(), project)?;
        hashes.insert(hash(&inside));
        if hashes.len() > MAX_LISTED_PATHS {
            return None;
        }
        if entry.file_type().is_dir() && (entry.file_name() == ".git" || is_build_output(&inside)) {
            entries.skip_current_dir();
        }
    }
    Some(hashes)
}

pub(super) fn relative(path: &Path, project: &Path) -> Option<String> {
    Some(path.strip_prefix(project).ok()?.to_string_lossy().replace('\\', "/"))
}

pub(super) fn hash(inside: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(inside.to_lowercase().as_bytes());
    hasher.finish()
}
