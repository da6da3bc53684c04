//! Regular expressions that are written where they are used.

/// A regular expression that is compiled when it is first used.
macro_rules! pattern {
    ($($part:literal),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($part),+)).expect("a valid pattern")
        });
        &*PATTERN
    }};
}
pub(super) use pattern;
