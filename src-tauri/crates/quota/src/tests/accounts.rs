use perigee_antigravity::wire::Refusal;

use super::*;

const WEEK: &str = "gemini-weekly";

fn line(session: &str, minute: i64, windows: &[(&str, f64, i64)]) -> QuotaReading {
    let reading = reading(Source::StatusLine, Client::Cli, minute, windows);
    QuotaReading { session: Some(session.into()), ..of("a@x", reading) }
}

fn refusal(reason: &str, minute: i64, reset: i64) -> Option<QuotaReading> {
    let refusal =
        Refusal { reason: Some(reason.into()), resets_at: Some(at(reset)), ..Refusal::default() };
    answers::refusal(&refusal, "claude-opus", at(minute), None)
}

#[test]
fn each_client_gets_the_reading_of_its_own_account() {
    let scene = Scene::new();
    let account = |client| scene.current().of(client).and_then(|one| one.account.clone());
    scene.record(of("b@x", reading(Source::Summary, Client::App, 0, &[(WEEK, 0.9, DAY)])));
    assert_eq!(account(Some(Client::Cli)).unwrap(), "b@x");
    scene.record(line("1", 1, &[(WEEK, 0.1, DAY)]));
    assert_eq!(account(Some(Client::Cli)).unwrap(), "a@x");
    assert_eq!(account(Some(Client::App)).unwrap(), "b@x");
    assert_eq!((account(Some(Client::Ide)), account(None)), (None, None));
    assert_eq!(scene.history(), ["a@x gemini-weekly [0.1]", "b@x gemini-weekly [0.9]"]);
}

#[test]
fn an_account_that_was_left_is_listed_but_not_gauged() {
    let scene = Scene::new();
    scene.record(line("1", 0, &[(WEEK, 0.1, DAY)]));
    let status = scene.record(of("b@x", line("1", 1, &[(WEEK, 0.9, DAY)]))).status(1);
    let accounts: Vec<_> = status.accounts.iter().map(|one| (&*one.name, one.in_use)).collect();
    assert_eq!(accounts, [("b@x", true), ("a@x", false)]);
    assert_eq!(status.gauge.unwrap().remaining, 0.9);
}

#[test]
fn usage_stays_with_its_clients_account_until_their_resets_disagree() {
    let scene = Scene::new();
    scene.record(line("1", 0, &[(WEEK, 0.5, DAY)]));
    scene.record(usage(HOUR, &[(WEEK, 0.4, DAY)]));
    scene.record(usage(2 * DAY, &[(WEEK, 0.9, 8 * DAY)]));
    scene.record(usage(3 * DAY, &[(WEEK, 0.3, 5 * DAY)]));
    let expected = ["a@x gemini-weekly [0.5, 0.4, 0.9]", "antigravity-cli gemini-weekly [0.3]"];
    assert_eq!(scene.history(), expected);
}

#[test]
fn a_nameless_account_takes_the_email_of_a_reading_with_the_same_reset() {
    let scene = Scene::new();
    scene.record(usage(0, &[(WEEK, 0.5, DAY)]));
    scene.record(of("a@x", reading(Source::Summary, Client::App, 1, &[(WEEK, 0.4, DAY)])));
    assert_eq!(scene.history(), ["a@x gemini-weekly [0.5, 0.4]"]);
    assert_eq!(scene.current().of(None).unwrap().clients, [Client::Cli, Client::App]);
}

#[test]
fn untouched_windows_prove_nothing_about_accounts() {
    let scene = Scene::new();
    scene.record(of("a@x", reading(Source::Summary, Client::App, 0, &[(WEEK, 1.0, 7 * DAY)])));
    scene.record(usage(0, &[(WEEK, 1.0, 7 * DAY)]));
    assert_eq!(scene.current().readings.len(), 2);
}

#[test]
fn a_poorer_source_adds_to_a_richer_one_and_has_a_history_of_its_own() {
    let scene = Scene::new();
    scene.record(line("1", 0, &[(WEEK, 0.1, DAY), ("gemini-5h", 0.5, 20)]));
    scene.record(of("a@x", reading(Source::UserStatus, Client::Ide, 30, &[("gemini", 0.8, 300)])));
    let expected =
        ["Gemini: 80% left, resets at 14:00", "Gemini, week: 10% left, resets tomorrow at 09:00"];
    assert_eq!(scene.sentences(30), expected);
    let current = scene.current();
    let pool = &current.readings[0].pools[0];
    assert_eq!((pool.remaining, pool.is_stale(at(30))), (Some(0.1), true));
    let expected = ["a@x gemini [0.8]", "a@x gemini-5h [0.5]", "a@x gemini-weekly [0.1]"];
    assert_eq!(scene.history(), expected);

    scene.record(line("1", 31, &[(WEEK, 0.09, DAY)]));
    assert_eq!(scene.sentences(31).len(), 1);
}

#[test]
fn an_idle_agy_does_not_undo_what_another_has_seen() {
    let scene = Scene::new();
    scene.record(line("idle", 0, &[("gemini-5h", 0.9, 60)]));
    scene.record(line("busy", 1, &[("gemini-5h", 0.5, 60)]));
    scene.record(line("idle", 2, &[("gemini-5h", 0.9, 60)]));
    scene.record(line("busy", 70, &[("gemini-5h", 0.95, 370)]));
    scene.record(line("idle", 71, &[("gemini-5h", 0.9, 60)]));
    assert_eq!(scene.history(), ["a@x gemini-5h [0.9, 0.5, 0.95]"]);
}

#[test]
fn a_pool_that_an_idle_agy_saw_untouched_is_not_full_again_but_one_topped_up_is() {
    let scene = Scene::new();
    scene.record(line("busy", 30, &[("3p-5h", 0.1, 310)]));
    scene.record(line("idle", 31, &[("3p-5h", 1.0, 300)]));
    assert_eq!(scene.history(), ["a@x 3p-5h [0.1]"]);
    scene.record(line("new", 32, &[("3p-5h", 1.0, 332)]));
    assert_eq!(scene.history(), ["a@x 3p-5h [0.1, 1.0]"]);
}

#[test]
fn a_repeated_line_does_not_keep_a_reading_fresh_or_hide_a_reset() {
    let scene = Scene::new();
    for (session, minute) in [("1", 0), ("1", 30), ("1", 61), ("2", 62)] {
        scene.record(line(session, minute, &[("3p-5h", 0.1, 60)]));
        assert_eq!(scene.current().readings[0].read_at, at(0), "at minute {minute}");
    }
}

#[test]
fn a_repeated_line_does_not_undo_a_refusal() {
    let scene = Scene::new();
    scene.record(line("1", 0, &[("3p-5h", 0.3, 90)]));
    scene.record(refusal("QUOTA_EXHAUSTED", 5, 90).unwrap());
    scene.record(line("1", 6, &[("3p-5h", 0.3, 90)]));
    assert_eq!(scene.current().readings[0].pools[0].remaining, Some(0.0));
}

#[test]
fn a_refusal_that_names_no_reset_holds_for_the_shortest_window() {
    let refused = Refusal { reason: Some("QUOTA_EXHAUSTED".into()), ..Refusal::default() };
    let reading = answers::refusal(&refused, "claude-opus", at(0), None).unwrap();
    let left = |minute| reading.as_of(at(minute)).pools[0].remaining;
    assert_eq!([left(4 * HOUR), left(6 * HOUR)], [Some(0.0), None]);
}

#[test]
fn a_refusal_empties_its_pool_until_a_later_reading() {
    let scene = Scene::new();
    assert_eq!(refusal("MODEL_CAPACITY_EXHAUSTED", 5, 90), None);
    scene.record(line("1", 0, &[(WEEK, 0.5, DAY), ("3p-5h", 0.3, 90)]));
    scene.record(refusal("QUOTA_EXHAUSTED", 5, 90).unwrap());
    let left = || scene.current().readings[0].pools.iter().map(|p| p.remaining).collect::<Vec<_>>();
    assert_eq!(left(), [Some(0.5), Some(0.0)]);
    scene.record(line("1", 100, &[(WEEK, 0.5, DAY), ("3p-5h", 1.0, 400)]));
    crate::record(&scene.store, refusal("QUOTA_EXHAUSTED", 5, 90).unwrap()).unwrap();
    assert_eq!(left(), [Some(0.5), Some(1.0)]);
}

#[test]
fn a_refusal_that_fits_neither_of_two_accounts_touches_neither() {
    let scene = Scene::new();
    scene.record(line("1", 0, &[("3p-5h", 0.3, 90)]));
    scene.record(of("b@x", reading(Source::Summary, Client::App, 0, &[("3p-5h", 0.6, 200)])));
    scene.record(refusal("QUOTA_EXHAUSTED", 5, 33).unwrap());
    scene.record(refusal("QUOTA_EXHAUSTED", 6, 200).unwrap());
    let expected = ["a@x 3p-5h [0.3]", "b@x 3p [0.0]", "b@x 3p-5h [0.6]", "traces 3p [0.0]"];
    assert_eq!(scene.history(), expected);
}
