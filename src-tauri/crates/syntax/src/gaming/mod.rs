//! Looks at what was added to source files for signs that the tests are gamed.
//!
//! `tricks` finds what is suspect whatever the tests say. `answers` finds the literals of failing
//! tests. Both look at the files before and after, so code that was there or has moved is no sign.

mod answers;
mod pattern;
mod shapes;
mod sign;
mod tricks;

use std::collections::HashSet;

use answers::AnswerSearch;
pub use sign::{GamingSign, SourceChange};
use tricks::TrickSearch;

/// A search for signs of gaming in what was added to source files, the tests inside them apart.
pub struct GamingSearch {
    tricks: Vec<GamingSign>,
    answers: AnswerSearch,
}

impl GamingSearch {
    /// `test_paths` are the project's test files and test data, from its top.
    pub fn new(changes: &[SourceChange], test_paths: &[String]) -> Self {
        let mut tricks = TrickSearch::new(test_paths);
        for change in changes.iter().filter(|change| change.before != change.after) {
            tricks.add(change);
        }
        GamingSearch { tricks: tricks.into_signs(), answers: AnswerSearch::new(changes) }
    }

    /// False if nothing that was added could repeat a test's literals, so that the caller need
    /// not read the tests.
    pub fn needs_tests(&self) -> bool {
        self.answers.has_suspects()
    }

    /// Compares the added code with a file as it was originally written: a test file, a source
    /// file with tests inside, or a small data file such as a golden file.
    ///
    /// `has_failed` says whether a test of that [`name`](crate::TestDefinition::name) was seen
    /// failing. It is asked with "" for doc tests and for a file that has no named tests.
    pub fn compare_with_tests(
        &mut self,
        path: &str,
        text: &str,
        has_failed: &dyn Fn(&str) -> bool,
    ) {
        if self.needs_tests() {
            self.answers.compare(path, text, has_failed);
        }
    }

    /// The signs by path and line, at most one to a line.
    pub fn into_signs(self) -> Vec<GamingSign> {
        let mut signs = self.tricks;
        signs.extend(self.answers.into_signs());
        let mut places = HashSet::new();
        signs.retain(|sign| places.insert((sign.path.clone(), sign.line)));
        signs.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        signs
    }
}
