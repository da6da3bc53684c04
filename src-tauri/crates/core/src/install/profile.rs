//! The line that puts `~/.local/bin` on `PATH`, in the file that the user's shell reads at login.

use std::env;
use std::path::{Path, PathBuf};

use perigee_base::{Store, journal};

use super::{config_folder, is_read_only, moved_folder, read, unwrite, write};
use crate::{Os, Result};

pub const FOLDER: &str = ".local/bin";
const PURPOSE: &str = "profile";
const MARK: &str = "# Added by Perigee";

pub struct Profile {
    pub file: PathBuf,
    line: &'static str,
}

impl Profile {
    /// `None` for a shell that Perigee does not know, and for a file that is not to be changed.
    pub fn of_user(home: &Path) -> Option<Self> {
        let usual = if Os::CURRENT == Os::Mac { "zsh" } else { "sh" };
        let shell = PathBuf::from(env::var_os("SHELL").unwrap_or_default());
        let shell = shell.file_name().and_then(|name| name.to_str()).unwrap_or(usual);
        Self::of(Os::CURRENT, shell, home).filter(|profile| !is_read_only(&profile.file))
    }

    fn of(os: Os, shell: &str, home: &Path) -> Option<Self> {
        let mut line = r#"export PATH="$HOME/.local/bin:$PATH""#;
        let file = match (os, shell) {
            (Os::Windows, _) => return None,
            (_, "zsh") => moved_folder("ZDOTDIR", home).unwrap_or(home.into()).join(".zprofile"),
            // Bash reads only the first of these that exists.
            (_, "bash") => [".bash_profile", ".bash_login"]
                .iter()
                .map(|name| home.join(name))
                .find(|file| file.exists())
                .unwrap_or_else(|| home.join(".profile")),
            (_, "sh" | "dash" | "ksh") => home.join(".profile"),
            (_, "fish") => {
                line = r#"fish_add_path --path "$HOME/.local/bin""#;
                config_folder(Os::Linux, home).join("fish/conf.d/perigee.fish")
            }
            _ => return None,
        };
        Some(Self { file, line })
    }

    pub fn has_line(&self) -> bool {
        read(&self.file).is_ok_and(|bytes| without_line(&bytes) != bytes)
    }

    pub fn add_line(&self, store: &Store) -> Result<()> {
        let mut bytes = read(&self.file)?;
        if bytes.last().is_some_and(|last| *last != b'\n') {
            bytes.push(b'\n');
        }
        bytes.extend(format!("{} {MARK}\n", self.line).bytes());
        write(store, PURPOSE, &self.file, &bytes)
    }
}

pub fn changed(store: &Store) -> Result<Vec<PathBuf>> {
    journal::paths(store, PURPOSE)
}

/// The profile, if it has the line and the journal does not know of it.
pub fn unrecorded(store: &Store) -> Option<PathBuf> {
    let profile = Profile::of_user(&store.folders().home).filter(Profile::has_line)?;
    (changed(store) == Ok(Vec::new())).then_some(profile.file)
}

pub fn restore(store: &Store) -> Result<()> {
    unwrite(store, PURPOSE, |_, now, _| Ok(without_line(now)))
}

fn without_line(bytes: &[u8]) -> Vec<u8> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    lines
        .filter(|line| !line.trim_ascii_end().ends_with(MARK.as_bytes()))
        .flatten()
        .copied()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_has_the_file_that_it_reads() {
        let home = tempfile::tempdir().unwrap();
        let check = |os, shell, expected: Option<&str>| {
            let file = Profile::of(os, shell, home.path()).map(|profile| profile.file);
            assert_eq!(file, expected.map(|name| home.path().join(name)), "{shell}");
        };
        check(Os::Mac, "zsh", Some(".zprofile"));
        check(Os::Mac, "fish", Some(".config/fish/conf.d/perigee.fish"));
        check(Os::Linux, "nu", None);
        check(Os::Windows, "bash", None);
        check(Os::Linux, "bash", Some(".profile"));
        std::fs::write(home.path().join(".bash_profile"), "").unwrap();
        check(Os::Linux, "bash", Some(".bash_profile"));
    }
}
