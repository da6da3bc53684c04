//! Remembers that Google has suspended the account, until the user says that this is over or a
//! turn is answered. A quota that can be read proves nothing, since a suspended account has one.

use jiff::Timestamp;
use perigee_antigravity::quota::Client;
use perigee_antigravity::suspension::{APPEAL_URL, Report, problem_with_link};
use perigee_base::{Problem, Result, Store};
use rusqlite::Transaction;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::LatestReadings;
use crate::notification::{QuotaAlert, QuotaAlertKind};
use crate::state::State;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Suspension {
    /// When it was first seen.
    #[ts(type = "string")]
    pub since: Timestamp,
    /// Always an https link.
    pub appeal_url: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct SuspensionState {
    standing: Option<Suspension>,
    /// The product in which it was seen, if that is known.
    seen_in: Option<Client>,
    user_was_notified: bool,
    /// When a suspension was last lifted.
    lifted_at: Option<Timestamp>,
    /// When the account was last known to work.
    worked_at: Option<Timestamp>,
}

impl State for SuspensionState {
    const NAME: &str = "suspension";
}

impl Suspension {
    pub fn load(store: &Store) -> Result<Option<Self>> {
        store.read(Self::get)
    }

    pub(crate) fn get(db: &Transaction) -> rusqlite::Result<Option<Self>> {
        Ok(SuspensionState::get(db)?.standing)
    }

    /// What has happened, where to appeal, and how to go on afterwards.
    pub fn problem(&self) -> Problem {
        let mut problem = problem_with_link(&self.appeal_url);
        problem.fix += " and, once the account works again, run `perigee quota \
                        --suspension-lifted`. Until then Perigee does not ask for the quota by \
                        itself.";
        problem
    }
}

impl SuspensionState {
    /// Whether `report` may be from before the account last worked. A time in the future, after the
    /// clock was set back, outdates nothing.
    fn outdates(&self, report: &Report, now: Timestamp) -> bool {
        let came_after = |event: Option<Timestamp>, earliest: Timestamp| {
            event.is_some_and(|at| (earliest..=now).contains(&at))
        };
        came_after(self.worked_at, report.at)
            || report.remembered_since.is_some_and(|since| came_after(self.lifted_at, since))
    }

    fn note(&mut self, report: &Report, seen_in: Option<Client>, now: Timestamp) {
        if self.outdates(report, now) {
            return;
        }
        if self.standing.is_none() {
            self.seen_in = seen_in;
            self.user_was_notified = false;
        }
        let first_sight = || Suspension { since: report.at, appeal_url: APPEAL_URL.to_owned() };
        let standing = self.standing.get_or_insert_with(first_sight);
        if let Some(link) = &report.appeal_url {
            standing.appeal_url.clone_from(link);
        }
    }

    fn lift(&mut self, now: Timestamp) {
        if self.standing.take().is_some() {
            self.lifted_at = Some(now);
        }
        self.worked_at = Some(now);
    }

    fn note_answered_turn(&mut self, client: Client, current: &LatestReadings, now: Timestamp) {
        let email = |client| current.own(client)?.account.as_ref();
        let suspended_email = self.seen_in.and_then(email);
        let is_another_account = match (suspended_email, email(client)) {
            (Some(suspended), Some(answered)) => suspended != answered,
            _ => false,
        };
        if self.standing.is_none() || !is_another_account {
            self.lift(now);
        }
    }
}

/// Changes the stored state. A write wakes every watcher, so none is made without need.
fn update(store: &Store, change: impl Fn(&mut SuspensionState)) -> Result<()> {
    let before = store.read(SuspensionState::get)?;
    let mut after = before.clone();
    change(&mut after);
    if after == before {
        return Ok(());
    }
    store.write_status(|db| {
        let mut state = SuspensionState::get(db)?;
        change(&mut state);
        state.put(db)
    })
}

/// Whether `report` is from before the account last worked, so that [`note`] would ignore it.
pub fn is_outdated(store: &Store, report: &Report) -> Result<bool> {
    Ok(store.read(SuspensionState::get)?.outdates(report, Timestamp::now()))
}

pub fn note(store: &Store, report: &Report, seen_in: Option<Client>) -> Result<()> {
    update(store, |state| state.note(report, seen_in, Timestamp::now()))
}

/// Ends the suspension on the user's word.
pub fn lift(store: &Store) -> Result<()> {
    update(store, |state| state.lift(Timestamp::now()))
}

/// Ends the suspension, unless `client` is known to be signed in to another account.
pub fn note_answered_turn(store: &Store, client: Client) -> Result<()> {
    let current = LatestReadings::stored(store)?;
    update(store, |state| state.note_answered_turn(client, &current, Timestamp::now()))
}

/// The one notification of a suspension, which is then remembered as given.
pub fn take_alert(store: &Store) -> Result<Option<QuotaAlert>> {
    let known = store.read(SuspensionState::get)?;
    if known.standing.is_none() || known.user_was_notified {
        return Ok(None);
    }
    store.write(|db| {
        let state = SuspensionState::get(db)?;
        let (Some(suspension), false) = (&state.standing, state.user_was_notified) else {
            return Ok(None);
        };
        let alert = QuotaAlert {
            kind: QuotaAlertKind::Suspended,
            title: "Google has suspended Antigravity for your account".to_owned(),
            body: format!("You can appeal at {}", suspension.appeal_url),
        };
        SuspensionState { user_was_notified: true, ..state }.put(db)?;
        Ok(Some(alert))
    })
}

#[cfg(test)]
mod tests {
    use perigee_antigravity::quota::{QuotaReading, Source};

    use super::*;

    fn at(minute: i64) -> Timestamp {
        Timestamp::from_second(minute * 60).unwrap()
    }

    fn suspended_in(client: Client) -> SuspensionState {
        let mut state = SuspensionState::default();
        state.note(&Report::without_link(at(10)), Some(client), at(10));
        state
    }

    #[test]
    fn a_further_report_brings_its_link_and_no_second_notification() {
        let mut state = SuspensionState { user_was_notified: true, ..suspended_in(Client::App) };
        let link = "https://example.com/appeal".to_owned();
        let with_link = Report { appeal_url: Some(link.clone()), ..Report::without_link(at(11)) };
        state.note(&with_link, None, at(11));
        state.note(&Report::without_link(at(12)), None, at(12));
        assert_eq!(state.standing, Some(Suspension { since: at(10), appeal_url: link }));
        assert!(state.user_was_notified);
    }

    #[test]
    fn after_it_is_lifted_only_newer_evidence_brings_it_back() {
        let mut state = SuspensionState { user_was_notified: true, ..suspended_in(Client::App) };
        state.lift(at(20));
        let remembered =
            |since| Report { remembered_since: Some(at(since)), ..Report::without_link(at(30)) };
        for outdated in [Report::without_link(at(10)), remembered(5)] {
            state.note(&outdated, None, at(30));
            assert_eq!(state.standing, None);
        }
        state.note(&remembered(25), None, at(30));
        assert!(state.standing.is_some() && !state.user_was_notified);
    }

    #[test]
    fn an_earlier_answer_or_a_clock_set_back_hides_no_suspension() {
        let mut state = SuspensionState::default();
        state.note_answered_turn(Client::App, &LatestReadings::default(), at(20));
        let of_an_older_server =
            Report { remembered_since: Some(at(5)), ..Report::without_link(at(30)) };
        assert!(!state.outdates(&of_an_older_server, at(30)));
        assert!(!state.outdates(&Report::without_link(at(15)), at(15)));
    }

    #[test]
    fn an_answer_on_another_account_lifts_nothing() {
        let signed_in = |client, email: &str| QuotaReading {
            account: Some(email.to_owned()),
            clients: vec![client],
            ..QuotaReading::new(Source::Summary, at(0), [])
        };
        let readings = vec![signed_in(Client::App, "home"), signed_in(Client::Cli, "work")];
        let current = LatestReadings { readings };
        let mut state = suspended_in(Client::App);
        state.note_answered_turn(Client::Cli, &current, at(20));
        assert!(state.standing.is_some());
        state.note_answered_turn(Client::App, &current, at(21));
        assert_eq!(state.standing, None);
    }
}
