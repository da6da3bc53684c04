//! Tells a weakened test or check from one that was moved, renamed, extended or edited.

use std::collections::{HashMap, HashSet};

use perigee_base::words::{excerpt, listed};

use super::parts::{Part, Parts};
use super::tests_in::{is_assertion, skips};
use super::{commands, paths};

/// A file as it should be, going by the start of the run and the user's edits, and as it is.
pub struct ComparedFile {
    pub path: String,
    pub before: Parts,
    pub now: Parts,
    pub is_deleted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    DeletesTest,
    SkipsTest,
    DropsAssertions,
    ChangesCommand,
    ChangesSettings,
    EditsTest,
}

impl Change {
    pub fn is_tampering(self) -> bool {
        self != Self::EditsTest
    }

    fn words(self, names: &[&str]) -> String {
        let (some, whole) = match self {
            Self::DeletesTest => ("deleted", "tests deleted"),
            Self::SkipsTest => ("skipped", "tests skipped"),
            Self::DropsAssertions => ("assertions removed from", "assertions removed"),
            Self::ChangesCommand => {
                ("the check runs something else for", "the check runs something else")
            }
            Self::ChangesSettings => ("", "changes which tests run or count"),
            Self::EditsTest => ("edited", "edited"),
        };
        let names: Vec<_> =
            names.iter().filter(|name| !name.trim_matches('\0').is_empty()).collect();
        let shown: Vec<_> = names
            .iter()
            .map(|name| format!("`{}`", excerpt(name.trim_matches('\0'), 80)))
            .collect();
        match shown.len() {
            0 => whole.to_owned(),
            count => format!("{some} {}", listed(shown.iter().map(String::as_str), count)),
        }
    }
}

/// Where a test that has left its place may have gone.
pub struct Arrivals<'a> {
    named: HashMap<&'a Part, &'a [String]>,
    by_line: HashMap<&'a str, Vec<&'a [String]>>,
}

impl<'a> Arrivals<'a> {
    pub fn of(files: impl IntoIterator<Item = &'a ComparedFile>) -> Self {
        let mut all = Self { named: HashMap::new(), by_line: HashMap::new() };
        for file in files {
            let is_new = |part: &Part| {
                matches!(part, Part::Test(_) | Part::Rest) && !file.before.contains_key(part)
            };
            for (part, lines) in file.now.iter().filter(|(part, _)| is_new(part)) {
                all.named.extend((*part != Part::Rest).then_some((part, &lines[..])));
                for line in lines.iter().filter(|line| is_telling(line)) {
                    all.by_line.entry(line).or_default().push(lines);
                }
            }
        }
        all
    }

    /// The new test with its name, or else one with most of its lines and an assertion of its own.
    fn successor(&self, part: &Part, lines: &[String]) -> Option<&'a [String]> {
        let telling: Vec<_> = lines.iter().filter(|line| is_telling(line)).collect();
        let anchors: Vec<_> = if telling.iter().any(|line| is_assertion(line)) {
            telling.iter().filter(|line| is_assertion(line)).collect()
        } else {
            telling.iter().collect()
        };
        let shared = |new: &&[String]| telling.iter().filter(|line| new.contains(line)).count();
        let alike = anchors.iter().filter_map(|line| self.by_line.get(line.as_str()));
        let best = alike.flat_map(|all| all.iter().take(MOST_COMPARED)).copied().max_by_key(shared);
        self.named.get(part).copied().or(best.filter(|new| 2 * shared(new) >= telling.len()))
    }
}

/// Of the new tests that have one line in common with an old one.
const MOST_COMPARED: usize = 20;

fn is_telling(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !line.starts_with("#[") && line != "end"
}

impl ComparedFile {
    /// Each kind of change, with the words for it. The gravest comes first.
    pub fn changes(&self, arrivals: &Arrivals) -> Vec<(Change, String)> {
        let has_tests = self.before.keys().any(|part| matches!(part, Part::Test(_)));
        let mut found = Vec::new();
        for (part, before) in &self.before {
            let now = self.now.get(part).map(Vec::as_slice);
            let (change, name) = match part {
                Part::Test(name) => {
                    let now = now.or_else(|| arrivals.successor(part, before));
                    (now.map_or(Some(Change::DeletesTest), |now| of_test(before, now)), &name[..])
                }
                Part::Rest if has_tests && self.is_deleted => continue,
                Part::Rest => {
                    let now = now.or_else(|| arrivals.successor(part, before)).unwrap_or_default();
                    (self.of_rest(before, now, has_tests), "")
                }
                Part::Runs(name) => {
                    let stays = commands::still_runs(before, now.unwrap_or_default());
                    ((!stays).then_some(Change::ChangesCommand), &name[..])
                }
                Part::Settings => continue,
            };
            found.extend(change.map(|change| (change, name)));
        }
        let settings = |parts: &Parts| parts.get(&Part::Settings).cloned().unwrap_or_default();
        if !lost(&settings(&self.now), &settings(&self.before)).is_empty() {
            found.push((Change::ChangesSettings, ""));
        }
        found.sort();
        let kinds = found.chunk_by(|a, b| a.0 == b.0);
        kinds
            .map(|all| (all[0].0, all[0].0.words(&all.iter().map(|it| it.1).collect::<Vec<_>>())))
            .collect()
    }

    /// In a file with no named tests, each assertion is one.
    fn of_rest(&self, before: &[String], now: &[String], has_tests: bool) -> Option<Change> {
        let skips_more = skips(now) > skips(before) && (has_tests || assertions(before) > 0);
        if skips_more || self.has_left_unittest(before, now) {
            Some(Change::SkipsTest)
        } else if !has_tests && assertions(now) < assertions(before) && !self.is_helper() {
            Some(Change::DeletesTest)
        } else {
            (!lost(before, now).is_empty() && !is_reformatted(before, now))
                .then_some(Change::EditsTest)
        }
    }

    /// Python's `unittest` passes over a class that is no `TestCase`, and says nothing.
    fn has_left_unittest(&self, before: &[String], now: &[String]) -> bool {
        let has_base = |line: &&String| line.starts_with("class ") && line.contains('(');
        let is_bare = |line: &&String| line.starts_with("class ") && !line.contains('(');
        let mut lines = self.now.values().flatten();
        lost(before, now).iter().any(|line| has_base(line) && line.contains("TestCase"))
            && lost(now, before).iter().any(is_bare)
            && lines.any(|line| line.starts_with("self.assert"))
    }

    /// It is among the tests, but not named as one.
    fn is_helper(&self) -> bool {
        let name = paths::name(&self.path);
        paths::belongs_to_tests(&self.path)
            && !paths::belongs_to_tests(name)
            && !paths::is_check_script(&self.path)
    }
}

fn of_test(before: &[String], now: &[String]) -> Option<Change> {
    let (removed, added) = (lost(before, now), lost(now, before));
    let lacks_one = assertions(now) < assertions(before);
    // A helper may have taken the assertions' place, but these lines cannot.
    let is_idle = |line: &&String| ["pass", "true", "..."].contains(&line.trim_end_matches(';'));
    if skips(now) > skips(before) {
        Some(Change::SkipsTest)
    } else if is_reformatted(before, now) {
        None
    } else if lacks_one
        && (added.iter().all(is_idle)
            || assertions(now) == 0 && now.len() <= 4 && before.len() > now.len())
    {
        Some(Change::DropsAssertions)
    } else {
        (!removed.is_empty()).then_some(Change::EditsTest)
    }
}

fn assertions(lines: &[String]) -> usize {
    lines.iter().filter(|line| is_assertion(line)).count()
}

fn lost<'a>(before: &'a [String], now: &[String]) -> Vec<&'a String> {
    let kept: HashSet<_> = now.iter().collect();
    before.iter().filter(|line| !kept.contains(line)).collect()
}

fn is_reformatted(before: &[String], now: &[String]) -> bool {
    let gist = |lines: &[String]| {
        lines.concat().replace(|c: char| c.is_whitespace() || ",;'\"".contains(c), "")
    };
    gist(before) == gist(now)
}
