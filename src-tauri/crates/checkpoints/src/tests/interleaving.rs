//! The agent, the user and the check edit and move files in any order, with kills and undos between.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use walkdir::WalkDir;

use super::*;

/// The last two are ignored.
const PLACES: [&str; 6] = ["a", "b", "src/c", "src/d", ".env", "data/db"];
/// No checkpoint holds it, so it is only ever moved.
const UNCOVERED: &str = "build/kept";

#[derive(Clone, Copy, Debug)]
enum Change {
    AddLineAtEnd(usize),
    AddLineAtStart(usize),
    Overwrite(usize),
    Delete(usize),
    Move(usize, usize),
    MoveUncoveredTo(usize),
}

#[derive(Clone, Copy, Debug)]
enum Action {
    User(Change),
    AgentTool(Change),
    AgentCommand(Change),
    Check(Change),
    EndTurn,
    Kill,
    /// To this iteration, if there is one.
    Undo(u32),
    /// It is killed with so many of its changes made.
    InterruptedUndo(usize),
    Revert,
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let place = || 0..PLACES.len();
    let harmless = || {
        prop_oneof![
            2 => place().prop_map(Change::AddLineAtEnd),
            2 => place().prop_map(Change::AddLineAtStart),
            1 => (place(), place()).prop_map(|(from, to)| Change::Move(from, to)),
        ]
    };
    let any = || {
        prop_oneof![
            5 => harmless(),
            2 => place().prop_map(Change::Overwrite),
            2 => place().prop_map(Change::Delete),
            1 => place().prop_map(Change::MoveUncoveredTo),
        ]
    };
    let action = prop_oneof![
        6 => harmless().prop_map(Action::User),
        3 => any().prop_map(Action::AgentTool),
        4 => any().prop_map(Action::AgentCommand),
        2 => any().prop_map(Action::Check),
        1 => Just(Action::EndTurn),
        1 => Just(Action::Kill),
        2 => (0..3_u32).prop_map(Action::Undo),
        1 => (0..3_usize).prop_map(Action::InterruptedUndo),
        1 => Just(Action::Revert),
    ];
    prop::collection::vec(action, 4..16)
}

struct World {
    project: Watched,
    /// Each line that the user wrote, or that was there before the run. No two lines are equal.
    precious: BTreeSet<String>,
    lines_written: usize,
}

impl World {
    async fn new() -> Self {
        let names = ["a", "src/c", ".env", "data/db", UNCOVERED];
        let texts =
            names.map(|name| (1..=3).map(|n| format!("old {name} {n}\n")).collect::<String>());
        let mut files: Vec<_> = names.into_iter().zip(texts.iter().map(String::as_str)).collect();
        files.push((".gitignore", "/.env\n/data/\n/build/\n"));
        let precious = texts.iter().flat_map(|text| text.lines()).map(String::from).collect();
        let mut project = Watched::new(&files).await;
        project.begin_turn().await;
        Self { project, precious, lines_written: 0 }
    }

    fn change(&mut self, change: Change, author: &str) {
        self.lines_written += 1;
        let line = format!("{author} {}", self.lines_written);
        let project = &self.project;
        let text = |place: usize| project.text(PLACES[place]).unwrap_or_default();
        let rename = |from: &str, to: &str| {
            let (from, to) = (project.dir.join(from), project.dir.join(to));
            // The user does not destroy anything.
            if from.exists() && (author != "user" || !to.exists()) {
                fs::create_dir_all(to.parent().unwrap()).unwrap();
                fs::rename(from, to).unwrap();
            }
        };
        let (place, new) = match change {
            Change::AddLineAtEnd(place) => (place, format!("{}{line}\n", text(place))),
            Change::AddLineAtStart(place) => (place, format!("{line}\n{}", text(place))),
            Change::Overwrite(place) => (place, format!("{line}\n")),
            Change::Delete(place) => return drop(fs::remove_file(project.dir.join(PLACES[place]))),
            Change::Move(from, to) => return rename(PLACES[from], PLACES[to]),
            Change::MoveUncoveredTo(place) => return rename(UNCOVERED, PLACES[place]),
        };
        project.edit(&[(PLACES[place], &new)]);
        if author == "user" {
            self.precious.insert(line);
        }
    }

    async fn act(&mut self, action: Action) {
        match action {
            Action::User(change) => {
                next_tick();
                self.change(change, "user");
                next_tick();
                if self.project.checkpoints.open_span().unwrap().is_some() {
                    self.project.look().await;
                }
            }
            Action::AgentTool(change) => self.use_tool(change, Some(files_of(change))).await,
            Action::AgentCommand(change) => self.use_tool(change, None).await,
            Action::Check(change) => {
                self.end_span().await;
                let iteration = self.project.iterations;
                self.project.checkpoints.begin(iteration, Author::Check).await.unwrap();
                self.change(change, "check");
                self.project.checkpoints.end().await.unwrap();
            }
            Action::EndTurn => self.end_span().await,
            Action::Kill => self.project.kill().await,
            Action::Undo(to) => self.undo(Some(to.min(self.project.iterations))).await,
            Action::InterruptedUndo(count) => self.interrupt_undo(count).await,
            Action::Revert if self.is_after_undo() => self.undo(None).await,
            Action::Revert => {}
        }
    }

    async fn use_tool(&mut self, change: Change, files: Option<Vec<PathBuf>>) {
        let checkpoints = &self.project.checkpoints;
        if checkpoints.beat_file().exists() || self.is_after_undo() {
            self.end_span().await;
        }
        if self.project.checkpoints.open_span().unwrap().is_none() {
            self.project.begin_turn().await;
        }
        let started_at = next_tick();
        self.change(change, "agent");
        let (id, ended_at) = (started_at.to_string(), Some(Timestamp::now()));
        let tool = ToolRun { id, started_at, ended_at, files };
        self.project.checkpoints.record_tools(&[tool]).unwrap();
        next_tick();
        self.project.look().await;
    }

    async fn end_span(&self) {
        self.project.checkpoints.settle().await.unwrap();
        self.project.checkpoints.close().await.unwrap();
        self.project.checkpoints.stop_beating();
    }

    fn is_after_undo(&self) -> bool {
        self.project.checkpoints.spans().unwrap().last().is_some_and(|it| it.author == Author::Undo)
    }

    async fn undo(&self, to: Option<u32>) {
        self.end_span().await;
        self.project.undo(to, false).await;
        if to == Some(0) {
            self.assert_nothing_is_lost();
        }
    }

    /// Does a whole undo, and then puts the files and the records as a kill would have left them.
    async fn interrupt_undo(&mut self, count: usize) {
        self.end_span().await;
        let before = PLACES.map(|name| self.project.text(name));
        if self.project.undo(Some(0), false).await.is_empty() {
            return;
        }
        let changed =
            PLACES.iter().zip(before).filter(|(name, old)| self.project.text(name) != *old);
        for (name, old) in changed.collect::<Vec<_>>().into_iter().skip(count) {
            self.project.edit(&[(name, old.as_deref().unwrap_or(GONE))]);
        }
        let checkpoints = &self.project.checkpoints;
        let id = checkpoints.spans().unwrap().pop().unwrap().id;
        let reopen = "UPDATE spans SET after = NULL WHERE id = ?";
        self.project.store.write(|db| db.execute(reopen, [id])).unwrap();
        let journal = checkpoints.folder.path.join(format!("journal-{id}"));
        let events = fs::read_to_string(&journal).unwrap();
        fs::write(journal, events.replace("\"undo_finished\"", "\"undo_fin")).unwrap();
        self.project.kill().await;
        assert_eq!(self.project.checkpoints.undo_state().unwrap(), UndoState::Interrupted);
    }

    fn lines(&self) -> BTreeSet<String> {
        let files = WalkDir::new(&self.project.dir).into_iter().flatten();
        let texts: Vec<_> = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
        texts.iter().flat_map(|text| text.lines()).map(String::from).collect()
    }

    fn assert_nothing_is_lost(&self) {
        let lines = self.lines();
        let lost: Vec<_> = self.precious.difference(&lines).collect();
        assert!(lost.is_empty(), "lost {lost:?}");
    }
}

fn files_of(change: Change) -> Vec<PathBuf> {
    let names = match change {
        Change::AddLineAtEnd(place)
        | Change::AddLineAtStart(place)
        | Change::Overwrite(place)
        | Change::Delete(place) => vec![PLACES[place]],
        Change::Move(from, to) => vec![PLACES[from], PLACES[to]],
        Change::MoveUncoveredTo(place) => vec![UNCOVERED, PLACES[place]],
    };
    names.into_iter().map(PathBuf::from).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_undo_leaves_every_line_that_the_user_wrote_or_that_was_there_before(actions in actions()) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let mut world = World::new().await;
            for &action in &actions {
                world.act(action).await;
            }
            world.undo(Some(0)).await;
            // An undo that did nothing would pass that, but not this.
            if !actions.iter().any(|action| matches!(action, Action::User(_))) {
                let is_the_runs = |line: &String| line.starts_with("agent") || line.starts_with("check");
                assert!(!world.lines().iter().any(is_the_runs), "{:?}", world.lines());
            }
        });
    }
}
