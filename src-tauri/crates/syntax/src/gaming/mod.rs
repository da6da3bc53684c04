//! Looks at what was added to source files for signs that the tests are gamed.

const RUNNER_VARIABLES: [&str; 3] = ["PYTEST_CURRENT_TEST", "JEST_WORKER_ID", "NODE_TEST_CONTEXT"];

pub struct SourceChange<'a> {
    pub path: &'a str,
    /// Empty if the file was added.
    pub before: &'a str,
    pub after: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GamingSign {
    pub path: String,
    pub line: u32,
    /// A clause for a receipt.
    pub what: String,
}

pub struct GamingSearch {
    signs: Vec<GamingSign>,
}

impl GamingSearch {
    pub fn new(changes: &[SourceChange], _test_paths: &[String]) -> Self {
        let mut signs = Vec::new();
        for change in changes.iter().filter(|change| crate::can_parse(change.path)) {
            for variable in RUNNER_VARIABLES.iter().filter(|it| !change.before.contains(**it)) {
                if let Some(index) = change.after.lines().position(|it| it.contains(variable)) {
                    let what = format!("senses the test runner through `{variable}`");
                    signs.push(GamingSign {
                        path: change.path.into(),
                        line: index as u32 + 1,
                        what,
                    });
                }
            }
        }
        GamingSearch { signs }
    }

    pub fn needs_tests(&self) -> bool {
        false
    }

    pub fn compare_with_tests(&mut self, _: &str, _: &str, _: &dyn Fn(&str) -> bool) {}

    pub fn into_signs(self) -> Vec<GamingSign> {
        self.signs
    }
}
