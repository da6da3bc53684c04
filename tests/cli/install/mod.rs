//! `setup`, `acp setup`, `completions` and `uninstall`.

mod setup;
mod uninstall;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use perigee_testkit::Sandbox;
use serde_json::Value;

const PERIGEE: &str = env!("CARGO_BIN_EXE_perigee");
const ZED: &str = ".config/zed/settings.json";

/// The one folder on `PATH`, so that nothing installed on this machine is found.
fn bin(sandbox: &Sandbox) -> PathBuf {
    sandbox.home().join("tools")
}

/// As a user of zsh. That shell does not start, so the login `PATH` is the one given.
#[track_caller]
fn as_user(sandbox: &Sandbox, code: i32, line: &str) -> Value {
    let mut command = crate::cli(sandbox).command(&["--json"]);
    command.args(line.split(' ')).env("PATH", bin(sandbox)).env_remove("ZDOTDIR");
    let output =
        command.env("SHELL", sandbox.root().join("zsh")).env_remove("PASEO_HOME").output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{line}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

/// A program that is found, but never run.
fn plant(sandbox: &Sandbox, name: &str) -> PathBuf {
    let program = bin(sandbox).join(name);
    write(&program, "theirs");
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    program
}

fn read(file: impl AsRef<Path>) -> String {
    fs::read_to_string(file).unwrap()
}
