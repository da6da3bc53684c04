//! Tests on constructed reports. `tests/real_runners` has those with the runners themselves.

mod files;
mod output;
mod properties;

use std::path::Path;

use crate::{OutputStream, Report, ReportCollector, TestStatus};

fn collector(command: &str, dir: &Path) -> ReportCollector {
    ReportCollector::new(command, dir, &|_| None).unwrap()
}

fn read_chunks<'a>(command: &str, chunks: impl IntoIterator<Item = &'a [u8]>) -> Report {
    let dir = tempfile::tempdir().unwrap();
    let mut collector = collector(command, dir.path());
    for chunk in chunks {
        collector.push(OutputStream::Stdout, chunk);
    }
    collector.finish()
}

fn read(command: &str, output: &str) -> Report {
    read_chunks(command, [output.as_bytes()])
}

#[track_caller]
fn expect(report: Report, expected: &[(&str, TestStatus)]) {
    let Report::Read(results) = report else { panic!("{report:?}") };
    let statuses: Vec<_> = results.tests.iter().map(|(id, it)| (id.as_str(), it.status)).collect();
    assert_eq!(statuses, expected);
}
