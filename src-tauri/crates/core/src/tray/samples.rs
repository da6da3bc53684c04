//! Snapshots for the tests of this module.

use jiff::Timestamp;
use perigee_base::{Code, Problem};
use perigee_ralph::approval::{Approval, ApprovalKind, ApprovalState};
use perigee_ralph::run::{RunStatus, RunSummary, Until};

use super::Snapshot;

pub const NOON: Timestamp = Timestamp::constant(1_798_200_000, 0);

/// In its third iteration, in the project `shop`. If it has ended, it did so at [`NOON`].
pub fn run(id: &str, status: RunStatus) -> RunSummary {
    let outcome = if let RunStatus::Ended(outcome) = status { Some(outcome) } else { None };
    RunSummary {
        id: id.to_owned(),
        status,
        outcome,
        activity: "What it is doing.".to_owned(),
        task: "Make the tests pass".to_owned(),
        dir: "/projects/shop".into(),
        until: Until::Tests,
        check: Some("make test".to_owned()),
        iterations: 3,
        max_iterations: 10,
        held_up: false,
        problem: None,
        started_at: Timestamp::UNIX_EPOCH,
        ended_at: outcome.map(|_| NOON),
    }
}

pub fn with_run(status: RunStatus) -> Snapshot {
    Snapshot { runs: vec![run("a", status)], ..Snapshot::default() }
}

pub fn with_request(command: &str) -> Snapshot {
    let request = Approval {
        id: 7,
        run: Some("a".to_owned()),
        iteration: Some(3),
        window: "shop - Antigravity".to_owned(),
        kind: ApprovalKind::Command,
        subject: command.to_owned(),
        reason: "It deletes files.".to_owned(),
        answerable: true,
        state: ApprovalState::Pending,
        decided_by: None,
        asked_at: NOON,
        expires_at: None,
    };
    Snapshot { pending: vec![request], ..with_run(RunStatus::NeedsYou) }
}

pub fn problem() -> Problem {
    Problem::new(Code::Settings, "The cause.", "The fix.")
}
