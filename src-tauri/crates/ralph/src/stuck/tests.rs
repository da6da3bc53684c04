use perigee_checkpoints::fixtures::{Files, Watched};
use perigee_checkpoints::{Author, ToolRun};

use super::*;
use crate::check::CheckStatus;
use crate::fixtures::check_result;

fn failing(output: &str) -> CheckResult {
    CheckResult { output: output.into(), ..check_result(CheckStatus::Failed) }
}

/// After each iteration, which writes some files and fails with some output.
async fn verdicts(iterations: &[(Files<'_>, &str)]) -> Vec<Option<Stuck>> {
    let mut project = Watched::new(&[("a.py", "x = 0\n")]).await;
    let (mut trail, mut all) = (Trail::default(), Vec::new());
    for (files, output) in iterations {
        project.turn(files).await;
        let check = failing(output);
        let footprint = Footprint::of(
            Some(&project.checkpoints),
            project.iterations,
            std::slice::from_ref(&check),
        );
        trail.push(footprint.await.unwrap());
        all.push(trail.stuck());
    }
    all
}

const SAME: &str = "FAIL test_sum: expected 3, got 2";

#[tokio::test]
async fn three_iterations_that_change_nothing_but_logs_are_stuck() {
    let all = verdicts(&[(&[], "1"), (&[("run.log", "a")], "2"), (&[("run.log", "b")], "3")]).await;
    assert_eq!(all, [None, None, Some(Stuck::NoChange)]);
}

#[tokio::test]
async fn taking_an_attempt_back_is_fine_and_making_it_again_is_not() {
    let (one, zero): (Files, Files) = (&[("a.py", "x = 1\n")], &[("a.py", "x = 0\n")]);
    let all = verdicts(&[(one, "got 1"), (zero, "got 0"), (one, "got 1")]).await;
    assert_eq!(all, [None, None, Some(Stuck::BackAndForth)]);
    let all = verdicts(&[(one, "got 1"), (zero, "got 0"), (&[("a.py", "x = 2\n")], "got 2")]).await;
    assert_eq!(all, [None; 3]);
}

#[tokio::test]
async fn picking_at_one_line_with_the_same_failure_is_stuck() {
    let [a, b, c] = ["x = 1\n", "x = 2\n", "x = 3\n"].map(|text| [("a.py", text)]);
    let all = verdicts(&[(&a, SAME), (&b, SAME), (&c, SAME)]).await;
    assert_eq!(all, [None, None, Some(Stuck::SameFailure)]);
    assert_eq!(verdicts(&[(&a, "3 failed"), (&b, "2 failed"), (&c, "1 failed")]).await, [None; 3]);
}

#[tokio::test]
async fn real_new_code_is_progress_while_the_check_fails_as_before() {
    let text = "import a\ndef f():\n  b()\n  c()\n  return d\n";
    let [a, b, c] = ["b.py", "c.py", "d.py"].map(|name| [(name, text)]);
    assert_eq!(verdicts(&[(&a, SAME), (&b, SAME), (&c, SAME)]).await, [None; 3]);
}

#[tokio::test]
async fn rewriting_the_projects_own_code_is_progress() {
    let (old, new) = ("a(old)\nb(old)\nc(old)\nd(old)\ne(old)\n", "a()\nb()\nc()\nd()\ne()\n");
    let mut project = Watched::new(&[("a.py", old)]).await;
    project.turn(&[("a.py", new)]).await;
    let spans = project.checkpoints.spans().unwrap();
    assert!(WorkDigest::of(&project.checkpoints, &spans, 1).await.unwrap().unwrap().is_substantial);
}

#[tokio::test]
async fn a_file_that_the_check_writes_too_is_work_only_if_a_tool_named_it() {
    let project = Watched::new(&[]).await;
    let checkpoints = &project.checkpoints;
    checkpoints.begin(0, Author::Check).await.unwrap();
    project.edit(&[("page.css", "0")]);
    checkpoints.end().await.unwrap();
    for (iteration, files) in [(1, None), (2, Some(vec!["page.css".into()]))] {
        checkpoints.begin(iteration, Author::Agent).await.unwrap();
        let (started_at, is_named) = (jiff::Timestamp::now(), files.is_some());
        let tool = ToolRun { id: "1".into(), started_at, ended_at: None, files };
        checkpoints.record_tools(&[tool]).unwrap();
        project.edit(&[("page.css", &iteration.to_string())]);
        checkpoints.end().await.unwrap();
        let work = WorkDigest::of(checkpoints, &checkpoints.spans().unwrap(), iteration)
            .await
            .unwrap()
            .unwrap();
        assert_eq!(work.change != 0, is_named);
    }
}

#[test]
fn timings_and_temporary_paths_do_not_make_another_failure() {
    let same = |a, b| FailureDigest::of(&failing(a)) == FailureDigest::of(&failing(b));
    for (a, b) in [
        ("=== 1 failed in 0.12s ===", "== 1 failed in 10.5s =="),
        ("no /tmp/pytest-of-me/pytest-3/x0/a.txt", "no /tmp/pytest-of-me/pytest-14/x1/a.txt"),
        ("2026-12-25T10:00:01Z boom at 0x7ffd1234", "2026-12-26T11:30:59Z boom at 0x7ffe9999"),
        ("a failed (3 ms)\nb failed", "b failed\na failed (41 ms)"),
        ("error at src/cart.rs:10:5", "error at src/cart.rs:14:9"),
    ] {
        assert!(same(a, b), "{a}");
    }
    for (a, b) in [("got 1", "got 2"), ("2 failed", "1 failed"), ("a_test.go:7", "a_test.go:9")] {
        assert!(!same(a, b), "{a}");
    }
}
