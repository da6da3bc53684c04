//! Reads results from what the runners print.
//!
//! Each stream is read by itself, so the order in which the two arrive does not matter.

mod cargo;
mod cargo_targets;
mod go;
mod go_json;
mod javascript;
mod libtest;
mod line_reader;
mod nextest;
mod pytest;
mod tap;
mod unittest;

use crate::command::CheckCommand;
use crate::limits::Budget;
use crate::lines::{LineSplitter, OutputStream};
use crate::project::Project;
use crate::run::{Run, Runner};
use line_reader::LineReader;

pub struct OutputReader {
    streams: [StreamReader; 2],
}

impl OutputReader {
    pub fn new(command: &CheckCommand, go_is_verbose: bool) -> Self {
        let go_is_verbose = go_is_verbose && !command.has_word(&["GOFLAGS"]);
        Self { streams: [StreamReader::new(go_is_verbose), StreamReader::new(go_is_verbose)] }
    }

    pub fn push(&mut self, stream: OutputStream, bytes: &[u8]) {
        let StreamReader { splitter, readers } = &mut self.streams[stream as usize];
        splitter.push(bytes, |line| readers.read(line));
    }

    /// Gives the runs that were seen. A last line without a line break is cut off, and not read.
    pub fn finish(self, command: &CheckCommand, project: &Project) -> Vec<Run> {
        let [stdout, stderr] = self.streams.map(|stream| stream.readers);
        let mut runs = if stdout.cargo_budget.is_spent() || stderr.cargo_budget.is_spent() {
            vec![Run::too_large(Runner::Cargo)]
        } else {
            cargo::runs([stdout.cargo, stderr.cargo], command, project)
        };
        for (mut reader, mut budget) in stdout.others.into_iter().chain(stderr.others) {
            let read = reader.finish(&mut budget);
            if budget.is_spent() {
                runs.push(Run::too_large(reader.runner()));
            } else {
                runs.extend(read);
            }
        }
        runs
    }
}

struct StreamReader {
    splitter: LineSplitter,
    readers: Readers,
}

impl StreamReader {
    fn new(go_is_verbose: bool) -> Self {
        let others: [Box<dyn LineReader>; 7] = [
            Box::<nextest::NextestReader>::default(),
            Box::new(go::GoReader::new(go_is_verbose)),
            Box::<go_json::GoJsonReader>::default(),
            Box::<pytest::PytestReader>::default(),
            Box::<unittest::UnittestReader>::default(),
            Box::<javascript::SummaryReader>::default(),
            Box::<tap::TapReader>::default(),
        ];
        let readers = Readers {
            cargo: cargo::CargoReader::default(),
            cargo_budget: Budget::default(),
            others: others.map(|reader| (reader, Budget::default())),
            owner: None,
        };
        Self { splitter: LineSplitter::default(), readers }
    }
}

struct Readers {
    /// Apart from the others, since a run of Cargo's spans both streams.
    cargo: cargo::CargoReader,
    cargo_budget: Budget,
    others: [(Box<dyn LineReader>, Budget); 7],
    /// Which of the others has a run under way.
    owner: Option<usize>,
}

impl Readers {
    fn read(&mut self, line: &str) {
        if self.owner.is_none() && !self.cargo_budget.is_spent() {
            self.cargo.read(line, &mut self.cargo_budget);
            if self.cargo.is_open() {
                return;
            }
        }
        let candidates = self.owner.map_or(0..self.others.len(), |owner| owner..owner + 1);
        self.owner = None;
        for index in candidates {
            let (reader, budget) = &mut self.others[index];
            if !budget.is_spent() {
                reader.read(line, budget);
                if reader.is_open() {
                    self.owner = Some(index);
                    return;
                }
            }
        }
    }
}
