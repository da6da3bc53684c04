//! A quota that fell with each call of the conversations.

use jiff::Timestamp;
use perigee_testkit::Sandbox;
use perigee_testkit::quota::{LanguageServer, summary, user_status};

use super::conversations::{HOUR, SECONDS_PER_CALL, SESSIONS};

const ACCOUNT: &str = "you@example.com";
const SHARE_OF_A_WEEK_PER_CALL: f64 = 0.0036;
const SHARE_OF_FIVE_HOURS_PER_CALL: f64 = 0.009;

/// A window's id and pool, what is left of it, and its reset.
type Level = (&'static str, &'static str, f64, i64);

/// Stores four days of readings, and starts a server that tells the present one.
pub fn serve(sandbox: &Sandbox, now: i64) -> LanguageServer {
    let mut store = rusqlite::Connection::open(sandbox.perigee_home().join("perigee.db")).unwrap();
    let readings = store.transaction().unwrap();
    for at in (now - 96 * HOUR..now).step_by(20 * 60) {
        for (window, pool, left, reset) in levels(at, now) {
            let insert = "INSERT INTO quota_history VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6)";
            readings.execute(insert, (ACCOUNT, window, at, pool, left, reset)).unwrap();
        }
    }
    readings.commit().unwrap();

    let present = levels(now, now).map(|(window, _, left, reset)| {
        (window, left, Timestamp::from_second(reset).unwrap().to_string())
    });
    let buckets = present.each_ref().map(|(window, left, reset)| (*window, *left, reset.as_str()));
    let server = LanguageServer::of_app(sandbox);
    server.answer("GetUserStatus", user_status(ACCOUNT, &[]));
    server.answer("RetrieveUserQuotaSummary", summary(&buckets));
    server
}

fn levels(at: i64, now: i64) -> [Level; 4] {
    let week_ends = now + 70 * HOUR;
    let (mut week, mut five_hours, mut five_hours_end) = (1.0, 1.0, at + 5 * HOUR);
    for session in &SESSIONS {
        let start = now - session.hours_ago * HOUR;
        let calls = ((at - start) / SECONDS_PER_CALL).clamp(0, session.calls) as f64;
        week -= calls * SHARE_OF_A_WEEK_PER_CALL;
        if (start..start + 5 * HOUR).contains(&at) {
            five_hours -= calls * SHARE_OF_FIVE_HOURS_PER_CALL;
            five_hours_end = start + 5 * HOUR;
        }
    }
    [
        ("gemini-5h", "gemini", five_hours, five_hours_end),
        ("gemini-weekly", "gemini", week, week_ends),
        ("3p-5h", "3p", 1.0, at + 5 * HOUR),
        ("3p-weekly", "3p", 1.0, week_ends),
    ]
}
