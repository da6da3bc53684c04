//! The menu of actions that the global shortcut opens.

use serde::Serialize;
use ts_rs::TS;

use super::{Action, Snapshot, View, is_at_work, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Choice {
    pub label: String,
    pub detail: String,
    pub action: Action,
}

/// Enter chooses the first one, so that one only ever opens a view.
pub fn choices(snapshot: &Snapshot) -> Vec<Choice> {
    let mut choices = Vec::new();
    let mut add = |label: &str, detail: &str, action: Action| {
        choices.push(Choice { label: label.to_owned(), detail: detail.to_owned(), action });
    };
    for asked in &snapshot.pending {
        let view = View::Runs { run: asked.run.clone() };
        add("Review the request", &text::shorten(&asked.subject, text::LINE), view.into());
    }
    add("New loop", "", View::NEW.into());
    for run in snapshot.open_runs() {
        let detail = format!("{} · {}", run.position, text::project(run));
        if is_at_work(run) {
            add("Pause the run", &detail, Action::Pause { run: run.id.clone() });
        } else {
            add("Resume the run", &detail, Action::Resume { run: run.id.clone() });
        }
        add("Cancel the run", &detail, Action::Cancel { run: run.id.clone() });
    }
    let newest = snapshot.runs.iter().find(|run| run.outcome.is_none()).or(snapshot.runs.first());
    let check = newest.and_then(|run| run.check.as_deref()).unwrap_or_default();
    add("Run the check", &text::shorten(check, text::LINE), View::Check { start: true }.into());
    add("Show runs", "", View::RUNS.into());
    let lowest = snapshot.quota.gauge.as_ref().map(|gauge| gauge.sentence.as_str());
    add(
        "Show the quota",
        &text::shorten(lowest.unwrap_or_default(), text::LINE),
        View::Quota.into(),
    );
    add("Show usage", "Where the tokens went", View::Usage.into());
    add("Search conversations", "", View::Conversations.into());
    add("Show traces", "", View::TRACES.into());
    add("Open the latest trace", "", View::LatestTrace.into());
    add("Diagnostics", "What works, and what does not", View::Doctor.into());
    add("Show logs", "", View::Log.into());
    add("Debug CDP", "What each window's panel shows", View::Antigravity.into());
    let on = !snapshot.auto_accept;
    let label = if on { "Turn auto-accept on" } else { "Turn auto-accept off" };
    add(label, "In all windows", Action::SetAutoAccept { on });
    if newest.is_some() {
        add("Copy the continuation prompt", "", Action::CopyPrompt { run: None });
    }
    add("Enable CDP and relaunch", "", View::Relaunch { cdp: true, trace: None }.into());
    add("Settings", "", View::Settings.into());
    choices
}

#[cfg(test)]
mod tests {
    use perigee_ralph::run::RunStatus;

    use super::super::samples::*;
    use super::*;

    fn first_labels(snapshot: &Snapshot) -> Vec<String> {
        choices(snapshot).into_iter().take(3).map(|choice| choice.label).collect()
    }

    #[test]
    fn the_choices_follow_the_runs() {
        let idle = first_labels(&Snapshot::default());
        assert_eq!(idle, ["New loop", "Run the check", "Show runs"]);
        let paused = first_labels(&with_run(RunStatus::Paused));
        assert_eq!(paused, ["New loop", "Resume the run", "Cancel the run"]);
    }

    #[test]
    fn a_stray_enter_shows_a_request_and_does_not_approve_it() {
        let first = choices(&with_request("rm -r src")).remove(0);
        assert_eq!(first.action, View::Runs { run: Some("a".to_owned()) }.into());
    }
}
