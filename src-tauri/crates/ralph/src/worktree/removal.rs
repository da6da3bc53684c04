//! Removes the worktrees that nobody can miss, and says why the others stay.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use jiff::{SignedDuration, Timestamp};
use perigee_base::git::{self, Git};
use perigee_base::{Lock, Result, Store, locks, project_folder};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use walkdir::WalkDir;

use super::commits::git_in;
use super::{Worktree, submodules, unsaved};
use crate::run::ledger::{self, Record};

/// For at least this long after someone has worked in a worktree, it stays.
const LATELY_DAYS: u32 = 7;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptWorktree {
    pub root: PathBuf,
    /// Completes "because".
    pub reason: String,
}

impl fmt::Display for KeptWorktree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kept the worktree {}, because {}.", self.root.display(), self.reason)
    }
}

/// [`remove_old`], with what was kept written to the log.
pub async fn prune(store: &Store, keep_days: u32) -> Result<()> {
    for kept in remove_old(store, keep_days).await? {
        tracing::info!("{kept}");
    }
    Ok(())
}

/// Removes the worktrees of runs that ended more than `keep_days` ago. Returns those of them that
/// have to stay.
pub async fn remove_old(store: &Store, keep_days: u32) -> Result<Vec<KeptWorktree>> {
    let limit = days_ago(keep_days);
    let mut old = with_runs(store)?;
    old.retain(|(_, run)| {
        run.as_ref().and_then(|run| run.summary.ended_at).is_some_and(|ended| ended <= limit)
    });
    Ok(remove_each(store, old, keep_days.max(LATELY_DAYS)).await)
}

/// Removes the worktrees of all runs, and their folder if that empties it. Returns those that have to stay.
pub async fn remove_all(store: &Store) -> Result<Vec<KeptWorktree>> {
    let kept = remove_each(store, with_runs(store)?, LATELY_DAYS).await;
    for emptied in project_folder::all_worktree_folders(store.folders()) {
        let _ = fs::remove_dir(emptied);
    }
    Ok(kept)
}

/// Removes a run's worktree now, if it has one. Returns it if it has to stay.
pub async fn remove_one(store: &Store, run: Record) -> Option<KeptWorktree> {
    let root = run.spec.worktree()?.root.clone();
    if !root.exists() {
        return None;
    }
    remove_each(store, vec![(root, Some(run))], 0).await.pop()
}

/// The top folder of each worktree.
pub fn on_disk(store: &Store) -> Result<Vec<PathBuf>> {
    Ok(with_runs(store)?.into_iter().map(|(root, _)| root).collect())
}

/// Goes by the folder and not by the store, which may have lost a run.
fn with_runs(store: &Store) -> Result<Vec<(PathBuf, Option<Record>)>> {
    let holders = project_folder::all_worktree_folders(store.folders());
    let entries = holders.iter().flat_map(fs::read_dir).flatten().flatten();
    let mut roots: Vec<_> = entries.map(|entry| entry.path()).filter(|it| it.is_dir()).collect();
    if roots.is_empty() {
        return Ok(Vec::new());
    }
    roots.sort();
    let real = |root: PathBuf| dunce::canonicalize(&root).unwrap_or(root);
    let roots: Vec<_> = roots.into_iter().map(real).collect();
    let is_in_one = |run: &Record| roots.iter().any(|root| run.spec.dir.starts_with(root));
    let runs = ledger::all(store, |run| is_in_one(&run).then(|| Box::new(run)))?;
    let mut found = Vec::new();
    for root in roots {
        // The newest is the last to have used it, if the user started another run in there.
        let run = runs.iter().flatten().find(|run| run.spec.dir.starts_with(&root));
        // A folder that `PERIGEE_HOME` names may have other things in its `worktrees`.
        if run.is_some() || store.folders().chosen().is_none() {
            found.push((root, run.map(|run| Record::clone(run))));
        }
    }
    Ok(found)
}

async fn remove_each(
    store: &Store,
    worktrees: Vec<(PathBuf, Option<Record>)>,
    lately_days: u32,
) -> Vec<KeptWorktree> {
    let mut kept = Vec::new();
    for (root, run) in worktrees {
        match remove_unless_needed(store, &root, run, lately_days).await {
            Ok(None) => {}
            Ok(Some(reason)) => kept.push(KeptWorktree { root, reason }),
            Err(problem) => {
                let cause = problem.message.trim_end_matches('.');
                let reason = format!("it could not be checked or removed. {cause}");
                kept.push(KeptWorktree { root, reason });
            }
        }
    }
    kept
}

/// Returns why it stays, if it does.
async fn remove_unless_needed(
    store: &Store,
    root: &Path,
    run: Option<Record>,
    lately_days: u32,
) -> Result<Option<String>> {
    let Some(Record { summary, spec, .. }) = run else {
        return Ok(Some("Perigee has no record of its run".into()));
    };
    let Some(own_worktree) =
        spec.own_worktree.filter(|own_worktree| own_worktree.worktree.root == root)
    else {
        return Ok(Some(format!("you started run {} in it", summary.id)));
    };
    // The lock keeps a resume or an undo from starting meanwhile.
    let lock = Lock::take(store.folders(), &locks::run(&summary.id))?;
    let (Some(_lock), Some(ended_at)) = (lock, summary.ended_at) else {
        return Ok(Some(format!("run {} has not ended", summary.id)));
    };
    let worktree = own_worktree.worktree;
    if let Some(unsaved) = unsaved::anything(root, &worktree.repository).await? {
        return Ok(Some(format!("it {unsaved}")));
    }
    // The run's branch only names these commits, and they would go with the user's submodule.
    if let Some(path) = submodules::with_unmerged_work(root, &worktree.repository).await?.first() {
        let path = path.display();
        return Ok(Some(format!("its work in the submodule {path} is neither merged nor pushed")));
    }
    if is_changed_since(&worktree, ended_at.max(days_ago(lately_days))).await? {
        return Ok(Some(format!("it was used in the last {lately_days} days")));
    }
    if let Some(program) = program_working_in(root) {
        return Ok(Some(format!("{program} is running in it")));
    }
    // Git removes one with submodules only by force. A single force still spares a locked one.
    let remove = Git::at(&worktree.repository).args(["worktree", "remove", "--force"]);
    remove.arg(root).run().await?;
    Ok(None)
}

fn days_ago(days: u32) -> Timestamp {
    let span = SignedDuration::from_hours(24 * i64::from(days));
    Timestamp::now().checked_sub(span).unwrap_or(Timestamp::UNIX_EPOCH)
}

/// Whether a file was written, or git committed or switched there. What cannot be read counts as
/// changed.
async fn is_changed_since(worktree: &Worktree, since: Timestamp) -> Result<bool> {
    let git_folder = git_in(&worktree.root).args(["rev-parse", "--absolute-git-dir"]).run().await?;
    let head = git::path(git_folder.trim_ascii_end()).join("HEAD");
    let head_log = head.with_file_name("logs").join("HEAD");
    let places = [worktree.root.clone(), head, head_log];
    let mut entries = places.iter().filter(|place| place.exists()).flat_map(WalkDir::new);
    Ok(entries.any(|entry| {
        let modified = entry.ok().and_then(|entry| entry.metadata().ok()?.modified().ok());
        let modified = modified.and_then(|time| Timestamp::try_from(time).ok());
        modified.is_none_or(|modified| modified > since)
    }))
}

/// The name of a program, such as a shell or a server, whose current folder is in the worktree.
fn program_working_in(root: &Path) -> Option<String> {
    let mut system = System::new().ok()?;
    let details = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    let mut processes = system.processes().values();
    let found = processes.find(|process| process.cwd().is_some_and(|cwd| cwd.starts_with(root)))?;
    Some(found.name().to_string_lossy().into_owned())
}
