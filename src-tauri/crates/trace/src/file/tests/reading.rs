use std::io::{Seek, SeekFrom, Write};

use perigee_base::Code;

use super::*;

const TURNS: [&str; 3] = ["Fix the Café", "a --> b </script>", "Thanks"];

fn conversation() -> (TempDir, Vec<PathBuf>) {
    write([1, 2, 3].map(|turns| agent(turns as i64, "a", &TURNS[..turns])))
}

fn record(id: u64, rest: &str) -> String {
    format!(r#"{{"label":"API","endpoint":"/","format":1,"id":{id},{rest}}}"#) + "\n"
}

#[test]
fn a_file_as_an_editor_saves_it_reads_the_same() {
    let (_folder, files) = conversation();
    let (text, clean) = (fs::read_to_string(&files[0]).unwrap(), read(&files[0]));
    let plain: Vec<_> = clean.iter().flat_map(|call| call.to_line().unwrap()).collect();
    for text in [text, String::from_utf8(plain).unwrap()] {
        for variant in [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\u{feff}{text}"),
            format!("\n{}", text.replace('\n', " \n\n")),
            text.trim_end().to_owned(),
        ] {
            let (_folder, path) = saved("saved.html", variant);
            assert_eq!(read(&path), clean);
            assert_eq!(open(&path).overview(), open(&files[0]).overview());
        }
    }
}

#[test]
fn a_damaged_line_is_named_and_what_builds_on_it_is_marked() {
    let (_folder, files) = conversation();
    let text = fs::read_to_string(&files[0]).unwrap();
    let (_folder, path) = saved("t.html", text.replacen(r#""op":"add""#, r#""op" "add""#, 1));
    let mut trace = open(&path);
    assert_eq!(flaws(&trace), [(Some(7), "It is damaged: expected `:`.".into())]);
    let marked: Vec<_> = trace.heads().map(|head| head.incomplete.is_some()).collect();
    assert_eq!(marked, [false, true]);
    let last = trace.call(1).unwrap();
    assert_eq!((last.request, last.response), (None, Some(answer("Fine."))));
}

#[test]
fn a_field_that_cannot_be_expanded_is_left_out_and_its_line_named() {
    #[track_caller]
    fn check(rest: &str, message: &str) {
        let lines =
            [record(1, r#""request":{"a":[]}"#), record(2, rest), record(3, r#""request":3"#)];
        let (_folder, path) = saved("t.jsonl", lines.concat());
        let mut trace = open(&path);
        assert!(!trace.refresh());
        let calls = trace.calls().map(Result::unwrap);
        let found: Vec<_> =
            calls.map(|call| (call.request, call.head.incomplete.is_some())).collect();
        assert_eq!(found, [(Some(json!({"a": []})), false), (None, true), (Some(json!(3)), false)]);
        assert_eq!(flaws(&trace), [(Some(2), message.into())]);
        assert_eq!([trace.refresh(), trace.refresh()], [true, false]);
    }
    let patch = |operations: Value| format!(r#""base":{{"/request":1}},"request":{operations}"#);
    let too_deep = "It is nested more than 127 levels deep.";
    check(&format!(r#""request":{}{}"#, "[".repeat(100_000), "]".repeat(100_000)), too_deep);
    check(&patch(json!([{"op": "add", "path": "/a".repeat(128), "value": 1}])), too_deep);
    check(
        &patch(json!([{"op": "copy", "from": "/a", "path": "/a/0"}])),
        "Its patch does more than add, remove and replace.",
    );
    check(
        &patch(json!([{"op": "remove", "path": "/b"}])),
        "Its patch does not fit the record that it names.",
    );
    check(&patch(vec![0; 10_001].into()), "Its patch has more than 10000 operations.");
}

#[test]
fn a_body_at_the_limit_of_depth_reads_back_whole_or_patched() {
    let deep = |leaf: u8| (0..126).fold(json!(leaf), |inner, _| json!([inner]));
    let bodies = [json!(0), deep(1), deep(2)].map(|it| json!([it, "long".repeat(999)]));
    let (_folder, files) = write(bodies.clone().map(|body| call(0, "/", body, json!(0))));
    assert_eq!(
        read(&files[0]).into_iter().flat_map(|call| call.request).collect::<Vec<_>>(),
        bodies
    );
}

#[test]
fn a_line_past_the_limit_is_skipped() {
    let (_folder, path) = saved("t.jsonl", record(1, r#""request":1"#));
    let mut file = fs::File::options().write(true).open(&path).unwrap();
    file.seek(SeekFrom::Start(129 << 20)).unwrap();
    write!(file, "\n{}", record(2, r#""request":2"#)).unwrap();
    assert_eq!(flaws(&open(&path)), [(Some(2), "It is longer than 128 MiB.".into())]);
    assert_eq!(read(&path)[1].request, Some(json!(2)));
}

#[test]
fn a_newer_format_asks_for_an_update() {
    let (_folder, path) = saved("t.html", format!("{PAGE}<!--\n{{\"format\":2,\"label\":[]}}\n"));
    assert_eq!(
        flaws(&open(&path)),
        [(Some(5), "It is in format 2. Update Perigee to read it.".into())]
    );
}

#[test]
fn a_file_that_is_no_trace_says_why_and_does_not_hide_the_others() {
    let (_folder, files) = conversation();
    for (contents, why) in [
        ("", "It is empty."),
        ("%PDF-1.7", "It is neither HTML nor JSON lines in UTF-8."),
        ("<\0h\0", "It is saved as UTF-16. If it is a trace, save it as UTF-8."),
        ("<html><p>Perigee</p></html>", "No line `<!--` begins its records."),
        ("<p>No trace</p>", "No line `<!--` begins its records."),
        ("<!doctype html>\n<title>Moon</title>", "No line `<!--` begins its records."),
        ("<svg>\n<!--\n", "It has no calls."),
        ("<html>\n<!--\nA note\n-->\n</html>\n", "Line 3: It is damaged: expected value."),
        (r#"{"name":"app"}"#, "Line 1: It is not a call: missing field `label`."),
    ] {
        let (_folder, path) = saved("other.html", contents);
        let problem = Trace::open(std::slice::from_ref(&path)).err().unwrap();
        assert_eq!(problem.code, Code::NotATrace);
        assert_eq!(problem.message, format!("{} is not a trace. {why}", path.display()));
        let both = Trace::open(&[path, files[0].clone()]).unwrap();
        assert_eq!((both.heads().len(), flaws(&both)), (3, vec![(None, problem.message)]));
    }
}

#[test]
fn a_trace_saved_as_utf_16_is_named_as_that() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = format!("\u{feff}{PAGE}").encode_utf16().flat_map(order).collect();
        let (_folder, path) = saved("t.html", bytes);
        assert!(Trace::open(&[path]).err().unwrap().message.contains("saved as UTF-16"));
    }
}

#[test]
fn the_viewers_page_is_a_trace_even_without_a_call() {
    let page = include_str!("../../../../../../ui/viewer.html");
    let (_folder, path) = saved("t.html", page);
    assert_eq!(flaws(&open(&path)), [(None, "It was cut off before its first call.".into())]);
}

#[test]
fn calls_are_shown_after_any_number_of_damaged_lines() {
    let lines = "damaged\n".repeat(200) + &record(1, r#""request":1"#);
    let (_folder, path) = saved("t.html", format!("{PAGE}<!--\n{lines}"));
    let trace = open(&path);
    assert_eq!((trace.heads().len(), trace.flaws().len()), (1, 101));
}

#[test]
fn several_files_are_merged_in_the_order_of_time() {
    let calls =
        [(0, "a"), (1, "b"), (2, "a"), (3, "b")].map(|(second, id)| agent(second, id, &[id]));
    let (_folder, files) = write(calls.clone());
    let mut trace = Trace::open(&[files[1].clone(), files[0].clone(), files[1].clone()]).unwrap();
    assert_eq!(trace.title(), "a and 1 more");
    let requests: Vec<_> = trace.calls().map(|call| call.unwrap().request).collect();
    assert_eq!(requests, calls.map(|call| call.request));
}

#[test]
fn a_live_file_is_followed_through_a_rename_and_a_half_written_line() {
    let folder = tempdir().unwrap();
    let only_file = || fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let mut writer = Writer::new(folder.path().to_owned(), PAGE);
    writer.write(agent(0, "a", &["Go"])).unwrap();
    let mut trace = open(&only_file());
    assert!(trace.is_live() && !trace.refresh());

    writer.write(title_call(1, "Go", "Going")).unwrap();
    assert!(trace.refresh());
    assert_eq!(
        (trace.title(), trace.call(1).unwrap().response),
        ("Going".into(), Some(answer("Going")))
    );

    let mut trace = open(&only_file());
    let mut file = fs::File::options().append(true).open(only_file()).unwrap();
    let line = record(3, r#""request":3"#);
    file.write_all(&line.as_bytes()[..20]).unwrap();
    assert!(!trace.refresh() && trace.flaws().is_empty());
    file.write_all(&line.as_bytes()[20..]).unwrap();
    assert!(trace.refresh());
    assert_eq!(trace.call(2).unwrap().request, Some(json!(3)));
    drop((file, writer.finish()));
    assert!(!trace.is_live());
}

#[test]
fn a_search_finds_the_calls_that_bring_a_text() {
    let mut streamed = agent(4, "a", &TURNS);
    streamed.response = Some(json!([answer("spl"), answer("it")]));
    let calls = [1, 2, 3].map(|turns| agent(0, "a", &TURNS[..turns]));
    let (_folder, files) = write(calls.into_iter().chain([streamed]));
    let found =
        ["CAFÉ", "</script>", "fine", "split", "add"].map(|text| open(&files[0]).search(text));
    assert_eq!(found, [vec![0], vec![1], vec![0, 1, 2], vec![3], vec![]]);
}

#[test]
fn a_search_skips_thought_signatures() {
    let signed = ["c2hlZXA", "Z29hdA"].map(|signature| {
        let mut call = agent(0, "a", &TURNS);
        let part = &mut call.request.as_mut().unwrap()["request"]["contents"][0]["parts"][0];
        part["thoughtSignature"] = signature.into();
        call
    });
    let (_folder, files) = write(signed);
    let found = ["c2hl", "Z29h", "café"].map(|text| open(&files[0]).search(text));
    assert_eq!(found, [vec![], vec![], vec![0]]);
}

#[test]
fn a_very_long_chain_expands_in_either_direction() {
    let link = |id: u64| {
        let patch = json!([{"op": "replace", "path": "/n", "value": id}]);
        record(id, &format!(r#""base":{{"/request":{}}},"request":{patch}"#, id - 1))
    };
    let lines = record(1, r#""request":{"n":1}"#) + &(2..=10_000).map(link).collect::<String>();
    let (_folder, path) = saved("t.jsonl", lines);
    let mut trace = open(&path);
    for index in (9_960..10_000).rev().chain(0..40) {
        assert_eq!(trace.call(index).unwrap().request, Some(json!({"n": index + 1})));
    }
}
