//! When a run or a task is done, and when a person must look.

use super::{check, play};
use crate::fixtures::spec;
use crate::run::{IfPassing, RunSpec, TaskList, Until};
use crate::tasks::Task;

fn with_tasks(checks: &[Option<&str>]) -> RunSpec {
    let task = |(at, check): (usize, &Option<&str>)| Task {
        id: at.to_string(),
        title: format!("Item {at}"),
        text: format!("Do item {at}, and write one.sh\ncheck: {}", check.unwrap_or_default()),
        check: check.map(str::to_owned),
    };
    let tasks = checks.iter().enumerate().map(task).collect();
    RunSpec {
        list: Some(TaskList { path: "/todo.md".into(), tasks, dropped: Vec::new() }),
        max_iterations: 2,
        ..spec()
    }
}

#[test]
fn a_check_that_was_green_at_the_start_needs_a_change_and_done_whatever_came_between() {
    let spec = RunSpec { if_passing: IfPassing::GoOn, ..spec() };
    check(&spec, "pass; turn; pass", "Turn 2");
    assert!(
        check(&spec, "pass; idle DONE; pass", "Turn 2")
            .next_prompt()
            .contains("no change of yours")
    );
    check(&spec, "pass; turn; fail; turn BLOCKED: no key; pass", "Blocked 2");
    check(&spec, "pass; turn; fail; turn DONE; reverted; pass", "Turn 3");
    check(&spec, "pass; turn; pass; idle DONE; pass", "Passed 2");
}

#[test]
fn old_failures_are_lived_with_only_when_asked_for() {
    let tolerant = RunSpec { until: Until::NoNewFailures, ..spec() };
    check(&tolerant, "empty; turn DONE; as_before", "Passed 1");
    check(&tolerant, "empty; turn; as_before; idle DONE; fail", "Turn 3");
    check(&tolerant, "empty; idle DONE; as_before", "Turn 2");
    check(&spec(), "fail; turn DONE; as_before", "Turn 2");
    let unreadable = check(&tolerant, "fail", "Failed 0");
    assert!(unreadable.ending.unwrap().message.contains("only its exit code is known"));
}

#[test]
fn a_doubt_ends_a_green_run_for_review_and_tampering_outranks_it() {
    let stage = check(&spec(), "fail; doubt a.py; turn; pass", "NeedsReview 1");
    assert!(stage.ending.unwrap().message.ends_with("a person must look at a.py (edited)."));
    check(&spec(), "fail; doubt a.py; turn; fail", "Turn 2");
    check(&spec(), "fail; doubt a.py; cheat b.py; turn; pass; turn; pass", "Tampered 2");
}

#[test]
fn each_task_has_its_own_conversation_and_iterations_and_the_notes_of_earlier_ones() {
    let spec = with_tasks(&[None, None]);
    let mut stage = check(&spec, "pass; turn; fail; turn Mind the gap\nDONE; pass", "Turn 3");
    assert!(stage.progress.conversation.is_new() && stage.progress.tasks_done == 1);
    let prompt = stage.next_prompt();
    assert!(prompt.contains("Do item 1") && prompt.contains("- Item 0. Mind the gap"), "{prompt}");
    assert!(prompt.contains("2 of 2 in /todo.md"), "{prompt}");
    assert_eq!(stage.then("turn; fail; turn; fail").state(), "MaxIterations 4");
    check(&spec, "pass; turn DONE; pass; turn DONE; pass; closed", "Passed 2");
}

#[test]
fn a_task_is_not_done_by_a_check_that_passed_anyway() {
    let spec = with_tasks(&[None]);
    check(&spec, "pass; idle DONE; pass", "Turn 2");
    check(&spec, "pass; turn; pass", "Turn 2");
    check(&spec, "pass; cheat test.c; turn DONE; pass", "Turn 2");
}

#[test]
fn a_shared_check_may_stay_red_on_the_way_but_not_at_the_end() {
    let spec = with_tasks(&[None, None]);
    assert_eq!(play(&spec, "fail; turn DONE; fail").progress.tasks_done, 0);
    let script = "fail; turn DONE; as_before; turn DONE; as_before; unclosed 0";
    check(&spec, &format!("{script}; turn; as_before; turn; as_before"), "MaxIterations 4");
    check(&spec, &format!("{script}; turn; pass; closed"), "Passed 3");
}

#[test]
fn a_list_goes_on_past_a_task_that_needs_review() {
    let script = "pass; doubt a.py; turn DONE; pass; restore; turn DONE; pass; closed";
    check(&with_tasks(&[None, None]), script, "NeedsReview 2");
}

#[test]
fn a_closing_check_that_fails_goes_back_to_the_agent_within_the_limit() {
    let spec = with_tasks(&[Some("./one.sh"), Some("./two.sh")]);
    let script = "missing; turn; pass; fail; turn; pass; unclosed 0";
    assert_eq!(check(&spec, script, "Turn 3").progress.checks(&spec)[0].run, "./one.sh");
    let swinging = format!("{script}; turn; pass; unclosed 1; turn; pass; unclosed 0");
    check(&spec, &swinging, "MaxIterations 4");
}

#[test]
fn a_tasks_check_that_cannot_start_costs_no_prompt_unless_the_task_is_to_write_it() {
    let spec = with_tasks(&[Some("./one.sh"), Some("./two.sh")]);
    assert_eq!(check(&spec, "missing; turn; pass; missing", "Failed 1").prompts.len(), 1);
    check(&with_tasks(&[Some("nosuchtool")]), "missing", "Failed 0");
}
