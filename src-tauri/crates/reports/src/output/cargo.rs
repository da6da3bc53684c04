//! Reads `cargo test`. Cargo names each binary on stderr, and the binary reports on stdout.

use super::cargo_targets::{Target, Workspace};
use super::libtest::BinaryReport;
use crate::command::CheckCommand;
use crate::limits::Budget;
use crate::project::Project;
use crate::run::{Ending, Run, Runner};

/// What Cargo says before it starts a binary.
enum Heading {
    Binary(Target),
    DocTests,
}

#[derive(Default)]
pub struct CargoReader {
    headings: Vec<Heading>,
    reports: Vec<BinaryReport>,
    broken_packages: Vec<String>,
}

impl CargoReader {
    pub fn is_open(&self) -> bool {
        self.reports.last().is_some_and(BinaryReport::is_open)
    }

    pub fn read(&mut self, line: &str, budget: &mut Budget) {
        if let Some(report) = self.reports.last_mut().filter(|report| report.is_open()) {
            report.read(line, budget);
        } else if let Some(report) = BinaryReport::begun_by(line) {
            budget.admit_text(size_of::<BinaryReport>());
            self.reports.push(report);
        } else if let Some(heading) = heading_of(line) {
            budget.admit_text(line.len());
            self.headings.push(heading);
        } else if let Some(rest) = line.strip_prefix("error: could not compile `") {
            budget.admit_text(line.len());
            self.broken_packages.push(rest.split('`').next().unwrap_or_default().to_owned());
        }
    }
}

/// Joins what was read from the two streams.
///
/// A package that does not compile is a load error only if the command runs tests. Otherwise
/// `cargo build` would have a report while it fails, and none once it passes.
pub fn runs(readers: [CargoReader; 2], command: &CheckCommand, project: &Project) -> Vec<Run> {
    let [mut all, stderr] = readers;
    all.headings.extend(stderr.headings);
    all.reports.extend(stderr.reports);
    all.broken_packages.extend(stderr.broken_packages);

    if !all.reports.is_empty() && !all.headings.is_empty() {
        let mut workspace = Workspace::read(command, project);
        for heading in &mut all.headings {
            if let Heading::Binary(target) = heading {
                workspace.locate(target);
            }
        }
        // A binary with a harness of its own may print a report like the usual one, or none.
        let pairs = pair(&all.headings, &all.reports, true)
            .or_else(|| pair(&all.headings, &all.reports, false));
        for (target, index) in pairs.unwrap_or_default() {
            for (id, test) in &mut all.reports[index].run.tests {
                if target.is_located && !id.contains("::") {
                    test.file = Some(target.source.clone());
                }
                *id = format!("{} ({}) {id}", target.name, target.source);
            }
        }
    }
    let mut runs: Vec<_> = all.reports.into_iter().map(|report| report.run).collect();
    let named_runner = [Runner::Nextest, Runner::Cargo].into_iter().find(|it| command.names(*it));
    if let Some(runner) = named_runner
        && !all.broken_packages.is_empty()
    {
        let load_errors = all.broken_packages;
        runs.push(Run { load_errors, ending: Ending::Whole, ..Run::new(runner) });
    }
    runs
}

/// Finds the place of each binary's report, if the headings and the reports agree.
fn pair<'a>(
    headings: &'a [Heading],
    reports: &[BinaryReport],
    own_harnesses_report: bool,
) -> Option<Vec<(&'a Target, usize)>> {
    let last_binary = headings.iter().rposition(|it| matches!(it, Heading::Binary(_)))?;
    let may_be_docs = |report: &BinaryReport| report.has_doc_tests || report.announced == 0;
    let mut pairs = Vec::new();
    let mut next = 0;
    for (position, heading) in headings.iter().enumerate() {
        match heading {
            Heading::Binary(target) if target.has_own_harness && !own_harnesses_report => {}
            Heading::Binary(target) => {
                // Doc tests have two reports when only some of them can be merged.
                while reports.get(next)?.has_doc_tests {
                    next += 1;
                }
                pairs.push((target, next));
                next += 1;
            }
            Heading::DocTests if reports.get(next).is_some_and(may_be_docs) => next += 1,
            // With `-- -q`, doc tests are not named.
            Heading::DocTests if position > last_binary && next < reports.len() => next += 1,
            Heading::DocTests => return None,
        }
    }
    if reports[next..].iter().all(may_be_docs) { Some(pairs) } else { None }
}

fn heading_of(line: &str) -> Option<Heading> {
    if line.starts_with("   Doc-tests ") {
        return Some(Heading::DocTests);
    }
    let (source, binary) =
        line.strip_prefix("     Running ")?.strip_suffix(')')?.split_once(" (")?;
    let name = binary.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0;
    let source = source.trim_start_matches("unittests ").replace('\\', "/");
    Some(Heading::Binary(Target::new(name, source)))
}
