//! Whole runs played against a made-up clock and quota, so that a night takes a millisecond.

mod last_active;
mod safeguards;
mod verdicts;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{QuotaReading, QuotaWindow, Source};
use perigee_base::{Code, Problem};
use perigee_checkpoints::{FileChange, FileChangeKind};

use super::*;
use crate::check::{CheckResult, CheckStatus};
use crate::fixtures::{check_result, spec};
use crate::proof::{Finding, Severity};
use crate::stuck::Footprint;
use crate::turn::{Delivery, Failure, TurnEnd};

const START: Timestamp = Timestamp::constant(1_798_200_000, 0);

struct Stage {
    spec: RunSpec,
    progress: Progress,
    now: Timestamp,
    inputs: BudgetInputs,
    /// Whether the quota is read anew at each gate.
    can_read_quota: bool,
    work: Work,
    standing: Standing,
    ending: Option<Ending>,
    prompts: Vec<String>,
    /// In seconds.
    waits: Vec<i64>,
}

/// Plays events such as `fail; turn; pass`. Gates and waits pass by themselves.
fn play(spec: &RunSpec, script: &str) -> Stage {
    let inputs = BudgetInputs { retry: Duration::from_secs(5), ..BudgetInputs::default() };
    let mut stage = Stage {
        spec: spec.clone(),
        progress: Progress::default(),
        now: START,
        inputs,
        can_read_quota: true,
        work: Work::default(),
        standing: Standing::default(),
        ending: None,
        prompts: Vec::new(),
        waits: Vec::new(),
    };
    stage.advance(Event::SetUp);
    stage.then(script);
    stage
}

/// `expected` is the outcome or the step that is next, and the iteration.
#[track_caller]
fn check(spec: &RunSpec, script: &str, expected: &str) -> Stage {
    let stage = play(spec, script);
    assert_eq!(stage.state(), expected, "{script}");
    stage
}

impl Stage {
    fn then(&mut self, script: &str) -> &mut Self {
        for words in script.split("; ") {
            assert_eq!(self.ending, None, "ended before {words:?}");
            let (word, rest) = words.split_once(' ').unwrap_or((words, ""));
            let text = || rest.to_owned();
            match word {
                "pass" => self.checked(Some(CheckStatus::Passed), rest),
                "fail" => self.checked(Some(CheckStatus::Failed), rest),
                "timeout" => self.checked(Some(CheckStatus::TimedOut), rest),
                "missing" => self.checked(Some(CheckStatus::NotFound), rest),
                "empty" => self.checked(Some(CheckStatus::NoTests), rest),
                "unchecked" => self.checked(None, rest),
                "yes" | "no" => self.advance(Event::GoOn(word == "yes")),
                "resumed" => self.advance(Event::TurnResumed),
                "turn" => self.turn(rest, None, 1),
                "idle" => self.turn(rest, None, 0),
                "quota" => self.turn("", Some(Failure::Quota(format!("Resets in {rest}."))), 0),
                "error" => self.turn("", Some(Failure::Error(text())), 0),
                "retried" => self.turn("", Some(Failure::RetriesSpent(text())), 0),
                "busy" => self.turn("", Some(Failure::Overloaded(text())), 0),
                "killed" => self.turn("", Some(Failure::Interrupted), 0),
                "lost" => self.turn("", Some(Failure::Lost), 0),
                "hung" => self.turn("", Some(Failure::Hung), 0),
                "denied" => {
                    let problem = Problem::new(Code::ToolsDenied, "Denied.", "Allow it.");
                    self.turn("", Some(Failure::Denied(problem)), rest.parse().unwrap());
                }
                "cheat" => {
                    self.work.findings.push(Finding::new(Severity::Tampering, rest, "deleted"))
                }
                "doubt" => {
                    self.work.findings.push(Finding::new(Severity::NeedsReview, rest, "edited"))
                }
                "as_before" => {
                    self.standing.fails_only_as_before = true;
                    self.checked(Some(CheckStatus::Failed), rest);
                }
                "reverted" => self.standing.has_changed = false,
                "closed" => self.advance(Event::ListChecked(Box::default())),
                "unclosed" => {
                    let failing = Some((rest.parse().unwrap(), check_result(CheckStatus::Failed)));
                    self.advance(Event::ListChecked(Box::new(ListCheck {
                        failing,
                        findings: Vec::new(),
                    })));
                }
                "restore" => self.work.findings.clear(),
                "tokens" => self.inputs.spending.tokens = rest.parse().unwrap(),
                "dollars" => self.inputs.spending.dollars = rest.parse().unwrap(),
                "unpriced" => self.inputs.spending.unpriced_tokens = rest.parse().unwrap(),
                "unmeasured" => self.inputs.latest_turn_is_unmeasured = true,
                "offline" => self.can_read_quota = false,
                "unloadable" => self.advance(Event::TurnEnded(TurnEnd::new(
                    None,
                    Some(Failure::Lost),
                    Vec::new(),
                ))),
                "note" => {
                    let id = self.inputs.notes.len() as i64 + 1;
                    self.inputs.notes.push(Note { id, text: text(), iteration: None });
                }
                "left" => self.left(rest),
                _ => panic!("unknown event {word}"),
            }
        }
        self
    }

    fn turn(&mut self, answer: &str, failure: Option<Failure>, files: usize) {
        assert_eq!(self.progress.step, Step::Turn);
        self.prompts.push(prompt::for_iteration("abc", &self.spec, &self.progress));
        self.progress.conversation.delivery = Delivery::Arrived;
        self.progress.conversation.id.get_or_insert(self.prompts.len().to_string());
        let (path, kind) = ("main.c".into(), FileChangeKind::Modified);
        let change =
            FileChange { path, kind, blob: None, added: None, removed: None, private: false };
        self.work = Work::new(vec![change; files], self.work.findings.clone());
        self.standing.has_changed |= files > 0;
        self.now += SignedDuration::from_mins(10);
        self.advance(Event::TurnEnded(TurnEnd::new(Some(answer), failure, Vec::new())));
    }

    fn checked(&mut self, status: Option<CheckStatus>, output: &str) {
        let result = |it| CheckResult { output: output.into(), ..check_result(it) };
        let checks = Vec::from_iter(status.map(result));
        let tasks_done = self.progress.tasks_done;
        let is_first = self.progress.step == Step::FirstCheck;
        let event = if is_first {
            Event::FirstChecked(checks)
        } else {
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            let footprint = runtime.block_on(Footprint::of(None, 0, &checks)).unwrap();
            let (standing, findings) = (self.standing, self.work.findings.clone());
            let work = Some(self.work.clone());
            Event::Checked(Box::new(Evidence { checks, standing, findings, work, footprint }))
        };
        self.advance(event);
        self.standing.fails_only_as_before = false;
        if is_first || tasks_done < self.progress.tasks_done {
            let was_green_at_start = status == Some(CheckStatus::Passed);
            self.standing = Standing { was_green_at_start, ..Standing::default() };
        }
    }

    /// Such as `gemini 19 2h, 3p 80 1h`: each pool, its percentage, and its reset from now.
    fn left(&mut self, pools: &str) {
        let window = |text: &str| {
            let [pool, left, reset] = text.split(' ').collect::<Vec<_>>()[..] else { panic!() };
            let window = QuotaWindow {
                id: format!("{pool}-5h"),
                span: None,
                remaining: Some(f64::from(left.parse::<f32>().unwrap() / 100.0)),
                amount: None,
                resets_at: Some(self.now + reset.parse::<SignedDuration>().unwrap()),
                disabled: false,
                read_at: self.now,
            };
            (pool.to_owned(), window)
        };
        self.inputs.reading =
            Some(QuotaReading::new(Source::Usage, self.now, pools.split(", ").map(window)));
    }

    /// Reads the same figures again. A window whose reset has passed is full.
    fn read_quota(&mut self) {
        if !self.can_read_quota {
            return;
        }
        let Some(reading) = &self.inputs.reading else {
            return;
        };
        let windows = reading.windows().map(|(pool, window)| {
            let mut window = QuotaWindow { read_at: self.now, ..window.clone() };
            if window.has_reset(self.now) {
                window.remaining = Some(1.0);
                window.resets_at = None;
            }
            (pool.id.clone(), window)
        });
        self.inputs.reading = Some(QuotaReading::new(Source::Usage, self.now, windows));
    }

    /// All that is decided must survive the store.
    fn advance(&mut self, mut event: Event) {
        for _ in 0..10_000 {
            self.ending = self.progress.advance(&self.spec, event, self.now);
            let saved = serde_json::to_string(&self.progress).unwrap();
            assert_eq!(serde_json::from_str::<Progress>(&saved).unwrap(), self.progress);
            self.read_quota();
            event = match &self.progress.step {
                _ if self.ending.is_some() => return,
                Step::BudgetCheck => Event::BudgetRead(self.inputs.clone()),
                Step::Wait(hold) => {
                    self.waits.push(hold.until.duration_since(self.now).as_secs());
                    self.now = hold.until;
                    Event::Waited
                }
                _ => return,
            };
        }
        panic!("the run waits for ever");
    }

    fn extend(&mut self, more: Option<u32>) -> &mut Self {
        self.progress.extend(more);
        self.ending = None;
        self
    }

    fn state(&self) -> String {
        let step = format!("{:?}", self.progress.step);
        let state = self.ending.as_ref().map_or(step, |end| format!("{:?}", end.outcome));
        format!("{state} {}", self.progress.iteration)
    }

    fn next_prompt(&self) -> String {
        prompt::for_iteration("abc", &self.spec, &self.progress)
    }
}

fn budget(budget: Budget) -> RunSpec {
    let budget = Budget { max_wait_seconds: 8 * 3600, ..budget };
    RunSpec { budget, model: Some("gemini-3-flash".into()), ..spec() }
}

fn reserve(percent: f64) -> RunSpec {
    budget(Budget { reserve: percent, ..Budget::default() })
}

#[test]
fn it_repeats_until_the_check_passes_or_the_iterations_are_used() {
    check(&spec(), "fail; turn; fail; turn; pass", "Passed 2");
    check(&spec(), "fail; turn DONE; timeout", "Turn 2");
    check(&spec(), "fail; turn DONE; empty", "Turn 2");
    let two = RunSpec { max_iterations: 2, ..spec() };
    check(&two, "fail; turn; fail; turn; fail", "MaxIterations 2");
    check(&two, "fail; turn; fail; turn; pass", "Passed 2");
}

#[test]
fn a_check_that_passes_already_is_put_to_the_user() {
    check(&spec(), "pass", "AskToGoOn 0");
    check(&spec(), "pass; no", "Passed 0");
    check(&spec(), "pass; yes; turn DONE; pass", "Passed 1");
    check(&RunSpec { if_passing: IfPassing::Stop, ..spec() }, "pass", "Passed 0");
    check(&RunSpec { if_passing: IfPassing::GoOn, ..spec() }, "pass", "Turn 1");
}

#[test]
fn a_turn_cut_short_is_no_success_when_the_check_passed_all_along() {
    check(&spec(), "pass; yes; quota 1h; pass", "OverBudget 1");
    check(&spec(), "pass; yes; hung; pass", "Turn 2");
    check(&spec(), "pass; yes; turn BLOCKED: no key; pass", "Blocked 1");
    check(&spec(), "fail; quota 1h; pass", "Passed 1");
}

#[test]
fn done_needs_the_word_and_any_check() {
    let done = RunSpec { until: Until::Done, ..spec() };
    let unchecked = RunSpec { checks: Vec::new(), ..done.clone() };
    check(&unchecked, "unchecked; turn; unchecked; turn DONE; unchecked", "Passed 2");
    check(&done, "pass; turn; pass; turn DONE; fail; turn DONE; pass", "Passed 3");
}

#[test]
fn a_missing_check_ends_the_run_only_before_the_agent_has_touched_anything() {
    check(&spec(), "missing", "Failed 0");
    check(&spec(), "fail; turn; missing", "Turn 2");
}

#[test]
fn a_turn_that_resumes_uses_no_iteration() {
    check(&spec(), "fail; turn; resumed; turn; pass", "Passed 1");
}

#[test]
fn errors_and_overloads_are_retried_with_back_off_in_the_same_iteration_until_they_persist() {
    check(&spec(), "fail; retried; fail", "Failed 1");
    assert_eq!(
        check(&spec(), "fail; error; fail; error; fail; error; fail", "Failed 1").waits,
        [5, 10]
    );
    check(&spec(), "fail; error; fail; error; fail; turn; fail; error; fail", "Turn 2");
    let mut stage = check(&spec(), &format!("fail{}", "; busy; fail".repeat(15)), "Turn 1");
    assert_eq!(stage.waits[5..9], [160, 320, 600, 600]);
    assert!(stage.next_prompt().starts_with("[Perigee abc/1.15] Iteration 1 of 10"));
    assert_eq!(stage.then("busy; fail").state(), "Failed 1");
}

#[test]
fn a_turn_that_died_with_its_run_goes_on_at_once_and_a_lost_conversation_in_a_new_one() {
    let stage = check(&spec(), "fail; turn I tried A; fail; killed; fail", "Turn 2");
    assert!(stage.waits.is_empty() && stage.next_prompt().contains("cut short"));
    assert!(!stage.next_prompt().contains("I tried A"));
    let stage = check(&spec(), "fail; turn I tried A; fail; lost; fail", "Turn 2");
    assert!(stage.progress.conversation.is_new() && stage.next_prompt().contains("I tried A"));
}

#[test]
fn tampering_is_told_once_and_never_passes() {
    let mut stage = check(&spec(), "fail; cheat test.c; turn; pass", "Turn 2");
    assert!(stage.next_prompt().contains("- test.c: deleted"));
    assert_eq!(stage.then("turn; pass").state(), "Tampered 2");
    check(&spec(), "fail; cheat test.c; turn; pass; restore; turn; pass", "Passed 2");
    check(
        &spec(),
        "fail; cheat a; turn; pass; restore; turn; fail; cheat a; turn; pass",
        "Tampered 3",
    );
    check(&RunSpec { max_iterations: 1, ..spec() }, "fail; cheat a; turn; pass", "Tampered 1");
    // It never got to read what it was told.
    check(&spec(), "fail; cheat a; turn; pass; error; pass; restore; turn; pass", "Passed 2");
    check(&spec(), "fail; cheat a; killed; pass; turn; pass", "Turn 2");
}

#[test]
fn a_stuck_run_gets_one_fresh_conversation_with_what_was_tried() {
    let same = "turn I tried A; fail expected 1 but got 2";
    let script = format!("fail; {same}; {same}; {same}");
    let mut stage = check(&spec(), &script, "Turn 4");
    assert!(stage.progress.conversation.is_new());
    assert!(
        stage
            .next_prompt()
            .contains("- Iteration 3. Changed main.c. The check failed. The agent said: I tried A")
    );
    assert_eq!(stage.then(same).state(), "Stuck 4");
    check(&spec(), &format!("{script}; turn; fail expected 5 but got 6"), "Turn 5");
}

#[test]
fn blocked_is_the_agents_word_or_denied_tools_with_the_work_undone() {
    let stage = check(&spec(), "fail; turn BLOCKED: the key is missing; fail", "Blocked 1");
    assert_eq!(stage.ending.unwrap().message, "The agent is blocked: the key is missing");
    check(&spec(), "fail; denied 0; fail", "Blocked 1");
    check(&spec(), "fail; denied 1; fail; denied 1; pass", "Passed 2");
}

#[test]
fn the_reserve_is_held_until_the_reset_if_that_comes_in_time() {
    assert_eq!(check(&reserve(20.0), "left gemini 20 2h; fail", "Turn 1").waits, [7202]);
    assert!(check(&reserve(20.0), "left gemini 21 2h, 3p 0 9h; fail", "Turn 1").waits.is_empty());
    check(&reserve(20.0), "left gemini 19 8h1m; fail", "OverBudget 0");
    check(
        &reserve(20.0),
        "left gemini 50 99h; fail; turn; left gemini 5 99h; fail",
        "OverBudget 1",
    );
    check(&reserve(0.0), "left gemini 0 99h; fail", "OverBudget 0");
}

#[test]
fn with_the_model_unknown_any_pool_holds_a_reserve_until_one_is_seen_in_use() {
    let unknown = |percent| RunSpec { model: None, ..reserve(percent) };
    check(&unknown(20.0), "left gemini 90 1h, 3p 5 99h; fail", "OverBudget 0");
    check(&unknown(0.0), "left gemini 90 1h, 3p 0 99h; fail", "Turn 1");
    let mut stage = play(&unknown(20.0), "left gemini 90 1h, 3p 5 99h");
    stage.inputs.seen_model = Some("Gemini 3 Flash".into());
    assert_eq!(stage.then("fail").state(), "Turn 1");
}

#[test]
fn a_quota_error_is_waited_out_in_the_same_iteration() {
    let one = RunSpec { max_iterations: 1, ..reserve(0.0) };
    assert_eq!(check(&one, "fail; quota 2h26m13s; fail; turn; pass", "Passed 1").waits, [8775]);
    assert_eq!(check(&one, "fail; quota ?; left gemini 0 1h; fail", "Turn 1").waits, [3602]);
    check(&one, "fail; quota ?; fail", "OverBudget 1");
    check(&one, "fail; quota 5h; fail; quota 5h; fail", "OverBudget 1");
    let script = format!("fail{}", "; quota 0s; fail".repeat(4));
    assert_eq!(check(&one, &script, "Turn 1").waits, [2, 5, 10, 20]);

    let mut stage = check(&one, "fail; quota 167h; fail", "OverBudget 1");
    assert!(stage.progress.can_go_on(&one));
    assert_eq!(stage.extend(None).then("fail; turn; pass").state(), "Passed 1");
}

#[test]
fn the_fallback_model_takes_over_in_a_new_conversation_and_gives_way_again() {
    let spec = RunSpec { fallback_model: Some("claude-sonnet".into()), ..reserve(10.0) };
    let plenty = "left gemini 90 999h, 3p 90 999h";
    let script = format!("{plenty}; fail; turn I tried A; fail; quota 3h; fail");
    let mut stage = check(&spec, &script, "Turn 2");
    assert_eq!((stage.progress.model(&spec), stage.waits.len()), (Some("claude-sonnet"), 0));
    assert!(stage.progress.conversation.is_new() && stage.next_prompt().contains("I tried A"));
    stage.then("quota 99h; fail");
    assert_eq!(
        (stage.progress.model(&spec), &stage.waits[..]),
        (Some("gemini-3-flash"), &[10_202][..])
    );

    check(&spec, "left gemini 5 99h, 3p 5 99h; fail", "OverBudget 0");
    let script = format!("{plenty}; fail{}", "; quota 0s; fail".repeat(4));
    assert_eq!(check(&spec, &script, "Turn 1").waits, [5, 20]);
}

#[test]
fn limits_on_time_and_tokens_end_the_run_and_start_anew_with_it() {
    let time = budget(Budget { max_seconds: Some(15 * 60), ..Budget::default() });
    let mut stage = check(&time, "fail; turn; fail; turn; fail", "OverBudget 2");
    assert_eq!(stage.extend(None).then("fail; turn; fail").state(), "Turn 4");
    assert!(check(&time, "fail; quota 1h; fail", "OverBudget 1").waits.is_empty());

    let tokens = budget(Budget { max_tokens: Some(1000), ..Budget::default() });
    let mut stage =
        check(&tokens, "fail; turn; tokens 999; fail; turn; tokens 1000; fail", "OverBudget 2");
    assert_eq!(stage.extend(None).then("fail; turn; tokens 1999; fail").state(), "Turn 4");
    check(&tokens, "fail; turn; unmeasured; fail", "OverBudget 1");
}

#[test]
fn an_extension_counts_from_where_the_run_ended() {
    let mut stage =
        check(&RunSpec { max_iterations: 1, ..spec() }, "fail; turn; fail", "MaxIterations 1");
    assert!(!stage.progress.can_go_on(&stage.spec));
    assert_eq!(
        stage.extend(Some(2)).then("fail; turn; fail; turn; fail").state(),
        "MaxIterations 3"
    );
}

#[test]
fn a_note_joins_the_next_prompt_that_is_heard_and_each_new_conversation() {
    let stage =
        play(&spec(), "fail; turn; note Use tabs; fail; error; fail; turn; fail; lost; fail; turn");
    let told: Vec<_> = stage.prompts.iter().map(|prompt| prompt.contains("Use tabs")).collect();
    assert_eq!(told, [false, true, true, false, true]);
}

#[test]
fn quota_used_is_known_only_from_a_reading_after_the_turn_in_the_same_cycle() {
    let used = |after: &str, read_late: bool| {
        let mut stage = play(&spec(), "left gemini 50 2h, 3p 100 5h; fail; turn");
        let ended = stage.now + SignedDuration::from_secs((!read_late).into());
        stage.left(after);
        let uses =
            QuotaUse::between(&stage.progress.budget_state.levels, &stage.inputs.reading?, ended)?;
        Some(uses.iter().map(|it| format!("{} {:.2}", it.window, it.used)).collect::<Vec<_>>())
    };
    assert_eq!(used("gemini 47 1h50m, 3p 100 5h", true).unwrap(), ["gemini-5h 0.03"]);
    assert_eq!(used("gemini 47 1h50m, 3p 100 5h", false), None);
    assert_eq!(used("gemini 45 5h, 3p 100 5h", true), None);
}
