//! What the agent is told.

use serde::{Deserialize, Serialize};

use super::{RunSpec, Until};
use crate::check::{CheckResult, CheckStatus};

const UNATTENDED: &str = "Nobody is watching. If something is unclear or your question is skipped, \
    decide for yourself and state your assumption. If a command is refused, find another way.";

/// What happened since the last prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feedback {
    pub check: Option<CheckResult>,
    pub notes: Vec<String>,
    pub said_done: bool,
}

/// Opens each prompt. By it a run knows its conversation, and that a prompt has arrived.
pub fn marker(run: &str, iteration: u32) -> String {
    format!("[Perigee {run}/{iteration}]")
}

/// The run that a message is from, if it is from one.
pub fn run_of(message: &str) -> Option<&str> {
    Some(message.strip_prefix("[Perigee ")?.split_once('/')?.0)
}

pub fn for_iteration(run: &str, iteration: u32, spec: &RunSpec, feedback: &Feedback) -> String {
    let heading =
        format!("{} Iteration {iteration} of {}", marker(run, iteration), spec.max_iterations);
    [heading, continuation(spec, feedback), UNATTENDED.into()].join("\n\n")
}

/// A prompt for a person to paste. It has no marker, or a run would take it for its own.
pub fn continuation(spec: &RunSpec, feedback: &Feedback) -> String {
    let mut parts = vec![format!("Task: {}", spec.task)];
    if spec.window.remote.is_none() {
        parts.push(format!("The project is in {}", spec.dir.display()));
    }
    parts.extend(feedback.notes.iter().cloned());
    parts.extend(feedback.check.as_ref().map(|check| report(check, feedback.said_done)));
    if let Some(check) = &spec.check {
        parts.push(format!(
            "When your turn ends, `{check}` is run and must succeed. Fix causes, not symptoms, \
             and do not weaken or remove tests to get there."
        ));
    }
    if spec.until == Until::Done {
        parts.push(
            "Once the whole task is finished, and not before, end your answer with a line that \
             has only the word DONE on it."
                .into(),
        );
    }
    // An editor drops or rewrites control characters, and the text would not read back.
    parts.join("\n\n").replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

fn report(check: &CheckResult, said_done: bool) -> String {
    let command = &check.command;
    let verdict = match (check.status, check.exit_code) {
        (CheckStatus::Passed, _) => {
            return format!("`{command}` passes now, and must keep passing.");
        }
        (CheckStatus::TimedOut, _) => {
            format!("did not finish in {} seconds and was ended", check.duration_ms / 1000)
        }
        (_, Some(code)) => format!("fails with exit code {code}"),
        (_, None) => "was ended by a signal".into(),
    };
    let lead = if said_done { "You said that you were finished, but " } else { "" };
    let output = check.output.trim_end();
    if output.is_empty() {
        return format!("{lead}`{command}` {verdict}, and prints nothing.");
    }
    // The output may hold fences of its own.
    let longest = output.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{lead}`{command}` {verdict}. Its output:\n\n{fence}\n{output}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::says_done;
    use crate::fixtures::{check_result, spec};

    fn failing(output: &str) -> Feedback {
        let check = CheckResult { output: output.into(), ..check_result(CheckStatus::Failed) };
        Feedback { check: Some(check), ..Feedback::default() }
    }

    #[test]
    fn a_prompt_opens_with_its_marker_and_carries_task_notes_and_failure() {
        let feedback = Feedback { notes: vec!["It hung.".into()], ..failing("FAIL: 1 != 2\0") };
        let prompt = for_iteration("abc123", 2, &spec(), &feedback);
        assert!(
            prompt.starts_with("[Perigee abc123/2] Iteration 2 of 10\n\nTask: Make the tests pass")
        );
        assert!(prompt.contains("It hung.\n\n`make test` fails with exit code 1"));
        assert!(prompt.contains("```\nFAIL: 1 != 2\n```"));
        assert_eq!(run_of(&prompt), Some("abc123"));
        assert_eq!(run_of(&continuation(&spec(), &feedback)), None);
    }

    #[test]
    fn output_cannot_close_its_fence() {
        assert!(continuation(&spec(), &failing("```\nx")).contains("````\n```\nx\n````"));
    }

    #[test]
    fn the_request_for_done_is_not_itself_done() {
        let text = continuation(&RunSpec { until: Until::Done, ..spec() }, &Feedback::default());
        assert!(text.contains("DONE") && !says_done(&text));
    }
}
