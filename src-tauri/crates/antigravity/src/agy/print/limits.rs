//! How long print mode is waited for, and how much of it is read.

use std::time::Duration;

/// A cold start takes about 15 seconds.
pub const START_LIMIT: Duration = Duration::from_secs(120);

/// After its result `agy` saves the conversation, and then may never leave.
pub const EXIT_LIMIT: Duration = Duration::from_secs(5);

pub const POLL: Duration = Duration::from_millis(10);

pub const MAX_LINE_BYTES: usize = 16 << 20;
/// Before 1.1.3 a tool can wait for a permission that nobody is asked for.
pub const PERMISSION_TIME: Duration = Duration::from_secs(10);
