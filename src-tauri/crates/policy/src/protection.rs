//! The paths of a project that the agent must not change.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

use super::danger::Danger;
use super::target::{Target, is_build_output};
use super::wildcard::split_at_glob;

/// How many files of a folder are searched for a protected one.
const MAX_ENTRIES: usize = 20_000;

/// Patterns of paths, from the project's folder.
#[derive(Clone, Debug)]
pub struct Protection(pub GlobSet);

/// How far a change to a folder goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// A file is written, or something is added to a folder.
    Itself,
    /// It is deleted or moved, with all that it holds.
    WithContents,
}

impl Protection {
    /// What speaks against changing `target`.
    pub fn danger(&self, target: &Target, extent: Extent) -> Option<Danger> {
        let inside = target.inside.as_deref()?;
        if self.0.is_match(inside) {
            return Some(Danger::Protected(inside.to_owned()));
        }
        if let Some(path) = self.protected_within(target, inside, extent) {
            return Some(Danger::Protected(path));
        }
        // The project's own file says what is protected.
        inside.eq_ignore_ascii_case("perigee.toml").then_some(Danger::ChangesPerigee)
    }

    /// A protected file that exists, and that a glob or a folder stands for.
    fn protected_within(&self, target: &Target, inside: &str, extent: Extent) -> Option<String> {
        let (folder, glob) = split_at_glob(inside);
        if self.0.is_empty() || (glob.is_none() && extent == Extent::Itself) {
            return None;
        }
        let mut builder = GlobBuilder::new(inside);
        builder.literal_separator(true).case_insensitive(target.ignores_case);
        let glob = glob.and_then(|_| builder.build().ok()).map(|glob| glob.compile_matcher());
        let is_meant = |path: &str| match (&glob, extent) {
            (None, _) => extent == Extent::WithContents,
            (Some(glob), Extent::Itself) => glob.is_match(path),
            (Some(glob), _) => Path::new(path).ancestors().any(|it| glob.is_match(it)),
        };

        let project = Path::new(target.path.strip_suffix(inside)?);
        let relative = |path: &Path| {
            path.strip_prefix(project).unwrap_or(path).to_string_lossy().replace('\\', "/")
        };
        let walk = WalkDir::new(project.join(folder)).follow_root_links(false).into_iter();
        let entries = walk.filter_entry(|entry| {
            let path = relative(entry.path());
            path != ".git" && !is_build_output(&path)
        });
        let mut paths = entries.flatten().take(MAX_ENTRIES).map(|entry| relative(entry.path()));
        paths.find(|path| self.0.is_match(path) && is_meant(path))
    }
}
