use super::*;

const SECRET: &str = "KEY=the-real-one\n";

#[tokio::test]
async fn small_ignored_files_come_back_and_no_diff_shows_them() {
    let rules = "\u{feff}.env\r\n/data/\r\n";
    let files =
        [(".gitignore", rules), (".env", SECRET), (".env.example", "KEY=\n"), ("data/db", SECRET)];
    let mut project = Watched::new(&files).await;
    project.command_turn("cp .env backup; cp .env.example .env; rm data/db; : > .gitignore").await;
    project.command_turn("echo KEY=another >> .env; echo more >> backup").await;

    let changes = project.checkpoints.changes_of(1).await.unwrap();
    let privacy: Vec<_> = changes.iter().map(|it| (it.path.as_str(), it.private)).collect();
    assert_eq!(
        privacy,
        [(".env", true), (".gitignore", false), ("backup", true), ("data/db", true)]
    );
    assert!(changes.iter().all(|it| !it.private || it.blob.is_none() && it.added.is_none()));
    assert!(!project.whole_diff().await.contains("KEY="));
    project.undo(Some(0), false).await;
    assert_eq!([".env", "data/db"].map(|name| project.text(name).unwrap()), [SECRET; 2]);
}

#[tokio::test]
async fn an_ignored_file_stays_private_when_it_is_moved_and_edited() {
    let mut project = Watched::new(&[(".gitignore", ".env\n"), (".env", SECRET)]).await;
    project.command_turn("(cat .env; echo A=1) > app.env; rm .env; echo shown > other").await;
    let diff = project.whole_diff().await;
    assert!(diff.contains("+shown") && !diff.contains("KEY="), "{diff}");
}

#[tokio::test]
async fn a_file_of_the_users_is_private_once_any_rule_ignores_it() {
    let mut project = Watched::new(&[]).await;
    project.command_turn("echo .env > .gitignore").await;
    project.edit(&[(".env", SECRET)]);
    project.command_turn("echo A=1 >> .env").await;
    let diff = project.whole_diff().await;
    assert!(diff.contains("\".env\"") && !diff.contains("KEY="), "{diff}");
}

#[tokio::test]
async fn the_rules_are_read_as_git_reads_them() {
    let rules = "*.log\n!keep.log\n/top\ndoc/*.txt\n**/deep/x\nlogs/**\n!logs/a/\ncache/\n\\#hash\n\
        space\\ \ntrailing  \n[ab].c\n{x,y}\nun[closed\n?.q\n";
    let names = "a.log|keep.log|s/keep.log|top|s/top|doc/a.txt|doc/s/a.txt|s/doc/a.txt|deep/x|s/deep/x|\
        logs/a/b|cache|s/cache/a|#hash|space |trailing|a.c|c.c|{x,y}|x|un[closed|a.q|ab.q|sub/a.log|\
        sub/only|only|forced.log";
    let mut files: Vec<_> = names.split('|').map(|name| (name, "0")).collect();
    files.extend([(".gitignore", rules), ("sub/.gitignore", "!a.log\nonly\n")]);
    let listing = "git ls-files -z --others --ignored --exclude-standard > ../ignored";
    let mut project =
        project_after(&files, &format!("git init -q; git add -f forced.log; {listing}")).await;
    project.turn(&[]).await;

    let by_git = project.text("../ignored").unwrap();
    let rules = &project.checkpoints.scope().rules;
    for name in names.split('|') {
        assert_eq!(rules.ignores_file(name), by_git.split('\0').any(|it| it == name), "{name}");
    }
}

#[tokio::test]
async fn what_git_tracks_is_not_ignored_whichever_rule_matches_it() {
    let names = ["a.log", "out/b", "logs/c/d", "tmp/e", "own/f", "node_modules/g", "local"];
    for more in ["", "/*\n"] {
        let rules = format!("*.log\n/out/\nlogs/**\n{more}");
        let mut files = Vec::from(names.map(|name| (name, "0")));
        files.extend([(".gitignore", &*rules), ("tmp/.gitignore", "*"), ("own/.gitignore", "f")]);
        let track = format!("git add -f tmp/.gitignore {}", names.join(" "));
        let set_up = format!("git init -q; echo local >> .git/info/exclude; {track}");
        let mut project = project_after(&files, &set_up).await;
        project.turn(&names.map(|name| (name, "1"))).await;
        let changes = project.checkpoints.changes_of(1).await.unwrap();
        assert_eq!(changes.iter().filter(|it| !it.private).count(), names.len(), "{changes:?}");
    }
}

#[tokio::test]
async fn dependencies_and_build_output_are_left_alone_apart_from_what_git_tracks() {
    let files = [
        (".gitignore", "/build/\n/py/\n*.o\n"),
        ("build/tracked", "0"),
        ("build/made", "0"),
        ("py/pyvenv.cfg", "0"),
        ("node_modules/a", "0"),
        ("a.o", "0"),
    ];
    let mut project = project_after(&files, "git init -q; git add -f build/tracked").await;
    let line = "echo 1 | tee build/* py/* node_modules/* a.o; mkdir dist; touch dist/a hidden.js";
    project.command_turn(&format!("{line}; printf 'dist\\nhidden.js' >> .gitignore")).await;
    assert_eq!(project.changed_paths(1).await, [".gitignore", "build/tracked", "hidden.js"]);
    project.undo(Some(0), true).await;
    let left =
        ["build/made", "dist/a", "a.o", "hidden.js"].map(|name| project.text(name).is_some());
    assert_eq!(left, [true, true, true, false]);
}

#[tokio::test]
async fn what_is_too_large_is_named_and_never_taken_for_new() {
    let set_up = "mkdir many; (cd many; seq 10001 | xargs touch); dd if=/dev/null of=big.db bs=1 seek=11000000";
    let mut project = project_after(&[(".gitignore", "*.db\nmany\n")], set_up).await;
    project.command_turn("echo small > big.db; rm many/1*").await;
    let plan = project.undo(Some(0), true).await;
    let uncovered: Vec<_> = plan.uncovered.iter().map(|it| (&*it.path, &*it.why)).collect();
    assert_eq!(uncovered, [("big.db", gaps::IGNORED_AND_LARGE), ("many", gaps::IGNORED_AND_FULL)]);
    assert!(plan.is_empty());
}

#[tokio::test]
async fn nested_repositories_and_submodules_are_covered_under_their_own_rules() {
    let files = [(".gitignore", "/clone/\n*.txt\n"), ("clone/a.txt", "0"), ("module/a", "0")];
    let set_up = format!(
        "(cd clone; echo .env > .gitignore; {COMMIT}); (cd module; {COMMIT}); git init -q; \
         git submodule -q add ./module module; git submodule -q absorbgitdirs"
    );
    let mut project = project_after(&files, &set_up).await;
    project.command_turn("echo shown | tee clone/a.txt module/a; echo KEY=1 > clone/.env").await;
    assert_eq!(project.changed_paths(1).await, ["clone/.env", "clone/a.txt", "module/a"]);
    let diff = project.whole_diff().await;
    assert!(diff.matches("+shown").count() == 2 && !diff.contains("KEY="), "{diff}");
    assert_eq!(project.undo(Some(0), false).await.uncovered, []);
    shell(&project.dir, "test -z \"$(git -C clone status -s; git -C module status -s)\"");
}

#[tokio::test]
async fn a_package_has_its_whole_repository_covered_and_paths_lead_from_the_package() {
    let prepare = |dir: &Path| {
        shell(dir, COMMIT);
        dir.join("apps/web")
    };
    let files = [("apps/web/a", "0\n"), ("apps/api/a", "0\n"), ("top", "0\n")];
    let mut project = Watched::prepared(&files, prepare).await;
    project.command_turn("echo 1 | tee a ../api/a ../../top").await;
    assert_eq!(project.changed_paths(1).await, ["../api/a", "a", "../../top"]);
    let diff = project.whole_diff().await;
    assert!(diff.contains("diff --git a/a b/a") && diff.contains("--- a/../../top"), "{diff}");
    project.undo(Some(0), false).await;
    shell(&project.dir, "test -z \"$(git status -s)\"");
}

#[tokio::test]
async fn a_repository_in_the_home_folder_is_not_part_of_a_project_in_it() {
    for rules in ["*\n.env\n", ".env\n"] {
        let files = [("../.gitignore", rules), ("../.ssh/key", "0"), ("a", "0"), (".env", "0")];
        let mut project = project_after(&files, "git init -q ..").await;
        project.command_turn("echo shown | tee a ../.ssh/key; echo KEY=1 > .env").await;
        assert_eq!(project.changed_paths(1).await, [".env", "a"]);
        let diff = project.whole_diff().await;
        assert!(diff.contains("+shown") && !diff.contains("KEY="), "{diff}");
    }
}

#[tokio::test]
async fn the_home_folder_what_is_above_it_and_a_drive_are_refused() {
    let project = project_after(&[], "ln -s .. home").await;
    for (dir, cause) in
        [("..", "is your home"), ("home", "is your home"), ("../..", "above"), ("/", "drive")]
    {
        let refusal = Checkpoints::open(&project.store, "other", &project.dir.join(dir)).await;
        let problem = refusal.err().unwrap();
        assert!(
            problem.code == Code::UnsafeProject && problem.message.contains(cause),
            "{problem}"
        );
    }
}

#[tokio::test]
async fn any_name_is_kept_and_a_rewrite_within_one_tick_is_seen() {
    let names = ["line\nbreak", "\"quoted\\", "git~1", ":colon", " é "];
    let mut project = Watched::new(&names.map(|name| (name, "0"))).await;
    for text in ["1", "2", "3"] {
        project.turn(&names.map(|name| (name, text))).await;
        assert_eq!(project.changed_paths(project.iterations).await.len(), names.len());
    }
    project.undo(Some(0), false).await;
    assert_eq!(names.map(|name| project.text(name).unwrap()), ["0"; 5]);
}
