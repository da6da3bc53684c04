//! The outside suite: real captures, Google's real engine, real VS Code, and real clients.
//!
//! It reads the folder `shared` beside the repository, or the one in `PERIGEE_SHARED`, and fails
//! if that is missing. `scripts/outside` runs it.

#[cfg(unix)]
mod acp;
#[cfg(unix)]
mod agy;
mod captures;
mod descriptors;
#[cfg(all(target_os = "linux", feature = "app"))]
mod engine;
#[cfg(target_os = "linux")]
mod export;
#[cfg(all(target_os = "linux", feature = "app"))]
mod guard;
#[cfg(unix)]
mod headless;
mod history;
mod hook;
mod hook_samples;
#[cfg(all(target_os = "linux", feature = "app"))]
mod hub_ide;
#[cfg(unix)]
mod model;
#[cfg(unix)]
mod quota;
#[cfg(unix)]
mod recorder;
#[cfg(unix)]
mod shadow;
mod trace_files;
#[cfg(all(target_os = "linux", feature = "app"))]
mod window;

use std::path::{Path, PathBuf};

use perigee_testkit::{Cli, Sandbox};

const PERIGEE: &str = env!("CARGO_BIN_EXE_perigee");

/// Something that `scripts/outside` has installed.
fn installed(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect("run this through scripts/outside").into()
}

fn shared(path: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let path = std::env::var_os("PERIGEE_SHARED").map_or_else(beside, PathBuf::from).join(path);
    assert!(path.exists(), "{} is missing; set PERIGEE_SHARED", path.display());
    path
}

fn cli(sandbox: &Sandbox) -> Cli<'_> {
    Cli::new(sandbox, PERIGEE)
}
