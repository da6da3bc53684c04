//! The figures of `docs/benchmarks.md`. `scripts/bench` builds and runs this.
//! It exits with 1 if a target is missed.

mod iteration;
#[cfg(target_os = "linux")]
mod tray;

use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let met = iteration::measure();
    #[cfg(target_os = "linux")]
    let met = met & tray::measure();
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A program of the same build, by its path from the examples' folder.
fn built(path: &str) -> PathBuf {
    std::env::current_exe().expect("the benchmark's own path").with_file_name(path)
}

fn verdict(what: &str, ratio: f64, target: f64) -> bool {
    let met = ratio <= target;
    println!("  {what}: {ratio:.3} (target {target}): {}", if met { "met" } else { "MISSED" });
    met
}
