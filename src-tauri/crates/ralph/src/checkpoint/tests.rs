use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::fixtures::{GONE, Watched};

impl Watched {
    async fn undo(&self, to: Option<u32>, discard_mine: bool) -> UndoPlan {
        self.checkpoints.undo(UndoRequest { to, discard_mine }).await.unwrap()
    }

    fn text(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.dir.join(name)).ok()
    }
}

fn mine(plan: &UndoPlan) -> Vec<(&str, bool, bool)> {
    plan.mine.iter().map(|it| (it.path.as_str(), it.kept, it.mixed)).collect()
}

#[tokio::test]
async fn bytes_links_and_modes_come_back_whatever_the_attributes_say() {
    let (attributes, mixed) = ("* text=auto eol=lf ident\n", "a\r\nb\n$Id: x $\r\n");
    let files = [(".gitattributes", attributes), ("é *.txt", mixed), ("key", "1"), ("run", "")];
    let mut project = Watched::new(&files).await;
    let mode = |name| fs::metadata(project.dir.join(name)).unwrap().permissions().mode() & 0o777;
    for (name, mode) in [("key", 0o600), ("run", 0o755)] {
        fs::set_permissions(project.dir.join(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    symlink("key", project.dir.join("link")).unwrap();
    assert_eq!(mode("key"), 0o600);

    let turn = [("é *.txt", "new"), ("key", "2"), ("run", GONE), ("link", GONE), ("a/b/c", "")];
    project.turn(&turn).await;
    assert_eq!(project.undo(Some(0), false).await.changes.len(), 5);

    let mode = |name| fs::metadata(project.dir.join(name)).unwrap().permissions().mode();
    assert_eq!(project.text("é *.txt").unwrap(), mixed);
    assert_eq!((mode("key") & 0o777, mode("run") & 0o100), (0o600, 0o100));
    assert_eq!(fs::read_link(project.dir.join("link")).unwrap(), Path::new("key"));
    assert!(!project.dir.join("a").exists() && !project.dir.join(".git").exists());
}

#[tokio::test]
async fn what_was_ignored_at_the_start_is_neither_taken_nor_deleted() {
    let mut project = Watched::new(&[(".gitignore", ".env\r\nlogs/\r\n"), (".env", "KEY")]).await;
    project.turn(&[(".gitignore", "hidden.js\n"), ("logs/1", "x"), ("hidden.js", "x")]).await;
    let changes = project.checkpoints.changes_of(1).await.unwrap();
    assert_eq!(changes.iter().map(|it| &it.path).collect::<Vec<_>>(), [".gitignore", "hidden.js"]);

    project.undo(Some(0), true).await;
    let left = [".env", "logs/1", "hidden.js"].map(|name| project.text(name).is_some());
    assert_eq!(left, [true, true, false]);
}

#[tokio::test]
async fn a_folder_with_ignored_files_does_not_give_way_to_a_file() {
    let mut project = Watched::new(&[(".gitignore", "*.log\n"), ("data", "a file")]).await;
    project.turn(&[("data", GONE), ("data/new", ""), ("data/keep.log", "x")]).await;
    let plan = project.undo(Some(0), false).await;
    assert_eq!(plan.uncovered[0].path, "data");
    assert_eq!((project.text("data/keep.log").is_some(), project.text("data/new")), (true, None));
}

#[tokio::test]
async fn the_users_edits_are_listed_and_kept_even_in_a_file_that_the_agent_changed() {
    let mut project = Watched::new(&[("both", "1\n2\n3\n4\n5\n"), ("same", "1\n")]).await;
    project.turn(&[("both", "agent\n2\n3\n4\n5\n"), ("same", "agent\n")]).await;
    project.edit(&[("both", "agent\n2\n3\n4\nme\n"), ("same", "me\n"), ("notes", "mine")]);
    project.turn(&[("notes", "overwritten")]).await;

    let plan = project.undo(Some(0), false).await;
    assert_eq!(mine(&plan), [("both", true, false), ("notes", true, false), ("same", true, true)]);
    let texts = || ["both", "notes", "same"].map(|name| project.text(name).unwrap_or_default());
    assert_eq!(texts(), ["1\n2\n3\n4\nme\n", "mine", "me\n"]);

    project.undo(Some(1), false).await;
    assert_eq!(texts(), ["agent\n2\n3\n4\nme\n", "mine", "me\n"]);
    assert!(project.undo(Some(0), true).await.mine.iter().all(|it| !it.kept));
    assert_eq!(texts(), ["1\n2\n3\n4\n5\n", "", "1\n"]);
    project.undo(None, false).await;
    assert_eq!(texts(), ["agent\n2\n3\n4\nme\n", "mine", "me\n"]);
    assert_eq!(project.undo(Some(0), false).await.mine.len(), 3);
}

#[tokio::test]
async fn what_is_written_after_the_agent_died_is_the_users() {
    let project = Watched::new(&[("a", "0"), ("b", "0"), ("old/c", "0")]).await;
    project.checkpoints.begin(1, Author::Agent).await.unwrap();
    project.edit(&[("a", "agent")]);
    project.checkpoints.beat();
    project.edit(&[("b", "me"), ("notes", "me"), ("old/c", GONE), ("old/d", "me")]);
    let morning = std::time::SystemTime::now() + std::time::Duration::from_secs(3600);
    for name in ["b", "notes", "old/d", "old"] {
        fs::File::open(project.dir.join(name)).unwrap().set_modified(morning).unwrap();
    }
    project.checkpoints.settle().await.unwrap();

    project.undo(Some(0), false).await;
    let texts = ["a", "b", "notes", "old/c"].map(|name| project.text(name).unwrap_or_default());
    assert_eq!(texts, ["0", "me", "me", ""]);
}

#[tokio::test]
async fn an_undo_is_told_and_can_be_taken_back() {
    let mut project = Watched::new(&[("a", "0")]).await;
    project.turn(&[("a", "1")]).await;
    project.turn(&[("a", "2")]).await;
    let refusal = async |to| {
        let request = UndoRequest { to, discard_mine: false };
        project.checkpoints.plan_undo(request).await.unwrap_err().fix
    };
    assert_eq!(refusal(Some(3)).await, "Choose from 0 to 2.");
    assert_eq!(refusal(None).await, "Name an iteration to go to.");

    project.undo(Some(1), false).await;
    assert_eq!(project.checkpoints.undone_to().unwrap(), Some(1));
    project.undo(None, false).await;
    assert_eq!(
        (project.checkpoints.undone_to().unwrap(), project.text("a")),
        (None, Some("2".into()))
    );
}

#[tokio::test]
async fn a_diff_has_a_patch_for_each_file_and_none_of_the_users() {
    let mut project = Watched::new(&[("a", "old\n"), ("b", "file\n")]).await;
    project.turn(&[("a", "diff --git a/x b/x\n"), ("c", "\0\u{1}")]).await;
    project.edit(&[("mine", "x")]);
    project.checkpoints.begin(2, Author::Agent).await.unwrap();
    project.edit(&[("b", GONE)]);
    symlink("a", project.dir.join("b")).unwrap();
    project.checkpoints.end().await.unwrap();

    let diff = project.checkpoints.diff(None).await.unwrap();
    let [a, b, c] = &diff[..] else { panic!("{diff:?}") };
    assert!(a.patch.as_ref().unwrap().ends_with("-old\n+diff --git a/x b/x\n"));
    assert!(b.patch.as_ref().unwrap().contains("new file mode 120000"));
    assert!(c.patch.as_ref().unwrap().contains("Binary files") && c.change.added.is_none());
    assert_eq!(project.checkpoints.diff(Some(2)).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_nested_repository_is_named_and_left_alone() {
    let mut project = Watched::new(&[("lib/a", "0")]).await;
    let init = std::process::Command::new("git")
        .args(["init", "-q"])
        .arg(project.dir.join("lib"))
        .status();
    assert!(init.unwrap().success());
    project.turn(&[("lib/a", "1"), ("b", "1")]).await;
    let plan = project.undo(Some(0), false).await;
    assert_eq!(
        plan.uncovered,
        [Uncovered { path: "lib".into(), why: "a nested repository".into() }]
    );
    assert_eq!((project.text("lib/a").unwrap(), project.text("b")), ("1".into(), None));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_series_of_undos_gives_the_files_of_each_iteration(
        turns in prop::collection::vec(prop::collection::btree_map("[ab]/[xy]|[cd]", "[01\r\n]{0,4}|", 0..4), 1..4),
        targets in prop::collection::vec(0..4usize, 1..4),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let (mut project, mut states) = (Watched::new(&[]).await, vec![BTreeMap::new()]);
            for turn in &turns {
                let (mut state, mut files) = (states.last().unwrap().clone(), Vec::new());
                for (name, text) in turn {
                    let removes = state.insert(name, text).is_some() && text.is_empty();
                    state.retain(|other, _| !removes || *other != name);
                    files.push((name.as_str(), if removes { GONE } else { text }));
                }
                project.turn(&files).await;
                states.push(state);
            }
            for to in targets.iter().map(|to| to % states.len()) {
                assert_eq!(mine(&project.undo(Some(to as u32), false).await), []);
                for name in turns.iter().flat_map(BTreeMap::keys) {
                    assert_eq!(project.text(name).as_ref(), states[to].get(name).copied());
                }
            }
        });
    }
}
