//! Checkpoints in the form in which version 0.1.0 wrote them, made here by the same git commands.

use super::*;

const RULES: &str = "node_modules/\n.venv/\n__pycache__/\n.pytest_cache/\n.mypy_cache/\n\
    .ruff_cache/\n.tox/\n.gradle/\n.DS_Store\n.env\n*.log\n/lib\n";

/// A run that has changed `a` and `tracked.log`, deleted `b` and added `new/c`.
async fn released_run() -> Watched {
    let files = [
        (".gitignore", ".env\n*.log\n"),
        (".env", "KEY"),
        ("a", "0"),
        ("b", "0"),
        ("tracked.log", "0"),
        ("lib/nested", "0"),
    ];
    let mut project = project_after(&files, "git init -q lib; chmod 600 a").await;
    remove_all(project.store.folders()).unwrap();
    let stored = project.store.folders().data.join("checkpoints/run");
    let attributes = "* -text -eol -filter -ident -working-tree-encoding !diff !merge\n";
    let uncovered = r#"[{"path":"lib","why":"a nested repository"}]"#;
    let own = [
        ("info/attributes", attributes),
        ("ignored", RULES),
        ("tracked", "tracked.log\0"),
        ("uncovered.json", uncovered),
    ];
    crate::fixtures::write(&stored, &own);
    let take = "(git ls-files -z --cached --others --exclude-from $GIT_DIR/ignored; cat $GIT_DIR/tracked) |
        git -c index.version=4 update-index --add --remove --replace -z --stdin; git write-tree";
    let work = "echo 1 | tee a tracked.log; rm b; mkdir new; touch new/c";
    let start = format!("export GIT_DIR={}; git init -q --bare --template=", stored.display());
    shell(
        &project.dir,
        &format!("{start}; export GIT_WORK_TREE=.; {take} > ../before; {work}; {take} > ../after"),
    );
    let [before, after] =
        ["../before", "../after"].map(|it| project.text(it).unwrap().trim().to_owned());
    let sql = "INSERT INTO spans (run_id, iteration, author, before, after, started_at)
               VALUES ('run', 1, 'agent', ?, ?, ?)";
    let now = Timestamp::now().to_string();
    project.store.write(|db| db.execute(sql, (before, after, now))).unwrap();
    project.checkpoints = Checkpoints::open(&project.store, "run", &project.dir).await.unwrap();
    project.iterations = 1;
    project
}

#[tokio::test]
async fn they_open_go_on_and_undo() {
    let mut project = released_run().await;
    assert_eq!(project.changed_paths(1).await, ["a", "b", "new/c", "tracked.log"]);
    project.command_turn("echo 2 > a").await;
    project.edit(&[("mine", "x")]);

    let plan = project.undo(Some(0), true).await;
    assert_eq!((mine(&plan), &*plan.uncovered[0].path), (vec![("mine", false, false)], "lib"));
    let texts = ["a", "b", "tracked.log", "lib/nested", ".env"].map(|it| project.text(it).unwrap());
    assert_eq!((texts, project.mode("a")), (["0", "0", "0", "0", "KEY"].map(String::from), 0o600));
    assert!(!project.dir.join("new").exists());
    project.undo(None, false).await;
    assert_eq!(project.text("a").unwrap(), "2\n");
}

#[tokio::test]
async fn an_undo_that_it_left_open_is_not_called_undone() {
    let project = released_run().await;
    let sql = "INSERT INTO spans (run_id, iteration, author, before, started_at)
               SELECT run_id, 0, 'undo', after, started_at FROM spans";
    project.store.write(|db| db.execute(sql, [])).unwrap();
    project.edit(&[("a", "0"), ("mine", "x")]);
    project.checkpoints.settle().await.unwrap();
    assert_eq!(project.checkpoints.undo_state().unwrap(), UndoState::Interrupted);
    assert_eq!(mine(&project.undo(Some(0), false).await), [("mine", true, false)]);
}

#[tokio::test]
async fn they_count_towards_the_cap_and_are_pruned() {
    let project = released_run().await;
    assert!(disk_use(project.store.folders()) > 0);
    prune(&project.store, Retention { days: 30, max_bytes: 1 }, |_, _| None).await.unwrap();
    assert_eq!(disk_use(project.store.folders()), 0);
}
