//! Decides of each file and folder whether a checkpoint holds it.

use std::path::Path;

use perigee_base::files;

use super::gaps::{self, Gaps};
use super::ignore::IgnoreRules;
use super::model::last_part;
use super::scope::Scope;
use super::{limits, permissions, restore};

/// How much of a folder is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Source,
    /// Git ignores it, so only small files.
    Ignored,
    /// It is left out, apart from what git tracks in it.
    OnlyTracked,
}

pub enum FileRuling {
    /// In any run, whatever its rules.
    AlwaysTake,
    Take,
    /// In any run, whatever its rules.
    AlwaysSkip,
    Skip,
    /// It is left out, and the user is told why.
    Gap(&'static str),
}

pub struct FolderRuling {
    /// `None` if it is not entered.
    pub reach: Option<Reach>,
    /// Why it is left out, if that is to be noted.
    pub gap: Option<&'static str>,
}

/// A file or folder to decide on.
pub struct Candidate<'a> {
    /// From the top of what is covered.
    pub name: &'a str,
    /// That of the folder which holds it.
    pub reach: Reach,
    /// Whether the run's latest checkpoint has it. Then it may grow beyond the limits for what git
    /// ignores.
    pub is_covered: bool,
}

pub struct Coverage<'a> {
    pub scope: &'a Scope,
    pub gaps: &'a Gaps,
    /// Whether this is the run's first checkpoint.
    pub is_first: bool,
}

impl Coverage<'_> {
    pub fn of_file(&self, file: &Candidate, size: u64) -> FileRuling {
        let (name, last, rules) = (file.name, last_part(file.name), &self.scope.rules);
        if is_never_covered(last) {
            return FileRuling::AlwaysSkip;
        }
        let is_cache = last == ".DS_Store";
        let needs_tracking = file.reach == Reach::OnlyTracked || is_cache;
        if self.is_left_out(name) || needs_tracking && !rules.is_tracked(name) {
            return FileRuling::Skip;
        }
        if size > limits::MAX_FILE_BYTES {
            return FileRuling::Gap(gaps::TOO_LARGE);
        }
        let is_large = size > limits::MAX_IGNORED_FILE_BYTES;
        let is_unwanted_if_ignored = self.scope.is_released_form || limits::is_compiled(last);
        if !is_large && !is_unwanted_if_ignored && !needs_tracking {
            return FileRuling::AlwaysTake;
        }
        let is_ignored = file.reach == Reach::Ignored || rules.matches(name, false);
        if !is_ignored || rules.is_tracked(name) {
            FileRuling::Take
        } else if is_unwanted_if_ignored {
            FileRuling::Skip
        } else if file.is_covered {
            FileRuling::Take
        } else {
            FileRuling::Gap(gaps::IGNORED_AND_LARGE)
        }
    }

    pub fn of_folder(&self, folder: &Candidate, path: &Path) -> FolderRuling {
        let (name, last, scope) = (folder.name, last_part(folder.name), self.scope);
        let taken = |reach| FolderRuling { reach: Some(reach), gap: None };
        let left_out = |gap| {
            let reach = scope.rules.tracks_within(name).then_some(Reach::OnlyTracked);
            FolderRuling { reach, gap }
        };
        let unlisted =
            (self.is_first && folder.reach != Reach::OnlyTracked).then_some(gaps::UNLISTED);
        if last == ".git" {
            return FolderRuling { reach: None, gap: unlisted };
        }
        if is_never_covered(last) || scope.own.contains(name) {
            return FolderRuling { reach: None, gap: None };
        }
        if scope.rules.is_tracked(name) {
            // A submodule.
            return taken(Reach::Source);
        }
        let is_cache = limits::CACHES.contains(&last) && !scope.is_released_form;
        if is_cache && limits::PACKAGE_CACHES.contains(&last) {
            return left_out(unlisted);
        }
        if is_cache || folder.reach == Reach::OnlyTracked || self.is_left_out(name) {
            return left_out(None);
        }
        if folder.reach == Reach::Source && !scope.rules.matches(name, true) {
            if self.is_new_output(name) {
                return left_out(Some(gaps::GENERATED));
            }
            return taken(Reach::Source);
        }
        if scope.is_released_form || limits::is_output_name(last) {
            return left_out(unlisted);
        }
        if scope.rules.is_repository(name) || self.is_first && path.join(".git").exists() {
            return taken(Reach::Source);
        }
        if !folder.is_covered && limits::has_output_mark(path) {
            return left_out(unlisted);
        }
        if !folder.is_covered && folder.reach == Reach::Source && limits::holds_too_much(path) {
            return left_out(Some(gaps::IGNORED_AND_FULL));
        }
        taken(Reach::Ignored)
    }

    /// Whether it is build output that the run has made and the project now ignores. Any other
    /// rule that is added during a run has no effect, or it could hide a change to the source.
    fn is_new_output(&self, folder: &str) -> bool {
        !self.is_first
            && !self.scope.is_released_form
            && limits::is_output_name(last_part(folder))
            && !self.scope.source_folders.contains(folder)
            && IgnoreRules::now_ignore(&self.scope.root, &format!("{folder}/any"))
    }

    fn is_left_out(&self, name: &str) -> bool {
        self.gaps.contains_key(name) || self.scope.own.contains(name)
    }
}

fn is_never_covered(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git")
        || name == restore::KEPT_FOLDER
        || name.starts_with(files::TEMPORARY)
        || name.ends_with(permissions::SUFFIX)
}
