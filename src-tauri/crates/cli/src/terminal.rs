//! Questions to a person at a terminal.

use std::io::{IsTerminal, Write, stderr, stdin};

use perigee_core::{Code, Problem, Result};

use crate::output::printable;

/// With no terminal, a command never waits for an answer.
pub fn is_interactive() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// The line that the person types; `None` if input has ended.
pub fn ask(question: &str) -> Option<String> {
    let _ = write!(stderr(), "{} ", printable(question));
    stdin().lines().next()?.ok().map(|line| line.trim().to_owned())
}

/// For a command that has said what it would do, and was not given `--yes`.
pub fn confirm() -> Result<()> {
    let agrees = is_interactive() && ask("Go on? [y/N]").is_some_and(|answer| is_yes(&answer));
    let fix = "Add --yes to skip the confirmation.";
    agrees
        .then_some(())
        .ok_or_else(|| Problem::new(Code::ConfirmationNeeded, "Nothing was changed.", fix))
}

pub fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
