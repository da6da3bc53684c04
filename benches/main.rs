//! The figures of `docs/benchmarks.md`. `scripts/bench` builds and runs this.
//! Names choose among the benchmarks. It exits with 1 if a target is missed.

mod big_trace;
#[cfg(target_os = "linux")]
mod bridge;
mod history;
#[cfg(target_os = "linux")]
mod hook;
mod iteration;
#[cfg(unix)]
mod overnight;
#[cfg(target_os = "linux")]
mod recorder;
#[cfg(target_os = "linux")]
mod shim;
mod trace_files;
#[cfg(target_os = "linux")]
mod trace_window;
#[cfg(target_os = "linux")]
mod tray;
mod viewer;

use std::path::PathBuf;
use std::process::ExitCode;

/// Each returns whether its targets are met.
type Benchmark = fn() -> bool;

const ALL: &[(&str, Benchmark)] = &[
    #[cfg(target_os = "linux")]
    ("bridge", bridge::measure),
    #[cfg(unix)]
    ("checkpoint", overnight::checkpoint),
    #[cfg(unix)]
    ("long-run", overnight::long_run),
    ("history", history::measure),
    ("iteration", iteration::measure),
    #[cfg(target_os = "linux")]
    ("hook", hook::measure),
    #[cfg(target_os = "linux")]
    ("shim", shim::measure),
    ("trace-size", trace_files::size),
    #[cfg(target_os = "linux")]
    ("trace-open", trace_window::measure),
    #[cfg(target_os = "linux")]
    ("recorder", recorder::measure),
    #[cfg(target_os = "linux")]
    ("tray", tray::measure),
    ("viewer", viewer::measure),
];

fn main() -> ExitCode {
    let asked: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let names: Vec<_> = ALL.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = asked.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no benchmark {unknown:?}. Choose from: {}.", names.join(", "));
        return ExitCode::from(2);
    }
    let chosen =
        ALL.iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name));
    let missed = chosen.filter(|(_, measure)| !measure()).count();
    if missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A program of the same build, by its path from the benchmark's folder.
fn built(path: &str) -> PathBuf {
    std::env::current_exe().expect("the benchmark's own path").with_file_name(path)
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[cfg(unix)]
fn resident_mib(pid: u32) -> f64 {
    perigee_testkit::resident_kib(pid).expect("a running process") as f64 / 1024.0
}

/// What the resident memory of these processes is made of.
#[cfg(target_os = "linux")]
fn print_profile(name: &str, pids: &[u32]) {
    let mib = |field: &str| -> f64 {
        let of = |pid: &u32| {
            let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
            let line = status.lines().find_map(|line| line.strip_prefix(field))?;
            line.trim_end_matches("kB").trim().parse::<f64>().ok()
        };
        pids.iter().map(|pid| of(pid).expect("a running process") / 1024.0).sum()
    };
    let (own, files) = (mib("RssAnon:"), mib("RssFile:"));
    println!("  {name} at rest: {own:.1} MiB of heap and stacks, {files:.1} MiB of program files");
}

fn verdict(what: &str, ratio: f64, target: f64) -> bool {
    let met = ratio <= target;
    println!("  {what}: {ratio:.3} (target {target}): {}", if met { "met" } else { "MISSED" });
    met
}
