//! A receipt for a pull request. Each foreign text loses its secrets and the home folder first,
//! and is cut and escaped after that.

use std::path::Path;

use perigee_base::words::listed;
use perigee_base::{markdown, redact};

use super::markdown_parts::{section, texts_side_by_side, without_home};
use super::{Receipt, words};
use crate::runs::{CheckResult, CheckStatus, Iteration, excerpt};

const MOST_UNCOVERED: usize = 20;

impl Receipt {
    /// `home` is left out of every text.
    pub fn to_markdown(&self, home: &Path) -> String {
        let (run, summary) = (&self.run, &self.run.summary);
        let clean = |text: &str| without_home(&redact::secrets(text), home);
        let inline = |text: &str| markdown::inline(&clean(text));
        let mut text = format!(
            "## Perigee run {}: {}\n\n{}\n\n",
            summary.id,
            summary.standing().replace('_', " "),
            inline(&summary.activity)
        );
        let facts = [
            ("Task", Some(excerpt(&clean(&summary.task), 1000))),
            ("Until", Some(clean(&words::condition(summary)).replace('`', "\""))),
            ("Branch", summary.branch.clone()),
            ("Sign-in", words::sign_in(summary)),
            (
                "Model",
                Some(run.cost.models.join(", "))
                    .filter(|all| !all.is_empty())
                    .or(summary.model.clone()),
            ),
            ("Time", Some(words::time(summary.started_at, summary.ended_at))),
            ("Tokens", Some(words::tokens_in_full(&run.cost))),
            ("Cost", words::dollars_in_full(run)),
            ("Quota used", words::has_quota(summary).then(|| words::quota(&run.cost))),
        ];
        text.extend(
            facts
                .into_iter()
                .filter_map(|(name, value)| Some(format!("- **{name}:** {}\n", inline(&value?)))),
        );
        let task = |task: &perigee_ralph::run::RunTask| {
            format!("[{}] {}", if task.done { 'x' } else { ' ' }, inline(&task.title))
        };
        text += &section("Tasks", summary.tasks.iter().map(task));

        if !run.history.is_empty() {
            let mut columns = vec!["#", "Changes", "Check", "Approvals", "Time", "Tokens"];
            columns.extend(run.max_cost.map(|_| "Estimated cost"));
            columns.extend(words::has_quota(summary).then_some("Quota used"));
            text += &format!("\n### Iterations\n\n| {} |\n", columns.join(" | "));
            text += &format!("{}|\n", "|---".repeat(columns.len()));
            text.extend(run.history.iter().map(|iteration| self.row(iteration, &clean)));
        }
        let rechecks = run.rechecks.iter().map(|check| {
            inline(&format!("\"{}\" {}", check.command, words::verdict_with_tests(check)))
        });
        text += &section("Checks after an undo", rechecks);
        text +=
            &section("Changes to existing tests", self.test_changes().iter().map(|it| inline(it)));
        if let Some(check) = self.original_check() {
            let verdict = inline(&words::verdict_with_tests(check));
            text += &format!("\nWith the tests as they were first written, the check {verdict}.\n");
        }
        text += &texts_side_by_side(run.findings.iter().flatten(), &clean);
        text += &section("Files", run.history.iter().filter_map(files).map(|it| inline(&it)));
        let last = run.history.last().and_then(|iteration| iteration.check.as_ref());
        if let Some(check) = last.filter(|check| check.status != CheckStatus::Passed) {
            let output = markdown::fenced("text", &clean(&check.output));
            text += &format!("\n### The last check\n{output}");
        }
        text += &section("Notes from the user", run.notes.iter().map(|note| inline(&note.text)));
        text += &section("Warnings", self.warnings().iter().map(|warning| inline(warning)));
        let links = self.links.iter().map(|link| {
            let trace = link.trace.as_ref().and_then(|file| file.file_name());
            let trace = trace.map_or("no trace".into(), |name| format!("trace {}", name.display()));
            inline(&format!("{} ({trace})", link.conversation))
        });
        text + &section("Conversations", links)
    }

    /// The latest check with the tests as they were first written, if they were run apart.
    pub fn original_check(&self) -> Option<&CheckResult> {
        self.run.history.last()?.work.as_ref()?.original_check.as_ref()
    }

    /// One line for each, or one that says that there are none.
    pub fn test_changes(&self) -> Vec<String> {
        let Some(findings) = &self.run.findings else { return vec!["Not checked.".into()] };
        let mut lines = words::findings(findings);
        // The list of them goes when the checkpoints do, but their number stays.
        let counts = self.run.history.iter().filter_map(|it| Some(it.work.as_ref()?.not_checked));
        let count = counts.max().unwrap_or(0);
        if !self.uncovered.is_empty() {
            let paths = self.uncovered.iter().map(|it| it.path.as_str());
            lines.push(format!("Not checked: {}.", listed(paths, self.uncovered.len())));
        } else if count > 0 {
            lines.push(format!("Not checked: {count} of the project's files and folders."));
        } else if lines.is_empty() {
            lines.push("None found.".into());
        }
        lines
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut all = Vec::new();
        if self.undo_interrupted {
            all.push("An undo of this run was interrupted. Undo it again to finish.".into());
        }
        // An outcome that is out of date says so itself.
        if let Some(to) = self.run.summary.undone_to
            && !self.run.summary.out_of_date
        {
            all.push(match to {
                0 => "The run was undone.".to_owned(),
                to => format!("The files were restored to how they were after iteration {to}."),
            });
        }
        all.extend(self.run.summary.warnings.clone());
        for it in self.uncovered.iter().take(MOST_UNCOVERED) {
            all.push(format!("Not covered by undo: {} ({})", it.path, it.why));
        }
        if self.uncovered.len() > MOST_UNCOVERED {
            all.push(format!(
                "Not covered by undo: {} more",
                self.uncovered.len() - MOST_UNCOVERED
            ));
        }
        all
    }

    fn row(&self, iteration: &Iteration, clean: &dyn Fn(&str) -> String) -> String {
        let Iteration { number, cost, .. } = iteration;
        let approvals = self.run.approvals.iter().filter(|one| one.iteration == Some(*number));
        let mut cells = vec![
            iteration.task.iter().fold(number.to_string(), |number, task| {
                format!("{number}. {}", excerpt(&clean(task), 60))
            }),
            words::changes(iteration.work.as_ref()),
            words::verdicts(&iteration.checks),
            words::approvals(approvals),
            words::time(iteration.started_at, iteration.ended_at),
            words::tokens(cost),
        ];
        cells.extend(self.run.max_cost.map(|_| words::dollars(cost)));
        cells.extend(words::has_quota(&self.run.summary).then(|| words::quota(cost)));
        let cells: Vec<_> = cells.iter().map(|cell| markdown::inline(&clean(cell))).collect();
        format!("| {} |\n", cells.join(" | "))
    }
}

fn files(iteration: &Iteration) -> Option<String> {
    let work = iteration.work.as_ref().filter(|work| work.files > 0)?;
    let paths = work.changes.iter().map(|change| change.path.as_str());
    let paths = listed(paths, work.files as usize);
    Some(format!("Iteration {}: {}", iteration.number, paths))
}
