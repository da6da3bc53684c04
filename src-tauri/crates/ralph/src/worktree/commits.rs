//! Runs git in a worktree, and commits there.

use std::path::Path;

use perigee_base::Result;
use perigee_base::git::Git;

pub(super) const BRANCH_PREFIX: &str = "perigee/";

/// For a user who has not told git who they are.
const IDENTITY: [&str; 2] = ["user.name=Perigee", "user.email=perigee@localhost"];

/// Git in the checkout whose top folder is `root`, and never in a repository above it.
pub(super) fn git_in(root: &Path) -> Git {
    Git::at(root).env("GIT_DIR", ".git")
}

/// Commits all that is not ignored to the checkout's `HEAD`, if anything has changed.
pub(super) async fn commit_all(root: &Path, message: &str) -> Result<()> {
    // It fails for a nested repository with no commit, yet adds the rest.
    let added = git_in(root).args(["add", "--all", "--ignore-errors"]).output().await?;
    if added.code != Some(1) {
        added.checked(root)?;
    }
    let compare = ["diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--"];
    if git_in(root).args(compare).answer().await?.is_some() {
        return Ok(());
    }
    let is_known = git_in(root).args(["var", "GIT_COMMITTER_IDENT"]).answer().await?.is_some();
    let commit = git_in(root).settings(if is_known { &[] } else { &IDENTITY });
    let commit = commit.args(["commit", "--quiet", "--no-gpg-sign", "--allow-empty-message"]);
    let commit = commit.args(["--cleanup=whitespace", "--file=-"]);
    commit.input(message.into()).run().await.map(drop)
}
