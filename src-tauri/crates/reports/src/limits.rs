//! How much is read. `docs/limits.md` states these figures.

/// The most tests in one check.
pub const MAX_TESTS: usize = 1_000_000;
/// The most bytes of ids, names and paths that are kept.
pub const MAX_KEPT_BYTES: usize = 512 << 20;
/// The most bytes of report files that are read.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// The most bytes that are read of one line. The rest of it is passed over.
pub const MAX_LINE_BYTES: usize = 64 << 10;
/// The most bytes of one tag or text in XML.
pub const MAX_XML_PIECE_BYTES: u64 = 64 << 20;

/// What a text costs beside its letters.
const TEXT_OVERHEAD: usize = 64;

/// Counts what one reader keeps, so that its memory is bounded.
#[derive(Default)]
pub struct Budget {
    tests: usize,
    bytes: usize,
}

impl Budget {
    /// Counts a test whose texts have this size, and says whether it may be kept.
    pub fn admit_test(&mut self, bytes: usize) -> bool {
        self.tests = self.tests.saturating_add(1);
        self.admit_bytes(bytes)
    }

    /// Counts anything else that is kept, and says whether it may be.
    pub fn admit_text(&mut self, bytes: usize) -> bool {
        self.admit_bytes(bytes + TEXT_OVERHEAD)
    }

    /// Counts what is added to a text, and says whether it may be.
    pub fn admit_bytes(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.tests > MAX_TESTS || self.bytes > MAX_KEPT_BYTES
    }
}
