//! Turns a command line into a tree. Nothing here knows any program.
//!
//! brush-parser supplies the grammar. Words are scanned here, in one pass: brush reads POSIX
//! quoting only, and its word parser backtracks exponentially on unclosed substitutions. It
//! sees each word as an index into [`Script::words`].

mod lexer;
mod script;
mod words;

pub use script::{Dialect, MAX_CASES, MAX_DEPTH, MAX_LENGTH, Part, Script, Unreadable, Word};
use std::rc::Rc;

/// Parses `text` as the shell of this dialect would.
pub fn parse(text: &str, dialect: Dialect) -> Result<Rc<Script>, Unreadable> {
    lexer::Lexer::new(text, dialect, 0).script(None)
}
