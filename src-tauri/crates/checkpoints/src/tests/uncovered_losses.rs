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
    // The last has lost the file that was overwritten.
    assert_eq!(named, ["node_modules/lib", "target/a/lib", "node_modules"]);
}

const PACKAGES: [(&str, &str); 6] = [
    ("node_modules/pkg/lib/patched", "precious"),
    ("node_modules/@scope/pkg/index", "precious"),
    ("node_modules/.vite/deps/cached", "0"),
    (".venv/lib/site-packages/pkg/patched", "precious"),
    (".venv/bin/tool", "precious"),
    (".git/hooks/pre-commit", "precious"),
];

#[tokio::test]
async fn a_loss_deep_in_a_package_folder_or_in_git_is_noticed() {
    for (file, _) in PACKAGES.iter().filter(|(_, text)| *text == "precious") {
        for loss in ["rm $file", "echo stock > $file", "echo stock > new; mv new $file"] {
            // That is how an installer replaces a program.
            if file.ends_with("bin/tool") && loss.contains("mv") {
                continue;
            }
            let mut project = project_after(&PACKAGES, "git init -q").await;
            project.command_turn(&format!("file={file}; cp $file copy; {loss}")).await;
            let plan = project.undo(Some(0), false).await;
            assert_eq!(set_aside(&project, &plan, "copy"), ["precious"], "{file}: {loss}");
            assert_eq!(Some(&*plan.uncovered[0].path), file.split('/').next());
        }
    }
}

#[tokio::test]
async fn a_file_that_was_moved_out_of_a_package_folder_or_git_stays() {
    let mut project = project_after(&PACKAGES, "git init -q").await;
    project.command_turn("mv node_modules/pkg/lib/patched .git/hooks/pre-commit .").await;
    assert_eq!(project.undo(Some(0), false).await.only_copies, ["patched", "pre-commit"]);
}

#[tokio::test]
async fn installing_importing_and_committing_are_no_loss() {
    let mut project = project_after(&PACKAGES, "git init -q").await;
    let line = "echo 1 > new; git add new; git commit -qnm new; rm -r node_modules/.vite/deps; \
        mkdir node_modules/@scope/more node_modules/more .venv/lib/site-packages/pkg/__pycache__; \
        touch .venv/bin/more .venv/lib/site-packages/more.py";
    project.command_turn(line).await;
    let plan = project.undo(Some(0), false).await;
    assert_eq!((plan.set_aside, plan.uncovered), (vec![], vec![]));
}

#[tokio::test]
async fn an_empty_file_that_was_moved_in_and_on_stays() {
    let mut project = Watched::new(&[RULES, ("out/flag", "")]).await;
    project.command_turn("mv out/flag first").await;
    project.command_turn("mv first second; touch own").await;
    assert_eq!(project.undo(Some(0), false).await.only_copies, ["second"]);
    assert_eq!([project.text("second"), project.text("own")], [Some(String::new()), None]);
}

#[tokio::test]
async fn a_repository_that_was_moved_goes_back_with_its_history_and_its_packages() {
    let files = [("a", "0"), ("lib/src/a", "1"), ("lib/node_modules/pkg/index", "2")];
    let mut project =
        project_after(&files, &format!("cd lib; {COMMIT}; git rm -qr --cached node_modules")).await;
    project.command_turn("mkdir parts; mv lib parts/moved").await;
    let has_all = |folder: &str| {
        let all = [".git/HEAD", "src/a", "node_modules/pkg/index"];
        all.iter().all(|name| project.dir.join(folder).join(name).exists())
    };
    for _ in 0..2 {
        let plan = project.undo(Some(0), false).await;
        assert!(has_all("lib") && !project.dir.join("parts").exists(), "{plan:?}");
        assert!(changes(&plan).contains(&("lib/.git/", false)), "{plan:?}");
        assert_eq!((plan.set_aside, plan.uncovered), (vec![], vec![]));
        project.undo(None, false).await;
        assert!(has_all("parts/moved") && !project.dir.join("lib").exists());
    }
}

#[tokio::test]
async fn a_history_that_cannot_go_back_is_named() {
    let mut project = project_after(&[("lib/a", "1")], &format!("cd lib; {COMMIT}")).await;
    project.command_turn("mv lib moved; git init -q lib").await;
    assert_eq!(project.undo(Some(0), false).await.only_copies, ["moved/.git"]);
    assert!(project.dir.join("moved/.git/HEAD").exists());
}
