//! What goes on now: the runs, what waits for the user, the quota, and a run's live feed.

use jiff::{SignedDuration, Timestamp};
use perigee_ralph::run::{feed, ledger};
use serde::Serialize;

use crate::approvals::Approval;
use crate::quota::QuotaStatus;
use crate::runs::{FeedEntry, Outcome, RunStatus, RunSummary};
use crate::{Perigee, Result};

/// How many of the newest runs are shown though they have ended.
const LATEST_RUNS: u32 = 3;
/// A review that the user has left for this long is no longer held up to them.
const REVIEW_REMINDER: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Serialize)]
pub struct Status {
    /// Those that have not ended or wait for a review, and the latest few. Newest first.
    pub runs: Vec<RunSummary>,
    pub waiting: Vec<WaitingForUser>,
    pub quota: QuotaStatus,
}

/// Something that only the user can move on.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum WaitingForUser {
    Request {
        run: Option<String>,
        request: Box<Approval>,
    },
    /// Something is in the run's way, which its `activity` names.
    Obstacle {
        run: String,
    },
    Review {
        run: String,
    },
    Interrupted {
        run: String,
    },
}

impl Perigee {
    /// Reads only the store: it asks no source for the quota, and starts nothing.
    pub fn status(&self) -> Result<Status> {
        let now = Timestamp::now();
        let requests = self.pending_approvals()?;
        let mut status = Status { runs: Vec::new(), waiting: Vec::new(), quota: self.quota()? };
        for request in &requests {
            let (run, request) = (request.run.clone(), Box::new(request.clone()));
            status.waiting.push(WaitingForUser::Request { run, request });
        }
        for (place, record) in (0..).zip(ledger::open_and_latest(self.store(), LATEST_RUNS)?) {
            let summary = record.summary;
            let is_old =
                summary.ended_at.is_some_and(|at| now.duration_since(at) > REVIEW_REMINDER);
            if is_old && place >= LATEST_RUNS {
                continue;
            }
            let run = summary.id.clone();
            let has_request = requests.iter().any(|request| request.run.as_ref() == Some(&run));
            status.waiting.extend(match summary.status {
                RunStatus::NeedsYou if !has_request => Some(WaitingForUser::Obstacle { run }),
                RunStatus::Interrupted => Some(WaitingForUser::Interrupted { run }),
                RunStatus::Ended(Outcome::NeedsReview) if summary.undone_to != Some(0) => {
                    Some(WaitingForUser::Review { run })
                }
                _ => None,
            });
            status.runs.push(summary);
        }
        Ok(status)
    }

    /// The entries of an iteration's feed that have changed after `revision`. 0 gives all.
    /// `id` must be whole.
    pub fn feed(&self, id: &str, iteration: u32, revision: u32) -> Result<Vec<FeedEntry>> {
        feed::since(self.store(), id, iteration, revision)
    }
}
