//! Finds the JUnit XML files that a check wrote.

mod xml;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::limits::{Budget, MAX_FILE_BYTES};
use crate::project::Project;
use crate::run::{Run, Runner};

/// Folders of packages, caches and compiled code, which are large and hold no report.
const PASSED_OVER: [&str; 9] = [
    "__pycache__",
    "classes",
    "deps",
    "incremental",
    "intermediates",
    "node_modules",
    "site-packages",
    "test-classes",
    "vendor",
];
const HIDDEN_PASSED_OVER: [&str; 7] =
    [".cache", ".fingerprint", ".git", ".gradle", ".hg", ".idea", ".venv"];
const MAX_DEPTH: usize = 10;

/// Gives a time that is later than that of every file so far, and no later than any to come.
///
/// Files are stamped by a clock that moves in steps of some milliseconds, so this waits for one.
pub fn next_file_time(scratch_file: &Path) -> io::Result<SystemTime> {
    let stamp = || {
        fs::write(scratch_file, ".")?;
        fs::metadata(scratch_file)?.modified()
    };
    let first = stamp()?;
    for _ in 0..20 {
        let next = stamp()?;
        if next > first {
            return Ok(next);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(SystemTime::now())
}

/// Says whether Maven or Gradle puts its reports at such a path.
pub fn is_from_java_build(path: &Path) -> bool {
    let folders = ["surefire-reports", "failsafe-reports", "test-results"];
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("TEST-"))
        && path.iter().any(|part| folders.iter().any(|folder| part == *folder))
}

/// Reads each wanted report that was written since `began`, in the order of their paths.
pub fn read_fresh(project: &Project, began: SystemTime, is_wanted: fn(&Path) -> bool) -> Vec<Run> {
    // A file that is dated in the future would otherwise be fresh for every check.
    let fresh = began..=SystemTime::now() + Duration::from_secs(2);
    let is_passed_over =
        |name: &str| PASSED_OVER.contains(&name) || HIDDEN_PASSED_OVER.contains(&name);
    let mut files = Vec::new();
    for entry in project.files(MAX_DEPTH, is_passed_over) {
        if entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("xml"))
            && is_wanted(entry.path())
            && let Ok(metadata) = entry.metadata()
            && metadata.modified().is_ok_and(|time| fresh.contains(&time))
        {
            files.push((entry.into_path(), metadata.len()));
        }
    }
    files.sort();

    let mut budget = Budget::default();
    let mut bytes = 0_u64;
    let mut runs = Vec::new();
    for (path, length) in files {
        let Some(run) =
            File::open(path).ok().and_then(|file| xml::read(file, project, &mut budget))
        else {
            continue;
        };
        bytes = bytes.saturating_add(length);
        if bytes > MAX_FILE_BYTES || budget.is_spent() {
            return vec![Run::too_large(Runner::Junit)];
        }
        runs.push(run);
    }
    runs
}
