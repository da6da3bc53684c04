//! The languages that have a grammar.

use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    /// With TypeScript, whose grammar names its nodes alike.
    JavaScript,
    Rust,
    Go,
    Java,
}

pub struct Grammar {
    pub language: Language,
    pub tables: tree_sitter::Language,
}

macro_rules! grammar {
    ($language:ident, $tables:expr) => {{
        static GRAMMAR: LazyLock<Grammar> =
            LazyLock::new(|| Grammar { language: Language::$language, tables: $tables.into() });
        Some(&*GRAMMAR)
    }};
}

pub fn grammar_for(path: &str) -> Option<&'static Grammar> {
    let (_, extension) = path.rsplit_once('.')?;
    match extension.to_ascii_lowercase().as_str() {
        "py" | "pyi" | "pyw" => grammar!(Python, tree_sitter_python::LANGUAGE),
        "js" | "jsx" | "mjs" | "cjs" => grammar!(JavaScript, tree_sitter_javascript::LANGUAGE),
        "ts" | "mts" | "cts" => grammar!(JavaScript, tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
        "tsx" => grammar!(JavaScript, tree_sitter_typescript::LANGUAGE_TSX),
        "rs" => grammar!(Rust, tree_sitter_rust::LANGUAGE),
        "go" => grammar!(Go, tree_sitter_go::LANGUAGE),
        "java" => grammar!(Java, tree_sitter_java::LANGUAGE),
        _ => None,
    }
}

/// Whether there is a grammar for this file.
pub fn can_parse(path: &str) -> bool {
    grammar_for(path).is_some()
}
