//! Which files a run made.
//!
//! It takes two signs. A file that was moved has a new path but its old birth time, and a file that
//! an editor or `sed -i` replaced has a new birth time but its old path.

use std::path::Path;

use globset::GlobBuilder;
use walkdir::{DirEntry, WalkDir};

use super::RunEvidence;
use super::history::History;
use super::listing::{hash, relative};
use crate::target::is_build_output;
use crate::wildcard::split_at_glob;

impl RunEvidence {
    /// Whether `path` names something, and the run made all of it. Each entry that is looked at
    /// takes one from `allowance`.
    ///
    /// A glob counts at every depth, since it may come from `find -name` or `del /s`.
    pub(crate) fn made(&self, path: &str, project: &str, allowance: &mut usize) -> bool {
        let history = self.history();
        let Some(history) = history.as_ref() else { return false };
        let mut search = Search { history, project: Path::new(project), allowance };
        match split_at_glob(path) {
            (_, None) => search.is_all_new(Path::new(path), Links::AreNew),
            (folder, Some(name)) => search.are_matches_new(folder, name),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Links {
    AreNew,
    /// A glob such as `*/` reaches through a link, to files that may be old.
    AreOld,
}

struct Search<'a> {
    history: &'a History,
    project: &'a Path,
    allowance: &'a mut usize,
}

impl Search<'_> {
    fn are_matches_new(&mut self, folder: &str, name: &str) -> bool {
        let Ok(glob) = GlobBuilder::new(name).case_insensitive(true).build() else { return false };
        let glob = glob.compile_matcher();
        let mut has_match = false;
        let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let Some(entry) = self.afford(entry) else { return false };
            // A name such as `[id]` may also mean itself.
            let matches = glob.is_match(entry.file_name()) || entry.file_name() == name;
            if matches && !self.is_all_new(entry.path(), Links::AreOld) {
                return false;
            }
            has_match |= matches;
            let inside = relative(entry.path(), self.project).unwrap_or_default();
            if entry.file_type().is_dir() && (matches || is_build_output(&inside)) {
                entries.skip_current_dir();
            }
        }
        has_match
    }

    fn is_all_new(&mut self, path: &Path, links: Links) -> bool {
        for entry in WalkDir::new(path).follow_root_links(false) {
            let Some(entry) = self.afford(entry) else { return false };
            if !self.is_new(&entry) || (links == Links::AreOld && entry.path_is_symlink()) {
                return false;
            }
        }
        true
    }

    fn is_new(&self, entry: &DirEntry) -> bool {
        let has_new_path = match (relative(entry.path(), self.project), &self.history.users_paths) {
            (Some(inside), Some(users)) => !users.contains(&hash(&inside)),
            (Some(_), None) => false,
            (None, _) => true,
        };
        has_new_path
            && entry.metadata().is_ok_and(|found| self.history.is_made_by_run(entry.path(), &found))
    }

    fn afford(&mut self, entry: walkdir::Result<DirEntry>) -> Option<DirEntry> {
        *self.allowance = self.allowance.checked_sub(1)?;
        entry.ok()
    }
}
