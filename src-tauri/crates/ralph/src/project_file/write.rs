//! Writes a project's first file, with a comment on each thing that can be added to it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use perigee_base::{Code, Problem, Result, redact};
use toml_edit::Value;

use super::{FILE_NAME, NamedCheck, ProjectFile, path_in};

const LIMITS: &str = "\
# Limits on spending count where they are tighter than each user's own.
# [limits]
# max_iterations = 5
# max_time = \"2h\"
";

impl ProjectFile {
    /// Writes a file with these checks, set-up command and protected paths, unless there is one.
    pub fn create(
        dir: &Path,
        checks: &[NamedCheck],
        setup: Option<&str>,
        protect: &[String],
    ) -> Result<PathBuf> {
        if let Some(path) = path_in(dir) {
            let message = format!("{} exists already, and was left as it is.", path.display());
            return Err(Problem::new(Code::FileExists, message, "Edit it, or delete it first."));
        }
        let text = text_of(checks, setup, protect);
        Self::parse(&text, FILE_NAME)?;
        redact::remember_project(dir);
        let mut commands = checks.iter().map(|check| check.run.as_str()).chain(setup);
        if commands.any(|command| redact::secrets(command) != command) {
            return Err(Problem::new(
                Code::ProjectFile,
                format!("A command holds a secret, and {FILE_NAME} is meant to be committed."),
                "Have the command take it from an environment variable.",
            ));
        }
        let path = dir.join(FILE_NAME);
        let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| Problem::io("write", &path, &error))?;
        Ok(path)
    }
}

pub(super) fn text_of(checks: &[NamedCheck], setup: Option<&str>, protect: &[String]) -> String {
    let setup = match setup {
        Some(command) => format!("setup = {}", Value::from(command)),
        None => "# setup = \"npm ci\"".to_owned(),
    };
    let protect = match protect {
        [] => "# protect = [\"migrations\"]".to_owned(),
        paths => format!("protect = {}", paths.iter().collect::<Value>()),
    };
    let mut text = format!(
        "# How Perigee works on this project. Commit this file to share it.\n\n\
         # A command that prepares a new worktree.\n{setup}\n\n\
         # Paths that the agent must not change. This file is always one of them.\n{protect}\n\n\
         # What every prompt tells the agent.\n# instructions = \"Add no dependencies.\"\n\n\
         # Every check must pass. One with `final = true` runs only once the others do.\n"
    );
    if checks.is_empty() {
        text += "# [[check]]\n# name = \"tests\"\n# run = \"make test\"\n\n";
    }
    for check in checks {
        text += "[[check]]\n";
        if !check.name.is_empty() {
            text += &format!("name = {}\n", Value::from(&check.name));
        }
        text += &format!("run = {}\n", Value::from(&check.run));
        text += if check.is_final { "final = true\n\n" } else { "\n" };
    }
    text + LIMITS
}
