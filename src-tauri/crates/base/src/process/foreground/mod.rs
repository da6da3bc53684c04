//! A program that keeps its terminal, signals and exit code as if we were not in between.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::process::ExitStatus;

pub use system::Foreground;

/// Ends this process as the program ended. No destructor runs.
pub fn exit_as(status: ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or_else(|| system::die_as(status)))
}
