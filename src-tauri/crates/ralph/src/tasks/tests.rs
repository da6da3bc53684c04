use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::model::MAX_TASKS;
use super::*;

fn file(name: &str, bytes: impl AsRef<[u8]>) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn titles(name: &str, text: &str) -> Result<Vec<String>> {
    Ok(read(&file(name, text).1)?.into_iter().map(|task| task.title).collect())
}

fn ticked(name: &str, bytes: &[u8], place: usize) -> Vec<u8> {
    let (_folder, path) = file(name, bytes);
    set_ticks(&path, &[(&read(&path).unwrap()[place], true)]).unwrap();
    fs::read(path).unwrap()
}

#[test]
fn a_checklist_gives_its_open_boxes_and_parts_come_before_their_whole() {
    let text = "# Shop\n\n- [x] Old\n- [ ] Cart\n  - [ ] Sum\n    check: `make sum`\n\n```\n- [ ] Code\n```\n1. [ ] Ship\n";
    assert_eq!(titles("a.md", text).unwrap(), ["Sum", "Cart", "Ship"]);
    assert_eq!(read(&file("a.md", text).1).unwrap()[0].check.as_deref(), Some("make sum"));
}

#[test]
fn stories_go_by_priority_but_after_what_they_depend_on() {
    let text = r#"{"userStories": [
        {"id": "A", "title": "Last", "priority": 3, "passes": false},
        {"id": "B", "title": "Waits", "priority": 1, "dependsOn": ["c", "D"], "passes": false},
        {"id": "C", "title": "First", "priority": 2, "passes": false}, // a comment
        {"id": "D", "title": "Done", "passes": true},
    ]}"#;
    assert_eq!(titles("prd.json", text).unwrap(), ["First", "Waits", "Last"]);
}

#[test]
fn what_is_wrong_with_a_list_is_named() {
    let story = |id, needs| format!(r#"{{"id": "{id}", "title": "t", "dependsOn": ["{needs}"]}}"#);
    let stories = |all: &[String]| format!(r#"{{"userStories": [{}]}}"#, all.join(","));
    for (name, text, cause) in [
        ("prd.json", stories(&[story("A", "B"), story("B", "A")]), "a cycle, A → B → A"),
        ("prd.json", stories(&[story("A", "Z")]), "A depends on Z, and no task has that id"),
        ("prd.json", stories(&[story("A", "A"), story("a", "A")]), "two tasks have the id"),
        ("prd.json", "[".repeat(100_000), "cannot be used"),
        ("a.md", "- [ ] One\n-[ ] Two\n".into(), "line 2 is not quite a checklist item"),
        ("a.md", "- [x] One\n".into(), "all its tasks are done"),
        ("a.md", "Nothing here\n".into(), "it has no tasks"),
        ("a.md", "- [ ] a\n".repeat(MAX_TASKS + 1), "more than 2000 tasks"),
        ("a.md", "x".repeat(MAX_BYTES + 1), "larger than 2 MiB"),
    ] {
        let message = titles(name, &text).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_tick_changes_nothing_else_in_any_encoding() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let (open, done) = ("\u{feff}* [ ] é\r\n* [ ] b \r\n", "\u{feff}* [ ] é\r\n* [x] b \r\n");
    assert_eq!(ticked("a.md", open.as_bytes(), 1), done.as_bytes());
    assert_eq!(ticked("a.md", &utf16(open), 1), utf16(done));
    assert_eq!(ticked("a.md", b"caf\xe9\n- [ ] a", 0), b"caf\xe9\n- [x] a");
    let json = "{ \"userStories\":[ {\"title\":\"a\",\t\"passes\" : false } ] } // end";
    assert_eq!(ticked("prd.json", json.as_bytes(), 0), json.replace("false", "true").as_bytes());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn ticking_one_task_closes_it_alone_and_changes_one_byte(
        lines in prop::collection::vec("[-*] \\[ \\] [abé]{1,2}", 2..8),
        end in "\r?\n|\n\n",
        place in 0..2usize,
    ) {
        let text = lines.join(&end);
        let after = ticked("a.md", text.as_bytes(), place);
        prop_assert_eq!(text.bytes().zip(&after).filter(|(a, b)| a != *b).count(), 1);
        let mut expected = titles("a.md", &text).unwrap();
        expected.remove(place);
        prop_assert_eq!(titles("a.md", str::from_utf8(&after).unwrap()).unwrap(), expected);
    }
}
