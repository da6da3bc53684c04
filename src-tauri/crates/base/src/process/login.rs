//! The `PATH` that the user has in a terminal. A program started from the desktop gets a bare one.

use std::collections::HashSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::OnceCell;

use super::Tree;
use crate::Os;

const PATIENCE: Duration = Duration::from_secs(8);
const MAX_NOISE_BYTES: u64 = 8 << 20;

/// Shells differ in how they expand `$PATH`, but all can start `sh` with a quoted argument.
const PRINT_PATH: &str = r#"/bin/sh -c 'printf "\0PERIGEE_PATH=%s\0" "$PATH"'"#;

const SYSTEM_FOLDERS: [&str; 7] = [
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
    "/run/current-system/sw/bin",
];

/// The login shell's `PATH` joined with our own. The shell is asked once per process.
pub async fn login_path() -> OsString {
    static PATH: OnceCell<OsString> = OnceCell::const_new();
    PATH.get_or_init(find).await.clone()
}

async fn find() -> OsString {
    let current = env::var_os("PATH").unwrap_or_default();
    let usual_shell = match Os::CURRENT {
        Os::Windows => return current,
        Os::Mac => "/bin/zsh",
        Os::Linux => "/bin/sh",
    };
    let shell = env::var_os("SHELL").filter(|shell| !shell.is_empty());
    let shell = PathBuf::from(shell.unwrap_or(usual_shell.into()));
    let home = env::home_dir().filter(|home| home.is_dir()).unwrap_or("/".into());
    match ask(&shell, &home, PATIENCE).await {
        Some(login) => merge(&current, login.as_ref()),
        None => {
            tracing::warn!("{} did not tell its PATH, so ours is used", shell.display());
            current
        }
    }
}

async fn ask(shell: &Path, home: &Path, patience: Duration) -> Option<String> {
    // Version managers live in the interactive files, but so does most of what hangs.
    let attempts: &[&[&str]] = if shell.ends_with("csh") || shell.ends_with("tcsh") {
        &[&[]] // These refuse -l beside -c, and read their rc file in any case.
    } else {
        &[&["-i", "-l"], &["-l"]]
    };
    for flags in attempts {
        let mut command = Command::new(shell);
        command.args(*flags).args(["-c", PRINT_PATH]).current_dir(home).env("HOME", home);
        if let Ok(Some(path)) = tokio::time::timeout(patience, printed_path(command)).await {
            return Some(path);
        }
    }
    None
}

async fn printed_path(mut command: Command) -> Option<String> {
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let mut shell = Tree::spawn(command).ok()?;
    let mut parts = BufReader::new(shell.stdout()?.take(MAX_NOISE_BYTES)).split(0);
    loop {
        if let Some(path) = parts.next_segment().await.ok()??.strip_prefix(b"PERIGEE_PATH=") {
            return Some(String::from_utf8_lossy(path).into_owned());
        }
    }
}

/// What we have ahead of the system's folders was put there on purpose, as by activating a
/// virtualenv, and stays first. The login shell orders the rest.
fn merge(current: &OsStr, login: &OsStr) -> OsString {
    let is_system = |folder: &Path| SYSTEM_FOLDERS.iter().any(|known| folder == Path::new(known));
    let chosen = env::split_paths(current).take_while(|folder| !is_system(folder));
    let all = chosen.chain(env::split_paths(login)).chain(env::split_paths(current));
    let mut seen = HashSet::new();
    let folders = all.filter(|folder| folder != Path::new("") && seen.insert(folder.clone()));
    env::join_paths(folders).unwrap_or_else(|_| current.to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_login_shell_leads_except_for_what_was_activated() {
        for (current, login, merged) in [
            ("/usr/bin:/snap/bin", "/nvm:/usr/bin", "/nvm:/usr/bin:/snap/bin"),
            ("/venv:/pyenv:/bin", "/pyenv:/venv:/pyenv:/bin", "/venv:/pyenv:/bin"),
            ("/node18:/bin", "/node22:/bin", "/node18:/node22:/bin"),
            ("", "/nvm::/bin", "/nvm:/bin"),
        ] {
            assert_eq!(merge(current.as_ref(), login.as_ref()), merged);
        }
    }

    async fn check(profile: &str, patience: Duration, first_folder: &str) {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join(".bash_profile"), profile).unwrap();
        let path = ask("bash".as_ref(), home.path(), patience).await.unwrap();
        assert_eq!(path.split(':').next(), Some(first_folder));
    }

    #[tokio::test]
    async fn interactive_files_count_though_they_print_read_and_start_things() {
        let profile = "echo PATH=/noise; printf 'no newline'; read answer; sleep 600 &
            case $- in *i*) PATH='/version manager':$PATH;; esac";
        check(profile, Duration::from_secs(120), "/version manager").await;
    }

    #[tokio::test]
    async fn an_interactive_file_that_hangs_or_leaves_is_passed_over() {
        let profile = |trouble| format!("PATH=/profile:$PATH; case $- in *i*) {trouble};; esac");
        check(&profile("sleep 600"), PATIENCE, "/profile").await;
        check(&profile("exec true"), Duration::from_secs(120), "/profile").await;
    }

    #[tokio::test]
    async fn a_missing_shell_tells_nothing() {
        assert_eq!(ask("/no/such/shell".as_ref(), "/".as_ref(), PATIENCE).await, None);
    }
}
