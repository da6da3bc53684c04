//! The real `perigee` binary against the testkit's stand-ins.

mod approvals;
mod bad_input;
mod control;
mod history;
mod hook;
#[cfg(unix)]
mod install;
mod loops;
mod neighbours;
#[cfg(unix)]
mod plugin;
#[cfg(unix)]
mod quota;
#[cfg(unix)]
mod relaunch;
mod scene;
#[cfg(unix)]
mod shadow;
#[cfg(unix)]
mod shim;
mod trace_files;
#[cfg(unix)]
mod trace_run;
mod viewer;

use perigee_testkit::{Cli, Sandbox};

fn cli(sandbox: &Sandbox) -> Cli<'_> {
    Cli::new(sandbox, env!("CARGO_BIN_EXE_perigee"))
}
