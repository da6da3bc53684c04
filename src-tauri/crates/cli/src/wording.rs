//! Runs, windows and decisions as text for a terminal.

use jiff::tz::TimeZone;
use perigee_core::approvals::{
    AllowRule, Approval, ApprovalKind, ApprovalState, Decider, RuleList,
};
use perigee_core::apps::WindowStatus;
pub use perigee_core::runs::words::{condition, name};
use perigee_core::runs::{AgentKind, CheckResult, Outcome, QuotaWait, RunSummary, excerpt, words};

pub fn local(time: jiff::Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

pub fn window(window: &WindowStatus) -> String {
    let generation = window.generation.map(|generation| format!(", panel {}", name(generation)));
    let id: String = window.id.chars().take(8).collect();
    let mut text = format!(
        "{}: {}\n  id {id}, port {}{}\n",
        window.title,
        name(window.state),
        window.port,
        generation.unwrap_or_default()
    );
    let rows = [
        folders(window).map(|folders| format!("has open: {folders}")),
        window.command.as_ref().map(|command| format!("asks to run: {command}")),
        window.detail.clone(),
        window.last_answer.as_ref().map(|answer| format!("answer: {}", excerpt(answer, 200))),
        window.draft.then(|| "the message box has an unsent draft".into()),
        window
            .remote
            .as_ref()
            .map(|remote| format!("its files are not on this machine ({remote})")),
        window.run.as_ref().map(|run| format!("run {run} is in charge")),
        window.problem.as_ref().map(ToString::to_string),
    ];
    text.extend(rows.into_iter().flatten().map(|row| format!("  {row}\n")));
    text
}

/// The folders that a window has open, if it says.
pub fn folders(window: &WindowStatus) -> Option<String> {
    let folders: Vec<_> = window.folders.iter().map(|folder| folder.to_string_lossy()).collect();
    (!folders.is_empty()).then(|| folders.join(", "))
}

pub fn approval(approval: &Approval) -> String {
    let Approval { subject, reason, .. } = approval;
    let denied = if approval.kind == ApprovalKind::Question { "skipped" } else { "denied" };
    let verb = if approval.state == ApprovalState::Allowed { "allowed" } else { denied };
    let deadline = approval
        .expires_at
        .map(|at| format!(" It will be {denied} automatically at {}.", local(at, "%H:%M")));
    let short = excerpt(subject, 100);
    match (approval.state, approval.decided_by) {
        // A person must see all of what they approve.
        (ApprovalState::Pending, _) => {
            format!("needs you: {subject}\n    {reason}{}", deadline.unwrap_or_default())
        }
        (ApprovalState::Gone, _) => format!("no longer waiting: {short}"),
        (ApprovalState::Allowed, _) if approval.rule_saved => {
            format!("always allowed by you: {short}")
        }
        (_, Some(Decider::Person)) => format!("{verb} by you: {short}"),
        (_, Some(Decider::Timeout)) => format!("{verb}, as nobody answered: {short}"),
        (ApprovalState::Allowed, _) => format!("{verb}: {short}"),
        _ => format!("{verb}: {short} ({reason})"),
    }
}

/// The commands that answer a request, and the rule that one of them would save.
pub fn how_to_answer(approval: &Approval) -> Vec<String> {
    let id = approval.run.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
    let mut lines = Vec::new();
    if approval.answerable {
        lines.push(format!("Answer with `perigee loop approve{id}` or `perigee loop deny{id}`."));
    }
    if let Some(offered) = &approval.rule {
        lines.push(format!("`perigee loop approve{id} --always` also saves {}", rule(offered)));
    }
    lines
}

/// Names a rule and what it allows. It ends with the pattern, so that no full stop blurs that.
pub fn rule(rule: &AllowRule) -> String {
    let what = match rule.list {
        RuleList::Commands => "run this exact command",
        RuleList::Files => "read and change this file",
        RuleList::Urls => "open this address",
        RuleList::Mcp => "call this MCP tool",
    };
    format!("the rule that the agent may {what}, in every project: {}", rule.pattern)
}

pub fn go_on_anyway(id: &str) -> String {
    format!("To go on without the reserve, run `perigee loop resume {id} --anyway`.")
}

pub fn check(check: &CheckResult) -> String {
    let verdict = words::verdict(check);
    let seconds = check.duration_ms as f64 / 1000.0;
    let tests = words::tests(check).map(|tests| format!(": {tests}")).unwrap_or_default();
    let time =
        if check.reused { "on the same files before".into() } else { format!("{seconds:.1} s") };
    format!("{} {verdict} ({time}){tests}", check.label())
}

pub fn ending(run: &RunSummary) -> String {
    let id = &run.id;
    let fix = match &run.problem {
        _ if run.out_of_date => recheck_hint(run).unwrap_or_default(),
        Some(problem) if run.quota_wait == Some(QuotaWait::Reserve) => {
            format!("{} {}", problem.fix, go_on_anyway(id))
        }
        Some(problem) => problem.fix.clone(),
        None if run.outcome == Some(Outcome::NeedsReview) => format!(
            "If that is right, run `perigee loop accept {id}`. If not, `perigee loop undo {id} --to 0`."
        ),
        None => String::new(),
    };
    format!("{}: {}\n{fix}", run.standing(), run.activity).trim_end().to_owned()
}

/// Says how to get a new verdict, if the run's is out of date and some of its work is kept.
pub fn recheck_hint(run: &RunSummary) -> Option<String> {
    (run.out_of_date && run.undone_to != Some(0)).then(|| {
        format!(
            "To check the remaining work and get a new verdict, run `perigee loop check {}`.",
            run.id
        )
    })
}

pub fn runs(runs: &[RunSummary]) -> String {
    if runs.is_empty() {
        return "No runs yet. Start one with `perigee loop start \"Make the tests pass\"`.".into();
    }
    let row = |[id, status, iteration, started, project, task]: [&str; 6]| {
        format!("{id:<7} {status:<15} {iteration:<13} {started:<13} {project:<18} {task}\n")
    };
    let rows = runs.iter().map(|run| {
        row([
            &run.id,
            &match run.undone_to {
                Some(to @ 1..) => format!("undone to {to}"),
                _ => run.standing(),
            },
            &match (&run.agent, run.iterations) {
                (AgentKind::Conversation, 1) => "1 turn".to_owned(),
                (AgentKind::Conversation, turns) => format!("{turns} turns"),
                _ => run.short_position().replace('/', " of "),
            },
            &local(run.started_at, "%b %e %H:%M"),
            &excerpt(&run.dir.file_name().unwrap_or_default().to_string_lossy(), 17),
            &excerpt(&run.task, 40),
        ])
    });
    row(["ID", "STATUS", "PROGRESS", "STARTED", "PROJECT", "TASK"]) + &rows.collect::<String>()
}
