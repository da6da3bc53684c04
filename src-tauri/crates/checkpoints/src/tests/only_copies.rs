use super::*;

const RULES: (&str, &str) = (".gitignore", "/big.db\n/build/\n/.env\n");
const BIG_FILE: &str = "echo precious > big.db; dd if=/dev/null of=big.db bs=1 seek=11000000";

/// The files that an undo of `line` does not delete.
async fn spared_after(line: &str) -> Vec<String> {
    let files = [RULES, ("build/data", "precious"), ("../outside", "precious"), (".env", "KEY")];
    let mut project = project_after(&files, BIG_FILE).await;
    project.command_turn(&format!("{line}; echo new > other")).await;
    let plan = project.undo(Some(0), false).await;
    assert!(plan.only_copies.iter().all(|path| project.dir.join(path).exists()));
    assert_eq!((project.text("other"), project.text(".env")), (None, Some("KEY".into())));
    plan.only_copies
}

#[tokio::test]
async fn what_was_moved_in_from_where_no_checkpoint_looks_is_not_deleted() {
    assert_eq!(spared_after("mkdir new; mv big.db new/rows").await, ["new/rows"]);
    assert_eq!(spared_after("mv build saved").await, ["saved/data"]);
    assert_eq!(spared_after("mv ../outside inside").await, ["inside"]);
}

#[tokio::test]
async fn a_copy_or_archive_is_not_deleted_once_its_original_is_gone() {
    assert_eq!(spared_after("cp big.db rows; rm big.db").await, ["rows"]);
    assert_eq!(spared_after("gzip big.db").await, ["big.db.gz"]);
    assert_eq!(spared_after("cp big.db rows").await, [""; 0]);
}

#[tokio::test]
async fn a_covered_file_that_was_moved_and_edited_just_goes_back() {
    assert_eq!(spared_after("mv .env app.env; echo more >> app.env").await, [""; 0]);
}

#[tokio::test]
async fn a_covered_file_that_one_look_found_in_neither_place_just_goes_back() {
    let files = [("a", "mine"), ("folder/b", "mine too"), ("../outside", "precious")];
    let mut project = Watched::new(&files).await;
    project.begin_turn().await;
    for line in ["mv a folder ..", "mv ../a ../outside .; mv a A; mv ../folder moved; echo >> A"] {
        project.tool(None, || shell(&project.dir, line));
        project.look().await;
    }
    project.checkpoints.end().await.unwrap();
    assert_eq!(project.undo(Some(0), false).await.only_copies, ["outside"]);
    let names = fs::read_dir(&project.dir).unwrap().map(|it| it.unwrap().file_name());
    let mut names: Vec<_> = names.collect();
    names.sort();
    assert_eq!(names, ["a", "folder", "outside"]);
    assert_eq!(["a", "folder/b"].map(|it| project.text(it).unwrap()), ["mine", "mine too"]);
}

#[tokio::test]
async fn what_the_user_took_out_and_edited_stays_when_the_agent_brings_it_back() {
    let mut project = Watched::new(&[("notes", "old")]).await;
    project.begin_turn().await;
    shell(&project.dir, "mv notes ..; echo new > ../notes");
    for _ in 0..4 {
        project.look().await;
    }
    project.tool(None, || shell(&project.dir, "mv ../notes back"));
    project.checkpoints.end().await.unwrap();
    assert_eq!(project.undo(Some(0), false).await.only_copies, ["back"]);
    assert_eq!(project.text("back").unwrap(), "new\n");
}

#[tokio::test]
async fn what_was_moved_over_a_covered_file_is_set_aside() {
    let mut project = Watched::new(&[RULES, ("build/data", "precious"), ("a", "0")]).await;
    project.command_turn("mv build/data a").await;
    let plan = project.undo(Some(0), false).await;
    assert_eq!(
        ["a", &plan.set_aside[0].copy].map(|it| project.text(it).unwrap()),
        ["0", "precious"]
    );
    assert_eq!(project.mode(restore::KEPT_FOLDER), 0o700);
}

#[tokio::test]
async fn leaving_out_the_old_place_of_a_moved_file_keeps_the_new_one() {
    let mut project = Watched::new(&[("a", "precious")]).await;
    project.command_turn("mv a b").await;
    let request = UndoRequest { to: Some(0), except: vec!["a".into()], ..UndoRequest::default() };
    assert_eq!(project.checkpoints.undo(&request).await.unwrap().only_copies, ["b"]);
}
