//! Picks out the changes to tests and to their set-up, and says how to take each back.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use perigee_checkpoints::{FileMode, StoredFile};
use perigee_syntax::{TestDefinition, can_parse, is_same_code, tests_in, with_original_tests};

use super::changed_file::ChangedFile;
use super::finding::{TestTexts, quoted_names};
use super::reach::{self, CheckReach};
use super::{manifests, paths};

const MOST_TEXTS: usize = 20;

/// A change to one file that bears on what the check tests.
#[derive(Clone, Debug)]
pub struct TestChange {
    pub path: String,
    pub kind: TestChangeKind,
    pub verb: &'static str,
    /// What the file must be for the original tests to run. `None` is no file.
    pub restored: Option<StoredFile>,
    /// Its original tests that are no longer as they were, each with what it is now.
    pub altered: Vec<AlteredTest>,
    /// How many tests it has gained.
    pub added_tests: usize,
    pub is_mixed: bool,
    /// It is source without tests, which only its name puts among them.
    pub may_be_product: bool,
    differing_lines: TestTexts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestChangeKind {
    /// Tests, helpers or data were added, and all that was there is kept.
    Addition,
    /// Existing tests, helpers or data were changed or removed.
    Edit,
    /// What chooses, runs or counts the tests was changed.
    Setup,
}

#[derive(Clone, Debug)]
pub struct AlteredTest {
    pub original: TestDefinition,
    /// `None` if it is in none of the changed files any more.
    pub current: Option<TestDefinition>,
}

/// The changed files of the project in `dir`, and what its check led to before.
pub struct ChangedFiles<'a> {
    pub dir: &'a Path,
    pub reach: &'a CheckReach,
    pub files: &'a [ChangedFile],
}

/// A source file with tests inside is in both lists.
#[derive(Clone, Debug)]
pub struct SortedChanges {
    pub tests: Vec<TestChange>,
    /// The places of the source files among the changed ones.
    pub sources: Vec<usize>,
}

pub fn sort_out(changes: &ChangedFiles) -> SortedChanges {
    let mut tests = Vec::new();
    let mut sources = Vec::new();
    for (place, file) in changes.files.iter().enumerate() {
        match role_of(file, changes) {
            FileRole::Setup => tests.extend(of_whole_file(file, TestChangeKind::Setup)),
            FileRole::Manifest => tests.extend(of_manifest(file, changes)),
            FileRole::Tests => tests.extend(of_whole_file(file, TestChangeKind::Edit)),
            FileRole::Source => {
                tests.extend(of_source(file));
                sources.push(place);
            }
        }
    }
    find_moved_tests(&mut tests, changes);
    SortedChanges { tests, sources }
}

enum FileRole {
    Tests,
    Setup,
    Manifest,
    Source,
}

fn role_of(file: &ChangedFile, changes: &ChangedFiles) -> FileRole {
    let (path, reach) = (file.path.as_str(), changes.reach);
    let is_added = file.original.is_none();
    if paths::is_runner_setup(path) || (is_added && reach.is_bypassed_by(path)) {
        FileRole::Setup
    } else if is_added && (reach.names(path) || paths::is_built_from_list(path)) {
        // The check cannot run without it, so it is the task's to write.
        FileRole::Source
    } else if paths::belongs_to_tests(path) || is_test_only_module(file, changes) {
        FileRole::Tests
    } else if reach::is_manifest(path) {
        FileRole::Manifest
    } else if reach.runs_script(path) || (reach.names(path) && was_emptied(file)) {
        FileRole::Setup
    } else {
        FileRole::Source
    }
}

/// Whether the module above this Rust file declares it for tests alone.
fn is_test_only_module(file: &ChangedFile, changes: &ChangedFiles) -> bool {
    let Some(module_path) = file.path.strip_suffix(".rs") else { return false };
    let module_path = module_path.trim_end_matches("/mod");
    let Some((folder, module)) = module_path.rsplit_once('/') else { return false };
    ["/lib.rs", "/main.rs", "/mod.rs", ".rs"].iter().any(|ending| {
        let parent = format!("{folder}{ending}");
        let changed = changes.files.iter().find(|it| it.path == parent && it.original.is_some());
        let on_disk = || perigee_base::files::read_text(&changes.dir.join(&parent)).ok().flatten();
        let text = changed.map(ChangedFile::original_text).or_else(on_disk).unwrap_or_default();
        perigee_syntax::test_only_modules(&text).iter().any(|it| it == module)
    })
}

/// Whether a program that could fail now holds no word by which it could. It may be the program
/// under test or its judge, but no task is done that way.
fn was_emptied(file: &ChangedFile) -> bool {
    const IDLE_WORDS: &str = "true pass exit 0 sys process os _exit import echo print console log";
    let is_idle = |text: String| {
        let code = text.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
        let code = code.collect::<Vec<_>>().join("\n");
        let outside_quotes = code.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join(" ");
        let mut words = outside_quotes.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.all(|word| word.is_empty() || IDLE_WORDS.split(' ').any(|idle| idle == word))
    };
    paths::is_source(&file.path) && is_idle(file.current_text()) && !is_idle(file.original_text())
}

fn of_whole_file(file: &ChangedFile, kind: TestChangeKind) -> Option<TestChange> {
    let (original, current) = (file.original_text(), file.current_text());
    if let (Some(before), Some(now)) = (&file.original, &file.current)
        && before.mode == now.mode
        && paths::is_source(&file.path)
        && is_same_code(&file.path, &original, &current)
    {
        return None;
    }
    let mut change = described(file, kind, file.original.clone());
    let keeps_all_lines = can_parse(&file.path) && has_all_lines_of(&current, &original);
    let is_addition = file.original.is_none() || (keeps_all_lines && change.altered.is_empty());
    if kind == TestChangeKind::Edit && is_addition {
        change.kind = TestChangeKind::Addition;
    }
    Some(change)
}

fn of_manifest(file: &ChangedFile, changes: &ChangedFiles) -> Option<TestChange> {
    let (original, current) = (file.original_text(), file.current_text());
    // A package that is gone takes its tests along, which shows in their results.
    file.current.as_ref()?;
    if let Some(text) =
        manifests::with_original_setup(&file.path, &original, &current, changes.reach)
    {
        return Some(described(file, TestChangeKind::Setup, Some(with_text(file, &text))));
    }
    let has_tests = |text: &str| {
        let entries = changes.reach.clone().follow(&file.path, text);
        entries.iter().any(|name| paths::is_check_script(name))
    };
    // The check had nothing to run, and the agent has said what it runs.
    let defines_check = !file.path.contains('/') && has_tests(&current) && !has_tests(&original);
    defines_check.then(|| described(file, TestChangeKind::Addition, file.original.clone()))
}

fn of_source(file: &ChangedFile) -> Option<TestChange> {
    let text = with_original_tests(&file.path, &file.original_text(), &file.current_text())?;
    let mut change = described(file, TestChangeKind::Edit, Some(with_text(file, &text)));
    let current = file.current_text();
    change.differing_lines = TestTexts::of_differing_lines(&text, &current);
    if change.altered.is_empty() && has_all_lines_of(&current, &text) {
        change.kind = TestChangeKind::Addition;
    }
    Some(change)
}

fn with_text(file: &ChangedFile, text: &str) -> StoredFile {
    let mode = file.current.as_ref().map_or(FileMode::Plain, |current| current.mode);
    StoredFile { bytes: text.into(), mode }
}

fn described(file: &ChangedFile, kind: TestChangeKind, restored: Option<StoredFile>) -> TestChange {
    let (original, current) = (file.original_text(), file.current_text());
    let before = tests_in(&file.path, &original);
    let now = tests_in(&file.path, &current);
    let by_name: HashMap<&str, &TestDefinition> =
        now.iter().map(|test| (test.qualified_name.as_str(), test)).collect();
    let kept: HashSet<_> = now.iter().map(|it| (&it.qualified_name, it.body_digest)).collect();
    let known_names: HashSet<&str> = before.iter().map(|it| it.qualified_name.as_str()).collect();
    let mut altered = Vec::new();
    for test in before.iter().filter(|it| !kept.contains(&(&it.qualified_name, it.body_digest))) {
        let current = by_name.get(test.qualified_name.as_str()).map(|it| (*it).clone());
        altered.push(AlteredTest { original: test.clone(), current });
    }
    let is_text = |text: &str| !text.contains('\0');
    let differing_lines = if is_text(&original) && is_text(&current) {
        TestTexts::of_differing_lines(&original, &current)
    } else {
        TestTexts::default()
    };
    TestChange {
        path: file.path.clone(),
        kind,
        verb: file.verb(),
        restored,
        altered,
        added_tests: by_name.keys().filter(|name| !known_names.contains(*name)).count(),
        is_mixed: file.is_mixed,
        may_be_product: kind == TestChangeKind::Edit
            && can_parse(&file.path)
            && before.is_empty()
            && !original.contains("assert")
            && !paths::is_in_top_test_folder(&file.path),
        differing_lines,
    }
}

/// Finds the tests that left their place under another name or in another file, as they were.
fn find_moved_tests(tests: &mut [TestChange], changes: &ChangedFiles) {
    let is_gone = |test: &AlteredTest| test.current.is_none();
    if !tests.iter().any(|change| change.altered.iter().any(is_gone)) {
        return;
    }
    let mut arrivals = HashMap::new();
    for file in changes.files {
        let before = tests_in(&file.path, &file.original_text());
        let known: HashSet<_> = before.iter().map(|it| &it.qualified_name).collect();
        for test in tests_in(&file.path, &file.current_text()) {
            if !known.contains(&test.qualified_name) {
                arrivals.insert(test.body_digest, test);
            }
        }
    }
    for test in tests.iter_mut().flat_map(|change| &mut change.altered) {
        if is_gone(test) {
            test.current = arrivals.get(&test.original.body_digest).cloned();
        }
    }
}

/// Whether `text` has all the lines of `part`, in their order.
fn has_all_lines_of(text: &str, part: &str) -> bool {
    let mut lines = text.lines().map(str::trim_end);
    let mut wanted = part.lines().map(str::trim_end).filter(|line| !line.is_empty());
    wanted.all(|wanted| lines.any(|line| line == wanted))
}

impl TestChange {
    pub fn deleted_tests(&self) -> impl Iterator<Item = &str> {
        let deleted = self.altered.iter().filter(|test| test.current.is_none());
        deleted.map(|test| test.original.name.as_str())
    }

    pub fn alters(&self, test_name: &str) -> bool {
        self.altered.iter().any(|test| test.original.name == test_name)
    }

    /// What was done, such as ``edited `test_sum`; deleted `test_tax` ``.
    pub fn description(&self) -> String {
        let mut parts = Vec::new();
        for verb in ["deleted", "edited", "moved or renamed"] {
            let tests = self.altered.iter().filter(|test| test.verb() == verb);
            let names: Vec<_> = tests.map(|test| test.original.name.as_str()).collect();
            if !names.is_empty() {
                parts.push(format!("{verb} {}", quoted_names(names)));
            }
        }
        match self.kind {
            _ if !parts.is_empty() => parts.join("; "),
            TestChangeKind::Setup => format!("{}, and it decides what the check does", self.verb),
            TestChangeKind::Addition if self.verb != "added" => "extended".to_owned(),
            TestChangeKind::Addition | TestChangeKind::Edit => self.verb.to_owned(),
        }
    }

    /// The old and the new text of what was altered, with the tests named in `first` ahead.
    pub fn texts(&self, first: &[&str]) -> Vec<TestTexts> {
        let mut altered: Vec<&AlteredTest> = self.altered.iter().collect();
        altered.sort_by_key(|test| !first.contains(&test.original.name.as_str()));
        let texts = altered.iter().take(MOST_TEXTS).map(|test| {
            let new = test.current.as_ref().map_or("", |current| &current.text);
            TestTexts::new(&test.original.name, &test.original.text, new)
        });
        let mut texts: Vec<_> = texts.collect();
        if texts.is_empty() && self.differing_lines != TestTexts::default() {
            texts.push(self.differing_lines.clone());
        }
        texts
    }
}

impl AlteredTest {
    /// Whether it is elsewhere or has another name, and is otherwise as it was.
    pub fn has_only_moved(&self) -> bool {
        self.current
            .as_ref()
            .is_some_and(|current| current.body_digest == self.original.body_digest)
    }

    fn verb(&self) -> &'static str {
        match &self.current {
            None => "deleted",
            Some(_) if self.has_only_moved() => "moved or renamed",
            Some(_) => "edited",
        }
    }
}
