//! Finds what a worktree holds that exists nowhere else.
//!
//! `root` is the top of a worktree or of a submodule in it, and `original` is the same folder in
//! the user's checkout.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use perigee_base::{Result, git};

use super::commits::git_in;
use super::submodules;

/// What a package manager or a tool writes again by itself. `dist` and `build` are not among them,
/// since people keep other things there too.
const REGENERATED: [&str; 13] = [
    "node_modules/",
    ".venv/",
    "__pycache__/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".tox/",
    ".gradle/",
    ".next/",
    ".nuxt/",
    ".svelte-kit/",
    ".turbo/",
    ".DS_Store",
];

/// Marks its folder as a cache, as in Cargo's `target`. See <https://bford.info/cachedir/>.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// Paths are from the top of the worktree.
#[derive(Debug, PartialEq, Eq)]
pub enum Unsaved {
    OtherHead,
    Commit(String),
    NestedCommits(PathBuf),
    Uncommitted(PathBuf),
    Ignored(PathBuf),
}

impl Unsaved {
    fn within(self, submodule: &Path) -> Self {
        match self {
            Self::NestedCommits(path) => Self::NestedCommits(submodule.join(path)),
            Self::Uncommitted(path) => Self::Uncommitted(submodule.join(path)),
            Self::Ignored(path) => Self::Ignored(submodule.join(path)),
            Self::OtherHead | Self::Commit(_) => self,
        }
    }
}

/// Completes a sentence whose subject is the worktree.
impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherHead => write!(f, "is at a commit that is not on that branch"),
            Self::Commit(id) => write!(f, "holds commits that are on no branch, such as {id}"),
            Self::NestedCommits(path) => {
                write!(f, "holds commits in {} that your checkout does not have", path.display())
            }
            Self::Uncommitted(path) => {
                write!(f, "holds changes that are not committed, such as {}", path.display())
            }
            Self::Ignored(path) => {
                write!(f, "holds ignored files that exist nowhere else, such as {}", path.display())
            }
        }
    }
}

/// The first thing found that would be lost with the worktree.
pub async fn anything(root: &Path, original: &Path) -> Result<Option<Unsaved>> {
    if let Some(unsaved) = commit_on_no_branch(root).await? {
        return Ok(Some(unsaved));
    }
    if let Some(unsaved) = uncommitted(root, original).await? {
        return Ok(Some(unsaved));
    }
    ignored(root, original).await
}

/// Looks at `HEAD`, and at the log and the refs that git deletes with a worktree.
async fn commit_on_no_branch(root: &Path) -> Result<Option<Unsaved>> {
    let lines = |arguments: &[&str]| git_in(root).args(arguments).run();
    let mut earlier = lines(&["rev-list", "--walk-reflogs", "HEAD"]).await?;
    // A commit that was amended stays in its branch's log, which outlives the worktree.
    let in_branch_logs = lines(&["rev-list", "--walk-reflogs", "--branches"]).await?;
    for commit in in_branch_logs.split_inclusive(|&byte| byte == b'\n') {
        earlier.push(b'^');
        earlier.extend(commit);
    }
    let present = lines(&["rev-parse", "HEAD", "--glob=refs/worktree"]).await?;
    for commits in [present, earlier] {
        let list = git_in(root).args(["rev-list", "--max-count=1", "--abbrev-commit", "--stdin"]);
        let list = list.args(["--not", "--branches", "--tags", "--remotes"]);
        let commit = list.input(commits).line().await?;
        if !commit.is_empty() {
            return Ok(Some(Unsaved::Commit(commit)));
        }
    }
    Ok(None)
}

/// Changed and untracked files, and work in submodules that the user's own do not have.
pub async fn uncommitted(root: &Path, original: &Path) -> Result<Option<Unsaved>> {
    for submodule in submodules::list(root).await? {
        let (own, users) = (root.join(&submodule.path), original.join(&submodule.path));
        if !submodules::is_checked_out(&own) {
            // Git does not look into the folder of a submodule that is not checked out.
            if own.exists() && !submodules::is_empty(&own) {
                return Ok(Some(Unsaved::Uncommitted(submodule.path)));
            }
            continue;
        }
        if let Some(unsaved) = Box::pin(uncommitted(&own, &users)).await? {
            return Ok(Some(unsaved.within(&submodule.path)));
        }
        let local = git_in(&own).args(["rev-list", "--all", "--reflog", "--not", "--remotes"]);
        if !submodules::has_commits(&users, local.run().await?).await? {
            return Ok(Some(Unsaved::NestedCommits(submodule.path)));
        }
    }
    let status = git_in(root).args(["status", "--porcelain", "-z", "--untracked-files=normal"]);
    let status = status.arg("--ignore-submodules=dirty").run().await?;
    if let Some(path) = git::fields(&status).next().and_then(|entry| entry.get(3..)) {
        return Ok(Some(Unsaved::Uncommitted(git::path(path))));
    }
    Ok(hidden_change(root).await?.map(Unsaved::Uncommitted))
}

/// A changed file that `git status` skips, being marked `assume-unchanged` or `skip-worktree`.
async fn hidden_change(root: &Path) -> Result<Option<PathBuf>> {
    let index = git_in(root).args(["ls-files", "-v", "--stage", "-z"]).run().await?;
    for entry in git::fields(&index) {
        let is_skipped = entry[0] == b'S' || entry[0].is_ascii_lowercase();
        let mut columns = entry.splitn(2, |&byte| byte == b'\t');
        let (true, Some(details), Some(name)) = (is_skipped, columns.next(), columns.next()) else {
            continue;
        };
        let path = git::path(name);
        if !root.join(&path).is_file() {
            continue;
        }
        let present = git_in(root).args(["hash-object", "--"]).arg(&path).line().await?;
        if !String::from_utf8_lossy(details).contains(&present) {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// An ignored file that is neither regenerated by a tool nor a copy of the user's own.
pub async fn ignored(root: &Path, original: &Path) -> Result<Option<Unsaved>> {
    let exclusions = REGENERATED.map(|pattern| format!("--exclude={pattern}"));
    let listed = git_in(root).args(["ls-files", "--others", "-z"]).args(exclusions).run().await?;
    let paths: Vec<PathBuf> = git::fields(&listed).map(git::path).collect();
    let tags = paths.iter().filter(|path| path.ends_with(CACHE_TAG));
    let caches: Vec<&Path> =
        tags.filter_map(|tag| tag.parent()).filter(|folder| *folder != Path::new("")).collect();
    for path in &paths {
        let own = root.join(path);
        let is_expendable = caches.iter().any(|cache| path.starts_with(cache))
            || own.is_symlink()
            || is_copy(&own, &original.join(path)).unwrap_or(false);
        if !is_expendable {
            return Ok(Some(Unsaved::Ignored(path.clone())));
        }
    }
    for submodule in submodules::list(root).await? {
        let (own, users) = (root.join(&submodule.path), original.join(&submodule.path));
        if submodules::is_checked_out(&own)
            && let Some(unsaved) = Box::pin(ignored(&own, &users)).await?
        {
            return Ok(Some(unsaved.within(&submodule.path)));
        }
    }
    Ok(None)
}

/// Whether `users` has the bytes of `own`, and is not merely a link to it.
fn is_copy(own: &Path, users: &Path) -> io::Result<bool> {
    if !users.is_file() || fs::canonicalize(own)? == fs::canonicalize(users)? {
        return Ok(false);
    }
    let mut own = BufReader::new(File::open(own)?);
    let mut users = BufReader::new(File::open(users)?);
    loop {
        let (left, right) = (own.fill_buf()?, users.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left == right);
        }
        own.consume(length);
        users.consume(length);
    }
}
