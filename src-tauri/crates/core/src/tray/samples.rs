//! Snapshots for the tests of this module.

use jiff::Timestamp;
use perigee_base::{Code, Problem};
use perigee_ralph::approval::{Approval, ApprovalKind, ApprovalState};
use perigee_ralph::run::{RunStatus, RunSummary, Until};

use super::Snapshot;
use crate::apps::Product;
use crate::quota::{
    QuotaAccount, QuotaGauge, QuotaPool, QuotaSource, QuotaStatus, QuotaWindowStatus,
};
use crate::traces::{Shadow, ShadowState, ShadowStatus};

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
        checks: vec!["make test".to_owned().into()],
        iterations: 3,
        max_iterations: 10,
        position: "Iteration 3 of 10".to_owned(),
        agent: Default::default(),
        sign_in: Default::default(),
        model: None,
        branch: None,
        tasks: Vec::new(),
        warnings: Vec::new(),
        waits_until: None,
        quota_wait: None,
        resumable: false,
        accepted_at: None,
        undone_to: None,
        out_of_date: false,
        commit: None,
        pull_request: None,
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
        rule: None,
        rule_saved: false,
        state: ApprovalState::Pending,
        decided_by: None,
        asked_at: NOON,
        expires_at: None,
    };
    Snapshot { pending: vec![request], ..with_run(RunStatus::NeedsYou) }
}

/// One account, `home`, with one window.
pub fn with_quota(remaining: f64) -> Snapshot {
    let sentence = format!("Gemini, week: {:.0}% left, runs out Thursday", remaining * 100.0);
    let window = QuotaWindowStatus {
        id: "gemini-weekly".to_owned(),
        name: "Gemini, week".to_owned(),
        span: None,
        remaining: Some(remaining),
        amount: None,
        resets_at: None,
        reset_passed: false,
        disabled: false,
        read_at: NOON,
        stale: false,
        forecast: None,
        summary: String::new(),
        sentence: sentence.clone(),
    };
    let pool = QuotaPool {
        id: "gemini".to_owned(),
        name: "Gemini".to_owned(),
        remaining: Some(remaining),
        resets_at: None,
        used_at: None,
        windows: vec![window],
    };
    let gauge = QuotaGauge {
        account: String::new(),
        pool: pool.id.clone(),
        remaining,
        stale: false,
        sentence,
    };
    let account = QuotaAccount {
        source: QuotaSource::Summary,
        read_at: NOON,
        account: None,
        key: String::new(),
        name: "home".to_owned(),
        clients: Vec::new(),
        in_use: true,
        plan: None,
        credits: None,
        stale: false,
        pools: vec![pool],
    };
    let quota = QuotaStatus { accounts: vec![account], gauge: Some(gauge), ..Default::default() };
    Snapshot { quota, ..Snapshot::default() }
}

pub fn with_shadow(state: ShadowState) -> Snapshot {
    let shadow = Shadow {
        product: Product::Ide,
        name: "Antigravity IDE".to_owned(),
        folder: "/extensions/antigravity".into(),
        state,
        verbose: false,
        loaded_at: None,
        last_call: None,
        gap: None,
        summary: "how it stands".to_owned(),
        advice: None,
    };
    let installed = state != ShadowState::Original;
    let shadow = ShadowStatus { installed, shadows: vec![shadow], ..ShadowStatus::default() };
    Snapshot { shadow, ..Snapshot::default() }
}

pub fn problem() -> Problem {
    Problem::new(Code::Settings, "The cause.", "The fix.")
}
