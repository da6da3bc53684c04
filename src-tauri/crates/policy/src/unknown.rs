//! The mark for a value that is not known.

/// Stands in text for a value that is not known until the command runs. A noncharacter.
pub(super) const UNKNOWN: char = '\u{fdd0}';
