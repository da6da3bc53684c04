//! The shim: a copy of `perigee` that the shadow extension starts as its language server.
//!
//! It runs the real server, and has a second process, the recorder, stand in its channels. So the
//! process that bears the server's flags has no port that leads anywhere but to the server.

mod channel_recorder;
mod channels;
mod descriptors;
mod entry;
#[cfg(unix)]
mod exec;
mod fold;
mod frames;
mod relay;
mod rpc;
mod screen;
mod server;
mod setup;
mod stdio;
mod supervise;

use std::env;
use std::ffi::OsString;
use std::path::Path;

pub use entry::entry_script;
use perigee_antigravity::server::{Flags, flags};

use self::server::{RECORDER, Server, fail, say};
use crate::shadow::{self, Evidence, Start};

/// Runs as the shim, and returns only if this program is not the shim. `viewer` begins each trace
/// file.
pub fn enter(viewer: &'static str) {
    let Ok(shim) = env::current_exe() else { return };
    if !shim.file_name().is_some_and(|name| name.to_string_lossy().starts_with(flags::PROGRAM)) {
        return;
    }
    let start = shadow::start(&shim)
        .unwrap_or_else(|problem| fail(&format!("{} {}", problem.message, problem.fix)));
    let launcher = launcher();
    if let Some(order) = env::var_os(RECORDER) {
        (launcher.record)(start, order, viewer);
    }
    let evidence = start.tracing.map(|tracing| tracing.evidence).inspect_err(|why| say(why)).ok();
    let flags = Flags(env::args_os().skip(1).collect());
    (launcher.run)(&shim, Server { program: start.server, flags }, evidence)
}

/// How the server and the recorder are started.
struct Launcher {
    /// Is given the shim's own path, and no evidence if the server is to run untraced.
    run: fn(&Path, Server, Option<Evidence>) -> !,
    record: fn(Start, OsString, &'static str) -> !,
}

fn launcher() -> Launcher {
    // The variable lets other systems test what Windows does.
    #[cfg(unix)]
    if env::var_os("PERIGEE_SHIM_STAYS").is_none() {
        return Launcher { run: exec::run, record: exec::record };
    }
    Launcher { run: supervise::run, record: supervise::record }
}
