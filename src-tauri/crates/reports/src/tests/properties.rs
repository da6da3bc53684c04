use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::files::{RECORDS, XML, records_folder};
use super::output::{CARGO, GO, GO_JSON, NEXTEST, PYTEST, TAP};
use super::{collector, read_chunks};
use crate::command::CheckCommand;
use crate::output::OutputReader;
use crate::project::Project;
use crate::{OutputStream, Report, run};

const OUTPUTS: &[&str] = &[CARGO, NEXTEST, GO, GO_JSON, TAP, PYTEST];
const COMMAND: &str = "PYTHONPATH=src make";

#[test]
fn output_that_is_cut_at_any_byte_never_looks_whole() {
    let dir = tempfile::tempdir().unwrap();
    let (command, project) = (CheckCommand::read(COMMAND, dir.path()), Project::new(dir.path()));
    for output in OUTPUTS {
        for length in 0..=output.len() {
            let mut reader = OutputReader::new(&command, true);
            reader.push(OutputStream::Stdout, &output.as_bytes()[..length]);
            let is_read =
                matches!(run::join(reader.finish(&command, &project), &project), Report::Read(_));
            assert_eq!(is_read, length == output.len(), "{length} bytes of {output}");
        }
    }
}

#[test]
fn a_file_that_is_cut_at_any_byte_never_looks_whole() {
    for text in [XML, RECORDS] {
        for length in 0..=text.len() {
            let dir = tempfile::tempdir().unwrap();
            let collector = collector("make", dir.path());
            let folder = if text == XML { dir.path().into() } else { records_folder(&collector) };
            std::fs::write(folder.join("a.xml"), &text.as_bytes()[..length]).unwrap();
            let is_read = matches!(collector.finish(), Report::Read(_));
            assert_eq!(is_read, length == text.len(), "{length} bytes of {text}");
        }
    }
}

fn any_lines() -> impl Strategy<Value = String> {
    let lines: Vec<_> = OUTPUTS.iter().flat_map(|output| output.split_inclusive('\n')).collect();
    let piece = prop_oneof![select(lines), select(OUTPUTS)];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 100,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_chunking_gives_the_same_report(output in any_lines(), cuts: Vec<Index>) {
        let bytes = output.as_bytes();
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).collect();
        cuts.extend([0, bytes.len()]);
        cuts.sort_unstable();
        let chunks = cuts.windows(2).map(|pair| &bytes[pair[0]..pair[1]]);
        prop_assert_eq!(read_chunks(COMMAND, chunks), read_chunks(COMMAND, [bytes]));
    }
}
