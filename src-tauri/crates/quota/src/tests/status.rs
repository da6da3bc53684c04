use super::*;

/// Rows are the minute, the fraction left and the minute of the reset.
#[track_caller]
fn check(window: &str, rows: &[(i64, f64, i64)], now: i64, expected: &str) {
    let scene = Scene::new();
    for &(minute, left, reset) in rows {
        scene.record(usage(minute, &[(window, left, reset)]));
    }
    assert_eq!(scene.sentences(now), [expected]);
}

#[test]
fn recent_use_tells_when_a_window_runs_out() {
    let week = [(-DAY, 0.55, 5 * DAY), (0, 0.41, 5 * DAY)];
    check("gemini-weekly", &week, 0, "Gemini, week: 41% left, runs out Thursday");
    let hours = [(0, 0.9, 280), (30, 0.6, 280)];
    check("3p-5h", &hours, 30, "Claude and GPT, 5 hours: 60% left, runs out at 10:30");
    let slow = [(0, 0.9, 280), (30, 0.89, 280)];
    check("gemini-5h", &slow, 30, "Gemini, 5 hours: 89% left, lasts until its reset at 13:40");
}

#[test]
fn a_burst_that_is_over_no_longer_counts() {
    let rows = [(0, 0.9, 280), (20, 0.3, 280), (90, 0.3, 280)];
    check("gemini-5h", &rows, 90, "Gemini, 5 hours: 30% left, lasts until its reset at 13:40");
}

#[test]
fn too_little_data_gives_no_forecast_unless_the_use_is_heavy() {
    check("gemini-5h", &[(0, 0.5, 200)], 0, "Gemini, 5 hours: 50% left, resets at 12:20");
    let brief = [(0, 0.6, 200), (5, 0.5, 200)];
    check("gemini-5h", &brief, 5, "Gemini, 5 hours: 50% left, resets at 12:20");
    let morning = [(0, 0.9, 4 * DAY), (120, 0.8, 4 * DAY)];
    check("gemini-weekly", &morning, 120, "Gemini, week: 80% left, resets Friday");
    let heavy = [(0, 0.9, 4 * DAY), (120, 0.6, 4 * DAY)];
    check("gemini-weekly", &heavy, 120, "Gemini, week: 60% left, runs out at 15:00");
}

#[test]
fn a_new_cycle_counts_from_its_own_start() {
    let expected = "Gemini, 5 hours: 70% left, runs out at 12:20";
    check("gemini-5h", &[(0, 0.1, 60), (130, 0.7, 400)], 130, expected);
    check("gemini-5h", &[(0, 1.0, 300), (90, 1.0, 390), (130, 0.7, 400)], 130, expected);
}

#[test]
fn what_came_before_a_top_up_is_left_out() {
    let rows = [(0, 0.9, 280), (20, 0.1, 280), (25, 0.8, 280)];
    check("gemini-5h", &rows, 25, "Gemini, 5 hours: 80% left, resets at 13:40");
}

#[test]
fn a_sentence_never_rounds_to_full_or_empty_and_shows_its_age() {
    check("gemini-5h", &[(0, 1.0, 300)], 0, "Gemini, 5 hours: 100% left");
    check("gemini-5h", &[(0, 0.997, 60)], 0, "Gemini, 5 hours: 99% left, resets at 10:00");
    check(
        "new-daily",
        &[(0, 0.004, 9 * DAY)],
        0,
        "new, daily: under 1% left, resets on 14 January",
    );
    let empty = "Gemini, week: empty, back tomorrow at 01:00 (read 3 hours ago)";
    check("gemini-weekly", &[(0, 0.0, 16 * HOUR)], 3 * HOUR, empty);
    check("gemini-5h", &[(0, 0.0, 10)], 11, "Gemini, 5 hours: unknown since its reset, 0% before");
}

#[test]
fn days_and_hours_are_local() {
    let zone = TimeZone::fixed(jiff::tz::offset(-10));
    assert_eq!(Clock { now: at(0), zone }.when(at(2 * HOUR)), "tomorrow at 01:00");
}

#[test]
fn the_gauge_follows_the_pool_being_spent() {
    let scene = Scene::new();
    let gauge = |minute, gemini, third_party| {
        let windows = [("gemini-weekly", gemini, 5 * DAY), ("3p-weekly", third_party, 5 * DAY)];
        let gauge = scene.record(usage(minute, &windows)).status(minute).gauge.unwrap();
        (gauge.pool, gauge.remaining)
    };
    assert_eq!(gauge(0, 0.9, 0.1), ("3p".into(), 0.1));
    assert_eq!(gauge(10, 0.9, 0.0), ("3p".into(), 0.0));
    assert_eq!(gauge(20, 0.8, 0.0), ("3p".into(), 0.0));
    assert_eq!(gauge(DAY, 0.7, 0.0), ("gemini".into(), 0.7));
}

#[test]
fn the_gauge_is_stale_when_old_or_past_a_reset_and_absent_when_unknown() {
    let scene = Scene::new();
    assert_eq!(scene.status(0).problem.unwrap().message, "The quota has not been read yet.");
    scene.record(usage(0, &[("gemini-5h", 0.1, 40), ("gemini-weekly", 0.6, DAY)]));
    let gauge = |minute| scene.status(minute).gauge.map(|gauge| (gauge.remaining, gauge.stale));
    assert_eq!(
        [gauge(35), gauge(41), gauge(2 * DAY)],
        [Some((0.1, false)), Some((0.6, true)), None]
    );
    scene.record(usage(60, &[("gemini-weekly", 0.6, DAY)]));
    assert_eq!([gauge(100), gauge(110)], [Some((0.6, false)), Some((0.6, true))]);
}
