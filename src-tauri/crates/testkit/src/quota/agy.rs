//! An `agy` that answers `--version` and slash commands as it is told, and logs its calls.

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use super::{lines, write};
use crate::Sandbox;

const SCRIPT: &str = r#"#!/bin/sh
own=$(readlink "$0" || echo "$0")
own=${own%/*}
[ "$1" = models ] && exec echo "Gemini 3.8 Flash (Low)"
printf '%s\n' "$*" >> "$own/calls"
[ "$1" = --version ] && exec cat "$own/version"

mkdir "$own/running" 2> /dev/null || echo "two at once" >> "$own/faults"
[ -z "$(ls -A)" ] || echo "a folder with files" >> "$own/faults"
[ -z "$(cat)" ] || echo "input" >> "$own/faults"
[ "$AGY_CLI_DISABLE_AUTO_UPDATE" = true ] || echo "free to update" >> "$own/faults"
[ -n "$PERIGEE_READING_QUOTA" ] || echo "hooks may fire" >> "$own/faults"
[ "$3 $4" = "--output-format json" ] || echo "rounded text" >> "$own/faults"

[ ! -e "$own/stderr" ] || cat "$own/stderr" >&2
if [ -e "$own/signed-out" ]; then
    rmdir "$own/running"
    sleep 600 &
    printf '%s\n' $$ $! > "$own/pids"
    printf 'Authentication required. Please visit the URL to log in:' >&2
    wait
fi
echo $$ > "$own/pids"
while [ -e "$own/held" ]; do sleep 0.1; done
rmdir "$own/running"
cat "$own/answer-${2#/}"
"#;

/// Where the sandbox's settings point. Its processes end with the sandbox.
pub struct ScriptedAgy {
    folder: PathBuf,
}

impl ScriptedAgy {
    pub fn install(sandbox: &Sandbox, version: &str) -> Self {
        let program = sandbox.agy_path();
        let agy = Self { folder: program.parent().expect("a folder for agy").to_owned() };
        agy.set_version(version);
        write(&agy.folder, "script", SCRIPT);
        // A file that this process wrote could be kept busy by another test's fork.
        let mut install = sandbox.command("install");
        install.args(["-m", "700"]).arg(agy.folder.join("script")).arg(program);
        assert!(install.status().expect("install runs").success());
        agy
    }

    pub fn set_version(&self, version: &str) {
        write(&self.folder, "version", &format!("{version}\n"));
    }

    /// What `-p /name` prints from now on. It is signed in again.
    pub fn answer(&self, name: &str, stdout: impl Display) -> &Self {
        write(&self.folder, &format!("answer-{name}"), &stdout.to_string());
        fs::remove_file(self.folder.join("signed-out")).ok();
        self
    }

    /// A slash command then begins a login, with a child process, and waits.
    pub fn sign_out(&self) {
        write(&self.folder, "signed-out", "");
    }

    /// What a slash command first prints on stderr from now on.
    pub fn complain(&self, stderr: &str) -> &Self {
        write(&self.folder, "stderr", stderr);
        self
    }

    /// Slash commands wait until [`Self::release`].
    pub fn hold(&self) {
        write(&self.folder, "held", "");
    }

    pub fn release(&self) {
        fs::remove_file(self.folder.join("held")).expect("a held agy");
    }

    /// The arguments of each call, oldest first.
    pub fn calls(&self) -> Vec<String> {
        lines(&self.folder, "calls")
    }

    pub fn usage_calls(&self) -> usize {
        self.calls().iter().filter(|call| call.starts_with("-p /usage")).count()
    }

    /// Of its latest slash command, with its child's.
    pub fn process_ids(&self) -> Vec<u32> {
        lines(&self.folder, "pids").iter().filter_map(|id| id.parse().ok()).collect()
    }

    /// Each way in which it was called carelessly.
    pub fn faults(&self) -> Vec<String> {
        lines(&self.folder, "faults")
    }
}
