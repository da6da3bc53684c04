//! Reads what the hooks wrote: a file for each run, with one JSON record on each line.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;

use crate::limits::{Budget, MAX_FILE_BYTES, MAX_TESTS};
use crate::project::Project;
use crate::run::{Ending, Run, Runner};
use crate::{TestResult, TestStatus};

/// The longest record. The hooks shorten titles, so that none comes near it.
const MAX_RECORD_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Begin {
        runner: Runner,
        directory: String,

        /// The folder of the package whose program or test started the runner.
        cargo_package: Option<String>,
    },
    /// The file of the tests that follow.
    File(Option<String>),
    /// A test's status, its id within the file, and its name.
    Test(TestStatus, String, String),
    LoadError(String),
    End,
}

pub struct RecordedRun {
    pub run: Run,
    pub place: Place,
}

/// Where a runner ran. Tests in Rust or Go hide no hook from the runners that they start.
pub enum Place {
    Project,
    Elsewhere,
    BelowCargo,
}

pub fn read_folder(folder: &Path, project: &Project) -> Vec<RecordedRun> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_TESTS + 1) {
        if entry.file_type().is_ok_and(|kind| kind.is_file()) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    let mut reader = RecordReader { project, budget: Budget::default(), room: MAX_FILE_BYTES };
    let mut runs = Vec::new();
    for path in &paths {
        let Some(mut recorded) = File::open(path).ok().and_then(|file| reader.read_run(file))
        else {
            continue;
        };
        if reader.is_spent() || paths.len() > MAX_TESTS {
            recorded.run.ending = Ending::TooLarge;
            return vec![RecordedRun { place: Place::Project, ..recorded }];
        }
        runs.push(recorded);
    }
    runs
}

struct RecordReader<'a> {
    project: &'a Project,
    budget: Budget,
    /// The bytes that may still be read.
    room: u64,
}

impl RecordReader<'_> {
    fn read_run(&mut self, file: File) -> Option<RecordedRun> {
        let mut file = BufReader::new(file);
        let mut line = Vec::new();
        let Record::Begin { runner, directory, cargo_package } = self.next(&mut file, &mut line)?
        else {
            return None;
        };
        let separator = match runner {
            Runner::Pytest | Runner::Unittest => "::",
            _ => " > ",
        };
        let mut run = Run::new(runner);
        let mut prefix = String::new();
        let mut test_file = None;
        while let Some(record) = self.next(&mut file, &mut line) {
            match record {
                Record::Begin { .. } => break,
                Record::File(path) => {
                    test_file = path.as_deref().and_then(|path| self.project.relative(path));
                    let shown = test_file.clone().or(path);
                    prefix = shown.map(|path| path + separator).unwrap_or_default();
                }
                Record::Test(status, id, name) => {
                    let result = TestResult { status, name, file: test_file.clone() };
                    run.add_test(&mut self.budget, [&prefix, id.as_str()].concat(), result);
                }
                Record::LoadError(name) => {
                    let name = self.project.relative(&name).unwrap_or(name);
                    let name = if name.is_empty() { ".".to_owned() } else { name };
                    run.add_load_error(&mut self.budget, name);
                }
                Record::End => {
                    run.ending = Ending::Whole;
                    break;
                }
            }
        }
        let place = match self.project.relative(&directory) {
            _ if cargo_package.is_some_and(|folder| self.project.relative(&folder).is_some()) => {
                Place::BelowCargo
            }
            Some(_) => Place::Project,
            None => Place::Elsewhere,
        };
        Some(RecordedRun { run, place })
    }

    fn next(&mut self, file: &mut impl BufRead, line: &mut Vec<u8>) -> Option<Record> {
        line.clear();
        let length = file.take(MAX_RECORD_BYTES).read_until(b'\n', line).ok()?;
        let record = serde_json::from_slice(line).ok()?;
        if self.is_spent() && !matches!(record, Record::Begin { .. }) {
            return None;
        }
        self.room = self.room.saturating_sub(length as u64);
        Some(record)
    }

    fn is_spent(&self) -> bool {
        self.room == 0 || self.budget.is_spent()
    }
}
