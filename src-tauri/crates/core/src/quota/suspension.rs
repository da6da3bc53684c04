//! Keeps track of whether Google has suspended the account.

use jiff::Timestamp;
use perigee_antigravity::quota::{Client, Span};
use perigee_antigravity::suspension::Report;
use perigee_quota::suspension::{self, Suspension};
use perigee_trace::file::RefusedCall;

use crate::{Code, Perigee, Problem, Result};

impl Perigee {
    pub fn suspension(&self) -> Result<Option<Suspension>> {
        Suspension::load(self.store())
    }

    /// Remembers that Antigravity has just said that the user's account is suspended. The caller
    /// has that to tell, so a failure to store it is only logged.
    pub fn note_suspension(&self) {
        let report = Report::without_link(Timestamp::now());
        if let Err(problem) = suspension::note(self.store(), &report, None) {
            tracing::warn!("Could not remember the account's suspension: {problem}");
        }
    }

    /// Remembers the suspension, if that is what `problem` reports.
    pub(crate) fn note_if_suspension(&self, problem: &Problem) {
        if problem.code == Code::AccountSuspended {
            self.note_suspension();
        }
    }

    /// Remembers that a model has just answered on the account of `client`, which ends a suspension.
    pub fn note_answered_turn(&self, client: Client) {
        if let Err(problem) = suspension::note_answered_turn(self.store(), client) {
            tracing::warn!("Could not remember that the account works: {problem}");
        }
    }

    /// Takes the user's word that the account works again.
    pub fn lift_suspension(&self) -> Result<()> {
        suspension::lift(self.store())
    }

    /// Notes a suspension that a call of the last week was refused for, unless a later trace shows
    /// that the account works. It blocks while it reads the traces.
    pub(crate) fn find_suspension_in_traces(&self) -> Result<()> {
        let library = self.traces().library();
        let now = Timestamp::now();
        // Traces that cannot be read must not keep the quota from being read.
        let refusals = library.recent_refusals(now - Span::Week.length()).unwrap_or_default();
        let reported = |refused: &RefusedCall| Report::in_refusal(&refused.refusal, refused.at);
        let Some(report) = refusals.iter().filter_map(reported).find(|it| it.at <= now) else {
            return Ok(());
        };
        if suspension::is_outdated(self.store(), &report)? {
            return Ok(());
        }
        let traces = library.list().map(|listing| listing.traces).unwrap_or_default();
        let was_answered_since =
            traces.iter().any(|trace| trace.tokens.is_some() && trace.started_at > Some(report.at));
        if was_answered_since {
            return Ok(());
        }
        suspension::note(self.store(), &report, None)
    }
}
