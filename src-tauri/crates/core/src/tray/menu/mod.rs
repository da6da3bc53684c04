//! The tray's menu: what needs the user, the runs, the quota and the toggles. The rest is under More.

mod antigravity;
mod guard;
mod quota;
mod row;
mod tracing;

use perigee_ralph::approval::{Approval, ApprovalKind};
use perigee_ralph::run::{AgentKind, QuotaWait, RunStatus, RunSummary};

pub use self::row::Row;
use self::row::{item, note, submenu, toggle};
use super::text::{self, LINE};
use super::{Action, Snapshot, View, is_at_work};
use crate::runs::latest;

/// How many requests, and how many runs, get rows of their own.
const LISTED: usize = 3;

pub fn menu(snapshot: &Snapshot) -> Vec<Row> {
    let mut groups = Vec::new();
    if let Some(problem) = &snapshot.problem {
        groups.push(vec![note(&problem.message), item("Show the problem…", View::Settings)]);
    }
    groups.extend(snapshot.pending.iter().take(LISTED).map(|asked| request(snapshot, asked)));
    let mut runs: Vec<_> = snapshot.open_runs().take(LISTED).flat_map(open_run).collect();
    if snapshot.pending.len() > LISTED || snapshot.open_runs().count() > LISTED {
        runs.push(item("More in the window…", View::RUNS));
    }
    if groups.is_empty() && runs.is_empty() {
        runs.push(latest_run(snapshot));
    }
    runs.extend(guard::undo_last_turn(snapshot));
    runs.push(item("New loop…", View::NEW));
    groups.extend([
        runs,
        vec![quota::summary(snapshot)],
        toggles(snapshot),
        vec![more(snapshot), item("Open Perigee", View::RUNS), item("Quit Perigee", Action::Quit)],
    ]);
    groups.join(&Row::Separator)
}

fn toggles(snapshot: &Snapshot) -> Vec<Row> {
    let on = snapshot.auto_accept;
    let mut rows = vec![
        guard::switch(snapshot),
        toggle("Auto-accept in all windows", on, Action::SetAutoAccept { on: !on }),
    ];
    if let Some(problem) = &snapshot.accept_problem {
        rows.push(item(&problem.message, View::Settings));
    }
    rows.extend(tracing::toggle_and_trouble(snapshot));
    if antigravity::is_port_closed(snapshot) {
        rows.push(antigravity::enable_cdp());
    }
    rows
}

fn more(snapshot: &Snapshot) -> Row {
    let copy_prompt = "Copy the continuation prompt";
    let rows = vec![
        item("Conversations", View::Conversations),
        item("Open the latest trace", View::LatestTrace),
        Row::Separator,
        item("Run the check", View::Check { start: true }),
        if snapshot.runs.is_empty() {
            note(copy_prompt)
        } else {
            item(copy_prompt, Action::CopyPrompt { run: None })
        },
        Row::Separator,
        submenu("Quota", quota::details(snapshot)),
        submenu("Tracing", tracing::details(snapshot)),
        submenu("Antigravity", antigravity::details(snapshot)),
        Row::Separator,
        item("Settings…", View::Settings),
        item("Diagnostics", View::Doctor),
    ];
    submenu("More", rows)
}

fn request(snapshot: &Snapshot, asked: &Approval) -> Vec<Row> {
    let show = View::Runs { run: asked.run.clone() };
    let heading = format!("{} · {}", text::request(asked.kind), snapshot.place_of(asked));
    let subject = text::shorten(&asked.subject, LINE);
    let answer = |allow| Action::Answer { approval: asked.id, allow };

    let mut rows = vec![item(&heading, show.clone())];
    rows.extend((!subject.is_empty()).then(|| note(&subject)));
    rows.extend(if !asked.answerable {
        let refuse = if asked.kind == ApprovalKind::Question { "Skip" } else { "Deny" };
        vec![note("Answer it in Antigravity"), item(refuse, answer(false))]
    } else if asked.kind == ApprovalKind::GoOn {
        vec![item("Go on", answer(true)), item("Stop", answer(false))]
    } else if subject == asked.subject.trim() {
        vec![item("Approve", answer(true)), item("Deny", answer(false))]
    } else {
        // Nobody should approve what they cannot read to the end.
        vec![item("Review it in the window…", show), item("Deny", answer(false))]
    });
    rows
}

/// Gives a run two rows: where it is, with its controls below that, and what it is doing.
fn open_run(run: &RunSummary) -> Vec<Row> {
    let id = || run.id.clone();
    let position = if run.quota_wait.is_some() { "Waiting for quota" } else { &run.position };
    let heading = format!("{position} · {}", text::project(run));
    let state = match (&run.problem, run.status) {
        (Some(problem), _) => &problem.message,
        (None, RunStatus::NeedsYou) => "Waiting for your answer",
        (None, RunStatus::Paused) => "Paused",
        (None, RunStatus::Interrupted) => "Interrupted",
        (None, _) => &run.activity,
    };
    let controls = vec![
        item("Show the run", View::Runs { run: Some(id()) }),
        if is_at_work(run) {
            item("Pause", Action::Pause { run: id() })
        } else {
            item("Resume", Action::Resume { run: id() })
        },
        item("Cancel", Action::Cancel { run: id() }),
    ];
    let mut rows = vec![submenu(&heading, controls), note(state)];
    if run.quota_wait == Some(QuotaWait::Reserve) {
        rows.push(item("Go on anyway", Action::GoOnAnyway { run: id() }));
    }
    rows
}

fn latest_run(snapshot: &Snapshot) -> Row {
    match latest(&snapshot.runs).and_then(|run| Some((run, run.outcome?))) {
        Some((run, _)) if run.agent == AgentKind::Conversation && !run.out_of_date => item(
            &format!("Last turn: {} · {}", text::verdict(run).0, text::project(run)),
            View::Runs { run: Some(run.id.clone()) },
        ),
        Some((run, outcome)) => item(
            &format!("Last run: {} · {}", text::standing(run, outcome), text::project(run)),
            View::Runs { run: Some(run.id.clone()) },
        ),
        None => note("No loop is running"),
    }
}

#[cfg(test)]
mod tests {
    use perigee_ralph::run::Outcome;

    use super::super::samples::*;
    use super::*;

    /// A greyed-out row is in (parentheses).
    pub fn drawn(row: &Row) -> String {
        match row {
            Row::Item { label, action: None } => format!("({label})"),
            Row::Item { label, .. } => label.clone(),
            Row::Toggle { label, on, .. } => format!("[{}] {label}", if *on { 'x' } else { ' ' }),
            Row::Submenu { label, .. } => format!("{label} >"),
            Row::Separator => "-".to_owned(),
        }
    }

    /// Checks the rows above the first separator.
    #[track_caller]
    fn check(snapshot: &Snapshot, expected: &[&str]) {
        let rows = menu(snapshot);
        let top: Vec<_> =
            rows.iter().take_while(|row| **row != Row::Separator).map(drawn).collect();
        assert_eq!(top, expected);
    }

    /// The rows of the submenu that comes first in the menu.
    fn controls(snapshot: &Snapshot) -> Vec<Row> {
        let Row::Submenu { rows, .. } = menu(snapshot).remove(0) else { panic!("no submenu") };
        rows
    }

    #[test]
    fn a_new_user_sees_how_to_begin() {
        assert_eq!(
            menu(&Snapshot::default()).iter().map(drawn).collect::<Vec<_>>(),
            [
                "(No loop is running)",
                "New loop…",
                "-",
                "Quota: not known yet…",
                "-",
                "[ ] Guard my conversations",
                "[ ] Auto-accept in all windows",
                "[ ] Trace the IDE",
                "Enable CDP and relaunch…",
                "-",
                "More >",
                "Open Perigee",
                "Quit Perigee",
            ]
        );
    }

    #[test]
    fn a_run_shows_its_iteration_and_the_controls_that_fit_its_state() {
        for (status, state, control) in [
            (RunStatus::Running, "(What it is doing.)", "Pause"),
            (RunStatus::Paused, "(Paused)", "Resume"),
            (RunStatus::Interrupted, "(Interrupted)", "Resume"),
        ] {
            check(&with_run(status), &["Iteration 3 of 10 · shop >", state, "New loop…"]);
            let controls: Vec<_> = controls(&with_run(status)).iter().map(drawn).collect();
            assert_eq!(controls, ["Show the run", control, "Cancel"]);
        }
        let passed = with_run(RunStatus::Ended(Outcome::Passed));
        check(&passed, &["Last run: Passed · shop", "New loop…"]);
    }

    #[test]
    fn paused_runs_never_push_a_live_one_off_the_menu() {
        let mut runs = vec![run("paused", RunStatus::Paused); LISTED];
        runs.push(run("live", RunStatus::Running));
        let snapshot = Snapshot { runs, ..Snapshot::default() };
        assert_eq!(controls(&snapshot)[1], item("Pause", Action::Pause { run: "live".to_owned() }));
        assert!(menu(&snapshot).contains(&item("More in the window…", View::RUNS)));
    }

    #[test]
    fn a_command_that_shows_whole_can_be_approved() {
        let snapshot = with_request("cd R&D && rm a");
        check(&snapshot, &["Run this command? · shop", "(cd R&&D &&&& rm a)", "Approve", "Deny"]);
        assert_eq!(
            menu(&snapshot)[2],
            item("Approve", Action::Answer { approval: 7, allow: true })
        );
        assert_eq!(menu(&snapshot)[3], item("Deny", Action::Answer { approval: 7, allow: false }));
    }

    #[test]
    fn a_command_that_does_not_show_whole_leads_to_the_window() {
        for command in [&"x".repeat(LINE + 1), "echo a\nrm b", "rm \u{202e}txt.a"] {
            let rows = menu(&with_request(command));
            assert_eq!(drawn(&rows[2]), "Review it in the window…");
            assert_eq!(drawn(&rows[3]), "Deny");
        }
    }

    #[test]
    fn other_requests_offer_only_the_answers_that_they_have() {
        let mut snapshot = with_request("make test");
        snapshot.pending[0].kind = ApprovalKind::GoOn;
        check(&snapshot, &["The check passes already · shop", "(make test)", "Go on", "Stop"]);

        let mut snapshot = with_request("Tabs?");
        let asked = &mut snapshot.pending[0];
        (asked.kind, asked.answerable, asked.run) = (ApprovalKind::Question, false, None);
        let heading = "The agent has a question · shop - Antigravity";
        check(&snapshot, &[heading, "(Tabs?)", "(Answer it in Antigravity)", "Skip"]);
    }

    #[test]
    fn broken_settings_come_first() {
        let snapshot = Snapshot { problem: Some(problem()), ..with_request("rm a") };
        check(&snapshot, &["(The cause.)", "Show the problem…"]);
    }
}
