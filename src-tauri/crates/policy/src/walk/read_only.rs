//! Which calls only read or ask.

use crate::call::Call;
use crate::tables::programs;

/// Whether `date` given this prints nothing but numbers and punctuation.
pub(super) fn is_date_format(arg: &str) -> bool {
    arg == "-u" || arg.starts_with("+%")
}

/// `tool --version` and `tool --help`.
pub(super) fn is_inquiry(call: &Call) -> bool {
    matches!(call.args.as_slice(), [only] if only == "--version" || only == "--help")
        && call.is_installed()
}

pub fn is_read_only(call: &Call) -> bool {
    is_inquiry(call) || programs::READ_ONLY.iter().any(|pattern| call.is(pattern))
}
