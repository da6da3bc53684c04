//! What git says about the project.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use perigee_base::process::{self, Tree};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

const TIMEOUT: Duration = Duration::from_secs(20);

/// How many paths under `dir` are changed or untracked.
/// `None` if it is in no repository, or git is missing or does not answer in time.
pub async fn uncommitted(dir: &Path) -> Option<u32> {
    let mut git = Command::new("git");
    // A file system monitor is a program of the repository's choosing, and would outlive us.
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain"]);
    git.args(["--untracked-files=all", "--", "."]);
    git.current_dir(dir).env("PATH", process::login_path().await);
    // Inside a git hook these name another repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git.stdout(Stdio::piped()).stderr(Stdio::null());
    tokio::time::timeout(TIMEOUT, count_lines(git)).await.ok()?
}

async fn count_lines(command: Command) -> Option<u32> {
    let mut git = Tree::spawn(command).ok()?;
    let mut lines = BufReader::new(git.stdout()?).split(b'\n');
    let mut count = 0_u32;
    while lines.next_segment().await.ok()?.is_some() {
        count = count.saturating_add(1);
    }
    git.wait().await.ok()?.success().then_some(count)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[tokio::test]
    async fn changed_and_untracked_paths_under_the_folder_are_counted() {
        let repository = tempfile::tempdir().unwrap();
        let (root, app) = (repository.path(), repository.path().join("app"));
        let git = |arguments: &str| {
            let mut git = std::process::Command::new("git");
            git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
            git.args(["-c", "commit.gpgsign=false"]).args(arguments.split(' '));
            assert!(git.current_dir(root).output().unwrap().status.success());
        };
        assert_eq!(uncommitted(root).await, None);
        assert_eq!(uncommitted(&app).await, None);

        fs::create_dir_all(app.join("new")).unwrap();
        for name in [".gitignore", "app/edited", "app/moved"] {
            fs::write(root.join(name), format!("{name}.log")).unwrap();
        }
        git("init");
        git("add .");
        git("commit -m start");
        assert_eq!(uncommitted(root).await, Some(0));

        git("mv app/moved app/renamed");
        for name in ["app/edited", "app/new/a", "app/new/b", "outside", ".gitignore.log"] {
            fs::write(root.join(name), "new").unwrap();
        }
        assert_eq!(uncommitted(&app).await, Some(4));
        assert_eq!(uncommitted(root).await, Some(5));
    }
}
