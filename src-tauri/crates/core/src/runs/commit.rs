//! Commits the agent's work in the user's checkout.

use std::collections::HashSet;
use std::path::PathBuf;

use perigee_base::words::listed;
use perigee_base::{Lock, git};
use perigee_checkpoints::{Author, Checkpoints, Patches, WorkFile};
use perigee_ralph::run::ledger::{self, Record};
use perigee_ralph::run::{AfterRun, Outcome, RunCommit, RunSummary};
use perigee_ralph::ship::{self, BranchWork, Checkout, Choices, CommitContents};
use perigee_ralph::{tasks, worktree};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Code, Perigee, Problem, Result};

const NOT_EXACT: &str =
    "This commit is not exactly the work that was checked, so the verdict may not hold for it.";

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct CommitRequest {
    /// A branch to make and switch to. `None` is the current one.
    pub branch: Option<String>,
    /// Replaces the message that is made from the task.
    pub message: Option<String>,
    #[serde(flatten)]
    pub choices: Choices,
    /// Whether the user's editor opens on the message, in the terminal.
    #[serde(skip)]
    pub edit: bool,
}

/// A commit of a run's work, as it is planned or as it was made.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Commit {
    /// The run's.
    pub id: String,
    /// The folder from which the paths lead.
    pub dir: PathBuf,
    /// `None` while it is only planned.
    pub commit: Option<String>,
    /// `None` if none is named and the project is on none.
    pub branch: Option<String>,
    /// A name for a new branch.
    pub suggested_branch: String,
    /// Whether the project is on a branch such as `main`.
    pub on_main_branch: bool,
    pub message: String,
    /// Says so if the run did not pass, or its verdict is out of date.
    pub warning: Option<String>,
    #[serde(flatten)]
    pub contents: CommitContents,
}

struct PreparedCommit {
    commit: Commit,
    record: Record,
    checkout: Checkout,
    /// The digest of the work that is kept, while the run has checkpoints.
    work: Option<String>,
    /// The latest commit of the run's own branch, if it has one.
    source: Option<String>,
    _lock: Lock,
}

impl Perigee {
    /// Says what [`Perigee::commit`] would do now.
    pub async fn plan_commit(&self, id: &str, request: &CommitRequest) -> Result<Commit> {
        Ok(Box::pin(self.prepare_commit(id, request)).await?.commit)
    }

    /// Commits the agent's work alone. The work of a run in a worktree comes into the checkout.
    pub async fn commit(&self, id: &str, request: &CommitRequest) -> Result<Commit> {
        let PreparedCommit { mut commit, record, checkout, work, source, _lock } =
            Box::pin(self.prepare_commit(id, request)).await?;
        commit.ensure_ready()?;
        let target = checkout.target(commit.branch.as_deref()).await?;
        let made =
            checkout.commit(&commit.contents, &target, &commit.message, request.edit).await?;

        let earlier = record.progress.after_run.commit.as_ref();
        let earlier = earlier.filter(|earlier| earlier.branch == target.branch);
        let base =
            if target.is_new { checkout.branch } else { earlier.and_then(|it| it.base.clone()) };
        let is_exact = made.is_as_planned && !commit.contents.is_partial;
        let work = if is_exact { work } else { None };
        let saved = RunCommit { id: made.id.clone(), branch: target.branch, base, work, source };
        let after_run = AfterRun { commit: Some(saved), ..record.progress.after_run.clone() };
        after_run.save(self.store(), &commit.id)?;
        tick_users_list(&record, &commit.contents);
        commit.commit = Some(made.id);
        Ok(commit)
    }

    async fn prepare_commit(&self, id: &str, request: &CommitRequest) -> Result<PreparedCommit> {
        // Its texts are masked as it is read, by the secrets that this process knows.
        ledger::find(self.store(), id)?.spec.learn_secrets();
        let record = ledger::find(self.store(), id)?;
        let (run, spec) = (&record.summary, &record.spec);
        let checkout = Checkout::of(spec.project()).await?;
        checkout.ensure_at_rest()?;
        let mut branch = checkout.branch.clone();
        if let Some(wanted) = &request.branch {
            branch = Some(checkout.target(Some(wanted.trim())).await?.branch);
        }
        let list = spec.list.as_ref().and_then(|list| checkout.name_of(&list.path));
        let choices = &request.choices;

        let mut source = None;
        // The files in which the commit rightly differs from the one on which the checks ran.
        let mut expected: HashSet<Vec<u8>> = list.iter().cloned().collect();
        let (checkpoints, mut contents, lock);
        if spec.own_worktree.is_some() {
            lock = self.hold(&record)?;
            ledger::ensure_folder_free(self.store(), &run.id, spec.project())?;
            checkpoints = Checkpoints::existing(self.store(), &run.id, &spec.dir)?;
            let (branch, tip) = own_branch(&record, &checkout).await?;
            let brought_in = brought_in(&record, &checkout).await?;
            let (mut private, mut agents) = (HashSet::new(), None);
            if let Some(checkpoints) = &checkpoints {
                let files = checkpoints.work(Patches::None).await?;
                private = private_names(&checkout, &record, checkpoints, &files);
                let own = files.into_iter().filter(|file| file.history.author == Author::Agent);
                agents = Some(own.map(|file| file.history.name).collect());
            }
            let list = list.as_ref();
            let work = BranchWork { branch, tip: &tip, brought_in, private, agents, list };
            contents = CommitContents::from_branch(&checkout, &work, choices).await?;
            source = Some(tip);
        } else {
            let own;
            (own, lock) = self.at_rest(&record).await?;
            let work = own.work(Patches::None).await?;
            contents =
                CommitContents::from_checkpoints(&checkout, &own, &work, list.as_ref(), choices)
                    .await?;
            let path_of = |file: &WorkFile| own.root().join(git::path(&file.history.name));
            expected.extend(work.iter().filter_map(|file| checkout.name_of(&path_of(file))));
            checkpoints = Some(own);
        }
        contents.hold_back_secrets(&checkout, choices).await?;
        if let Some(checked) = record.progress.after_run.checked_commit(run) {
            contents.compare_with_checked(&checkout, checked, &expected).await?;
        }
        refuse_stray_choice(choices, &contents)?;

        let message = match request.message.as_deref().map(str::trim) {
            Some("") => {
                let fix = "Write a commit message.";
                return Err(Problem::new(Code::Usage, "The commit's message is empty.", fix));
            }
            Some(own) => format!("{own}\n"),
            None => self.message_of(run, contents.is_partial)?,
        };
        let mut on_main_branch = false;
        if let Some(current) = &checkout.branch {
            on_main_branch = checkout.is_main_branch(current).await?;
        }
        let commit = Commit {
            id: run.id.clone(),
            dir: run.dir.clone(),
            commit: None,
            branch,
            suggested_branch: free_branch_name(&checkout, run).await?,
            on_main_branch,
            message,
            warning: warning(run).or(contents.is_partial.then(|| NOT_EXACT.to_owned())),
            contents,
        };
        let mut work = None;
        if let Some(checkpoints) = &checkpoints {
            work = Some(checkpoints.kept_work().await?.digest);
        }
        Ok(PreparedCommit { commit, record, checkout, work, source, _lock: lock })
    }

    fn message_of(&self, run: &RunSummary, is_partial: bool) -> Result<String> {
        let mut done: Vec<&str> =
            run.tasks.iter().filter(|task| task.done).map(|task| task.title.as_str()).collect();
        if let Some(to) = run.undone_to {
            let undone = self.run_from(&run.id, to + 1)?.history;
            done.retain(|title| undone.iter().all(|it| it.task.as_deref() != Some(title)));
        }
        Ok(ship::message(run, &done, is_partial))
    }
}

impl Commit {
    /// Fails if a file still needs the user's answer, or if there is nothing to commit.
    pub fn ensure_ready(&self) -> Result<()> {
        let CommitContents { files, shared, left_out, .. } = &self.contents;
        if !shared.is_empty() {
            let paths = listed(shared.iter().map(|file| file.path.as_str()), shared.len());
            let separable = shared.iter().any(|file| file.is_separable);
            let agent_lines =
                if separable { "only the agent's lines (--agent-lines PATH), " } else { "" };
            return Err(Problem::new(
                Code::ChangedByBoth,
                format!(
                    "Nothing was committed, since there are edits other than the agent's in {paths}."
                ),
                format!(
                    "For each, commit {agent_lines}the whole file with your lines (--whole PATH), \
                     or none of it (--except PATH)."
                ),
            ));
        }
        if !files.is_empty() {
            return Ok(());
        }
        let mut message = format!("Run {} has no uncommitted work.", self.id);
        if let Some(first) = left_out.first() {
            let (id, path, why) = (&self.id, &first.path, &first.why);
            message = format!("Run {id} has nothing to commit. {path} is left out, since {why}.");
        }
        Err(Problem::new(Code::NothingToCommit, message, "`git status` shows what has changed."))
    }
}

/// The branch of a run in a worktree, and its latest commit.
pub(super) async fn own_branch<'a>(
    record: &'a Record,
    checkout: &Checkout,
) -> Result<(&'a str, String)> {
    let id = &record.summary.id;
    let Some(branch) = record.summary.branch.as_deref() else {
        let message = format!("Run {id} sent nothing to the agent, so it has no work.");
        return Err(Problem::new(Code::NothingToCommit, message, "Resume it, or start another."));
    };
    if record.summary.outcome.is_none() {
        let message = format!("Run {id} has not ended, so its branch may lack part of its work.");
        return Err(Problem::new(Code::RunLive, message, "Resume or cancel it first."));
    }
    let tip = checkout.tip_of(branch).await?.ok_or_else(|| deleted_branch(branch))?;
    Ok((branch, tip))
}

pub(super) fn deleted_branch(branch: &str) -> Problem {
    let message = format!("The branch {branch} no longer exists.");
    Problem::new(Code::NoBranch, message, "`git reflog` may still show its commits.")
}

/// The commit of the run's branch whose work an earlier commit has brought into `HEAD`.
async fn brought_in<'a>(record: &'a Record, checkout: &Checkout) -> Result<Option<&'a str>> {
    let Some(earlier) = &record.progress.after_run.commit else { return Ok(None) };
    let is_in_head = checkout.is_ancestor(&earlier.id, "HEAD").await?;
    Ok(if is_in_head { earlier.source.as_deref() } else { None })
}

/// Git's names for the files of a run whose contents nobody may be shown.
pub(super) fn private_names(
    checkout: &Checkout,
    record: &Record,
    checkpoints: &Checkpoints,
    files: &[WorkFile],
) -> HashSet<Vec<u8>> {
    let name_of = |file: &WorkFile| match record.spec.own_worktree {
        Some(_) => Some(file.history.name.clone()),
        None => checkout.name_of(&checkpoints.root().join(git::path(&file.history.name))),
    };
    files.iter().filter(|file| file.diff.change.private).filter_map(name_of).collect()
}

fn refuse_stray_choice(choices: &Choices, contents: &CommitContents) -> Result<()> {
    let mut paths: Vec<&str> = contents.files.iter().map(|file| file.path.as_str()).collect();
    paths.extend(contents.shared.iter().map(|file| file.path.as_str()));
    paths.extend(contents.left_out.iter().map(|file| file.path.as_str()));
    let Some(stray) = choices.stray(&paths) else { return Ok(()) };
    let message = format!("The run has no uncommitted work in \"{stray}\".");
    let fix = "Give the path relative to the project's folder, as in the run's list of changes.";
    Err(Problem::new(Code::Usage, message, fix))
}

/// A name from the task, with the run's id if a branch has that name already.
async fn free_branch_name(checkout: &Checkout, run: &RunSummary) -> Result<String> {
    let name = worktree::slug(&ship::subject(&run.task));
    let is_taken = checkout.tip_of(&name).await?.is_some();
    Ok(if is_taken { format!("{name}-{}", run.id) } else { name })
}

pub(super) fn warning(run: &RunSummary) -> Option<String> {
    if run.out_of_date {
        return Some(run.activity.clone());
    }
    let has_passed = run.outcome == Some(Outcome::Passed);
    (!has_passed).then(|| format!("This run has not passed. {}", run.activity))
}

/// Ticks what a worktree's run has done in the user's own list, if that could not be committed.
fn tick_users_list(record: &Record, contents: &CommitContents) {
    let (Some(list), Some(copy)) = (&record.spec.list, record.spec.ticked_list()) else { return };
    if list.path == copy || !contents.left_out.iter().any(|file| file.is_users_list()) {
        return;
    }
    // The copy knows of tasks that an undo has opened again.
    let is_done =
        |task: &&tasks::Task| tasks::survey(copy, &[(task, true)]).is_ok_and(|it| it.is_right);
    let done = list.tasks.iter().take(record.progress.tasks_done).filter(is_done);
    let ticks: Vec<_> = done.map(|task| (task, true)).collect();
    if let Err(problem) = tasks::set_ticks(&list.path, &ticks) {
        tracing::warn!("The task list could not be ticked: {problem}");
    }
}
