//! How much is read. `docs/checks.md` states these figures.

/// The most tests in one check.
pub const MAX_TESTS: usize = 1_000_000;
/// The most bytes of ids, names and paths that are kept.
pub const MAX_KEPT_BYTES: usize = 256 << 20;
/// The most bytes of report files that are read.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// The most bytes that are read of one line. The rest of it is passed over.
pub const MAX_LINE_BYTES: usize = 64 << 10;

/// Counts what one reader keeps, so that its memory is bounded.
#[derive(Default)]
pub struct Budget {
    entries: usize,
    bytes: usize,
}

impl Budget {
    /// Counts an entry of this size, and says whether it may be kept.
    pub fn admit(&mut self, bytes: usize) -> bool {
        self.entries = self.entries.saturating_add(1);
        self.bytes = self.bytes.saturating_add(bytes);
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.entries > MAX_TESTS || self.bytes > MAX_KEPT_BYTES
    }
}
