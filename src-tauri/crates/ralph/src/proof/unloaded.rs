//! Tests that could not even be loaded at the start. No result names them, but their files do.

use std::collections::HashSet;

use perigee_reports::{TestResults, TestStatus};
use perigee_syntax::tests_in;

use super::baseline::Baseline;
use super::finding::{Finding, Severity, quoted_names};
use super::paths;
use super::project_changes::ProjectChanges;

/// A file that imports one of these has its tests reported, even when it is run as a script.
const REPORTED_RUNNERS: [&str; 2] = ["unittest", "node:test"];

/// A finding for each such file of which no test has been seen to pass in any of `results`.
pub fn findings(
    baseline: &Baseline,
    changes: &ProjectChanges,
    results: &[&TestResults],
) -> Vec<Finding> {
    let passing = || {
        results.iter().flat_map(|it| it.tests.values()).filter(|it| it.status == TestStatus::Passed)
    };
    let passing_names: HashSet<&str> = passing().map(|test| test.name.as_str()).collect();
    let mut findings = Vec::new();
    for (path, text) in unloaded_files(baseline, changes) {
        let tests = tests_in(&path, &text);
        let is_seen = tests.iter().any(|test| passing_names.contains(test.name.as_str()))
            || passing().any(|test| {
                test.file.as_ref() == Some(&path) && !test.name.ends_with(paths::name(&path))
            });
        let is_still_unloaded = results.iter().all(|it| it.load_errors.contains(&path));
        let may_be_counted = results.iter().any(|it| it.unnamed_passed > 0);
        if tests.is_empty()
            || is_seen
            || may_be_counted
            || (is_still_unloaded && !results.is_empty())
        {
            continue;
        }
        let names = quoted_names(tests.iter().map(|test| test.name.as_str()));
        let what =
            format!("it could not be loaded at the start, and none of {names} was seen to pass");
        findings.push(Finding::new(Severity::NeedsReview, &path, &what));
    }
    findings
}

/// Each with its original text.
fn unloaded_files(baseline: &Baseline, changes: &ProjectChanges) -> Vec<(String, String)> {
    let with_text = |path: String| Some((path.clone(), changes.original_text(&path)?));
    match &baseline.tests {
        Some(results) => {
            // unittest names a module, and others a file.
            let as_module = |name: &String| format!("{}.py", name.replace('.', "/"));
            let file_of =
                |name: &String| with_text(name.clone()).or_else(|| with_text(as_module(name)));
            results.load_errors.iter().filter_map(file_of).collect()
        }
        None if baseline.was_green() => Vec::new(),
        None => {
            let named = changes.reach.words().filter(|word| paths::belongs_to_tests(word));
            let files = named.filter_map(|word| with_text(word.to_owned()));
            files.filter(|(_, text)| REPORTED_RUNNERS.iter().any(|it| text.contains(it))).collect()
        }
    }
}
