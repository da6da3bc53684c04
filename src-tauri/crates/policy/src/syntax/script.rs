//! A parsed command line, and the limits on one.

use std::rc::Rc;

use brush_parser::ast;

/// The longest request, in bytes.
pub const MAX_LENGTH: usize = 64 * 1024;

/// How deeply groups, substitutions and wrappers may nest.
pub const MAX_DEPTH: usize = 16;

/// The grammar's time doubles with each nested `case`.
pub const MAX_CASES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Posix,
    PowerShell,
    Cmd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Syntax,
    TooComplex,
}

pub struct Script {
    pub dialect: Dialect,
    pub program: ast::Program,
    pub(super) words: Vec<Word>,
}

#[derive(Default)]
pub struct Word {
    /// As it was typed.
    pub source: String,
    pub parts: Vec<Part>,
}

pub enum Part {
    Bare(String),
    Quoted(String),
    /// After a POSIX backslash, which a Windows shell would keep.
    Escaped(char),
    Variable {
        name: String,
        quoted: bool,
    },
    /// A command substitution, or a block of PowerShell or cmd.
    Output {
        script: Rc<Script>,
        quoted: bool,
    },
    Arithmetic(Vec<Part>),
    /// A value known only when it runs, with what is expanded to get it.
    Computed(Vec<Part>),
}

impl Script {
    /// The word that a leaf of the tree stands for.
    pub fn word(&self, leaf: &str) -> Option<&Word> {
        self.words.get(leaf.strip_prefix('w')?.parse::<usize>().ok()?)
    }
}
