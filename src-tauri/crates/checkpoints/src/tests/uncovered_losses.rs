use super::*;

const RULES: (&str, &str) = (".gitignore", "bin/\nout/\nvendor/\ndeps/\ntarget/\n*.db\n");

/// The texts that an undo has set aside for a file.
fn set_aside(project: &Watched, plan: &UndoPlan, path: &str) -> Vec<String> {
    let copies = plan.set_aside.iter().filter(|it| it.path == path);
    copies.map(|it| project.text(&it.copy).unwrap()).collect()
}

#[tokio::test]
async fn what_was_made_from_a_lost_file_is_set_aside_and_the_loss_is_named() {
    let big = "echo precious > app.db; dd if=/dev/null of=app.db bs=1 seek=11000000";
    for (line, copy, lost) in [
        ("mkdir s; sed 's/$/!/' bin/deploy > s/deploy; rm bin/deploy", "s/deploy", "bin"),
        ("mv bin/deploy .; sed -i.old 's/$/!/' deploy; rm deploy.old", "deploy", "bin"),
        ("cp -r out results; rm -r out", "results/deep/rows", "out"),
        ("tar cf old.tar out; rm -r out", "old.tar", "out"),
        ("cp out/deep/rows rows; rm out/deep/rows; touch out/deep/other", "rows", "out"),
        ("cp out/deep/rows rows; echo something longer > out/deep/rows", "rows", "out"),
        ("cat out/deep/rows >> a; rm -r out", "a", "out"),
        ("head -1 app.db > customers.csv; rm app.db", "customers.csv", "app.db"),
        ("cp .git/mine mine; rm -rf .git", "mine", ".git"),
    ] {
        let files = [RULES, ("a", "0"), ("bin/deploy", "precious"), ("out/deep/rows", "precious")];
        let set_up = format!("{big}; git init -q; echo precious > .git/mine");
        let mut project = project_after(&files, &set_up).await;
        project.command_turn(line).await;
        let plan = project.undo(Some(0), false).await;
        assert!(set_aside(&project, &plan, copy).concat().contains("precious"), "{line}: {plan:?}");
        assert_eq!(project.text(copy).as_deref(), (copy == "a").then_some("0"), "{line}");
        let told = plan.uncovered.iter().filter(|it| it.why.contains(restore::KEPT_FOLDER));
        assert_eq!(told.map(|it| &it.path).collect::<Vec<_>>(), [lost], "{line}");
    }
}

#[tokio::test]
async fn rebuilding_and_reinstalling_are_no_loss() {
    let made = ["target/CACHEDIR.TAG", "target/debug/a-1", "node_modules/a/old", "__pycache__/a"];
    let mut files = Vec::from(made.map(|name| (name, "0")));
    files.extend([RULES, ("out/rows", "0"), ("a", "0")]);
    let mut project = Watched::new(&files).await;
    let line = "rm -r target/debug node_modules __pycache__; mkdir -p target/debug node_modules/a; \
        echo 1 | tee target/debug/a-2 node_modules/a/new out/more a new";
    project.command_turn(line).await;
    let plan = project.undo(Some(0), false).await;
    assert_eq!((plan.set_aside, plan.uncovered), (vec![], vec![]));
    assert_eq!((project.text("a"), project.text("new")), (Some("0".into()), None));
}

#[tokio::test]
async fn a_folder_that_was_moved_in_stays_whole() {
    let files = [RULES, ("a", "same"), ("out/a", "same"), ("out/r1/c", "c"), ("out/r2/c", "c")];
    let mut project = project_after(&files, "touch out/empty; mkdir -p out/no/files").await;
    project.command_turn("mv out results; touch own; mkdir results/own; cp results/r1/c c").await;
    let plan = project.undo(Some(0), false).await;
    assert_eq!(plan.only_copies, ["results/a", "results/empty", "results/r1/c", "results/r2/c"]);
    let left = ["results/no/files", "own", "results/own", "c"];
    assert_eq!(left.map(|name| project.dir.join(name).exists()), [true, false, false, false]);
}

#[tokio::test]
async fn equal_files_that_were_moved_twice_all_stay() {
    let mut project = Watched::new(&[RULES, ("out/a", "c"), ("out/b", "c")]).await;
    project.command_turn("mv out first").await;
    project.command_turn("mv first second").await;
    assert_eq!(project.undo(Some(0), false).await.only_copies, ["second/a", "second/b"]);
}

#[tokio::test]
async fn a_repository_in_a_dependency_folder_is_covered_or_named() {
    let covered = ["deps/f", "vendor/host/owner/lib/f", "vendor/lib/f"];
    let all = [&covered[..], &["node_modules/lib/f", "target/a/lib/f"]].concat();
    let mut files: Vec<_> = all.iter().map(|&name| (name, "0")).collect();
    files.extend([RULES, ("vendor/plain", "0")]);
    let names = all.join(" ");
    let set_up = format!("for file in {names}; do (cd $(dirname $file); {COMMIT}); done");
    let mut project = project_after(&files, &set_up).await;
    project.command_turn(&format!("echo shown | tee {names}")).await;
    assert_eq!(project.changed_paths(1).await, covered);
    assert_eq!(project.whole_diff().await.matches("+shown").count(), covered.len());

    let plan = project.undo(Some(0), false).await;
    assert_eq!(covered.map(|name| project.text(name).unwrap()), ["0"; 3]);
    let named: Vec<_> = plan.uncovered.iter().map(|it| it.path.as_str()).collect();
    assert_eq!((named, plan.set_aside), (vec!["node_modules/lib", "target/a/lib"], vec![]));
}
