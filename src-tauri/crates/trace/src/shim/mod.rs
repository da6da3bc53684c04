//! The shim: a copy of `perigee` that the shadow extension starts as its language server.
//!
//! It runs the real server, and has a second process, the recorder, stand in its channels. So the
//! process that bears the server's flags has no port that leads anywhere but to the server.

mod channels;
mod descriptors;
mod entry;
mod fold;
mod frames;
mod relay;
#[cfg(unix)]
mod replace;
mod rpc;
mod screen;
mod scribe;
mod stay;
mod stdio;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{self, Command};

pub use entry::entry_script;
use perigee_antigravity::cloud;
use perigee_antigravity::server::{Flags, flags};
use serde::{Deserialize, Serialize};

use crate::shadow::{self, Evidence, Start};

/// Makes a copy of the shim the recorder. Its value is for [`Way::record`].
const RECORDER: &str = "PERIGEE_SHIM_RECORDER";

/// As a shell exits when it cannot run a command.
const NO_SERVER: i32 = 127;

/// Returns only if this program is not the shim. `viewer` begins each trace file.
pub fn enter(viewer: &'static str) {
    let Ok(shim) = env::current_exe() else { return };
    if !shim.file_name().is_some_and(|name| name.to_string_lossy().starts_with(flags::PROGRAM)) {
        return;
    }
    let start = shadow::start(&shim)
        .unwrap_or_else(|problem| fail(&format!("{} {}", problem.message, problem.fix)));
    let way = way();
    if let Some(order) = env::var_os(RECORDER) {
        (way.record)(start, order, viewer);
    }
    let evidence = start.tracing.map(|tracing| tracing.evidence).inspect_err(|why| say(why)).ok();
    let flags = Flags(env::args_os().skip(1).collect());
    (way.run)(&shim, Server { program: start.server, flags }, evidence)
}

/// How the server and the recorder are started.
struct Way {
    /// Is given the shim's own path, and no evidence if the server is to run untraced.
    run: fn(&Path, Server, Option<Evidence>) -> !,
    record: fn(Start, OsString, &'static str) -> !,
}

fn way() -> Way {
    // The variable lets other systems test what Windows does.
    #[cfg(unix)]
    if env::var_os("PERIGEE_SHIM_STAYS").is_none() {
        return Way { run: replace::run, record: replace::record };
    }
    Way { run: stay::run, record: stay::record }
}

struct Server {
    program: PathBuf,
    flags: Flags,
}

/// What the server must be started with, for its traffic to pass through the recorder.
#[derive(Default, Serialize, Deserialize)]
struct Detour {
    flags: Vec<(String, String)>,
    cloud_url: Option<String>,
    stdio: bool,
}

impl Server {
    /// Its stdio is for the caller to change.
    fn command(&self, detour: &Detour) -> Command {
        let mut flags = self.flags.clone();
        detour.flags.iter().for_each(|(name, value)| flags.set(name, value));
        let mut command = Command::new(&self.program);
        command.args(flags.0).env_remove(RECORDER).env_remove(entry::ADDRESS);
        command.envs(detour.cloud_url.iter().map(|url| (cloud::URL_VARIABLE, url)));
        command
    }

    fn did_not_start(&self, error: &io::Error) -> ! {
        let program = self.program.display();
        fail(&format!("Perigee's shim could not run {program}: {error}. Reinstall Antigravity."))
    }
}

/// Whatever goes wrong in `set_up`, the server is still to run.
fn attempt<T>(evidence: &Evidence, set_up: impl FnOnce() -> io::Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(set_up));
    let result = result.unwrap_or_else(|_| Err(io::Error::other("Perigee has a fault")));
    let untraced =
        |error| format!("A window is not traced, since its recorder did not start: {error}.");
    result.map_err(|error| evidence.gap(&untraced(error))).ok()
}

fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// A private folder for sockets, whose paths may have only about 100 bytes.
#[cfg(unix)]
fn socket_folder() -> io::Result<tempfile::TempDir> {
    use std::os::unix::fs::PermissionsExt;
    let mut builder = tempfile::Builder::new();
    builder.prefix("perigee-").permissions(PermissionsExt::from_mode(0o700));
    let usual = Some(env::temp_dir()).filter(|folder| folder.as_os_str().len() < 70);
    usual
        .and_then(|usual| builder.tempdir_in(usual).ok())
        .map_or_else(|| builder.tempdir_in("/tmp"), Ok)
}

/// The extension shows its server's stderr in an output channel.
fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn fail(why: &str) -> ! {
    say(why);
    process::exit(NO_SERVER)
}
