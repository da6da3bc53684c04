//! What a search takes and gives.

pub struct SourceChange<'a> {
    pub path: &'a str,
    /// Empty if the file was added.
    pub before: &'a str,
    pub after: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GamingSign {
    pub path: String,
    /// In the file as it is now, from 1.
    pub line: u32,
    /// A clause for a receipt, such as "returns the answer of `test_total` when it gets that
    /// test's input".
    pub what: String,
}
