//! Tells the user what would keep the quota up to date, when nothing does.

use perigee_antigravity::quota::{Client, Source};
use perigee_base::Code;

use crate::schedule::Attempts;
use crate::status::{QuotaAccount, QuotaStatus};

/// Advises how to keep the quota fresh. `None` while a server or the status line keeps `status`
/// fresh, or its problem says what to do. It is for a user who has not let `agy` be asked in the
/// background.
pub fn how_to_keep_fresh(
    status: &QuotaStatus,
    attempts: &Attempts,
    status_line_is_on: impl FnOnce() -> bool,
) -> Option<String> {
    let has_other_trouble = status.problem.as_ref().is_some_and(|it| it.code != Code::QuotaUnknown);
    let in_use = || status.accounts.iter().filter(|account| account.in_use);
    let is_agys_alone = |account: &QuotaAccount| account.clients == [Client::Cli];
    let a_server_answers = attempts.servers.at.is_some() && attempts.servers.problem.is_none();
    let servers_suffice = a_server_answers && !in_use().any(|it| is_agys_alone(it) && it.stale);
    let is_fed = in_use().any(|account| account.source == Source::StatusLine && !account.stale);
    if has_other_trouble || servers_suffice || is_fed {
        return None;
    }
    let by_status_line = if status_line_is_on() {
        "use agy in a terminal, whose status line reports the quota"
    } else {
        "run `perigee plugin install`, so that agy's status line reports the quota"
    };
    let remedy = if a_server_answers {
        format!(
            "Nothing keeps the quota of agy's account up to date. To change that, {by_status_line}."
        )
    } else {
        format!(
            "Nothing keeps the quota up to date. To change that, open Antigravity's IDE or app, or \
             {by_status_line}."
        )
    };
    Some(format!(
        "{remedy} The setting `quota.ask_agy_in_background` polls agy instead, which may put your \
         account at risk."
    ))
}
