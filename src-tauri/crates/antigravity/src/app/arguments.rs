//! The switches that a process was started with, and which of them a relaunch keeps.

use std::path::{Path, PathBuf};

pub const PORT: &str = "remote-debugging-port";

const WSL_DISTRO: &str = "wsl-distro";

const FOLDERS: [&str; 2] = ["user-data-dir", "extensions-dir"];

/// Besides [`FOLDERS`], the switches whose value may be the next argument.
const VALUED: [&str; 10] = [
    PORT,
    WSL_DISTRO,
    "disable-extension",
    "enable-proposed-api",
    "locale",
    "log",
    "password-store",
    "profile",
    "proxy-server",
    "sync",
];

/// These ask for something once. The editor restores its own windows.
const ONCE: [&str; 12] = [
    "add",
    "diff",
    "file-uri",
    "folder-uri",
    "goto",
    "merge",
    "new-window",
    "open-url",
    "remote",
    "reuse-window",
    "wait",
    "waitMarkerFilePath",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments(Vec<(String, Option<String>)>);

impl Arguments {
    /// `words` follow the program's name. Relative folders start at `cwd`.
    pub fn from_words(words: &[String], cwd: &Path) -> Self {
        let mut words = words.iter().take_while(|word| *word != "--").peekable();
        let mut switches = Vec::new();
        while let Some(word) = words.next() {
            let Some(switch) = word.strip_prefix("--") else { continue };
            let (name, value) = match switch.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None if FOLDERS.contains(&switch) || VALUED.contains(&switch) => {
                    (switch, words.next_if(|next| !next.starts_with('-')).map(String::as_str))
                }
                None => (switch, None),
            };
            let value = value.map(|value| {
                if FOLDERS.contains(&name) {
                    cwd.join(value).to_string_lossy().into_owned()
                } else {
                    value.to_owned()
                }
            });
            switches.push((name.to_owned(), value));
        }
        Self(switches)
    }

    /// On Linux, Electron rewrites its command line as one string without quotes. Where a
    /// folder's name ends is then known only from the disk.
    pub fn from_title(title: &str, cwd: &Path, is_folder: impl Fn(&Path) -> bool) -> Self {
        let mut words = Vec::new();
        for switch in title.split(" --").skip(1) {
            match switch.split_once(['=', ' ']).filter(|(name, _)| FOLDERS.contains(name)) {
                Some((name, rest)) => {
                    let ends = rest.match_indices(' ').map(|(at, _)| at).chain([rest.len()]);
                    let folder = ends.map(|end| &rest[..end]).rfind(|f| is_folder(&cwd.join(f)));
                    words.push(format!("--{name}={}", folder.unwrap_or(rest)));
                }
                None => words.extend(format!("--{switch}").split(' ').map(str::to_owned)),
            }
        }
        Self::from_words(&words, cwd)
    }

    /// Chromium's renderers and other helpers run the same executable.
    pub fn are_a_helpers(&self) -> bool {
        self.value("type").is_some()
    }

    pub fn port(&self) -> Option<u16> {
        self.value(PORT)?.parse().ok()
    }

    pub fn data_folder(&self) -> Option<PathBuf> {
        self.value("user-data-dir").map(PathBuf::from)
    }

    /// The distribution of WSL that the switch names. Empty if the switch asks for the local mode.
    pub fn wsl_distro(&self) -> Option<&str> {
        self.value(WSL_DISTRO)
    }

    /// A folder switch that was parted from its value: the rewrite may put every switch before
    /// every other word.
    pub fn unknown_folder(&self) -> Option<&'static str> {
        FOLDERS.into_iter().find(|&folder| self.0.contains(&(folder.to_owned(), None)))
    }

    /// The arguments that start the app as it ran, but with this debugging port or none.
    pub fn for_relaunch(&self, port: Option<u16>) -> Vec<String> {
        let lasts = |name: &str| !ONCE.contains(&name) && !name.starts_with("remote-debugging-");
        let kept = self.0.iter().filter(|(name, _)| lasts(name)).map(|switch| match switch {
            (name, Some(value)) => format!("--{name}={value}"),
            (name, None) => format!("--{name}"),
        });
        kept.chain(port.map(|port| format!("--{PORT}={port}"))).collect()
    }

    fn value(&self, wanted: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == wanted)?.1.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Reads `words` both as they were given and as Electron rewrites them.
    fn read(words: &[&str], folder: &str) -> Arguments {
        let words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        let title = format!("/opt/my apps/antigravity {}", words.join(" "));
        let given = Arguments::from_words(&words, Path::new(""));
        let is_folder = |path: &Path| path.as_os_str() == folder;
        assert_eq!(Arguments::from_title(&title, Path::new(""), is_folder), given);
        given
    }

    #[test]
    fn a_relaunch_keeps_how_the_app_ran_but_not_what_it_was_asked_to_open() {
        let words = [
            "--no-sandbox",
            "--user-data-dir",
            "/my data",
            "/my project",
            "--remote-debugging-port",
            "9222",
            "--goto",
            "a.rs:3",
            "--ozone-platform=wayland",
            "--",
            "--a-file",
        ];
        let arguments = read(&words, "/my data");
        assert_eq!(arguments.port(), Some(9222));
        assert_eq!(arguments.data_folder(), Some("/my data".into()));
        let kept = ["--no-sandbox", "--user-data-dir=/my data", "--ozone-platform=wayland"];
        assert_eq!(arguments.for_relaunch(None), kept);
        assert_eq!(arguments.for_relaunch(Some(9001))[3..], ["--remote-debugging-port=9001"]);
    }

    #[test]
    fn a_relative_data_folder_starts_where_the_app_did() {
        let arguments = Arguments::from_words(&["--user-data-dir=data".into()], Path::new("/me"));
        assert_eq!(arguments.data_folder(), Some("/me/data".into()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_data_folder_survives_the_rewrite(folder in "/[a-cé= ]{0,12}", opened in "[a-c /]{0,9}") {
            let arguments = read(&[&format!("--user-data-dir={folder}"), &opened], &folder);
            prop_assert_eq!(arguments.data_folder(), Some(folder.into()));
        }

        #[test]
        fn no_title_leaves_a_port_open(title in "( |--|=|é|0|remote-debugging-port|log){0,12}") {
            let kept = Arguments::from_title(&title, Path::new(""), |_| true).for_relaunch(None);
            prop_assert_eq!(Arguments::from_words(&kept, Path::new("")).port(), None);
        }
    }
}
