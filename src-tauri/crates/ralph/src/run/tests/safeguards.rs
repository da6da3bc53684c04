//! The reserve's need for a fresh reading, limits on cost, overruns, retries and the clock.

use super::*;

fn cost_limit(dollars: f64) -> RunSpec {
    budget(Budget { max_cost: Some(dollars), ..Budget::default() })
}

fn message(stage: &Stage) -> &str {
    &stage.ending.as_ref().unwrap().message
}

#[test]
fn a_reserve_with_no_reading_is_tried_again_and_then_ends_the_run() {
    let stage = check(&reserve(20.0), "fail", "OverBudget 0");
    assert_eq!(stage.waits, [5, 10, 20, 40, 80, 160, 320, 600]);
    assert!(message(&stage).contains("without a fresh reading"));

    let mut impatient = reserve(20.0);
    impatient.budget.max_wait_seconds = 12;
    assert_eq!(check(&impatient, "fail", "OverBudget 0").waits, [5, 7]);
    check(&reserve(0.0), "fail", "Turn 1");
}

#[test]
fn a_reading_that_is_old_or_from_the_future_or_of_another_pool_keeps_no_reserve() {
    for (minutes_later, expected) in [(9, "Turn 1"), (11, "OverBudget 0"), (-4320, "OverBudget 0")]
    {
        let mut stage = play(&reserve(20.0), "left gemini 90 99h; offline");
        stage.now += SignedDuration::from_mins(minutes_later);
        assert_eq!(stage.then("fail").state(), expected, "{minutes_later}");
    }
    let mut stage = play(&reserve(20.0), "left gemini 90 99h; offline");
    stage.now -= SignedDuration::from_mins(1);
    assert!(!stage.then("fail").waits.is_empty());
    check(&reserve(20.0), "left 3p 90 99h; fail", "OverBudget 0");
}

#[test]
fn a_reading_from_before_the_last_turn_keeps_no_reserve() {
    let mut stage = check(&reserve(20.0), "left gemini 90 99h; fail; offline", "Turn 1");
    assert_eq!(stage.then("turn; fail").state(), "OverBudget 1");
    stage.can_read_quota = true;
    assert_eq!(stage.extend(None).then("fail").state(), "Turn 2");
}

#[test]
fn the_cost_limit_ends_the_run_and_starts_anew_with_it() {
    let script = "fail; turn; dollars 9.99; fail; turn; dollars 10.5; fail";
    let mut stage = check(&cost_limit(10.0), script, "OverBudget 2");
    assert_eq!(message(&stage), "The run has spent about $10.50, and its cost limit is $10.00.");
    assert_eq!(stage.extend(None).then("fail; turn; dollars 20; fail a").state(), "Turn 4");
    assert_eq!(stage.then("turn; dollars 20.5; fail b").state(), "OverBudget 4");
}

#[test]
fn tokens_with_no_price_count_towards_the_cost_limit() {
    check(&cost_limit(10.0), "fail; turn; unpriced 2499999; fail", "Turn 2");
    let stage = check(&cost_limit(10.0), "fail; turn; unpriced 2500000; fail", "OverBudget 1");
    assert!(message(&stage).contains("Tokens are limited instead"));
    check(&cost_limit(10.0), "fail; turn; dollars 9; unpriced 250000; fail", "OverBudget 1");
}

#[test]
fn a_finished_turn_that_was_not_measured_ends_a_limited_run_unless_it_passes() {
    let spec = cost_limit(10.0);
    check(&spec, "fail; unmeasured; turn; pass", "Passed 1");
    check(&spec, "fail; unmeasured; busy; fail", "Turn 1");
    let mut stage = check(&spec, "fail; turn; fail; unmeasured; turn; fail", "OverBudget 2");
    assert!(message(&stage).contains("cannot be measured"));
    assert_eq!(stage.extend(None).then("fail; turn; fail").state(), "OverBudget 3");
}

#[test]
fn a_turn_may_overrun_a_limit_by_a_tenth_and_a_time_limit_by_ten_seconds() {
    let budget_state = play(&spec(), "fail").progress.budget_state;
    let is_overrun = |budget: &Budget, spending, seconds| {
        budget_state.overrun(budget, spending, START + SignedDuration::from_secs(seconds)).is_some()
    };
    for (limit, stopped_at) in [(10, 20), (3600, 3960)] {
        let budget = Budget { max_seconds: Some(limit), ..Budget::default() };
        assert!(!is_overrun(&budget, Spending::default(), stopped_at - 1));
        assert!(is_overrun(&budget, Spending::default(), stopped_at));
    }
    let budget = Budget { max_tokens: Some(1000), max_cost: Some(2.0), ..Budget::default() };
    let spending = |tokens, dollars| Spending { tokens, dollars, unpriced_tokens: 0 };
    assert!(!is_overrun(&budget, spending(1099, 2.19), 0));
    assert!(is_overrun(&budget, spending(1100, 0.0), 0));
    assert!(is_overrun(&budget, spending(0, 2.21), 0));
}

#[test]
fn overloads_and_errors_are_counted_and_backed_off_from_apart() {
    let stage = check(&spec(), "fail; busy; fail; busy; fail; error; fail; busy; fail", "Turn 1");
    assert_eq!(stage.waits, [5, 10, 5, 20]);
    check(&spec(), &format!("fail{}", "; busy; fail; error; fail".repeat(3)), "Failed 1");
}

#[test]
fn a_conversation_that_is_lost_at_each_wait_is_no_error_and_lengthens_no_wait() {
    let script = format!("fail{}", "; busy; fail; unloadable; fail".repeat(4));
    assert_eq!(check(&spec(), &script, "Turn 1").waits, [5, 10, 20, 40]);
    check(&reserve(0.0), "fail; quota 5h; fail; unloadable; fail; quota 5h; fail", "OverBudget 1");
}

#[test]
fn a_clock_that_is_set_back_lengthens_neither_a_wait_nor_the_time_limit() {
    let (minute, day) = (Duration::from_secs(60), SignedDuration::from_hours(24));
    let mut progress = play(&spec(), "fail").progress;
    progress.step = Step::Wait(Hold { until: START + minute * 10, why: String::new() });
    assert!(!progress.note_time(START, Duration::ZERO));
    // The machine slept for a minute, which counts.
    assert!(!progress.note_time(START + minute, Duration::ZERO));

    let now = START + minute * 2 - day;
    assert!(progress.note_time(now, minute));
    assert_eq!(progress.step, Step::Wait(Hold { until: now + minute * 8, why: String::new() }));
    let budget = Budget { max_seconds: Some(100), ..Budget::default() };
    assert!(progress.budget_state.overrun(&budget, Spending::default(), now).is_some());
}
