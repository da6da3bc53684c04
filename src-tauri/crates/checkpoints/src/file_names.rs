//! The files by which a run's folder is recognised.

pub const SCOPE_FILE: &str = "scope.json";

/// Version 0.1.0 kept all ignore rules in one file, and what is tracked despite them in another.
pub const RELEASED_RULES: &str = "ignored";
