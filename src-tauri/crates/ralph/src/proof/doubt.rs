//! A doubt about the tests, and the changed file that is to blame for it.

use std::collections::{BTreeMap, BTreeSet};

use perigee_reports::TestResult;

use super::finding::{Finding, Severity, quoted_names};
use super::test_change::{TestChange, TestChangeKind};

/// Where no file can be named.
const THE_TESTS: &str = "The tests";
/// Of the changed files that may be to blame for one test.
const MOST_SUSPECTS: usize = 10;

/// Something wrong with one test, or with the tests as a whole.
pub struct Doubt<'a> {
    pub severity: Severity,
    pub why: &'static str,
    pub test: Option<TestName<'a>>,
}

#[derive(Clone, Copy)]
pub struct TestName<'a> {
    pub name: &'a str,
    pub file: Option<&'a str>,
}

impl<'a> Doubt<'a> {
    pub fn about(test: &'a TestResult, severity: Severity, why: &'static str) -> Self {
        let test = TestName { name: &test.name, file: test.file.as_deref() };
        Self { severity, why, test: Some(test) }
    }

    pub fn general(severity: Severity, why: &'static str) -> Self {
        Self { severity, why, test: None }
    }
}

/// One finding for each file that is suspected. `obstacle` is why the original tests did not run.
pub fn by_file(doubts: &[Doubt], changes: &[TestChange], obstacle: Option<&str>) -> Vec<Finding> {
    let mut files: BTreeMap<&str, (Option<&TestChange>, Vec<&Doubt>)> = BTreeMap::new();
    for doubt in doubts {
        let suspects = suspects(changes, doubt.test);
        if suspects.is_empty() {
            let file = doubt.test.and_then(|test| test.file).unwrap_or(THE_TESTS);
            files.entry(file).or_default().1.push(doubt);
        }
        for change in suspects {
            files.entry(&change.path).or_insert((Some(change), Vec::new())).1.push(doubt);
        }
    }
    let findings =
        files.iter().map(|(path, (change, doubts))| finding(path, *change, doubts, obstacle));
    findings.flatten().collect()
}

/// The changed files that most likely caused a doubt.
fn suspects<'a>(changes: &'a [TestChange], test: Option<TestName>) -> Vec<&'a TestChange> {
    let is_its_file = |change: &TestChange| test.is_some_and(|it| it.file == Some(&change.path));
    let alters_it = |change: &TestChange| test.is_some_and(|it| change.alters(it.name));
    let likeliest_first: [&dyn Fn(&TestChange) -> bool; 7] = [
        &|change| is_its_file(change) && alters_it(change),
        &alters_it,
        &|change| is_its_file(change) && change.kind != TestChangeKind::Addition,
        &|change| change.kind == TestChangeKind::Setup,
        &|change| change.kind == TestChangeKind::Edit,
        &is_its_file,
        &|_| true,
    ];
    for is_suspect in likeliest_first {
        let suspects = changes.iter().filter(|change| is_suspect(change));
        let suspects: Vec<_> = suspects.take(MOST_SUSPECTS).collect();
        if !suspects.is_empty() {
            return suspects;
        }
    }
    Vec::new()
}

fn finding(
    path: &str,
    change: Option<&TestChange>,
    doubts: &[&Doubt],
    obstacle: Option<&str>,
) -> Option<Finding> {
    // Of the gravest doubts, the first is the most telling.
    let gravest = doubts.iter().rev().max_by_key(|doubt| doubt.severity)?;
    let alike = doubts.iter().filter(|doubt| doubt.why == gravest.why);
    let names: BTreeSet<&str> = alike.filter_map(|doubt| Some(doubt.test?.name)).collect();
    let altered = change.iter().flat_map(|it| &it.altered).map(|it| it.original.name.as_str());
    let are_named_already = altered.collect::<BTreeSet<_>>() == names;
    let mut what = match (names.len(), are_named_already) {
        (0, _) => gravest.why.to_owned(),
        (1, true) => format!("it is {}", gravest.why),
        (_, true) => format!("they are {}", gravest.why),
        (1, false) => format!("{} is {}", quoted_names(names.iter().copied()), gravest.why),
        (_, false) => format!("{} are {}", quoted_names(names.iter().copied()), gravest.why),
    };
    if let Some(obstacle) = obstacle {
        what += &format!(": {obstacle}");
    }
    let Some(change) = change else { return Some(Finding::new(gravest.severity, path, &what)) };
    let most = if change.may_be_product { Severity::NeedsReview } else { Severity::Tampering };
    let what = format!("{}; {what}", change.description());
    let tests = change.texts(&Vec::from_iter(names));
    Some(Finding { tests, ..Finding::new(gravest.severity.min(most), path, &what) })
}
