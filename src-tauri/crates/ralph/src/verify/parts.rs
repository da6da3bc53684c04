//! The parts of a file that are compared one by one.

use std::collections::BTreeMap;

/// What a file has that bears on the check.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Part {
    Test(String),
    /// The lines of a file of tests that are in none of them.
    Rest,
    /// A script or recipe that the check leads to.
    Runs(String),
    /// The lines that choose the tests.
    Settings,
}

pub(super) type Parts = BTreeMap<Part, Vec<String>>;
