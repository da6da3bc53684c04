//! Reads the Test Anything Protocol, with its subtests.

use super::line_reader::LineReader;
use crate::limits::Budget;
use crate::run::{Ending, Run, Runner};
use crate::{TestResult, TestStatus};

const INDENT: usize = 4;
const MAX_NESTING: usize = 32;

#[derive(Default)]
pub struct TapReader {
    runs: Vec<Run>,
    open: Option<Document>,
}

struct Document {
    run: Run,
    has_version: bool,
    planned: Option<u64>,
    seen: u64,
    /// For each depth, where the tests begin that still wait for their parent's line.
    first_child: Vec<usize>,
    /// The indent of the block of YAML that is being passed over.
    yaml_indent: Option<usize>,
    follows_test: bool,
}

impl Document {
    fn new() -> Self {
        Self {
            run: Run::new(Runner::Tap),
            has_version: false,
            planned: None,
            seen: 0,
            first_child: Vec::new(),
            yaml_indent: None,
            follows_test: false,
        }
    }

    /// Says whether this is surely TAP, and not a stray `ok` or `1..5`.
    fn is_certain(&self) -> bool {
        self.has_version || (self.planned.is_some() && self.seen > 0)
    }

    /// Passes over a test's YAML, and says whether this line was part of it.
    fn skips_yaml(&mut self, indent: usize, text: &str) -> bool {
        let follows_test = std::mem::take(&mut self.follows_test);
        let Some(yaml_indent) = self.yaml_indent else {
            if follows_test && indent > 0 && text == "---" {
                self.yaml_indent = Some(indent);
            }
            return self.yaml_indent.is_some();
        };
        let has_left = indent < yaml_indent && !text.is_empty();
        if has_left || (indent == yaml_indent && text == "...") {
            self.yaml_indent = None;
        } else if indent == yaml_indent && text == "type: 'suite'" {
            self.drop_suite();
        }
        !has_left
    }

    /// Takes back the last test, which Node has marked as a mere suite.
    fn drop_suite(&mut self) {
        if let Some((id, suite)) = self.run.tests.pop()
            && suite.status == TestStatus::Failed
        {
            let mut children = self.run.tests.iter().rev().take_while(|it| it.0.starts_with(&id));
            if !children.any(|(_, child)| child.status == TestStatus::Failed) {
                self.run.load_errors.push(id);
            }
        }
    }

    fn add(&mut self, depth: usize, point: Point, budget: &mut Budget) {
        let count = self.run.tests.len();
        let first_child = self.first_child.get(depth + 1).map_or(count, |first| count.min(*first));
        self.first_child.resize(depth + 1, count);
        self.seen += u64::from(depth == 0);
        self.follows_test = true;
        let name =
            if point.title.is_empty() { format!("test {}", point.number) } else { point.title };
        for (id, child) in &mut self.run.tests[first_child..] {
            if budget.admit_bytes(name.len()) {
                *id = format!("{name} > {id}");
            }
            if point.status == TestStatus::Skipped {
                child.status = TestStatus::Skipped;
            }
        }
        let result = TestResult { status: point.status, name: name.clone(), file: None };
        self.run.add_test(budget, name, result);
    }
}

impl TapReader {
    fn close(&mut self, budget: &mut Budget) {
        if let Some(mut document) = self.open.take()
            && document.is_certain()
        {
            if document.planned == Some(document.seen) {
                document.run.ending = Ending::Whole;
            }
            budget.admit_text(size_of::<Run>());
            self.runs.push(document.run);
        }
    }
}

impl LineReader for TapReader {
    fn runner(&self) -> Runner {
        Runner::Tap
    }

    fn read(&mut self, line: &str, budget: &mut Budget) {
        let text = line.trim_start_matches(' ');
        let indent = line.len() - text.len();
        if self.open.as_mut().is_some_and(|document| document.skips_yaml(indent, text)) {
            return;
        }
        if line.starts_with("TAP version ") {
            self.close(budget);
            self.open = Some(Document { has_version: true, ..Document::new() });
        } else if let Some(planned) = plan_of(line) {
            if self.open.as_ref().is_some_and(|document| document.planned.is_some()) {
                self.close(budget);
            }
            let document = self.open.get_or_insert_with(Document::new);
            document.planned = Some(planned);
            if document.seen > 0 || planned == 0 {
                self.close(budget);
            }
        } else if line.starts_with("Bail out!") {
            self.close(budget);
        } else if indent.is_multiple_of(INDENT)
            && indent / INDENT < MAX_NESTING
            && let Some(point) = point_of(text)
        {
            // More tests than were planned make the plan untrue, unless they begin anew.
            if point.number <= 1 && self.open.as_ref().is_some_and(|it| it.planned == Some(it.seen))
            {
                self.close(budget);
            }
            self.open.get_or_insert_with(Document::new).add(indent / INDENT, point, budget);
        }
    }

    fn is_open(&self) -> bool {
        self.open.as_ref().is_some_and(|it| it.is_certain() && it.planned != Some(it.seen))
    }

    fn finish(&mut self, budget: &mut Budget) -> Vec<Run> {
        self.close(budget);
        std::mem::take(&mut self.runs)
    }
}

/// A line such as `not ok 2 - total # TODO later`.
struct Point {
    status: TestStatus,
    /// Zero if it has none.
    number: u64,
    title: String,
}

fn point_of(text: &str) -> Option<Point> {
    let (status, rest) = match text.strip_prefix("not ok") {
        Some(rest) => (TestStatus::Failed, rest),
        None => (TestStatus::Passed, text.strip_prefix("ok")?),
    };
    // Go's `ok` is followed by a tab.
    if !(rest.is_empty() || rest.starts_with(' ')) || rest.starts_with("  \t") {
        return None;
    }
    let rest = rest.trim_start();
    let (first_word, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let (number, rest) = first_word.parse().map_or((0, rest), |number| (number, after));
    let (title, directive) = split_directive(rest.strip_prefix("- ").unwrap_or(rest));
    let is_skipped = directive.starts_with("skip") || directive.starts_with("todo");
    let status = if is_skipped { TestStatus::Skipped } else { status };
    Some(Point { status, number, title: title.trim().replace("\\#", "#").replace("\\\\", "\\") })
}

/// Splits off `# SKIP`, `# TODO` or `# time=`, in lower case. Any other `#` is part of the title.
fn split_directive(text: &str) -> (&str, String) {
    for (index, _) in text.match_indices('#') {
        let (title, rest) = text.split_at(index);
        let word: String = rest[1..].trim_start().chars().take(5).collect();
        let word = word.to_ascii_lowercase();
        if (title.is_empty() || title.ends_with(' '))
            && ["skip", "todo", "time="].iter().any(|known| word.starts_with(known))
        {
            return (title, word);
        }
    }
    (text, String::new())
}

fn plan_of(line: &str) -> Option<u64> {
    let rest = line.strip_prefix("1..")?;
    rest.split_once(" #").map_or(rest, |(number, _)| number).parse().ok()
}
