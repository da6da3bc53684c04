//! Walks the project as it is on disk, without its dependencies and build output.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{FileType, Metadata};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use perigee_base::files;
use perigee_base::git::{self, Git};
use perigee_checkpoints::is_dependency_or_output;
use perigee_syntax::{can_parse, tests_in};
use walkdir::{DirEntry, WalkDir};

use super::paths;

/// The files under one folder.
#[derive(Clone, Debug)]
pub struct ProjectFiles {
    pub root: PathBuf,
    /// What git ignores: files, and folders as a whole. `None` outside a repository.
    ignored: Option<HashSet<PathBuf>>,
}

impl ProjectFiles {
    pub async fn under(root: &Path) -> Self {
        let mut ignored = None;
        if root.join(".git").exists()
            && let Ok(Some(names)) = Git::plumbing(root).args(git::LIST_IGNORED).answer().await
        {
            ignored = Some(git::fields(&names).map(|name| root.join(git::path(name))).collect());
        }
        Self { root: root.to_owned(), ignored }
    }

    pub fn is_ignored(&self, path: &Path) -> bool {
        self.ignored.as_ref().is_some_and(|ignored| ignored.contains(path))
    }

    /// Whether a folder holds what tools made or fetched, and not the project's own files.
    pub fn is_made_by_tools(&self, folder: &Path) -> bool {
        let may_be_ignored = self.ignored.is_none() || self.is_ignored(folder);
        is_dependency_or_output(folder, may_be_ignored)
    }

    /// The project's own files, each with its path from the root.
    pub fn own_files(&self) -> impl Iterator<Item = (String, DirEntry)> {
        self.own_entries(FileType::is_file)
    }

    /// The paths of the project's own links, from the root.
    pub fn own_links(&self) -> impl Iterator<Item = String> {
        self.own_entries(FileType::is_symlink).map(|(path, _)| path)
    }

    fn own_entries(
        &self,
        is_wanted: fn(&FileType) -> bool,
    ) -> impl Iterator<Item = (String, DirEntry)> {
        let is_own = |entry: &DirEntry| {
            let is_left_out = entry.file_name() == ".git"
                || self.is_ignored(entry.path())
                || (entry.file_type().is_dir() && self.is_made_by_tools(entry.path()));
            !is_left_out
        };
        let entries = WalkDir::new(&self.root).min_depth(1).into_iter().filter_entry(is_own);
        entries.flatten().filter(move |entry| is_wanted(&entry.file_type())).map(|entry| {
            let relative = entry.path().strip_prefix(&self.root).unwrap_or(entry.path());
            (String::from_utf8_lossy(&git::name(relative)).into_owned(), entry)
        })
    }

    /// Notes when each file that is or may hold a test was last written.
    pub fn stamp_tests(&self) -> TestStamps {
        let mut stamps = BTreeMap::new();
        for (path, entry) in self.own_files() {
            if (is_test_by_name(&path) || can_parse(&path))
                && let Ok(metadata) = entry.metadata()
            {
                stamps.insert(path, WriteStamp::of(entry.path(), &metadata));
            }
        }
        TestStamps { root: self.root.clone(), stamps }
    }

    /// The same files in a copy of the folder.
    pub fn moved_to(&self, root: &Path) -> Self {
        let moved = |path: &PathBuf| Some(root.join(path.strip_prefix(&self.root).ok()?));
        let ignored = self.ignored.as_ref().map(|all| all.iter().filter_map(moved).collect());
        Self { root: root.to_owned(), ignored }
    }
}

/// When the files of the tests were last written, by their paths from the root.
#[derive(Clone, Debug, Default)]
pub struct TestStamps {
    root: PathBuf,
    stamps: BTreeMap<String, WriteStamp>,
}

impl TestStamps {
    /// The files with tests that have been written or removed since, even if they were put back.
    pub fn written_since(&self) -> BTreeSet<String> {
        let is_written = |(path, stamp): &(&String, &WriteStamp)| {
            let file = self.root.join(path);
            let now = file.symlink_metadata().ok();
            now.map(|metadata| WriteStamp::of(&file, &metadata)).as_ref() != Some(*stamp)
        };
        let holds_tests = |path: &&String| {
            let text =
                || files::read_text(&self.root.join(path)).ok().flatten().unwrap_or_default();
            is_test_by_name(path) || !tests_in(path, &text()).is_empty()
        };
        let written = self.stamps.iter().filter(is_written).map(|(path, _)| path);
        written.filter(holds_tests).cloned().collect()
    }

    /// A digest that changes whenever a test file other than these is saved, even as it was. A
    /// runner's cache may then hold another version of it.
    pub fn digest_without(&self, written: &BTreeSet<String>) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        for (path, stamp) in &self.stamps {
            if is_test_by_name(path) && paths::is_source(path) && !written.contains(path) {
                (path, stamp).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

pub fn is_test_by_name(path: &str) -> bool {
    paths::belongs_to_tests(path) || paths::is_runner_setup(path)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct WriteStamp {
    size: u64,
    modified_at: Option<SystemTime>,
    touched_at: Option<Timestamp>,
}

impl WriteStamp {
    fn of(path: &Path, metadata: &Metadata) -> Self {
        let touched_at = perigee_checkpoints::touched_at(path, metadata);
        Self { size: metadata.len(), modified_at: metadata.modified().ok(), touched_at }
    }
}
