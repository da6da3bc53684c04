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

fn passed_over_in(name: &str, text: &str) -> Vec<String> {
    passed_over(&file(name, text).1).unwrap()
}

#[test]
fn boxes_are_read_and_ticked_as_antigravity_and_kiro_write_them() {
    for (open, done) in [
        ("- [/] Sum <!-- id: 1 -->\n", "- [x] Sum <!-- id: 1 -->\n"),
        ("- `[x]` Old\n- `[ ]` Sum\n", "- `[x]` Old\n- `[x]` Sum\n"),
        ("- Cart\n\t- `[/]` Sum\n", "- Cart\n\t- `[x]` Sum\n"),
        ("- [✓] Old\n- **[ ]** Sum\n", "- [✓] Old\n- **[x]** Sum\n"),
        ("- [x] 1. Old\n  - [ ]* Sum\n", "- [x] 1. Old\n  - [x]* Sum\n"),
        ("- [-] Sum\n  - _Requirements: 1.2_\n", "- [x] Sum\n  - _Requirements: 1.2_\n"),
        ("> 1. [ ] Sum\n", "> 1. [x] Sum\n"),
    ] {
        let titles = titles("a.md", open).unwrap();
        assert!(matches!(&titles[..], [only] if only.starts_with("Sum")), "{open}: {titles:?}");
        assert_eq!(ticked("a.md", open.as_bytes(), 0), done.as_bytes());
        assert_eq!(passed_over_in("a.md", open), [""; 0], "{open}");
    }
}

#[test]
fn a_box_that_is_not_worked_on_is_named_with_its_line() {
    for (rest, lines) in [
        ("- [-] Drop the tables\n  - [ ] Drop the index\n", &[3, 4][..]),
        ("- [-] ~~Drop the tables~~\n  - _Requirements: 1_\n", &[3]),
        ("- [?] Drop\n- [🚧] Drop\n- [ ]\n", &[3, 4, 5]),
        ("| Task | Done |\n|---|---|\n| Drop | [ ] |\n|[/]|Drop|\n| Old | [x] |\n", &[5, 6]),
        ("## [ ] Drop\n### 2. Drop [ ]\n", &[3, 4]),
        ("> [/] Drop\n\n☐ Drop\n", &[3, 5]),
        ("<details>\n- [ ] Drop\n</details>\n\n```\n- [ ] Drop\nlet a = [ ];\n```\n", &[4, 8]),
        ("# Key\n- `[ ]` not started\n- `[/]` in progress\n- `[x]` done\n", &[4, 5]),
        ("See [a](b), `[ ]`, a[ ] and string[].\n\n- [1] A book\n- [x](y)\n\n[a]: b\n", &[]),
    ] {
        let text = format!("- [ ] Sum\n\n{rest}");
        assert_eq!(titles("a.md", &text).unwrap(), ["Sum"], "{rest}");
        let sentences = passed_over_in("a.md", &text);
        assert_eq!(sentences.len(), lines.len(), "{sentences:?}");
        for (sentence, line) in sentences.iter().zip(lines) {
            assert!(sentence.starts_with(&format!("On line {line} of")), "{sentences:?}");
        }
    }
    let message = titles("a.md", "- [x] Old\n- [-] Drop\n").unwrap_err().message;
    assert!(message.contains("line 2 of the task list, \"Drop\" is not worked on"), "{message}");
}

#[test]
fn a_mark_that_the_agent_sets_is_ticked_when_done_and_closes_no_open_task() {
    for (mark, while_open) in [("/", "/"), ("-", " "), ("✅", " "), ("!", " ")] {
        let (_folder, path) = file("a.md", "- [ ] One\n- [ ] Two\n");
        let tasks = read(&path).unwrap();
        fs::write(&path, format!("- [/] One\n- [{mark}] Two\n")).unwrap();
        set_ticks(&path, &[(&tasks[0], true), (&tasks[1], false)]).unwrap();
        assert_eq!(
            fs::read_to_string(&path).unwrap(),
            format!("- [x] One\n- [{while_open}] Two\n")
        );
        fs::write(&path, "- [x] One\n- [-] Two\n").unwrap();
        set_ticks(&path, &[(&tasks[1], true)]).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "- [x] One\n- [x] Two\n");
    }
    let (_folder, path) = file("prd.json", r#"[{"title": "One", "status": "pending"}]"#);
    let tasks = read(&path).unwrap();
    fs::write(&path, r#"[{"title": "One", "status": "cancelled"}]"#).unwrap();
    set_ticks(&path, &[(&tasks[0], false)]).unwrap();
    assert_eq!(read(&path).unwrap(), tasks);
}

#[test]
fn states_in_json_say_what_is_worked_on() {
    let text = r#"{"tasks": [
        {"id": 1, "title": "Drop", "status": "Cancelled", "passes": false},
        {"id": 2, "title": "Old", "status": "complete", "subtasks": [{"title": "Left", "status": "todo"}]},
        {"id": 3, "title": "Begun", "state": "in_progress"},
        {"id": 4, "title": "After", "dependsOn": [1]},
        {"id": 5, "title": "Odd", "status": "simmering"},
        {"id": 6, "title": "Again", "status": "done", "passes": false},
        {"id": 7, "title": "Flagged", "skipped": true}
    ], "bugs": [{"title": "Beside", "passes": false}]}"#;
    assert_eq!(titles("prd.json", text).unwrap(), ["Begun", "Again"]);
    let sentences = passed_over_in("prd.json", text);
    let named = [(2, "Drop"), (3, "Left"), (5, "After"), (6, "Odd"), (8, "Flagged"), (9, "Beside")];
    assert_eq!(sentences.len(), named.len(), "{sentences:?}");
    for (sentence, (line, title)) in sentences.iter().zip(named) {
        assert!(
            sentence.contains(&format!("line {line} of the task list, \"{title}\"")),
            "{sentence}"
        );
    }
}

#[test]
fn all_that_the_file_says_of_a_task_is_in_its_text_and_no_other_task() {
    let markdown = "# Shop\nUse euros.\n## Cart\nIt keeps items.\n\n- Totals\n  Round them.\n  \
        - [ ] Sum\n  - [ ] Elsewhere\n\nMind the tax.\n## Login\nElsewhere too.\n- [ ] Form\n";
    let json = r#"{"rules": ["Use euros."], "tasks": [
        {"title": "Sum", "why": "It keeps items.", "subtasks": [{"title": "Round them."}],
         "hints": {"law": ["Mind the t\u0061x."]}},
        {"title": "Elsewhere"}]}"#;
    for (name, list) in [("a.md", markdown), ("prd.json", json)] {
        let text = read(&file(name, list).1).unwrap().remove(0).text;
        for said in ["Use euros.", "It keeps items.", "Round them.", "Mind the tax."] {
            assert!(text.contains(said), "{text}");
        }
        assert!(!text.contains("Elsewhere"), "{text}");
    }
    let long = format!("{}\n## Cart\nIt keeps items.\n- [ ] Sum\n", "é ".repeat(50_000));
    let text = read(&file("a.md", long).1).unwrap().remove(0).text;
    assert!(text.len() < 9000 && text.contains("It keeps items.") && text.contains("more in the"));
}

#[test]
fn a_note_that_begins_with_check_is_no_command() {
    for (line, check) in [
        ("check: `npm test -- cart`", Some("npm test -- cart")),
        ("- **Check:** `make sum`.", Some("make sum")),
        ("check: `make sum` (takes a minute)", Some("make sum")),
        ("- Check: `rm -r build` is never called", None),
        ("Check: `CI=1 ./run.sh`", Some("CI=1 ./run.sh")),
        ("Check: `pytest`", Some("pytest")),
        ("- Check: `README.md`", None),
        ("- Check: `src/cart.ts`", None),
        ("- Check: `Keep me signed in`", None),
        ("- Check: `total === 3`", None),
        ("Check: the total is right", None),
    ] {
        let (_folder, path) = file("a.md", format!("- [ ] Sum\r\n  {line}\r\n"));
        let task = read(&path).unwrap().remove(0);
        assert_eq!(task.check.as_deref(), check, "{line}");
        assert!(task.text.contains(line));
        let is_named = check.is_none() && line.contains('`');
        assert_eq!(passed_over(&path).unwrap().len(), usize::from(is_named), "{line}");
    }
}

#[test]
fn added_tasks_get_ids_of_their_own_and_are_ticked_with_the_rest() {
    let json = |titles: &[&str]| {
        let story = |title| format!(r#"{{"title": "{title}", "passes": false}}"#);
        format!("[{}]", titles.iter().map(story).collect::<Vec<_>>().join(","))
    };
    for (name, before, after) in [
        ("a.md", "- [ ] A\n- [ ] B\n".into(), "- [ ] New\n- [/] A\n- [ ] B\n- [ ] B\n".into()),
        ("prd.json", json(&["A", "B"]), json(&["New", "A", "B", "B"])),
    ] {
        let (_folder, path) = file(name, before);
        let mut known = read(&path).unwrap();
        assert_eq!(added(&path, &known).unwrap(), []);
        fs::write(&path, after).unwrap();
        known.extend(added(&path, &known).unwrap());
        assert_eq!(
            known.iter().map(|task| &task.title).collect::<Vec<_>>(),
            ["A", "B", "New", "B"]
        );
        assert_eq!(known.iter().map(|task| &task.id).collect::<HashSet<_>>().len(), 4);
        for done in 1..=known.len() {
            let ticks: Vec<_> =
                known.iter().enumerate().map(|(at, task)| (task, at < done)).collect();
            set_ticks(&path, &ticks).unwrap();
            let survey = survey(&path, &ticks).unwrap();
            assert!(survey.is_right && survey.dropped.is_empty());
            assert_eq!(read(&path).map_or(0, |open| open.len()), known.len() - done);
            assert_eq!(added(&path, &known).unwrap(), []);
        }
    }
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

    #[test]
    fn every_open_box_is_worked_on_named_or_refused(
        lines in prop::collection::vec(
            ("(|  |\t|> )(|- |1\\. |## |\\| |- é )", "\\[[ /-]\\]|`\\[ \\]`|\\[ \\]\\*", "\n|\n\n|\r\n"),
            1..6,
        ),
    ) {
        let mut text = String::from("- [ ] First\n\n");
        for (at, (start, checkbox, end)) in lines.iter().enumerate() {
            // In the middle of a sentence, a box in backticks is a quotation.
            let checkbox = if start.ends_with("é ") { "[ ]" } else { checkbox };
            text += &format!("{start}{checkbox} task{at}{end}");
        }
        let Ok(mut told) = titles("a.md", &text) else { return Ok(()) };
        told.extend(passed_over_in("a.md", &text));
        for at in 0..lines.len() {
            prop_assert!(told.concat().contains(&format!("task{at}")), "{:?}", told);
        }
    }
}
