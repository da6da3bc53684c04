//! What a user is told of a turn that print mode could not finish.

use perigee_base::{Code, Problem};

use super::reader::permission_fix;
use crate::agy::cause;

/// The problem of a turn that `--print-timeout` has cut off.
pub fn timed_out() -> Problem {
    Problem::new(
        Code::AgyFailed,
        "agy cut the turn off at its time limit, so the work may be unfinished.",
        "Tell it to go on, or raise --print-timeout in AGY_EXTRA_ARGS.",
    )
}

/// The problem of a tool that waits for a permission that nobody is asked for.
pub fn unasked_permission(tool: &str) -> Problem {
    let message = format!("`{}` needs a permission, and print mode cannot ask.", cause(tool));
    Problem::new(Code::ToolsDenied, message, permission_fix())
}
