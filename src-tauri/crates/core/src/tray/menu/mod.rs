//! The tray's menu: what needs a person comes first, then the runs, then what can be started.

mod quota;
mod row;
mod tracing;

use perigee_ralph::approval::{Approval, ApprovalKind};
use perigee_ralph::run::{RunStatus, RunSummary};

pub use self::row::Row;
use self::row::{item, label, note, toggle};
use super::text::{self, LINE};
use super::{Action, Snapshot, View, is_at_work};
use crate::apps::AppStatus;

/// How many requests, and how many runs, get rows of their own.
const LISTED: usize = 3;

pub fn menu(snapshot: &Snapshot) -> Vec<Row> {
    let mut groups = Vec::new();
    if let Some(problem) = &snapshot.problem {
        groups.push(vec![note(&problem.message), item("Show the problem…", View::Settings)]);
    }
    groups.extend(snapshot.pending.iter().take(LISTED).map(|asked| request(snapshot, asked)));
    groups.extend(snapshot.open_runs().take(LISTED).map(open_run));
    if snapshot.pending.len() > LISTED || snapshot.open_runs().count() > LISTED {
        groups.push(vec![item("More in the window…", View::RUNS)]);
    }
    if groups.is_empty() {
        groups.push(vec![latest_run(snapshot)]);
    }
    groups.extend([
        vec![
            item("Start a loop…", View::NEW),
            item("Show runs", View::RUNS),
            item("Run the check", View::Check { start: true }),
            Row::Item {
                label: label("Copy the continuation prompt"),
                action: (!snapshot.runs.is_empty()).then_some(Action::CopyPrompt { run: None }),
            },
        ],
        quota::rows(snapshot),
        vec![item("Show usage", View::Usage), item("Show history", View::History)],
        tracing::rows(snapshot),
        antigravity(snapshot),
        vec![
            item("Show logs", View::Log),
            item("Settings…", View::Settings),
            item("Quit Perigee", Action::Quit),
        ],
    ]);
    groups.join(&Row::Separator)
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

fn open_run(run: &RunSummary) -> Vec<Row> {
    let id = || run.id.clone();
    let heading = format!("{} · {}", text::progress(run), text::project(run));
    let state = match (&run.problem, run.status) {
        (Some(problem), _) => &problem.message,
        (None, RunStatus::NeedsYou) => "Waiting for your answer",
        (None, RunStatus::Paused) => "Paused",
        (None, RunStatus::Interrupted) => "Interrupted",
        (None, _) => &run.activity,
    };
    vec![
        item(&heading, View::Runs { run: Some(id()) }),
        note(state),
        if is_at_work(run) {
            item("Pause", Action::Pause { run: id() })
        } else {
            item("Resume", Action::Resume { run: id() })
        },
        item("Cancel", Action::Cancel { run: id() }),
    ]
}

fn latest_run(snapshot: &Snapshot) -> Row {
    match snapshot.runs.first().and_then(|run| Some((run, run.outcome?))) {
        Some((run, outcome)) => item(
            &format!("Last run: {} · {}", text::outcome(outcome), text::project(run)),
            View::Runs { run: Some(run.id.clone()) },
        ),
        None => note("No loop is running"),
    }
}

fn antigravity(snapshot: &Snapshot) -> Vec<Row> {
    let on = snapshot.auto_accept;
    let mut rows =
        vec![toggle("Auto-accept in all windows", on, Action::SetAutoAccept { on: !on })];
    rows.extend(snapshot.accept_problem.iter().map(|problem| note(&problem.message)));
    rows.push(item("Enable CDP and relaunch…", View::Relaunch { cdp: true, trace: None }));

    let mut more: Vec<_> = snapshot.apps.iter().flat_map(app).collect();
    more.push(item("Relaunch without the port…", View::Relaunch { cdp: false, trace: None }));
    more.push(item("Debug CDP", View::Antigravity));
    rows.push(Row::Submenu { label: label("Antigravity"), rows: more });
    rows
}

fn app(app: &AppStatus) -> Vec<Row> {
    let state = match app.port {
        Some(port) => format!("port {port} is open"),
        None if app.running && app.keep_cdp.is_none() => "needs a relaunch for a port".to_owned(),
        None if app.running => "running without a port".to_owned(),
        None => "not running".to_owned(),
    };
    let keep =
        |on: bool| toggle("Keep CDP on", on, Action::SetKeepCdp { app: app.path.clone(), on: !on });
    let mut rows = vec![note(&format!("{}: {state}", app.name))];
    rows.extend(app.keep_cdp.map(keep));
    rows.push(Row::Separator);
    rows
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

    #[test]
    fn a_new_user_sees_how_to_begin() {
        assert_eq!(
            menu(&Snapshot::default()).iter().map(drawn).collect::<Vec<_>>(),
            [
                "(No loop is running)",
                "-",
                "Start a loop…",
                "Show runs",
                "Run the check",
                "(Copy the continuation prompt)",
                "-",
                "Quota: not known yet…",
                "[ ] Warn the agent of low quota",
                "-",
                "Show usage",
                "Show history",
                "-",
                "Show traces",
                "[ ] Trace the IDE",
                "Tracing >",
                "-",
                "[ ] Auto-accept in all windows",
                "Enable CDP and relaunch…",
                "Antigravity >",
                "-",
                "Show logs",
                "Settings…",
                "Quit Perigee",
            ]
        );
    }

    #[test]
    fn a_run_shows_its_iteration_and_the_controls_that_fit_its_state() {
        let heading = "Iteration 3 of 10 · shop";
        check(&with_run(RunStatus::Running), &[heading, "(What it is doing.)", "Pause", "Cancel"]);
        check(&with_run(RunStatus::Paused), &[heading, "(Paused)", "Resume", "Cancel"]);
        check(&with_run(RunStatus::Interrupted), &[heading, "(Interrupted)", "Resume", "Cancel"]);
        check(&with_run(RunStatus::Ended(Outcome::Passed)), &["Last run: Passed · shop"]);
    }

    #[test]
    fn paused_runs_never_push_a_live_one_off_the_menu() {
        let mut runs = vec![run("paused", RunStatus::Paused); LISTED];
        runs.push(run("live", RunStatus::Running));
        let rows = menu(&Snapshot { runs, ..Snapshot::default() });
        assert_eq!(rows[2], item("Pause", Action::Pause { run: "live".to_owned() }));
        assert!(rows.contains(&item("More in the window…", View::RUNS)));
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
