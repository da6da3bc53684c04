use perigee_base::{Code, Problem};

use super::*;
use crate::schedule::{Attempts, RefreshInputs, RefreshReason};

/// What the sources answer, and who asks, in a day that is played minute by minute.
#[derive(Clone, Copy)]
struct Day {
    server: Option<Source>,
    agy: Result<(), Code>,
    occasion: RefreshReason,
    busy: bool,
    agy_busy: bool,
    ask_agy_in_background: bool,
    reset: i64,
}

const IDLE: Day = Day {
    server: None,
    agy: Ok(()),
    occasion: RefreshReason::Tick,
    busy: false,
    agy_busy: false,
    ask_agy_in_background: true,
    reset: 7 * DAY,
};

impl Day {
    /// The minutes at which the servers were asked, and those at which `agy` was.
    fn play(self, minutes: i64) -> (Vec<i64>, Vec<i64>) {
        let (mut current, mut attempts) = (LatestReadings::default(), Attempts::default());
        let (mut servers, mut agy) = (Vec::new(), Vec::new());
        let failed = |code| Problem::new(code, "", "");
        for minute in 0..minutes {
            let now = at(minute);
            let reset = if minute < self.reset { self.reset } else { 9 * DAY };
            if attempts.servers_are_due(&self.situation(&current, now)) {
                servers.push(minute);
                attempts.servers.begin(now);
                attempts.servers.end(&self.server.ok_or(failed(Code::QuotaUnknown)));
                if let Some(source) = self.server {
                    let id = if source.is_complete() { "gemini-weekly" } else { "gemini" };
                    current.add(reading(source, Client::App, minute, &[(id, 0.5, reset)]), now);
                }
            }
            if attempts.usage_is_due(&self.situation(&current, now)) {
                agy.push(minute);
                attempts.usage.begin(now);
                attempts.usage.end(&self.agy.map_err(failed));
                if self.agy.is_ok() {
                    current.add(
                        usage(
                            minute,
                            &[(
                                "gemini-weekly",
                                0.5,
                                reset + DAY * i64::from(self.server.is_some()),
                            )],
                        ),
                        now,
                    );
                }
            }
        }
        (servers, agy)
    }

    fn situation(self, current: &LatestReadings, now: Timestamp) -> RefreshInputs<'_> {
        let Self { occasion, busy, agy_busy, ask_agy_in_background, .. } = self;
        RefreshInputs { occasion, now, current, busy, agy_busy, ask_agy_in_background }
    }
}

#[test]
fn a_server_is_asked_often_while_the_agent_works_and_makes_agy_needless() {
    let idle = Day { server: Some(Source::Summary), ..IDLE };
    assert_eq!(idle.play(35), (vec![0, 10, 20, 30], vec![]));
    assert_eq!(Day { busy: true, ..idle }.play(4), (vec![0, 1, 2, 3], vec![]));
}

#[test]
fn agy_is_asked_rarely_when_no_server_tells_every_window_of_its_account() {
    assert_eq!(IDLE.play(70).1, [0, 30, 60]);
    assert_eq!(Day { busy: true, ..IDLE }.play(12).1, [0, 5, 10]);
    assert_eq!(Day { server: Some(Source::UserStatus), ..IDLE }.play(40).1, [0, 30]);
    let other_account = Day { server: Some(Source::Summary), busy: true, agy_busy: true, ..IDLE };
    assert_eq!(other_account.play(7).1, [0, 5]);
}

#[test]
fn a_reset_is_read_at_once_and_once() {
    assert_eq!(
        Day { server: Some(Source::Summary), reset: 13, ..IDLE }.play(25).0,
        [0, 10, 13, 23]
    );
    assert_eq!(Day { reset: 13, ..IDLE }.play(45).1, [0, 13, 43]);
}

#[test]
fn failures_are_backed_off_from_and_a_login_until_agy_is_seen_at_work() {
    assert_eq!(IDLE.play(40).0, [0, 1, 2, 3, 5, 9, 17, 27, 37]);
    let hook = Day { occasion: RefreshReason::Hook, busy: true, ..IDLE };
    let failing = Day { agy: Err(Code::AgyFailed), ..hook };
    assert_eq!(failing.play(400).1, [0, 5, 15, 35, 75, 155, 275, 395]);
    let signed_out = Day { agy: Err(Code::SignedOut), ..hook };
    assert_eq!(signed_out.play(2 * DAY).1, [0]);
    assert_eq!(Day { agy_busy: true, ..signed_out }.play(400).1, [0, 30, 90, 210]);
}

#[test]
fn a_hook_or_a_look_asks_only_for_what_is_stale_and_the_user_always_may() {
    for occasion in [RefreshReason::Hook, RefreshReason::Shown] {
        assert_eq!(Day { occasion, ..IDLE }.play(23), (vec![0, 11, 22], vec![0, 11, 22]));
    }
    let asked = Day { occasion: RefreshReason::Asked, agy: Err(Code::SignedOut), ..IDLE };
    assert_eq!(asked.play(2), (vec![0, 1], vec![0, 1]));
}

#[test]
fn a_status_line_ends_the_wait_for_a_login() {
    let mut attempts = Attempts::default();
    attempts.usage.begin(at(0));
    attempts.usage.end::<()>(&Err(Problem::new(Code::SignedOut, "", "")));
    let mut current = LatestReadings::default();
    assert!(!attempts.usage_is_due(&IDLE.situation(&current, at(60))));
    current.add(reading(Source::StatusLine, Client::Cli, 5, &[("3p-5h", 0.5, 200)]), at(5));
    assert!(attempts.usage_is_due(&IDLE.situation(&current, at(60))));
}

#[test]
fn waking_or_a_clock_set_back_holds_nothing_up() {
    let after = |seconds| RefreshReason::after_tick(SignedDuration::from_secs(seconds));
    assert_eq!([after(25), after(600)], [RefreshReason::Tick, RefreshReason::Woke]);
    let (mut attempts, current) = (Attempts::default(), LatestReadings::default());
    attempts.servers.at = Some(at(0));
    let due = |occasion, minute| {
        attempts.servers_are_due(&Day { occasion, ..IDLE }.situation(&current, at(minute)))
    };
    assert_eq!([due(after(25), 3), due(after(180), 3), due(after(25), -DAY)], [false, true, true]);
}

#[test]
fn by_default_agy_is_asked_only_for_a_person_or_a_reserve() {
    let by_default = Day { ask_agy_in_background: false, busy: true, agy_busy: true, ..IDLE };
    for occasion in
        [RefreshReason::Tick, RefreshReason::Woke, RefreshReason::Hook, RefreshReason::Run]
    {
        let (servers, agy) = Day { occasion, reset: 13, ..by_default }.play(DAY);
        assert!(!servers.is_empty() && agy.is_empty(), "{occasion:?}");
    }
    for occasion in [RefreshReason::Asked, RefreshReason::Shown, RefreshReason::Reserve] {
        assert_eq!(Day { occasion, ..by_default }.play(1).1, [0], "{occasion:?}");
    }
}

#[test]
fn a_reserve_asks_agy_whatever_failed_before_unless_a_server_will_do() {
    let reserve = Day { occasion: RefreshReason::Reserve, ask_agy_in_background: false, ..IDLE };
    for agy in [Ok(()), Err(Code::AgyFailed), Err(Code::SignedOut)] {
        assert_eq!(Day { agy, ..reserve }.play(3), (vec![0, 1, 2], vec![0, 1, 2]));
    }
    assert_eq!(Day { server: Some(Source::Summary), ..reserve }.play(3).1, [0; 0]);
    let in_an_editor = Day { server: Some(Source::UserStatus), ..reserve };
    assert_eq!(Day { agy: Err(Code::SignedOut), ..in_an_editor }.play(3).1, [0]);
}
