//! The program that stands in the shadow extension where the language server was.

mod entry;

pub use entry::entry_script;
