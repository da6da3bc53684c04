//! Takes out of Go's output what it printed only because we asked it to be verbose.

use std::collections::BTreeMap;

use crate::limits::MAX_LINE_BYTES;

const FIRST_MARK: &[u8] = b"=== RUN   ";
const MARKS: [&str; 4] = ["=== RUN   ", "=== PAUSE ", "=== CONT  ", "=== NAME  "];
/// Past this, logs are shown as they come.
const MAX_HELD_BYTES: usize = 4 << 20;

/// Drops the lines and logs of tests that pass, and puts a failed test's log under its name.
#[derive(Default)]
pub struct QuietFilter {
    partial: Vec<u8>,
    /// The test that is logging, while a package's tests run.
    current: Option<String>,
    logs: BTreeMap<String, Vec<u8>>,
    held_bytes: usize,
}

impl QuietFilter {
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut shown = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.partial.extend_from_slice(piece);
            let may_be_ours = self.current.is_some()
                || self.partial.starts_with(FIRST_MARK)
                || FIRST_MARK.starts_with(&self.partial);
            if !may_be_ours || self.partial.len() > MAX_LINE_BYTES {
                shown.append(&mut self.partial);
            } else if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.partial);
                self.read(&line, &mut shown);
            }
        }
        shown
    }

    fn read(&mut self, line: &[u8], shown: &mut Vec<u8>) {
        let text = String::from_utf8_lossy(line);
        let text = text.trim_end();
        let result = text.trim_start().strip_prefix("--- ").and_then(|it| it.split_once(": "));
        let result = result.and_then(|(outcome, rest)| Some((outcome, rest.rsplit_once(" (")?.0)));
        if let Some(name) = MARKS.iter().find_map(|mark| text.strip_prefix(mark)) {
            self.current = Some(name.to_owned());
        } else if let Some((outcome @ ("PASS" | "SKIP" | "FAIL"), name)) = result {
            let log = self.logs.remove(name);
            if let Some(log) = &log {
                self.held_bytes -= name.len() + log.len();
            }
            if outcome == "FAIL" {
                shown.extend_from_slice(line);
                shown.extend(log.unwrap_or_default());
            }
        } else if let Some(name) = &self.current
            && text.starts_with("    ")
            && self.held_bytes < MAX_HELD_BYTES
        {
            let log = self.logs.entry(name.clone()).or_default();
            self.held_bytes += line.len() + if log.is_empty() { name.len() } else { 0 };
            log.extend_from_slice(line);
        } else if text != "PASS" {
            if text.starts_with("ok  \t") || text.starts_with("FAIL\t") {
                // These are the logs of tests that crashed.
                shown.extend(std::mem::take(&mut self.logs).into_values().flatten());
                self.held_bytes = 0;
                self.current = None;
            }
            shown.extend_from_slice(line);
        }
    }
}
