//! What the fuzzer feeds, and what must hold of each result. `scripts/fuzz` runs it.
//!
//! Each program in `fuzz_targets` hands libFuzzer's input to one [`Target`].

pub mod reports;
pub mod targets;

use std::fs;
use std::path::Path;

/// A reader of foreign data.
pub struct Target {
    /// The same as its program's.
    name: &'static str,
    /// Makes the inputs that the fuzzer starts from.
    seeds: fn() -> Vec<Vec<u8>>,
    /// Returns whether the input was understood, and panics on a fault.
    read: fn(&[u8]) -> bool,
}

impl Target {
    /// Writes the seeds to the folder where cargo-fuzz keeps this target's inputs.
    pub fn write_seeds(&self) {
        let seeds = (self.seeds)();
        assert!(seeds.iter().any(|seed| (self.read)(seed)), "no seed is understood");
        let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(self.name);
        fs::create_dir_all(&corpus).expect("the corpus's folder");
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed).expect("a seed's file");
        }
    }

    pub fn feed(&self, input: &[u8]) {
        (self.read)(input);
    }
}
