//! Reads source code with tree-sitter, for the proof that a pass is real.
//!
//! There are grammars for Python, JavaScript, TypeScript, Rust, Go and Java, chosen by a file's
//! name. A text counts as having no grammar if it is over 4 MiB, is nested more than 500 levels
//! deep, or is so broken that the parser's work outgrows its length. Nothing here reads a file.

mod digest;
mod doc_tests;
mod gaming;
mod inline_tests;
mod language;
mod literals;
mod rust_items;
mod test_definitions;
#[cfg(test)]
mod tests;
mod tree;

pub use digest::is_same_code;
pub use gaming::{GamingSearch, GamingSign, SourceChange};
pub use inline_tests::with_original_tests;
pub use language::can_parse;
pub use rust_items::test_only_modules;
pub use test_definitions::{TestDefinition, tests_in};
