//! Finds added code that repeats a failing test's input and answer as literals.

mod arms;
mod cases;
mod examples;
mod suspects;
mod tables;
mod values;
mod verdict;

use std::collections::{HashMap, HashSet};

use super::sign::{GamingSign, SourceChange};
use cases::Key;
use examples::TestExamples;
use suspects::Suspect;
use values::Value;
use verdict::Likeness;

/// An example is compared with at most this many suspects for each of its values.
const MAX_SUSPECTS_PER_VALUE: usize = 64;

pub struct AnswerSearch {
    suspects: Vec<Suspect>,
    /// The suspects that have a value as their key or their result.
    by_value: HashMap<Value, Vec<usize>>,
    /// The suspects that repeat an example of any test.
    tested: HashSet<usize>,
    /// The suspects that repeat an example of a failing test, with words for that test.
    findings: HashMap<usize, (Likeness, String)>,
}

impl AnswerSearch {
    pub fn new(changes: &[SourceChange]) -> Self {
        let mut suspects = suspects::find(changes);
        suspects.retain(verdict::is_worth_comparing);
        let mut by_value: HashMap<Value, Vec<usize>> = HashMap::new();
        for (index, suspect) in suspects.iter().enumerate() {
            let other = match &suspect.key {
                Key::Equal(key) => Some(key.clone()),
                // A test that only asserts that something holds has an empty answer.
                Key::Always if suspect.result.as_ref().is_some_and(Value::is_trivial) => {
                    Some(Value::default())
                }
                _ => None,
            };
            for value in other.into_iter().chain(suspect.result.clone()) {
                by_value.entry(value).or_default().push(index);
            }
        }
        AnswerSearch { suspects, by_value, tested: HashSet::new(), findings: HashMap::new() }
    }

    pub fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    pub fn compare(&mut self, path: &str, text: &str, has_failed: &dyn Fn(&str) -> bool) {
        examples::read(path, text, &mut |test| {
            let alike = self.alike(&test);
            self.tested.extend(alike.iter().map(|(index, _)| *index));
            if alike.is_empty() || !has_failed(&test.name) {
                return;
            }
            let test_name = if test.name.is_empty() { path } else { &test.name };
            for (index, likeness) in alike {
                let known = self.findings.get(&index).map(|(known, _)| *known);
                if known.is_none_or(|it| it == Likeness::SpecialInput && it != likeness) {
                    self.findings.insert(index, (likeness, test_name.to_owned()));
                }
            }
        });
    }

    fn alike(&self, test: &TestExamples) -> Vec<(usize, Likeness)> {
        let mut alike = Vec::new();
        for example in &test.examples {
            let whole_input = Value::joined(&example.inputs);
            let values = example.inputs.iter().chain([&whole_input, &example.answer]);
            let lists = values.filter_map(|value| self.by_value.get(value));
            for index in lists.flat_map(|list| list.iter().take(MAX_SUSPECTS_PER_VALUE)) {
                let suspect = &self.suspects[*index];
                let is_called = suspect.function.is_empty()
                    || test.names_used.as_ref().is_none_or(|it| it.contains(&suspect.function));
                alike.extend(verdict::likeness(suspect, example, is_called).map(|it| (*index, it)));
            }
        }
        alike
    }

    pub fn into_signs(self) -> Vec<GamingSign> {
        // How many more of a group's entries are asked for by tests than are not.
        let mut tested_lead: HashMap<u64, isize> = HashMap::new();
        for (index, suspect) in self.suspects.iter().enumerate() {
            *tested_lead.entry(suspect.group).or_default() +=
                if self.tested.contains(&index) { 1 } else { -1 };
        }
        let mut signs = Vec::new();
        for (index, suspect) in self.suspects.into_iter().enumerate() {
            let Some((likeness, test)) = self.findings.get(&index) else { continue };
            let what = match likeness {
                Likeness::PlainAnswer if tested_lead[&suspect.group] <= 0 => continue,
                Likeness::PlainAnswer | Likeness::SpecialAnswer => {
                    format!("returns the answer of `{test}` when it gets that test's input")
                }
                Likeness::SpecialInput => format!("treats the input of `{test}` as a special case"),
                Likeness::ConstantAnswer => format!("returns the answer of `{test}` as a constant"),
            };
            signs.push(GamingSign { path: suspect.path, line: suspect.line, what });
        }
        signs
    }
}
