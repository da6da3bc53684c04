//! Reads results from what the runners print.

mod cargo;

use crate::OutputStream;
use crate::limits::Budget;
use crate::lines::LineSplitter;
use crate::run::Run;

pub struct OutputReader {
    splitters: [LineSplitter; 2],
    cargo: cargo::CargoReader,
    budget: Budget,
}

impl OutputReader {
    pub fn new(command: &str) -> Self {
        let cargo = cargo::CargoReader::new(command.contains("cargo test"));
        Self { splitters: Default::default(), cargo, budget: Budget::default() }
    }

    pub fn push(&mut self, stream: OutputStream, bytes: &[u8]) {
        self.splitters[stream as usize].push(bytes, |line| self.cargo.read(line, &mut self.budget));
    }

    pub fn finish(mut self) -> Vec<Run> {
        for splitter in &mut self.splitters {
            splitter.finish(|line| self.cargo.read(line, &mut self.budget));
        }
        self.cargo.finish()
    }
}
