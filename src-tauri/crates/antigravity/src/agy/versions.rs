//! What each version of `agy` can do, after its change log.

use super::{Agy, Version};

/// Before it conversations are encrypted.
pub(super) const DATABASE: Version = Version::new(1, 0, 4);
pub(super) const MODEL_FLAG: Version = Version::new(1, 0, 5);
const STREAM_OUTPUT: Version = Version::new(1, 1, 8);
pub(super) const LITERAL_FLAG: Version = Version::new(1, 1, 9);
const MODEL_HEEDED: Version = Version::new(1, 1, 10);
pub(super) const STREAM_INPUT: Version = Version::new(1, 1, 15);
/// Before it a turn is cut off after five minutes, unless a flag says otherwise.
pub(super) const NO_TIMEOUT: Version = Version::new(1, 2, 6);
pub(super) const NATIVE: Version = Version::new(1, 5, 0);

pub(super) const HEEDS_CWD: Version = Version::new(1, 5, 13);
/// It also brought an error for loading an unknown session, and cancels that close tool calls.
pub(super) const OPEN_TURNS: Version = Version::new(1, 5, 15);

/// How a turn is had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// `agy acp`.
    Native,
    /// `agy -p`, with its events as JSON lines.
    Stream,
    /// `agy -p`, read from the conversation's database.
    Database,
}

impl Agy {
    pub fn backend(version: &Version) -> Backend {
        if has(version, &NATIVE) {
            Backend::Native
        } else if has(version, &STREAM_OUTPUT) {
            Backend::Stream
        } else {
            Backend::Database
        }
    }
}

/// Whether the chosen model may not be the one that answers. Some of these versions take `--model`,
/// and use another.
pub fn may_ignore_model(version: &Version) -> bool {
    !has(version, &MODEL_HEEDED)
}

/// A preview has what its release has.
pub(super) fn has(version: &Version, since: &Version) -> bool {
    (version.major, version.minor, version.patch) >= (since.major, since.minor, since.patch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_chooses_the_back_end() {
        for (version, backend) in [
            ("1.0.4", Backend::Database),
            ("1.1.7", Backend::Database),
            ("1.1.8", Backend::Stream),
            ("1.4.11", Backend::Stream),
            ("1.5.0-rc.1", Backend::Native),
            ("2.0.0", Backend::Native),
        ] {
            assert_eq!(Agy::backend(&version.parse().unwrap()), backend, "{version}");
        }
    }
}
