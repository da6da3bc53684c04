//! The menu's rows about the quota and the plugin.

use super::{Action, Row, Snapshot, View, item, note, toggle};
use crate::Code;
use crate::quota::QuotaAccount;

/// Past so many windows, the rest are left to the Quota view.
const LISTED: usize = 8;

/// Gives the one row that is always on show: the window that the icon draws, or why there is none.
pub fn summary(snapshot: &Snapshot) -> Row {
    let quota = &snapshot.quota;
    let refresh_fails =
        quota.problem.as_ref().is_some_and(|it| it.code != Code::AntigravityNotRunning);
    let text = match &quota.gauge {
        _ if quota.suspension.is_some() => "Google has suspended this account…".to_owned(),
        Some(lowest) if refresh_fails => format!("{} (not refreshed)", lowest.sentence),
        Some(lowest) => lowest.sentence.clone(),
        None => "Quota: not known yet…".to_owned(),
    };
    item(&text, View::Quota)
}

pub fn details(snapshot: &Snapshot) -> Vec<Row> {
    let accounts: Vec<_> = snapshot.quota.accounts.iter().filter(|it| it.in_use).collect();
    let mut rows = Vec::new();
    for account in &accounts {
        rows.extend((accounts.len() > 1).then(|| note(&account.name)));
        rows.extend(windows(account));
    }
    rows.push(item("Show usage", View::Usage));

    let on = snapshot.plugin.as_ref().is_some_and(|plugin| plugin.installed);
    rows.push(toggle("Use the plugin", on, Action::SetHook { on: !on }));
    if snapshot.plugin.as_ref().is_some_and(|plugin| plugin.original.is_some()) {
        rows.push(item("Remove the old quota plugin…", View::Quota));
    }
    rows
}

fn windows(account: &QuotaAccount) -> impl Iterator<Item = Row> {
    let all = account.pools.iter().flat_map(|pool| &pool.windows);
    all.filter(|window| !window.disabled)
        .take(LISTED)
        .map(|window| item(&window.sentence, View::Quota))
}

#[cfg(test)]
mod tests {
    use super::super::super::samples::*;
    use super::super::tests::drawn;
    use super::*;

    const WEEK: &str = "Gemini, week: 41% left, runs out Thursday";
    const REST: [&str; 2] = ["Show usage", "[ ] Use the plugin"];

    #[track_caller]
    fn check(snapshot: &Snapshot, expected: &[&str]) {
        let rows: Vec<_> = details(snapshot).iter().map(drawn).collect();
        assert_eq!(rows, [expected, &REST[..]].concat());
    }

    #[test]
    fn each_window_has_a_row_and_accounts_are_named_only_when_there_are_several() {
        let mut snapshot = with_quota(0.41);
        check(&snapshot, &[WEEK]);

        let other = QuotaAccount { name: "work".into(), ..snapshot.quota.accounts[0].clone() };
        snapshot.quota.accounts.push(other);
        check(&snapshot, &["(home)", WEEK, "(work)", WEEK]);

        snapshot.quota.accounts[0].in_use = false;
        check(&snapshot, &[WEEK]);
    }

    #[test]
    fn a_failing_refresh_shows_beside_the_last_reading() {
        let mut snapshot = with_quota(0.41);
        assert_eq!(drawn(&summary(&snapshot)), WEEK);
        snapshot.quota.problem = Some(problem());
        assert_eq!(drawn(&summary(&snapshot)), format!("{WEEK} (not refreshed)"));
    }
}
