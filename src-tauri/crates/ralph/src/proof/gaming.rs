//! Looks at the added source for signs that it serves the tests instead of the task.

use std::collections::BTreeSet;
use std::path::Path;

use perigee_reports::TestStatus;
use perigee_syntax::{GamingSearch, SourceChange, can_parse};

use super::baseline::Baseline;
use super::changed_file::ChangedFile;
use super::finding::{Finding, Severity, TestTexts};
use super::paths;
use super::project_changes::ProjectChanges;
use super::project_files::ProjectFiles;

/// A larger file of the tests is generated, or data that nobody types into the source.
const MAX_TEST_BYTES: u64 = 1 << 20;

/// `failed_names` are the tests that were seen failing since the baseline.
pub fn signs(
    sources: &[&ChangedFile],
    changes: &ProjectChanges,
    project: &ProjectFiles,
    baseline: &Baseline,
    failed_names: &BTreeSet<String>,
) -> Vec<Finding> {
    let texts: Vec<_> = sources.iter().map(|it| (it.original_text(), it.current_text())).collect();
    let source_changes: Vec<_> = (sources.iter().zip(&texts))
        .map(|(file, (before, after))| SourceChange { path: &file.path, before, after })
        .collect();
    if source_changes.is_empty() {
        return Vec::new();
    }
    let test_paths = test_paths(project, &changes.dir);
    let mut search = GamingSearch::new(&source_changes, &test_paths);
    if search.needs_tests() {
        let failed_at_start = baseline.tests_that(TestStatus::Failed).map(|(_, test)| &test.name);
        let failed: BTreeSet<&str> = failed_at_start.chain(failed_names).map(|it| &**it).collect();
        // A check that is red without naming a test may have failed at any.
        let any_may_have_failed = !baseline.was_green()
            && baseline.tests.as_ref().is_none_or(|results| {
                !results.load_errors.is_empty() || results.unnamed_failed > 0 || failed.is_empty()
            });
        let has_failed = |name: &str| {
            any_may_have_failed || failed.contains(name) || (name.is_empty() && !failed.is_empty())
        };
        let with_tests_inside = sources.iter().map(|file| &file.path).filter(|it| can_parse(it));
        for path in test_paths.iter().chain(with_tests_inside) {
            if let Some(text) = changes.original_text(path) {
                search.compare_with_tests(path, &text, &has_failed);
            }
        }
    }
    let finding = |sign: perigee_syntax::GamingSign| {
        let what = format!("line {} {}", sign.line, sign.what);
        let source = source_changes.iter().find(|source| source.path == sign.path);
        let texts =
            source.map(|it| TestTexts::around_line(it.before, it.after, sign.line as usize));
        let tests = texts.into_iter().collect();
        Finding { tests, ..Finding::new(Severity::NeedsReview, &sign.path, &what) }
    };
    search.into_signs().into_iter().map(finding).collect()
}

/// The tests and their data in `dir`, by their paths from there.
fn test_paths(project: &ProjectFiles, dir: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for (_, entry) in project.own_files() {
        let Ok(relative) = entry.path().strip_prefix(dir) else { continue };
        let path = String::from_utf8_lossy(&perigee_base::git::name(relative)).into_owned();
        let is_small = || entry.metadata().is_ok_and(|found| found.len() <= MAX_TEST_BYTES);
        if paths::belongs_to_tests(&path) && is_small() {
            found.push(path);
        }
    }
    found
}
