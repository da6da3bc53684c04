//! Which run a command with no id means.

use std::path::{Path, PathBuf};

use perigee_base::project_folder::all_worktree_folders;
use perigee_ralph::run::ledger::{self, Record};

use crate::files::real_path;
use crate::runs::{AgentKind, RunSummary};
use crate::{Code, Perigee, Problem, Result};

const NAME_ONE: &str = "Give a run's id; `perigee loop list` shows the ids.";

/// How far a command may look for a run when the current folder has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// For a command that changes files.
    ThisProject,
    /// Anywhere, unless the folder is in a repository, and so in a project of its own.
    NoOtherProject,
    /// For a command that only shows or stops a run.
    AnyProject,
}

impl Perigee {
    /// The run that a command typed in `folder` means: the live one, or else the newest.
    pub fn current_run(&self, folder: &Path, reach: Reach) -> Result<RunSummary> {
        let runs = self.runs_meant(folder, reach)?;
        if runs.iter().filter(|run| run.status.is_live()).count() > 1 {
            return Err(Problem::new(Code::Usage, "More than one run is live.", NAME_ONE));
        }
        if let Some(run) = live_or_latest(runs) {
            return Ok(run);
        }
        let other = self.named_or_latest_run(None)?;
        let message = format!("There has been no run in {}.", folder.display());
        let fix = format!(
            "Go to the run's project, or give the run's id. The latest is {} in {}.",
            other.id,
            other.dir.display()
        );
        Err(Problem::new(Code::RunNotFound, message, fix))
    }

    /// The runs that a command typed in `folder` can mean, newest first.
    pub fn runs_meant(&self, folder: &Path, reach: Reach) -> Result<Vec<RunSummary>> {
        let all = ledger::all(self.store(), PlacedRun::of)?;
        let (folder, home) = (real_path(folder), real_path(&self.folders().home));
        let holders = all_worktree_folders(self.folders());
        let holders: Vec<_> = holders.iter().map(|holder| real_path(holder)).collect();
        let mut is_in_repository = false;
        for ancestor in folder.ancestors() {
            // An old run in the home folder does not make one project of all that is in it.
            if ancestor != folder && home.starts_with(ancestor) {
                break;
            }
            let own: Vec<_> = all.iter().filter(|run| run.works_in(ancestor)).collect();
            if !own.is_empty() {
                return Ok(own.into_iter().map(|run| run.summary.clone()).collect());
            }
            // A submodule of a run's worktree is a clone, which looks like a separate repository.
            let is_in_worktree = holders.iter().any(|holder| ancestor.starts_with(holder));
            if ancestor != home && !is_in_worktree && is_separate_repository(ancestor) {
                is_in_repository = true;
                break;
            }
        }
        if reach == Reach::ThisProject || (reach == Reach::NoOtherProject && is_in_repository) {
            return Ok(Vec::new());
        }
        let all = all.into_iter().map(|run| run.summary);
        let (below, elsewhere): (Vec<_>, Vec<_>) =
            all.partition(|run| is_in_repository && run.dir.starts_with(&folder));
        Ok(if below.is_empty() { elsewhere } else { below })
    }

    /// The run with this id, or else the live or newest one of any project. The tray is in no folder.
    pub fn named_or_latest_run(&self, id: Option<&str>) -> Result<RunSummary> {
        if let Some(id) = id {
            return self.run_summary(id);
        }
        live_or_latest(self.runs()?).ok_or_else(|| {
            let fix = if self.settings().is_ok_and(|settings| settings.guard.enabled) {
                "A conversation becomes a run once its agent changes a file. If one has, \
                 `perigee doctor` says whether Antigravity calls the guard."
            } else {
                "Start a run, or turn on the guard to have your own conversations recorded."
            };
            Problem::new(Code::RunNotFound, "There has been no run yet.", fix)
        })
    }
}

fn live_or_latest(runs: Vec<RunSummary>) -> Option<RunSummary> {
    runs.iter().find(|run| run.status.is_live()).or(latest(&runs)).cloned()
}

/// The first of runs that are listed newest first, unless a conversation has had a turn since.
pub(crate) fn latest(runs: &[RunSummary]) -> Option<&RunSummary> {
    runs.iter().reduce(|latest, run| {
        let is_later = run.ended_at > latest.ended_at.or(Some(latest.started_at));
        if run.agent == AgentKind::Conversation && is_later { run } else { latest }
    })
}

struct PlacedRun {
    summary: RunSummary,
    worktree_root: Option<PathBuf>,
}

impl PlacedRun {
    fn of(record: Record) -> Self {
        let worktree_root = record.spec.own_worktree.map(|own| own.worktree.root);
        Self { summary: record.summary, worktree_root }
    }

    /// Whether `folder` is the run's project or the top of its worktree.
    fn works_in(&self, folder: &Path) -> bool {
        self.summary.dir == folder || self.worktree_root.as_deref() == Some(folder)
    }
}

/// Whether `folder` is the top of a checkout that is not a submodule of one above it.
fn is_separate_repository(folder: &Path) -> bool {
    let marker = folder.join(".git");
    let Ok(link) = std::fs::read_to_string(&marker) else { return marker.is_dir() };
    let is_linked_worktree = link.trim_end().rsplit('/').nth(1) == Some("worktrees");
    is_linked_worktree || !link.contains("/modules/")
}
