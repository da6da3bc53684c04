//! Questions to a person at a terminal.

use std::io::{IsTerminal, Write, stderr, stdin};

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

pub fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
