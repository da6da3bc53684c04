use super::*;
use crate::file::{Destination, Identity, export};

/// For each record, whether it is a gap, the calls that it counts, and whether it has a warning.
fn marks(trace: &Trace) -> Vec<(bool, Option<u32>, bool)> {
    trace.heads().map(|head| (head.is_gap(), head.lost_before, head.incomplete.is_some())).collect()
}

const CALL: (bool, Option<u32>, bool) = (false, None, false);
const UNFINISHED: (bool, Option<u32>, bool) = (true, None, true);

fn recording(folder: &TempDir) -> (Writer, PathBuf) {
    let mut writer = Writer::new(folder.path().to_owned(), PAGE);
    writer.write(agent(0, "a", &["Go"])).unwrap();
    (writer, fs::read_dir(folder).unwrap().next().unwrap().unwrap().path())
}

#[test]
fn a_followed_file_gets_no_mark_while_it_is_written_nor_when_it_is_finished() {
    let folder = tempdir().unwrap();
    let (mut writer, file) = recording(&folder);
    let mut trace = open(&file);
    assert_eq!(marks(&trace), [CALL]);
    writer.write(agent(1, "a", &["Go", "On"])).unwrap();
    writer.finish();
    trace.refresh();
    assert_eq!(marks(&trace), [CALL, CALL]);
}

#[test]
fn an_abandoned_file_is_marked_once_and_stays_so_in_every_copy() {
    let folder = tempdir().unwrap();
    let (writer, file) = recording(&folder);
    let mut trace = open(&file);
    drop(writer);
    // A child that another test is starting may share the file's lock for a moment.
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while !trace.refresh() {
        assert!(std::time::Instant::now() < deadline, "the file was never seen to end");
    }
    assert!(!trace.refresh());
    assert_eq!(marks(&trace), [CALL, UNFINISHED]);

    let text = fs::read_to_string(&file).unwrap();
    for variant in [text.replace('\n', "\r\n"), format!("\u{feff}{}", text.replace('\n', " \n\n"))]
    {
        let (_folder, path) = saved("saved.html", variant);
        assert_eq!(marks(&open(&path)), [CALL, UNFINISHED]);
    }
    let copy = folder.path().join("copy.html");
    export(&mut trace, &Destination::New(copy.clone()), PAGE, &Identity::default()).unwrap();
    assert_eq!(marks(&open(&copy)), [CALL, UNFINISHED]);
}

#[test]
fn a_file_from_before_endings_were_written_has_no_mark() {
    let mut trace = open("../../../tests/released/0.1.0/trace.html".as_ref());
    assert!(trace.calls().map(Result::unwrap).count() > 0);
    assert!(marks(&trace).iter().all(|mark| *mark == CALL));
}
