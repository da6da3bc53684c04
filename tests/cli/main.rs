//! The real `perigee` binary against the testkit's stand-ins.

mod bad_input;
#[cfg(unix)]
mod relaunch;

use perigee_testkit::{Cli, Sandbox};

fn cli(sandbox: &Sandbox) -> Cli<'_> {
    Cli::new(sandbox, env!("CARGO_BIN_EXE_perigee"))
}
