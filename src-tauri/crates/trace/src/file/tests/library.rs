use jiff::SignedDuration;
use perigee_antigravity::wire::Tokens;

use super::*;
use crate::file::Library;

fn library(folder: &TempDir) -> Library {
    Library::new(folder.path().to_owned(), &folder.path().join("cache"))
}

fn refused(second: i64, reason: &str) -> Call {
    let error = json!({"error": {"code": 429, "details": [{"reason": reason}]}});
    Call { response: Some(error), ..agent(second, "a", &["Go"]) }
}

#[test]
fn the_files_of_a_conversation_are_one_trace_and_a_copy_is_another() {
    let (folder, first) = write([agent(0, "a", &["Go"]), title_call(1, "Go", "Going")]);
    let later =
        write_in(folder.path(), [agent(60, "b", &["Other"]), refused(70, "QUOTA_EXHAUSTED")]);
    fs::copy(&first[0], first[0].with_extension("copy.html")).unwrap();
    fs::write(folder.path().join("notes.html"), "<html></html>").unwrap();

    let listing = library(&folder).list().unwrap();
    let rows: Vec<_> =
        listing.traces.iter().map(|it| (it.title.as_str(), it.calls, it.errors)).collect();
    assert_eq!(rows, [("Going", 3, 1), ("Other", 1, 0), ("Going", 2, 0)]);
    let (joined, files) = (&listing.traces[0], [first[0].clone(), later[1].clone()]);
    assert_eq!(joined.files, files);
    assert_eq!((joined.started_at, joined.last_call_at), (Some(at(0)), Some(at(70))));
    assert_eq!(joined.tokens, Some(Tokens { input: 200, output: 20, ..Tokens::default() }));
    assert_eq!(joined.models, ["neon"]);
    let bytes =
        [&first[0], &first[0], &later[0], &later[1]].map(|it| fs::metadata(it).unwrap().len());
    assert_eq!(listing.bytes, bytes.iter().sum::<u64>());

    fs::remove_dir_all(folder.path().join("cache")).unwrap();
    let whole = library(&folder).open(&later[1..]).unwrap();
    assert_eq!((whole.title(), whole.files()), ("Going".into(), files.into()));
    assert_eq!(library(&folder).list().unwrap(), listing);
}

#[test]
fn a_file_is_read_again_only_when_its_size_or_time_changes() {
    let (folder, files) = write([agent(0, "a", &["One"])]);
    let title = || library(&folder).list().unwrap().traces.remove(0).title;
    let set_time =
        |time| fs::File::options().write(true).open(&files[0]).unwrap().set_modified(time);
    set_time(at(0).try_into().unwrap()).unwrap();
    assert_eq!(title(), "One");
    fs::write(&files[0], fs::read_to_string(&files[0]).unwrap().replace("One", "Two")).unwrap();
    set_time(at(0).try_into().unwrap()).unwrap();
    assert_eq!(title(), "One");
    set_time(at(2).try_into().unwrap()).unwrap();
    assert_eq!(title(), "Two");
}

#[test]
fn the_last_refusal_of_each_kind_is_reported() {
    let (folder, files) =
        write([refused(0, "OLD"), refused(10, "A"), refused(20, "B"), refused(30, "A")]);
    fs::File::options()
        .write(true)
        .open(&files[0])
        .unwrap()
        .set_modified(at(31).try_into().unwrap())
        .unwrap();
    let found = library(&folder).recent_refusals(at(5)).unwrap();
    let found: Vec<_> = found.into_iter().map(|it| (it.at, it.refusal.reason.unwrap())).collect();
    assert_eq!(found, [(at(30), "A".into()), (at(20), "B".into())]);
}

#[test]
fn a_growing_file_is_searched_for_refusals_from_its_last_whole_line() {
    let (folder, files) = write([refused(10, "FIRST"), refused(20, "LATER")]);
    let whole = fs::read_to_string(&files[0]).unwrap();
    let reasons_in = |text: &str| {
        fs::write(&files[0], text).unwrap();
        let found = library(&folder).recent_refusals(Timestamp::MIN).unwrap();
        found.into_iter().map(|it| it.refusal.reason.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(reasons_in(&whole[..whole.len() - 9]), ["FIRST"]);
    assert_eq!(reasons_in(&whole.replace("FIRST", "OTHER")), ["LATER", "FIRST"]);
    // A file that has shrunk is another.
    assert_eq!(reasons_in(&whole.replace("FIRST", "NEW")), ["LATER", "NEW"]);
}

#[test]
fn retention_deletes_only_finished_old_files_that_perigee_named() {
    let (folder, old) = write([agent(0, "a", &["Old"])]);
    fs::copy(&old[0], folder.path().join("kept by hand.html")).unwrap();
    let original = "<html>\n<!--\n{\"label\":\"API\",\"endpoint\":\"/\"}\n";
    fs::write(folder.path().join("2020.01.01_00.00.00.html"), original).unwrap();
    let mut writer = Writer::new(folder.path().to_owned(), PAGE);
    writer.write(agent(1, "b", &["Live"])).unwrap();

    let after = |days: i64| Timestamp::now() + SignedDuration::from_hours(24 * days);
    let prune = |keep, days| library(&folder).prune(keep, after(days)).unwrap();
    assert_eq!([prune(0, 999), prune(7, 6), prune(7, 8)], [vec![], vec![], old]);
    let left = library(&folder).list().unwrap().traces;
    assert_eq!(left.iter().map(|trace| trace.live).collect::<Vec<_>>(), [true, false, false]);
}
