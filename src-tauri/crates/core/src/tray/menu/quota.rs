//! The menu's rows about the quota and its hook.

use super::{Action, Row, Snapshot, View, item, note, toggle};
use crate::Code;
use crate::quota::QuotaAccount;

/// Past so many windows, the rest are left to the Quota view.
const LISTED: usize = 8;

pub fn rows(snapshot: &Snapshot) -> Vec<Row> {
    let accounts: Vec<_> = snapshot.quota.accounts.iter().filter(|it| it.in_use).collect();
    let mut rows = Vec::new();
    for account in &accounts {
        rows.extend((accounts.len() > 1).then(|| note(&account.name)));
        rows.extend(windows(account));
    }
    if snapshot.quota.suspension.is_some() {
        rows.push(item("Google has suspended this account…", View::Quota));
    } else if rows.is_empty() {
        rows.push(item("Quota: not known yet…", View::Quota));
    } else if snapshot
        .quota
        .problem
        .as_ref()
        .is_some_and(|it| it.code != Code::AntigravityNotRunning)
    {
        rows.push(item("The quota could not be refreshed…", View::Quota));
    }

    let on = snapshot.plugin.as_ref().is_some_and(|plugin| plugin.installed);
    rows.push(toggle("Warn the agent of low quota", on, Action::SetHook { on: !on }));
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
    const HOOK: &str = "[ ] Warn the agent of low quota";

    #[track_caller]
    fn check(snapshot: &Snapshot, expected: &[&str]) {
        assert_eq!(rows(snapshot).iter().map(drawn).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn each_window_has_a_row_and_accounts_are_named_only_when_there_are_several() {
        let mut snapshot = with_quota(0.41);
        check(&snapshot, &[WEEK, HOOK]);

        let other = QuotaAccount { name: "work".into(), ..snapshot.quota.accounts[0].clone() };
        snapshot.quota.accounts.push(other);
        check(&snapshot, &["(home)", WEEK, "(work)", WEEK, HOOK]);

        snapshot.quota.accounts[0].in_use = false;
        check(&snapshot, &[WEEK, HOOK]);
    }

    #[test]
    fn a_failing_refresh_shows_beside_the_last_reading() {
        let mut snapshot = with_quota(0.41);
        snapshot.quota.problem = Some(problem());
        check(&snapshot, &[WEEK, "The quota could not be refreshed…", HOOK]);
    }
}
