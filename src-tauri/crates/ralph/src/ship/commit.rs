//! Makes the commit from an index of its own, and puts everything back if git refuses it.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use perigee_base::words::listed;
use perigee_base::{Code, Problem, Result, git};

use super::entries::{self, Name, SpareIndex, Updates};
use super::users_program::UsersProgram;
use super::{Checkout, CommitContents};

/// An editor that runs `git status` holds the lock on the index for a moment.
const INDEX_TRIES: u32 = 20;
const BETWEEN_INDEX_TRIES: Duration = Duration::from_millis(100);

/// Where a commit goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitTarget {
    pub branch: String,
    /// Whether the branch is yet to be made, and switched to.
    pub is_new: bool,
}

pub struct MadeCommit {
    pub id: String,
    /// Whether it holds what was planned, as it does unless a hook has changed files.
    pub is_as_planned: bool,
}

impl Checkout {
    /// Checks that a commit can go on the branch `wanted`, or else on the current one.
    pub async fn target(&self, wanted: Option<&str>) -> Result<CommitTarget> {
        let Some(branch) = wanted.or(self.branch.as_deref()) else {
            let message =
                "The project is not on a branch (detached HEAD), so a commit there could be lost.";
            let fix = "Name a new branch for the commit (--branch).";
            return Err(Problem::new(Code::NoBranch, message, fix));
        };
        let is_new = Some(branch) != self.branch.as_deref();
        let is_valid = !branch.starts_with('-')
            && !["HEAD", "@"].contains(&branch)
            && self.ask(&["check-ref-format", &format!("refs/heads/{branch}")]).await?.is_some();
        if !is_valid {
            let message = format!("\"{branch}\" cannot be the name of a branch.");
            return Err(Problem::new(Code::Usage, message, "Choose one such as fix-the-cart."));
        }
        if is_new && self.tip_of(branch).await?.is_some() {
            let message = format!("The branch {branch} exists already.");
            let fix = "Choose another name, or switch to that branch first.";
            return Err(Problem::new(Code::BranchExists, message, fix));
        }
        Ok(CommitTarget { branch: branch.into(), is_new })
    }

    /// Commits with the user's identity, hooks and signing. With `edit`, their editor opens first.
    pub async fn commit(
        &self,
        contents: &CommitContents,
        target: &CommitTarget,
        message: &str,
        edit: bool,
    ) -> Result<MadeCommit> {
        let index = SpareIndex::new(self).await?;
        entries::update_index(index.git(), &contents.updates).await?;
        let tree = index.git().arg("write-tree").line().await?;
        let mut users_files = self.uncommitted().await?;
        users_files.retain(|it| !contents.updates.contains_key(it) || contents.split.contains(it));

        let head = self.head.as_deref().unwrap_or("HEAD");
        if contents.needs_checking_out {
            self.check_out(head, &tree).await?;
        }
        let committing = async {
            if target.is_new {
                self.switch_to_new(&target.branch).await?;
            }
            if let Err(problem) = self.run_commit(&index, message, edit).await {
                // Git may have been stopped in a hook that runs once the commit is made.
                let staged = index.git().arg("write-tree").line().await.ok();
                let committed = self.ask(&["rev-parse", "--verify", "HEAD^{tree}"]).await?;
                if self.commit_of("HEAD").await? == self.head || committed != staged {
                    return Err(problem);
                }
            }
            self.conclude(contents, &tree, &users_files).await
        };
        let problem = match committing.await {
            Ok(made) => return Ok(made),
            Err(problem) => problem,
        };
        if target.is_new {
            self.switch_back(&target.branch).await?;
        }
        if contents.needs_checking_out && self.check_out(&tree, head).await.is_err() {
            let message =
                format!("{}\nThe run's work stays staged in your checkout.", problem.message);
            return Err(Problem { message, ..problem });
        }
        Err(problem)
    }

    /// The files that are staged, changed or untracked.
    pub(super) async fn uncommitted(&self) -> Result<HashSet<Name>> {
        let status = self.git_with_filters().args(["status", "--porcelain", "-z", "--no-renames"]);
        let status = status.args(["--untracked-files=all", "--ignore-submodules=dirty"]);
        Ok(git::fields(&status.run().await?).filter_map(|it| Some(it.get(3..)?.to_vec())).collect())
    }

    /// Changes the files and the index as from one tree to another, or nothing if edits are in the way.
    async fn check_out(&self, from: &str, to: &str) -> Result<()> {
        self.refresh_index().await;
        let read = ["read-tree", "-m", "-u", "--no-recurse-submodules", from, to];
        self.git_with_filters().args(read).run().await.map(drop)
    }

    /// Has git note again which files are as the index has them. It fails for those that are not.
    async fn refresh_index(&self) {
        let _ = self.git_with_filters().args(["update-index", "-q", "--refresh"]).output().await;
    }

    async fn switch_to_new(&self, branch: &str) -> Result<()> {
        let full_name = format!("refs/heads/{branch}");
        if let Some(head) = &self.head {
            self.git().args(["branch", "--no-track", branch, head]).run().await?;
        }
        // With these words in the log, `git switch -` leads back.
        let from = self.branch.as_deref().or(self.head.as_deref()).unwrap_or_default();
        let reason = format!("checkout: moving from {from} to {branch}");
        self.git().args(["symbolic-ref", "-m", &reason, "HEAD", &full_name]).run().await.map(drop)
    }

    async fn switch_back(&self, new_branch: &str) -> Result<()> {
        let head = self.head.as_deref().unwrap_or_default();
        let back = match &self.branch {
            Some(branch) => {
                self.git().args(["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")])
            }
            None => self.git().args(["update-ref", "--no-deref", "HEAD", head]),
        };
        back.run().await?;
        // It stays if someone has committed to it, and may never have been made.
        self.ask(&["update-ref", "-d", &format!("refs/heads/{new_branch}"), head]).await.map(drop)
    }

    async fn run_commit(&self, index: &SpareIndex<'_>, message: &str, edit: bool) -> Result<()> {
        let file = index.folder.path().join("message");
        fs::write(&file, message).map_err(|error| Problem::io("write", &file, &error))?;
        let git = UsersProgram::at("git", &self.top).await.env("GIT_INDEX_FILE", index.path());
        // Neither way of tidying takes a line of the task that begins with # for a comment.
        let commit = git.args(["commit", "--quiet", "--file"]).args([&file]);
        let answer = if edit {
            commit.args(["--edit", "--cleanup=scissors"]).run_in_terminal().await?
        } else {
            commit.args(["--cleanup=whitespace"]).run("").await?
        };
        if answer.has_succeeded {
            return Ok(());
        }
        Err(Problem::new(
            Code::CommitRefused,
            format!("Git or one of your hooks refused the commit.{}", answer.last_lines()),
            "Nothing was committed, and the work is still there. Fix the cause, then try again.",
        ))
    }

    /// Brings the user's index up to date with the new commit, or else takes that commit back.
    async fn conclude(
        &self,
        contents: &CommitContents,
        planned: &str,
        users_files: &HashSet<Name>,
    ) -> Result<MadeCommit> {
        let id = self.git().args(["rev-parse", "HEAD"]).line().await?;
        let mut parent = self.commit_of("HEAD^").await?;
        if parent != self.head && self.first_new_tree().await?.as_deref() == Some(planned) {
            // A hook has added a commit of its own after ours.
            parent.clone_from(&self.head);
        }
        let concluding = async {
            if parent != self.head {
                let message = "Another commit was made at the same time.";
                return Err(Problem::new(Code::CommitRefused, message, "Try again."));
            }
            let planned = self.tree(Some(planned)).await?;
            let by_hooks = entries::differences(&planned, &self.tree(Some(&id)).await?);
            self.refuse_users_files(&by_hooks, users_files)?;
            let is_as_planned = by_hooks.is_empty();
            self.stage(&contents.staged.clone().into_iter().chain(by_hooks).collect()).await?;
            Ok(MadeCommit { id: id.clone(), is_as_planned })
        };
        let concluded = concluding.await;
        if concluded.is_err() {
            let take_back = self.git().args(["update-ref", "-m", "perigee: take a commit back"]);
            match &parent {
                Some(parent) => take_back.args(["HEAD", parent, &id]).run().await?,
                None => take_back.args(["-d", "HEAD", &id]).run().await?,
            };
        }
        concluded
    }

    /// The tree of the first commit that was made since `HEAD` was read.
    async fn first_new_tree(&self) -> Result<Option<String>> {
        let mut log = vec!["log", "--no-show-signature", "--first-parent", "--format=%T", "HEAD"];
        if let Some(head) = &self.head {
            log.extend(["--not", head]);
        }
        log.push("--");
        Ok(self.ask(&log).await?.and_then(|trees| trees.lines().last().map(str::to_owned)))
    }

    /// A hook that runs `git add` can put the user's own work into the commit.
    fn refuse_users_files(&self, by_hooks: &Updates, users_files: &HashSet<Name>) -> Result<()> {
        let added = by_hooks.keys().filter(|name| users_files.contains(*name));
        let paths: Vec<String> = added.map(|name| self.shown(name)).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let paths = listed(paths.iter().map(String::as_str), paths.len());
        Err(Problem::new(
            Code::CommitRefused,
            format!("A git hook added uncommitted changes in {paths}, so the commit was undone."),
            "Commit or stash those changes, then try again.",
        ))
    }

    /// Changes these entries of the user's index, and keeps the marks that hide a file's changes.
    async fn stage(&self, updates: &Updates) -> Result<()> {
        let listing = self.git().args(["ls-files", "-v", "-z"]).run().await?;
        let mut tries = 1;
        while let Err(problem) = entries::update_index(self.git(), updates).await {
            if tries == INDEX_TRIES {
                return Err(problem);
            }
            tries += 1;
            tokio::time::sleep(BETWEEN_INDEX_TRIES).await;
        }
        for (letters, mark) in [(b"Ss", "--skip-worktree"), (b"hs", "--assume-unchanged")] {
            let marked = git::fields(&listing).filter(|line| letters.contains(&line[0]));
            let names = marked.filter_map(|line| line.get(2..));
            let names = git::joined(names.filter(|it| matches!(updates.get(*it), Some(Some(_)))));
            if !names.is_empty() {
                let mark = self.git().args(["update-index", mark, "-z", "--stdin"]);
                mark.input(names).answer().await?;
            }
        }
        self.refresh_index().await;
        Ok(())
    }
}
