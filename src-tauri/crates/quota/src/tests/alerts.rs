use super::*;

impl Scene {
    fn alerts(&self, minute: i64, threshold: f64) -> Vec<String> {
        let due = crate::alerts::take(&self.store, &self.status(minute), threshold, &clock(minute));
        due.unwrap().iter().map(|alert| format!("{}. {}", alert.title, alert.body)).collect()
    }
}

/// Rows are the minute, the 5-hour window's fraction and reset, and the titles then due.
#[track_caller]
fn check(rows: &[(i64, f64, i64, &str)]) {
    let scene = Scene::new();
    for &(minute, left, reset, expected) in rows {
        let alerts =
            scene.record(usage(minute, &[("gemini-5h", left, reset)])).alerts(minute, 20.0);
        let titles: Vec<_> = alerts.iter().filter_map(|alert| alert.split('.').next()).collect();
        assert_eq!(titles.join(", ").replace("Gemini quota ", ""), expected, "at minute {minute}");
    }
}

#[test]
fn low_and_back_are_told_once_in_each_cycle() {
    check(&[
        (0, 0.21, 10, ""),
        (1, f64::from(0.2_f32), 10, "is low"),
        (2, 0.205, 10, ""),
        (3, 0.1, 10, ""),
        (4, 0.0, 10, ""),
        (11, 1.0, 311, "is back"),
        (12, 1.0, 312, ""),
        (300, 0.0, 320, "is used up"),
    ]);
}

#[test]
fn running_out_is_told_once_in_each_cycle_and_never_after_low() {
    check(&[
        (0, 0.9, 280, ""),
        (20, 0.7, 280, "will run out before the reset"),
        (100, 0.7, 280, ""),
        (130, 0.3, 280, ""),
        (140, 0.15, 280, "is low"),
        (290, 1.0, 590, "is back"),
        (320, 0.6, 600, "will run out before the reset"),
    ]);
    check(&[(0, 0.9, 280, ""), (20, 0.1, 280, "is low"), (21, 0.09, 280, "")]);
}

#[test]
fn a_pool_is_back_only_when_its_last_empty_window_is() {
    let scene = Scene::new();
    let both = |minute, hours, week| {
        scene.record(usage(minute, &[("3p-5h", hours, minute + 5), ("3p-weekly", week, DAY)]));
        scene.alerts(minute, 20.0)
    };
    assert_eq!(both(0, 0.0, 0.0).len(), 1);
    assert_eq!((scene.alerts(9, 20.0), both(10, 1.0, 0.0)), (vec![], vec![]));
    let back = "Claude and GPT quota should be back. Its reset time has passed. It could not be read since.";
    assert_eq!(scene.alerts(DAY + 3, 20.0), [back]);
    scene.record(usage(DAY + 4, &[("3p-weekly", 1.0, 8 * DAY)]));
    assert_eq!(scene.alerts(DAY + 4, 20.0), [""; 0]);
}

#[test]
fn nothing_is_told_of_an_old_reading_or_with_warnings_off() {
    let scene = Scene::new();
    scene.record(usage(0, &[("gemini-weekly", 0.3, DAY)]));
    assert_eq!((scene.alerts(0, -1.0), scene.alerts(2 * HOUR, 50.0)), (vec![], vec![]));
    let low = "Gemini quota is low. Gemini, week: 30% left, resets tomorrow at 09:00";
    assert_eq!(scene.alerts(1, 50.0), [low]);
    assert_eq!(scene.alerts(2, 20.0), [""; 0], "a lower threshold brings no quota back");
}

#[test]
fn accounts_are_told_apart_and_learning_an_email_repeats_nothing() {
    let scene = Scene::new();
    assert_eq!(scene.record(usage(0, &[("3p-5h", 0.1, 60)])).alerts(0, 20.0).len(), 1);
    scene.record(of("a@x", usage(1, &[("3p-5h", 0.1, 60)])));
    scene.record(of("b@x", reading(Source::Summary, Client::App, 1, &[("3p-5h", 0.0, 90)])));
    let empty =
        "Claude and GPT quota is used up. Claude and GPT, 5 hours: empty, back at 10:30 (b@x)";
    assert_eq!(scene.alerts(1, 20.0), [empty]);
}
